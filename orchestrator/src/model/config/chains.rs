//! Joins scenarios into chains, and works out where and in which order each runs.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::{IndexMap, IndexSet};
use muster_protocol::{Digest, job::CommandCheck};
use serde::{Deserialize, Serialize};

use super::{
    Case, Check, Mistake, Mistakes, Scenario, Written, keys::MainFile, order::prerequisites_first,
};

/// A scenario with what follows from the rest of the config.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Placed {
    pub scenario: Scenario,
    /// The first scenario of its chain, which may be itself.
    pub chain: String,
    /// Its own agent, or the one that it inherits along `continues`.
    pub agent: Option<String>,
    pub hosts: Vec<String>,
    /// Set if it is one case of a task set. Its name, chain and parent then end in `[ID]`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<Case>,
    /// The blobs of the files of its `command` checks, by each check's position.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub check_files: BTreeMap<usize, Vec<Digest>>,
    /// Those of their folders that are in the repository too.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub hidden: BTreeSet<String>,
}

impl Placed {
    /// The name as it was written: its set's, or its own.
    pub fn name(&self) -> &str {
        self.case.as_ref().map_or(&self.scenario.name, |case| &case.set)
    }

    /// What the runner is asked to do for the check at this position, if that is a `command`.
    pub fn command_check(&self, index: usize) -> Option<CommandCheck> {
        let Check::Command { run, report, .. } = self.scenario.checks.get(index)? else {
            return None;
        };
        let files = self.check_files.get(&index).cloned().unwrap_or_default();
        Some(CommandCheck { line: run.clone(), files, report: report.clone() })
    }

    pub fn command_checks(&self) -> impl Iterator<Item = CommandCheck> {
        (0..self.scenario.checks.len()).filter_map(|index| self.command_check(index))
    }

    pub fn runs_on(&self, host: &str) -> bool {
        self.hosts.iter().any(|name| name == host)
    }
}

/// Every name in `written` must be known to refer to something.
pub(super) fn place(
    written: &IndexMap<String, Written>,
    MainFile { hosts, agents, .. }: &MainFile,
) -> Result<IndexMap<String, Placed>, Mistakes> {
    let mut mistakes = Mistakes::default();
    let mut placed: IndexMap<String, Placed> = IndexMap::new();

    for index in scenario_order(written)? {
        let Written { scenario, place } = &written[index];
        let parent = scenario.continues.as_ref().map(|parent| &placed[parent]);
        let selected = hosts.iter().filter(|(name, host)| {
            parent.is_none_or(|parent| parent.runs_on(name))
                && scenario.hosts.as_ref().is_none_or(|selector| selector.matches(name, host))
        });
        let agent = scenario.agent.clone().or_else(|| parent?.agent.clone());
        let prompted = agent.as_ref().filter(|_| scenario.prompt.is_some());
        let timeout = scenario.timeout.or_else(|| agents[prompted?].default_timeout());
        let cases = scenario.cases.clone().or_else(|| parent?.scenario.cases.clone());
        let here = Placed {
            scenario: Scenario { timeout, cases, ..scenario.clone() },
            chain: parent.map_or(&scenario.name, |parent| &parent.chain).clone(),
            agent,
            hosts: selected.map(|(name, _)| name.clone()).collect(),
            ..Placed::default()
        };
        if let Some(parent) =
            parent.filter(|parent| !parent.hosts.is_empty() && here.hosts.is_empty())
        {
            let (name, continued) = (&scenario.name, &parent.scenario.name);
            mistakes.add_at(
                &place.key("hosts"),
                format!("`{name}` shares no host with `{continued}`, which it continues"),
                format!("select some of its hosts: {}", parent.hosts.join(", ")),
            );
        }
        placed.insert(scenario.name.clone(), here);
    }
    mistakes.none()?;
    refuse_chains_that_wait_for_each_other(&placed, written)?;
    Ok(placed)
}

fn scenario_order(written: &IndexMap<String, Written>) -> Result<Vec<usize>, Mistake> {
    let waits_of = |Written { scenario, .. }: &Written| {
        scenario.prerequisites("").filter_map(|(name, _)| written.get_index_of(name)).collect()
    };
    let waits: Vec<Vec<usize>> = written.values().map(waits_of).collect();

    prerequisites_first(&waits).map_err(|cycle| {
        let names: Vec<&str> = (cycle.iter().chain(&cycle[..1]))
            .map(|&index| written[index].scenario.name.as_str())
            .collect();
        let Written { scenario, place } = &written[cycle[0]];
        let key =
            if scenario.continues.as_deref() == Some(names[1]) { "continues" } else { "needs" };
        place.key(key).mistake(
            format!("these scenarios form a cycle: {}", names.join(" -> ")),
            "remove one of the `continues` or `needs` that close it",
        )
    })
}

/// A chain is one job, which starts only when all that it needs has ended. So two chains can
/// deadlock although their scenarios form no cycle.
fn refuse_chains_that_wait_for_each_other(
    placed: &IndexMap<String, Placed>,
    written: &IndexMap<String, Written>,
) -> Result<(), Mistake> {
    let cells =
        || placed.values().flat_map(|one| one.hosts.iter().map(move |host| (one, host.as_str())));
    let jobs: IndexSet<(&str, &str)> =
        cells().map(|(one, host)| (one.chain.as_str(), host)).collect();
    let job_of = |scenario: &str, host: &str| {
        let one = placed.get(scenario).filter(|one| one.runs_on(host))?;
        jobs.get_index_of(&(one.chain.as_str(), host))
    };

    let mut waits = vec![Vec::new(); jobs.len()];
    let mut causes = IndexMap::new();
    for (one, host) in cells() {
        let Some(job) = job_of(&one.scenario.name, host) else { continue };
        let needed = one.scenario.prerequisites(host).filter_map(|(name, on)| job_of(name, on));
        for other in needed.filter(|&other| other != job) {
            waits[job].push(other);
            causes.insert((job, other), &one.scenario.name);
        }
    }

    prerequisites_first(&waits).map(drop).map_err(|cycle| {
        let chains: Vec<&str> = cycle.iter().chain(&cycle[..1]).map(|&job| jobs[job].0).collect();
        written[causes[&(cycle[0], cycle[1])]].place.key("needs").mistake(
            format!(
                "the chains that start at these scenarios form a cycle: {}",
                chains.join(" -> ")
            ),
            "a chain runs whole, after all that it needs; use `continues` to make these one chain",
        )
    })
}
