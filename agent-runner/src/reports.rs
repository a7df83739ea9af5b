//! Collects the test reports that a step wrote.

use std::{
    io::{self, Read},
    path::Path,
};

use muster_protocol::evidence::File;

use crate::{files, scope::Scope, watch::Watch};

/// `start` is the folder in which the action started.
pub fn collect(watch: &Watch, start: &Path, scope: &Scope) -> io::Result<Vec<File>> {
    let (root, written) = (watch.root(), watch.written()?);
    let base =
        [start, &scope.workspace].into_iter().find_map(|it| watch.base.strip_prefix(it).ok());
    let base = base.unwrap_or(&watch.base);

    let (mut reports, mut room) = (Vec::new(), File::MAX_REPORT_BYTES);
    for (file, stamp) in written.iter().take(File::MAX_REPORTS + 1) {
        let mut name = base.to_owned();
        name.extend(file.strip_prefix(&root).unwrap_or(file));
        let mut report = File { path: name.display().to_string(), content: None };

        if reports.len() < File::MAX_REPORTS && stamp.size <= room {
            room -= stamp.size;
            let kept = files::open_plain(file).and_then(|it| scope.spool.put(it.take(stamp.size)));
            let named = |error| io::Error::other(format!("{}: {error}", report.path));
            report.content = Some(kept.map_err(named)?);
        }
        reports.push(report);
    }
    Ok(reports)
}
