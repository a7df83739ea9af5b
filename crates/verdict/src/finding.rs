//! Gathers root failures and hosts' faults into findings, each with its sentence.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use muster_protocol::{Class, Outcome, prose};
use serde::Serialize;

use crate::{
    cascade::Standing,
    round::{Labels, Round},
    split::split,
};

/// A sentence names this many scenarios, and counts them past that.
const MAX_NAMED: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// None when the trouble is a host's.
    pub scenario: Option<String>,
    pub class: Class,
    pub hosts: Vec<String>,
    /// The scenarios that it took down.
    pub cascades: Vec<String>,
    pub split: Option<Labels>,
    pub summary: String,
}

pub(crate) fn findings(round: &Round, standings: &[Standing]) -> Vec<Finding> {
    let mut by_scenario: IndexMap<&str, Vec<usize>> = IndexMap::new();
    let mut followers: HashMap<usize, Vec<usize>> = HashMap::new();
    for (index, (cell, standing)) in round.cells.iter().zip(standings).enumerate() {
        by_scenario.entry(&cell.scenario).or_default().push(index);
        if let Some(root) = standing.root {
            followers.entry(root).or_default().push(index);
        }
    }
    let judged = Judged { round, standings, followers };
    (by_scenario.values().filter_map(|cells| judged.scenario_finding(cells)))
        .chain((0..round.hosts.len()).filter_map(|host| judged.host_finding(host)))
        .collect()
}

struct Judged<'a> {
    round: &'a Round,
    standings: &'a [Standing],
    /// Cells by the root that they are cascades of.
    followers: HashMap<usize, Vec<usize>>,
}

impl Judged<'_> {
    /// `cells` are those of one scenario.
    fn scenario_finding(&self, cells: &[usize]) -> Option<Finding> {
        let Self { round, standings, .. } = self;
        let host = |index: usize| &round.hosts[round.cells[index].host];
        let those = |test: fn(&Standing) -> bool| -> Vec<usize> {
            cells.iter().copied().filter(|&index| test(&standings[index])).collect()
        };
        let labels = |cells: &[usize]| -> Vec<&Labels> {
            cells.iter().map(|&index| &host(index).labels).collect()
        };

        let mut roots = those(Standing::is_root_failure);
        roots.sort_by_key(|&root| &host(root).name);
        let first = *roots.first()?;
        let cell = &round.cells[first];
        let passing = those(|standing| standing.outcome == Some(Outcome::Passed));
        let hosts: Vec<String> = roots.iter().map(|&root| host(root).name.clone()).collect();
        let split = split(&labels(&roots), &labels(&passing));
        let cascades = self.scenarios(self.followers_of(&roots));
        let last_pass = (roots.iter().filter_map(|&root| round.cells[root].last_pass.as_ref()))
            .max_by_key(|pass| pass.round);

        let mut summary = format!("{} fails on {}", cell.scenario, prose::list(&hosts));
        if let Some(split) = &split {
            let tests: Vec<_> =
                split.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            summary += &format!(" ({})", tests.join(", "));
        }
        if let Some(pass) = last_pass {
            summary += &format!(" after passing at {} in round {}", pass.commit, pass.round);
        }
        if !cascades.is_empty() {
            summary += &format!(", and takes {} with it", named(&cascades));
        }
        if !cell.gate {
            summary += if self.followers_of(&roots).any(|index| round.cells[index].gate) {
                ", which leaves the verdict unproven though it does not gate it itself"
            } else {
                ", but does not gate the verdict"
            };
        }
        if let Some(reason) = &standings[first].reason {
            let shared = roots.iter().all(|&root| standings[root].reason.as_ref() == Some(reason));
            summary += &if shared {
                format!(": {reason}")
            } else {
                format!("; on {}, {reason}", host(first).name)
            };
        }

        Some(Finding {
            scenario: Some(cell.scenario.clone()),
            class: if last_pass.is_some() { Class::Regression } else { Class::Failing },
            hosts,
            cascades,
            split,
            summary: with_full_stop(summary),
        })
    }

    /// However many cells a host took down, they are one finding.
    fn host_finding(&self, host_index: usize) -> Option<Finding> {
        let Self { round, standings, .. } = self;
        let errors: Vec<usize> = (0..round.cells.len())
            .filter(|&index| round.cells[index].host == host_index)
            .filter(|&index| standings[index].outcome == Some(Outcome::Error))
            .collect();
        let host = &round.hosts[host_index];
        let reason = standings[*errors.first()?].reason.as_deref().unwrap_or("no cause is known");
        let taken_down = || errors.iter().copied().chain(self.followers_of(&errors));
        let those =
            |ran| self.scenarios(taken_down().filter(|&index| standings[index].ran() == ran));

        let optional = if host.required { "" } else { ", which is optional," };
        let mut summary =
            format!("{}{optional} gave no result for {}", host.name, named(&those(false)));
        if let failed @ [_, ..] = &those(true)[..] {
            summary += &format!(", after which {} failed", named(failed));
        }
        summary += &format!(": {reason}");

        Some(Finding {
            scenario: None,
            class: Class::Host,
            hosts: vec![host.name.clone()],
            cascades: self.scenarios(taken_down()),
            split: None,
            summary: with_full_stop(summary),
        })
    }

    fn followers_of(&self, roots: &[usize]) -> impl Iterator<Item = usize> {
        roots.iter().filter_map(|root| self.followers.get(root)).flatten().copied()
    }

    /// The scenarios of these cells, once each and in the round's order.
    fn scenarios(&self, cells: impl Iterator<Item = usize>) -> Vec<String> {
        let mut cells: Vec<usize> = cells.collect();
        cells.sort_unstable();
        let names: IndexSet<_> =
            cells.iter().map(|&index| &self.round.cells[index].scenario).collect();
        names.into_iter().cloned().collect()
    }
}

fn named(scenarios: &[String]) -> String {
    if scenarios.len() > MAX_NAMED {
        prose::count(scenarios.len(), "scenario")
    } else {
        prose::list(scenarios)
    }
}

fn with_full_stop(sentence: String) -> String {
    if sentence.ends_with(['.', '…']) { sentence } else { sentence + "." }
}
