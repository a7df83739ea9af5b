//! Exports a round's results and its failures' logs, and ingests them as a user would from elsewhere.

use std::{
    fs,
    path::{Path, PathBuf},
};

use indicatif::ProgressBar;
use muster_protocol::{Outcome, blob::MAX_EVIDENCE_BYTES};
use muster_transcript::redact::Redactor;

use crate::{
    ops::{
        Error, Result,
        ingest::{Given, Ingest},
    },
    report::Report,
    store::{Db, blobs},
};

/// The last part of `campaign` names it, and the folders below give each log its place.
pub(super) async fn export_and_ingest(db: &mut Db, report: &Report, campaign: &Path) -> Result<()> {
    let round = campaign.join(format!("round-{}", report.round.name()));
    let (mut paths, mut scenarios) = (Vec::new(), Vec::new());
    let mut table = "round,commit,host,scenario,outcome\n".to_owned();
    for cell in report.cells.iter().filter(|cell| cell.case.is_none()) {
        let (number, commit) = (report.round.name(), report.round.short_commit());
        table += &format!("{number},{commit},{},{},{}\n", cell.host, cell.scenario, cell.word());
        let has_failed = cell.outcome == Some(Outcome::Failed);
        let Some(session) = cell.attempts.iter().find_map(|one| one.session).filter(|_| has_failed)
        else {
            continue;
        };
        let log = blobs::read(db, session, MAX_EVIDENCE_BYTES).await?;
        paths.push(write(&round.join(&cell.host), &format!("{}.jsonl", cell.scenario), &log)?);
        scenarios.push(cell.scenario.clone());
    }
    paths.push(write(&round, "results.csv", table.as_bytes())?);

    let ingest = Ingest {
        paths,
        given: Given { commit: report.round.commit.clone(), ..Given::default() },
        scenarios,
        redactor: Redactor::from_environment(&[]),
        progress: ProgressBar::hidden(),
    };
    ingest.run(db).await?;
    Ok(())
}

fn write(folder: &Path, name: &str, content: &[u8]) -> Result<PathBuf> {
    let path = folder.join(name);
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, content));
    written.map_err(Error::io(format!("write {}", path.display()))).map(|()| path)
}
