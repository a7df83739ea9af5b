//! What a round saw: the input to judging.

use std::collections::BTreeMap;

use muster_protocol::{Outcome, RoundNumber, RoundState};
use serde::{Deserialize, Serialize};

use crate::memory::Memory;

pub type Labels = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Round {
    pub state: RoundState,
    pub number: RoundNumber,
    /// As a sentence should name it.
    pub commit: String,
    pub hosts: Vec<Host>,
    pub scenarios: Vec<Scenario>,
    /// Every cell comes after its prerequisites, and after its host's deployment.
    pub cells: Vec<Cell>,
}

#[derive(Debug, Default)]
pub struct Host {
    /// Unique within the round: a [`Memory`] knows hosts by name.
    pub name: String,
    pub labels: Labels,
    pub required: bool,
    /// Why the round gave up on the host, if it did.
    pub fault: Option<String>,
    /// The index of the cell that holds its deployment.
    pub deployment: Option<usize>,
    /// False once its rerun time is spent. A host with a fault is never asked.
    pub can_rerun: bool,
}

#[derive(Debug, Default)]
pub struct Scenario {
    pub name: String,
    /// Whether it may fail at random.
    pub noisy: bool,
    pub gate: bool,
    pub reruns_left: u32,
    /// What the branch's previous round left.
    pub memory: Memory,
    /// Reruns are impossible by nature, as for a deployment or an imported round, so a cell that
    /// only failed is settled.
    pub is_final: bool,
    /// It is run on a proposed change, which does not answer for the history of the branch.
    pub is_proposed: bool,
    /// Whether it may go unproven for being blocked by an inherited failure.
    pub allow_blocked: bool,
}

#[derive(Debug, Default)]
pub struct Cell {
    /// An index into [`Round::scenarios`].
    pub scenario: usize,
    /// An index into [`Round::hosts`].
    pub host: usize,
    /// Why the scenario does not apply on this host.
    pub skipped: Option<String>,
    /// Indices into [`Round::cells`].
    pub prerequisites: Vec<usize>,
    pub run_after_failure: bool,
    /// Those that count, oldest first.
    pub attempts: Vec<Attempt>,
    /// A digest of the scenario's definition and the host's labels. A change starts a new baseline.
    pub edition: String,
    /// Whether each ingested first attempt passed, oldest first. They come before anything in the
    /// [`Memory`], and seed the baseline until the edition first changes.
    pub imported: Vec<bool>,
    /// For a final scenario, an earlier pass on this host, which makes a failure a regression.
    pub last_pass: Option<LastPass>,
    /// For a proposed change, whether its base is settled as failing here.
    pub base_fails: bool,
    /// The base's results that are in no [`Memory`], and so add to the baseline.
    pub control: Vec<bool>,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub outcome: Outcome,
    pub reason: Option<String>,
    /// It ran though a prerequisite had not passed, so a failure is a cascade and no evidence.
    pub after_failure: bool,
    pub signature: Option<String>,
    /// The config's reason for excusing exactly this failure.
    pub known: Option<String>,
    /// Whether the base of a proposed change has failed in this same way.
    pub is_as_on_base: bool,
}

impl From<Outcome> for Attempt {
    fn from(outcome: Outcome) -> Self {
        Self {
            outcome,
            reason: None,
            after_failure: false,
            signature: None,
            known: None,
            is_as_on_base: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LastPass {
    pub round: RoundNumber,
    /// As a sentence should name it.
    pub commit: String,
}
