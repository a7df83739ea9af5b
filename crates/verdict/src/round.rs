//! What a round saw: the input to judging.

use std::collections::BTreeMap;

use muster_protocol::{Outcome, RoundNumber, RoundState};

pub type Labels = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Round {
    pub state: RoundState,
    pub hosts: Vec<Host>,
    /// Every cell comes after its prerequisites, and after its host's deployment.
    pub cells: Vec<Cell>,
}

#[derive(Debug, Default)]
pub struct Host {
    pub name: String,
    pub labels: Labels,
    pub required: bool,
    /// Why the round gave up on the host, if it did.
    pub fault: Option<String>,
    /// The index of the cell that holds its deployment.
    pub deployment: Option<usize>,
}

#[derive(Debug, Default)]
pub struct Cell {
    pub scenario: String,
    /// An index into [`Round::hosts`].
    pub host: usize,
    /// Why the scenario does not apply on this host.
    pub skipped: Option<String>,
    pub gate: bool,
    /// Indices into [`Round::cells`].
    pub prerequisites: Vec<usize>,
    pub run_after_failure: bool,
    /// Those that count, oldest first.
    pub attempts: Vec<Attempt>,
    /// The latest earlier round in which the scenario passed on this host.
    pub last_pass: Option<LastPass>,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    pub outcome: Outcome,
    pub reason: Option<String>,
}

#[derive(Clone, Debug)]
pub struct LastPass {
    pub round: RoundNumber,
    /// As a sentence should name it.
    pub commit: String,
}
