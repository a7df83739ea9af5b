//! What a round saw: the input to judging.

use std::collections::BTreeMap;

use muster_protocol::{Outcome, RoundNumber, RoundState, evidence::Divergence, measure::Measures};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{cost::Rules, history::History};

pub type Labels = BTreeMap<String, String>;

#[derive(Debug)]
pub struct Round {
    pub state: RoundState,
    pub number: RoundNumber,
    /// As a sentence should name it.
    pub commit: String,
    /// It is a change merged with its base, and does not answer for the history of the branch.
    pub is_change: bool,
    /// How many of a cell's results are first attempts.
    pub repeat: u32,
    /// The earlier rounds whose commits can no longer be run as controls.
    pub pruned: Vec<RoundNumber>,
    /// None if its costs are not judged.
    pub measures: Option<Rules>,
    /// Whether it has all of the config's scenarios and hosts.
    pub is_whole: bool,
    /// Those of [`History::measured_rounds`], as a sentence should name them.
    pub commits: BTreeMap<RoundNumber, String>,
    pub hosts: Vec<Host>,
    pub sets: Vec<Set>,
    /// Each case of a set is one of these.
    pub scenarios: Vec<Scenario>,
    /// Every cell comes after its prerequisites, and after its host's deployment.
    pub cells: Vec<Cell>,
}

impl Round {
    /// A round of the branch that runs everything once, and has nothing to run yet.
    pub fn new(state: RoundState, number: RoundNumber, commit: impl Into<String>) -> Self {
        Self {
            state,
            number,
            commit: commit.into(),
            is_change: false,
            repeat: 1,
            pruned: Vec::new(),
            measures: None,
            is_whole: false,
            commits: BTreeMap::new(),
            hosts: Vec::new(),
            sets: Vec::new(),
            scenarios: Vec::new(),
            cells: Vec::new(),
        }
    }

    /// The name in the config: for a case, that of its set.
    pub(crate) fn name_of<'a>(&'a self, scenario: &'a Scenario) -> &'a str {
        scenario.case.as_ref().map_or(&scenario.name, |case| &self.sets[case.set].name)
    }
}

#[derive(Debug, Default)]
pub struct Host {
    /// Unique within the round: a [`History`] knows hosts by name.
    pub name: String,
    pub labels: Labels,
    pub required: bool,
    /// Why the round gave up on the host, if it did.
    pub fault: Option<String>,
    /// Whether that was a command that failed, as a commit can make it do.
    pub failed_a_command: bool,
    /// The index of the cell that holds its deployment.
    pub deployment: Option<usize>,
    /// Whether results from it are still to come. It is asked for nothing until they are in.
    pub is_busy: bool,
    /// False once its rerun time is spent. A host with a fault is never asked.
    pub can_rerun: bool,
    /// False if the round takes no controls, or no more of them here.
    pub can_control: bool,
}

#[derive(Debug, Default)]
pub struct Set {
    pub name: String,
    pub min_score: Option<f64>,
    /// Whether the round has only some chosen cases, which cannot speak for the set's score.
    pub is_narrowed: bool,
}

#[derive(Debug)]
pub struct Case {
    /// An index into [`Round::sets`].
    pub set: usize,
    pub id: String,
}

#[derive(Debug, Default)]
pub struct Scenario {
    pub name: String,
    pub case: Option<Case>,
    /// Whether it may fail at random.
    pub noisy: bool,
    pub gate: bool,
    pub reruns_left: u32,
    /// What the branch's previous round left.
    pub history: History,
    /// Reruns are impossible by nature, as for a deployment or an imported round, so a cell that
    /// only failed is settled.
    pub is_final: bool,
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
    /// [`History`], and seed the baseline until the edition first changes.
    pub imported: Vec<bool>,
    /// For a final scenario, an earlier pass on this host, which makes a failure a regression.
    pub last_pass: Option<LastPass>,
    pub control: Control,
}

/// A cell's runs on the base or the last good commit, made for this round.
#[derive(Debug, Default)]
pub struct Control {
    /// How many were asked for. One that was blocked leaves no attempt.
    pub asked: u32,
    /// Oldest first.
    pub attempts: Vec<Attempt>,
    /// Whether the round's own commit has been tried again since one of them gave a result.
    pub is_followed: bool,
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
    /// Whether the cell's control has failed in this same way.
    pub is_as_on_base: bool,
    pub measures: Measures,
    pub divergence: Option<Divergence>,
    /// What it ran, as a sentence should name it.
    pub commit: String,
    /// Whether a control of its cell came before it.
    pub follows_control: bool,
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
            measures: Measures::new(),
            divergence: None,
            commit: String::new(),
            follows_control: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LastPass {
    pub round: RoundNumber,
    /// As a sentence should name it.
    pub commit: String,
}
