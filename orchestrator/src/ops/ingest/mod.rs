//! Stores the logs, test reports and result tables that a fleet already has.

mod document;
mod grown;
mod keep;
mod place;
mod read;
mod summary;
mod upload;

use std::{path::PathBuf, thread};

use indicatif::ProgressBar;
use muster_transcript::{
    redact::Redactor,
    walk::{self, Candidate},
};
use tokio::sync::mpsc;

use self::{place::Placer, read::Found};
use crate::store::{self, Db};

pub use self::{
    document::Document,
    keep::{Arrival, keep},
    place::Given,
    summary::{Stored, Summary},
    upload::Upload,
};

pub struct Ingest {
    pub paths: Vec<PathBuf>,
    pub given: Given,
    /// The config's scenarios, which a file's path may name.
    pub scenarios: Vec<String>,
    pub redactor: Redactor,
    /// Counts the bytes of the files.
    pub progress: ProgressBar,
}

impl Ingest {
    /// Each file is a transaction of its own, so a bad one, or an interruption, costs no other.
    pub async fn run(self, db: &mut Db) -> store::Result<Summary> {
        let arrival = Arrival { is_campaign_chosen: self.given.campaign.is_some(), is_sent: false };
        self.run_through(async |file, document| keep(db, file, document, arrival).await).await
    }

    /// The same, with something else in the place of [`keep()`].
    pub async fn run_through<E>(
        self,
        mut keep: impl AsyncFnMut(&str, Document) -> Result<Result<Stored, String>, E>,
    ) -> Result<Summary, E> {
        // Reading keeps just ahead of storing, so memory does not grow with the number of files.
        let (sender, mut findings) = mpsc::channel(1);
        let reader = thread::spawn(move || self.read_all(&sender));

        let mut summary = Summary::default();
        while let Some((file, found)) = findings.recv().await {
            match found {
                Found::Unrelated => summary.passed_over += 1,
                Found::Refused(reason) => summary.refuse(file, reason),
                Found::Document(document) => match keep(&file, *document).await? {
                    Ok(stored) => summary.add(stored),
                    Err(reason) => summary.refuse(file, reason),
                },
            }
        }
        reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        Ok(summary)
    }

    /// Ends early if nobody listens any more.
    fn read_all(self, findings: &mpsc::Sender<(String, Found)>) -> Option<()> {
        let mut send = |file, found| findings.blocking_send((file, found)).ok();
        let mut candidates: Vec<Candidate> = Vec::new();
        for walked in self.paths.iter().flat_map(|path| walk::walk(path)) {
            match walked {
                Ok(candidate) => candidates.push(candidate),
                Err((path, reason)) => send(path.display().to_string(), Found::Refused(reason))?,
            }
        }

        self.progress.set_length(candidates.iter().map(|candidate| candidate.size).sum());
        let mut placer = Placer::new(&self.given, &self.scenarios);
        for candidate in &candidates {
            let end = self.progress.position() + candidate.size;
            let reader = read::Reader {
                redactor: &self.redactor,
                progress: &self.progress,
                place: placer.place(&candidate.path),
                was_cut: false,
            };
            reader.read(candidate, &mut send)?;
            self.progress.set_position(end);
        }
        Some(())
    }
}
