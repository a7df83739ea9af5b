//! Gathers root failures and hosts' faults into findings, and recoveries into mends.

use std::{cmp::Reverse, collections::HashMap};

use indexmap::{IndexMap, IndexSet};
use muster_protocol::{Class, Outcome};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    cascade::Standing,
    case::{Basis, Case},
    fails_verdict,
    round::{Labels, Round, Scenario},
    sentence,
    split::split,
};

/// A scenario has at most one finding of each.
const CLASSES: [Class; 6] = [
    Class::Regression,
    Class::Failing,
    Class::Undecided,
    Class::Inherited,
    Class::Known,
    Class::Flaky,
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Null when the trouble is a host's.
    pub scenario: Option<String>,
    pub class: Class,
    pub hosts: Vec<String>,
    /// The scenarios that it took down.
    pub cascades: Vec<String>,
    pub split: Option<Labels>,
    /// One for each of `hosts`, unless the trouble is a host's.
    pub counts: Vec<Count>,
    /// Whether there was a baseline to judge it by.
    pub has_baseline: bool,
    /// Those of its failures, the most frequent first.
    pub signatures: Vec<String>,
    pub summary: String,
}

/// One host's results in this round, beside its baseline. For slow decay, they are its latest
/// first attempts, beside its reference.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "HostCount")]
pub struct Count {
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub passes: u32,
    pub runs: u32,
    pub baseline_passes: u32,
    pub baseline_runs: u32,
}

/// The end of a regression on some hosts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mend {
    pub scenario: String,
    pub hosts: Vec<String>,
    pub summary: String,
}

pub(crate) fn findings(round: &Round, cases: &[Vec<Case>], standings: &[Standing]) -> Vec<Finding> {
    let mut followers: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut errors = vec![Vec::new(); round.hosts.len()];
    for (index, standing) in standings.iter().enumerate() {
        if let Some(root) = standing.root {
            followers.entry(root).or_default().push(index);
        }
        if standing.outcome == Some(Outcome::Error) {
            errors[round.cells[index].host].push(index);
        }
    }
    let judged = Judged { round, standings, followers };

    let mut findings = Vec::new();
    for (scenario, cases) in round.scenarios.iter().zip(cases) {
        let of_class = |class| judged.scenario_finding(scenario, cases, class);
        findings.extend(CLASSES.into_iter().filter_map(of_class).map(|of| (scenario.gate, of)));
    }
    for (host, errors) in round.hosts.iter().zip(&errors) {
        findings.extend(judged.host_finding(errors).map(|finding| (host.required, finding)));
    }
    findings.sort_by_key(|(counts, Finding { class, .. })| {
        let holds = matches!(class, Class::Undecided | Class::Host);
        Reverse((*counts && fails_verdict(*class), *counts && holds, *class != Class::Flaky))
    });
    findings.into_iter().map(|(_, finding)| finding).collect()
}

pub(crate) fn mend(scenario: &Scenario, cases: &[Case]) -> Option<Mend> {
    let (mut hosts, results): (Vec<_>, Vec<_>) = (cases.iter())
        .filter_map(|case| match case.basis {
            Basis::Mended { by } => Some((case.host.name.clone(), by)),
            _ => None,
        })
        .unzip();
    hosts.sort();
    (!hosts.is_empty()).then(|| Mend {
        scenario: scenario.name.clone(),
        summary: sentence::of_mend(&scenario.name, &hosts, results.into_iter().sum()),
        hosts,
    })
}

struct Judged<'a> {
    round: &'a Round,
    standings: &'a [Standing],
    /// Cells by the root that they are cascades of.
    followers: HashMap<usize, Vec<usize>>,
}

