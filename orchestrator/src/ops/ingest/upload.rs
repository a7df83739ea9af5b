//! A file that is read on one machine and stored by a coordinator on another.

use std::{io, path::Path};

use indicatif::ProgressBar;
use muster_transcript::redact::Redactor;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Document,
    place::DEFAULT_CAMPAIGN,
    read::{Reader, Refusal},
};
use crate::{
    model::{config::Config, place::Place},
    store::imported_files::Kind,
};

/// Two of them share a row of an index, which Postgres holds to some 2,700 bytes.
const MAX_NAME_BYTES: usize = 800;
const MAX_PATH_BYTES: usize = 4096;

/// What is known of a file besides its content.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    /// Its path, for people to know it by.
    pub file: String,
    kind: Kind,
    /// By default `imported`.
    campaign: Option<String>,
    /// Whether a table's rows are new even if another campaign has them.
    #[serde(default)]
    pub separate: bool,
    round: Option<u32>,
    commit: Option<String>,
    host: Option<String>,
    /// By default one of the config's, if the file or a `folder` is named after it.
    scenario: Option<String>,
    /// The folders between its host's and itself, which keep like reports apart.
    #[serde(default)]
    folder: String,
    /// Whether it is only the start of the file.
    #[serde(default)]
    cut: bool,
}

impl Upload {
    pub fn of(file: &str, document: &Document, separate: bool) -> Self {
        let Place { campaign, round, commit, host, scenario, folder } = document.place.clone();
        let (file, campaign) = (file.to_owned(), Some(campaign));
        let round = round.and_then(|round| round.parse().ok());
        // As from a variable that CI did not set.
        let commit = commit.filter(|commit| !commit.is_empty());
        let (kind, cut) = (document.content.kind(), document.cut);
        Self { file, kind, campaign, separate, round, commit, host, scenario, folder, cut }
    }

    /// Redacts and parses `content` afresh, since a sender need not be Muster. The inner error is
    /// why the file is refused, and the outer one this machine's own. It blocks.
    pub fn read(&self, content: &Path, config: &Config) -> io::Result<Result<Document, String>> {
        if let Err(reason) = self.check_texts() {
            return Ok(Err(reason));
        }
        let mut place = Place {
            campaign: self.campaign.as_deref().unwrap_or(DEFAULT_CAMPAIGN).into(),
            round: self.round.map(|round| round.to_string()),
            commit: self.commit.clone(),
            host: self.host.clone(),
            scenario: self.scenario.clone(),
            folder: self.folder.clone(),
        };
        place.guess_scenario(Path::new(&self.file), config.names());
        let redactor = &Redactor::from_environment(&config.secrets());
        let reader =
            Reader { redactor, progress: &ProgressBar::hidden(), place, was_cut: self.cut };
        match reader.read_as(self.kind, content) {
            Ok(document) => Ok(Ok(*document)),
            Err(refusal) => {
                system_error(&refusal).map_or_else(|| Ok(Err(refusal.to_string())), Err)
            }
        }
    }

    fn check_texts(&self) -> Result<(), String> {
        let texts = [
            ("file", Some(&self.file), MAX_PATH_BYTES),
            ("folder", Some(&self.folder).filter(|folder| !folder.is_empty()), MAX_PATH_BYTES),
            ("campaign", self.campaign.as_ref(), MAX_NAME_BYTES),
            ("commit", self.commit.as_ref(), MAX_NAME_BYTES),
            ("host", self.host.as_ref(), MAX_NAME_BYTES),
            ("scenario", self.scenario.as_ref(), MAX_NAME_BYTES),
        ];
        for (key, text, limit) in texts {
            if text.is_some_and(|text| !(1..=limit).contains(&text.len()) || text.contains('\0')) {
                return Err(format!("give `{key}` 1 to {limit} bytes, with no NUL"));
            }
        }
        Ok(())
    }
}

/// Such as a full disk, which is no fault of the file's.
fn system_error(refusal: &Refusal) -> Option<io::Error> {
    refusal.downcast_ref::<io::Error>()?.raw_os_error().map(io::Error::from_raw_os_error)
}
