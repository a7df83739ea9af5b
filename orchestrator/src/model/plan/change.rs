//! What a round knows of the change that it qualifies, and the plans of the rounds that serve it.

use std::{collections::BTreeMap, fmt, num::NonZeroU32, time::Duration};

use indexmap::IndexMap;
use muster_protocol::{Commit, Digest, prose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Plan, Selection, editions::definitions, planner::needed_for};
use crate::model::config::{Allowance, Deploy, Host, Placed, Scenario};

pub const REPLAY_SCENARIO: &str = "guard_replay";
const REPLAY_TIMEOUT: Duration = Duration::from_mins(30);

/// Every tree is stored beforehand, so that any coordinator can go on with no repository.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub refs: Refs,
    pub base: Source,
    pub proof: Option<Proof>,
    pub replay: Option<Replay>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Refs {
    pub head: Named,
    pub base: Named,
    pub with: Vec<Named>,
    pub pull_request: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Ref")]
pub struct Named {
    pub name: String,
    pub commit: Commit,
}

/// Such as "fix (4be1c07) merged into main (91d3aa0)".
impl fmt::Display for Refs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |Named { name, commit }: &Named| match commit.is_named_in(name) {
            true => commit.short().to_owned(),
            false => format!("{name} ({})", commit.short()),
        };
        let changes = prose::list([&self.head].into_iter().chain(&self.with).map(named));
        write!(f, "{changes} merged into {}", named(&self.base))
    }
}

/// A commit whose tree is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub commit: Commit,
    pub subject: String,
    pub tree: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proof {
    pub patterns: Vec<String>,
    pub files: Vec<String>,
    pub source: Source,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    pub guard: String,
    /// It need not be one of the round's.
    pub host: (String, Host),
    pub source: Source,
}

impl Plan {
    /// Only these cells, each a scenario and a host, and what they need.
    pub fn narrowed<'a>(&'a self, cells: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let (scenarios, hosts) = needed_for(Vec::from_iter(cells), &self.scenarios, &self.hosts);
        self.serving(scenarios, hosts)
    }

    /// These cells once each. The round that it serves decides what is run again.
    pub fn for_control<'a>(&'a self, cells: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let allowance = Allowance { max_reruns: 0, ..self.allowance };
        Self { repeat: NonZeroU32::MIN, allowance, ..self.narrowed(cells) }
    }

    /// Tests are commands. What an agent does is no test that a change could add, and a case
    /// may fail by chance.
    pub fn cells_to_prove(&self) -> impl Iterator<Item = (&str, &str)> {
        self.cells().filter(|(scenario, _)| {
            let placed = &self.scenarios[*scenario];
            placed.scenario.run.is_some() && placed.case.is_none()
        })
    }

    pub fn for_proof(&self) -> Self {
        Self { repeat: NonZeroU32::MIN, ..self.narrowed(self.cells_to_prove()) }
    }

    /// The host is only lent for it, so nothing is deployed.
    pub fn for_replay(&self, Replay { guard, host: (name, host), .. }: &Replay) -> Self {
        let mut host = host.clone();
        (host.deploy, host.activate, host.health, host.required) =
            (Deploy::default(), None, None, true);
        let scenario = Scenario {
            name: REPLAY_SCENARIO.into(),
            timeout: Some(REPLAY_TIMEOUT),
            gate: true,
            ..Scenario::default()
        };
        let placed = Placed {
            scenario,
            chain: REPLAY_SCENARIO.into(),
            hosts: vec![name.clone()],
            ..Placed::default()
        };
        let scenarios = IndexMap::from([(REPLAY_SCENARIO.to_owned(), placed)]);
        Self {
            replayed_guard: Some(guard.clone()),
            definitions: definitions(&scenarios),
            repeat: NonZeroU32::MIN,
            allowance: Allowance { max_reruns: 0, ..self.allowance },
            ..self.serving(scenarios, [(name.clone(), host)].into())
        }
    }

    /// The hosts of this round, and of those that may serve it.
    pub fn all_hosts(&self) -> IndexMap<String, Host> {
        let lent =
            self.change.iter().filter_map(|change| Some(change.replay.as_ref()?.host.clone()));
        lent.chain(self.hosts.clone()).collect()
    }

    fn serving(&self, scenarios: IndexMap<String, Placed>, hosts: IndexMap<String, Host>) -> Self {
        Self {
            // That makes it partial, so that it never stands as its commit's verdict.
            selection: Selection {
                hosts: hosts.keys().cloned().collect(),
                ..self.selection.clone()
            },
            scenarios,
            hosts,
            skipped: BTreeMap::new(),
            change: None,
            webhook: None,
            index: Default::default(),
            ..self.clone()
        }
    }
}
