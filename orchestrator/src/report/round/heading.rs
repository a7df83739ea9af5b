//! What a report says of its round as a whole.

use std::fmt;

use chrono::{DateTime, Utc};
use muster_protocol::{Commit, RoundNumber, RoundState, Trigger, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{model::purpose::Purpose, store::rounds::Round};

/// An imported round has only what its files gave.
#[derive(Serialize, JsonSchema)]
pub struct Heading {
    pub round: Label,
    pub campaign: Option<String>,
    pub project: Option<String>,
    pub commit: Option<String>,
    pub subject: Option<String>,
    pub suite: Option<String>,
    pub state: RoundState,
    pub partial: bool,
    pub purpose: &'static str,
    pub trigger: Option<Trigger>,
    /// The round for whose sake this one was run.
    pub serves: Option<RoundNumber>,
    /// The round whose regression this one helped to bisect.
    pub probe_of: Option<RoundNumber>,
    /// The round whose evidence this one graded again.
    pub regrade_of: Option<RoundNumber>,
    pub verdict: Option<Verdict>,
    pub created_at: DateTime<Utc>,
    /// Whether that is only when it was imported, since its files gave no time.
    #[serde(skip)]
    pub is_dated_by_ingest: bool,
    pub ended_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Label {
    Number(RoundNumber),
    /// Only imported rounds can have one.
    Text(String),
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl Heading {
    /// What `muster report` calls it.
    pub fn name(&self) -> String {
        match &self.campaign {
            Some(campaign) => format!("{campaign}/{}", self.round),
            None => self.round.to_string(),
        }
    }

    /// None if it is imported.
    pub fn number(&self) -> Option<RoundNumber> {
        match self.round {
            Label::Number(number) if self.campaign.is_none() => Some(number),
            _ => None,
        }
    }

    pub fn short_commit(&self) -> &str {
        self.commit.as_deref().map_or("an unknown commit", Commit::abbreviate)
    }

    pub fn is_qualification(&self) -> bool {
        self.purpose == Purpose::Qualification.as_str()
    }

    pub fn is_probe(&self) -> bool {
        self.purpose == Purpose::Bisection.as_str()
    }

    pub fn is_comparison(&self) -> bool {
        self.purpose == Purpose::Compare.as_str()
    }

    /// A comparison, a probe or a sub-round is meant to fail at times, so its verdict says nothing.
    pub fn is_experiment(&self) -> bool {
        self.is_comparison() || self.serves.is_some() || self.is_probe()
    }

    /// The verdict if it says anything, or else the state.
    pub fn status(&self) -> &'static str {
        match self.verdict {
            Some(_) if self.is_comparison() => "compared",
            verdict => verdict
                .filter(|_| !self.is_experiment())
                .map_or(self.state.as_str(), Verdict::as_str),
        }
    }
}

impl From<Round> for Heading {
    fn from(round: Round) -> Self {
        Self {
            round: Label::Number(round.number),
            campaign: None,
            project: Some(round.project),
            commit: Some(round.commit.to_string()),
            subject: Some(round.subject),
            suite: round.suite,
            state: round.state,
            partial: round.partial,
            purpose: round.purpose.as_str(),
            trigger: Some(round.trigger),
            serves: round.purpose.serves(),
            probe_of: round.probe_of,
            regrade_of: round.purpose.regrade_of(),
            verdict: round.verdict,
            created_at: round.created_at,
            is_dated_by_ingest: false,
            ended_at: round.ended_at,
        }
    }
}