impl Judged<'_> {
    fn scenario_finding(
        &self,
        scenario: &Scenario,
        cases: &[Case],
        class: Class,
    ) -> Option<Finding> {
        let mut roots: Vec<&Case> = cases.iter().filter(|case| case.class == Some(class)).collect();
        if roots.is_empty() {
            return None;
        }
        roots.sort_by_key(|case| &case.host.name);
        // A root that never ran has only an earlier regression to answer for.
        let cells: Vec<usize> = (roots.iter().map(|case| case.index))
            .filter(|&index| self.standings[index].ran())
            .collect();

        let mut finding = Finding {
            scenario: Some(scenario.name.clone()),
            class,
            hosts: roots.iter().map(|case| case.host.name.clone()).collect(),
            cascades: self.scenarios(self.followers_of(&cells)),
            // Chance alone would often find a label for the hosts of a flake.
            split: (class != Class::Flaky).then(|| split_of(&roots, cases)).flatten(),
            counts: roots.iter().map(|case| count(case)).collect(),
            has_baseline: class == Class::Regression
                || roots.iter().any(|case| case.basis != Basis::Results),
            signatures: signatures(&roots),
            summary: String::new(),
        };
        let gates = |index: usize| self.round.scenarios[self.round.cells[index].scenario].gate;
        let blocks_gate = self.followers_of(&cells).any(gates);
        finding.summary = sentence::of_scenario(scenario, &finding, &roots, blocks_gate);
        Some(finding)
    }

    /// However many cells a host took down, they are one finding.
    fn host_finding(&self, errors: &[usize]) -> Option<Finding> {
        let Self { round, standings, .. } = self;
        let first = *errors.first()?;
        let host = &round.hosts[round.cells[first].host];
        let reason = standings[first].reason.as_deref().unwrap_or("no cause is known");
        let taken_down = || errors.iter().copied().chain(self.followers_of(errors));
        let those =
            |ran| self.scenarios(taken_down().filter(|&index| standings[index].ran() == ran));

        Some(Finding {
            scenario: None,
            class: Class::Host,
            hosts: vec![host.name.clone()],
            cascades: self.scenarios(taken_down()),
            split: None,
            counts: Vec::new(),
            has_baseline: false,
            signatures: Vec::new(),
            summary: sentence::of_host(host, &those(false), &those(true), reason),
        })
    }

    fn followers_of(&self, roots: &[usize]) -> impl Iterator<Item = usize> {
        roots.iter().filter_map(|root| self.followers.get(root)).flatten().copied()
    }

    /// The scenarios of these cells, once each and in the round's order.
    fn scenarios(&self, cells: impl Iterator<Item = usize>) -> Vec<String> {
        let mut cells: Vec<usize> = cells.collect();
        cells.sort_unstable();
        let scenarios: IndexSet<_> =
            cells.iter().map(|&index| self.round.cells[index].scenario).collect();
        scenarios.into_iter().map(|index| self.round.scenarios[index].name.clone()).collect()
    }
}

/// Only hosts that are settled as passing stand on the other side.
fn split_of(roots: &[&Case], cases: &[Case]) -> Option<Labels> {
    let passes =
        |case: &&Case| case.seen.passes > 0 && matches!(case.class, None | Some(Class::Flaky));
    let failing: Vec<_> = roots.iter().map(|case| &case.host.labels).collect();
    let passing: Vec<_> = cases.iter().filter(passes).map(|case| &case.host.labels).collect();
    split(&failing, &passing)
}

fn count(case: &Case) -> Count {
    let (seen, baseline) = case.comparison();
    Count {
        host: case.host.name.clone(),
        passes: seen.passes,
        runs: seen.runs(),
        baseline_passes: baseline.passes,
        baseline_runs: baseline.runs(),
    }
}

fn signatures(roots: &[&Case]) -> Vec<String> {
    let mut counts: IndexMap<&String, usize> = IndexMap::new();
    for signature in roots.iter().flat_map(|case| case.failures()).flat_map(|of| &of.signature) {
        *counts.entry(signature).or_default() += 1;
    }
    counts.sort_by_key(|_, count| Reverse(*count));
    counts.into_keys().cloned().collect()
}
