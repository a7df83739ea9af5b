//! What an ingest did.

use muster_protocol::Digest;
use muster_transcript::test_report::Totals;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    model::{place::Place, test_results::Tests},
    store::imported_files::{Kind, NewFile},
};

/// The counts are of what was new.
#[derive(Default, Serialize)]
pub struct Summary {
    pub sessions: usize,
    /// Rows of result tables.
    pub results: usize,
    /// Files that held nothing new.
    pub duplicates: usize,
    pub tests: Totals,
    pub damaged_lines: usize,
    /// Sidecars and unrelated files.
    pub passed_over: usize,
    pub refused: Vec<Refused>,
    pub files: Vec<Stored>,
}

#[derive(Serialize)]
pub struct Refused {
    pub file: String,
    pub reason: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ImportedFile")]
pub struct Stored {
    pub file: String,
    pub kind: Kind,
    pub id: Digest,
    pub duplicate: bool,
    /// The session that this log was when it was last ingested, and shorter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Digest>,
    #[serde(flatten)]
    pub place: Place,
    pub cut: bool,
    pub damaged_lines: usize,
    pub results: usize,
    pub tests: Option<Tests>,
}

impl Stored {
    /// A file from which nothing new has been stored.
    pub(super) fn new(file: &NewFile) -> Self {
        Self {
            file: file.path.to_owned(),
            kind: file.kind,
            id: file.digest,
            duplicate: true,
            replaces: None,
            place: file.place.clone(),
            cut: file.cut,
            damaged_lines: 0,
            results: 0,
            tests: None,
        }
    }
}

impl Summary {
    pub(super) fn add(&mut self, stored: Stored) {
        if stored.duplicate {
            self.duplicates += 1;
        } else {
            self.sessions += usize::from(stored.kind == Kind::Session);
            self.results += stored.results;
            self.damaged_lines += stored.damaged_lines;
            self.tests += stored.tests.as_ref().map(|tests| tests.counts).unwrap_or_default();
        }
        self.files.push(stored);
    }

    pub(super) fn refuse(&mut self, file: String, reason: String) {
        self.refused.push(Refused { file, reason });
    }
}
