//! Picks the site that a check means, and freezes it. A `String` error is why there is none.

use std::{cmp::Reverse, collections::BTreeMap, path::Path};

use muster_protocol::{Snapshot, evidence::Site, job::NEWEST_SITE, template::Template};
use muster_transcript::redact::Redactor;

use super::View;
use crate::{
    abort::{Abort, OrError},
    files,
    listing::{Listing, Stamp},
    pattern::Pattern,
    scope::{CANNOT_SPOOL, Scope},
};

const MAX_NAMED_FILES: usize = 5;

impl View<'_> {
    /// Spools the site that an entry of `collect.sites` means.
    pub(super) fn site(&self, wanted: &Template, scope: &Scope) -> Result<Site, Abort> {
        let folder = match wanted.as_str() {
            NEWEST_SITE => self.newest_site(),
            _ => self.site_matching(&Pattern::new(wanted, &scope.values())?),
        };
        let freeze =
            |folder| Ok((self.name(folder), self.snapshot(folder, &scope.spool.redactor)?));
        match folder.and_then(freeze) {
            Ok((folder, snapshot)) => {
                let spooled = scope.spool.put_redacted(&snapshot.encode()[..]);
                Ok(Site::Collected { folder, snapshot: spooled.or_error(CANNOT_SPOOL)? })
            }
            Err(reason) => Ok(Site::Missing { reason }),
        }
    }

    fn newest_site(&self) -> Result<&Path, String> {
        let entries = site_files(&self.changed, self.root)
            .filter_map(|(path, stamp)| Some((folder_of_entry(path)?, stamp)));
        latest(entries).ok_or_else(|| self.explain("this job wrote no index.html"))
    }

    fn site_matching(&self, pattern: &Pattern) -> Result<&Path, String> {
        let base = self.base(pattern);
        let sites: Vec<_> = site_files(&self.all, &base)
            .filter_map(|(path, _)| folder_of_entry(path))
            .filter(|folder| pattern.matches(&base, folder))
            .collect();
        let changes = sites.iter().flat_map(|&folder| {
            site_files(&self.changed, folder).map(move |(_, stamp)| (folder, stamp))
        });
        latest(changes).ok_or_else(|| {
            let written = site_files(&self.changed, &base)
                .flat_map(|(path, _)| path.ancestors().skip(1))
                .find(|folder| pattern.matches(&base, folder));
            self.explain(&match (written, sites.first()) {
                (Some(folder), _) => format!("the folder {} has no index.html", self.name(folder)),
                (None, Some(old)) => {
                    format!("the site in {} was not changed by this job", self.name(old))
                }
                (None, None) => format!("no folder matching {pattern} was written by this job"),
            })
        })
    }

    /// Each file is redacted by itself, because the encoding holds their lengths.
    pub(super) fn snapshot(&self, folder: &Path, redactor: &Redactor) -> Result<Snapshot, String> {
        let (mut contents, mut size) = (BTreeMap::new(), 0);
        for (path, _) in site_files(&self.all, folder) {
            let mut content = files::read_past(path, Snapshot::MAX_FILE_BYTES as u64)
                .map_err(|error| format!("{} cannot be read: {error}", self.name(path)))?;
            // Redacting a file that was read only in part could bring it under the limit.
            if content.len() <= Snapshot::MAX_FILE_BYTES {
                content = redactor.bytes(&content);
            }
            size += content.len();
            let inside = path.strip_prefix(folder).unwrap_or(path);
            contents.insert(redactor.text(&inside.to_string_lossy()), content);
            // That is enough for the snapshot to say which limit is broken.
            if contents.len() > Snapshot::MAX_FILES || size > Snapshot::MAX_BYTES {
                break;
            }
        }
        Snapshot::new(contents).map_err(|error| format!("{error} (in {})", self.name(folder)))
    }

    /// Adds what the job did write, which often shows the mistake.
    fn explain(&self, problem: &str) -> String {
        let mut written = site_files(&self.changed, self.root).map(|(path, _)| self.name(path));
        let named: Vec<_> = written.by_ref().take(MAX_NAMED_FILES).collect();
        match (named.join(", ").as_str(), written.count()) {
            ("", _) => format!("{problem}; it wrote no files"),
            (named, 0) => format!("{problem}; it wrote: {named}"),
            (named, more) => format!("{problem}; it wrote: {named} and {more} more"),
        }
    }
}

fn site_files<'a>(
    listing: &'a Listing,
    folder: &Path,
) -> impl Iterator<Item = (&'a Path, Stamp)> + use<'a> {
    let depth = folder.iter().count();
    listing.under(folder).filter(move |(path, _)| {
        !path.iter().skip(depth).any(|part| Snapshot::LEFT_OUT.iter().any(|name| part == *name))
    })
}

fn folder_of_entry(path: &Path) -> Option<&Path> {
    path.parent().filter(|_| path.ends_with(Snapshot::ENTRY))
}

/// Of two folders changed at the same moment, the outer one.
fn latest<'a>(changes: impl Iterator<Item = (&'a Path, Stamp)>) -> Option<&'a Path> {
    let latest = changes.max_by_key(|(folder, stamp)| (stamp.changed, Reverse(*folder)));
    latest.map(|(folder, _)| folder)
}
