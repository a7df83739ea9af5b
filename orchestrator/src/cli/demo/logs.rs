//! Exports the logs of a round's failures and ingests them, as a user would logs from elsewhere.

use std::{fs, path::Path};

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
    for cell in report.cells.iter().filter(|cell| cell.outcome == Some(Outcome::Failed)) {
        let Some(session) = cell.attempts.iter().find_map(|one| one.session) else { continue };
        let log = blobs::read(db, session, MAX_EVIDENCE_BYTES).await?;
        let folder = round.join(&cell.host);
        let path = folder.join(format!("{}.jsonl", cell.scenario));
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, log));
        written.map_err(Error::io(format!("write {}", path.display())))?;
        paths.push(path);
        scenarios.push(cell.scenario.clone());
    }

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
