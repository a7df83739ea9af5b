//! A change and its comparison with the base in words, for the renderings to lay out.

use indexmap::IndexMap;
use muster_protocol::{
    Class, Outcome,
    prose::{count, list},
    replay::{Difference, Summary},
};
use muster_transcript::test_report::Totals;
use muster_verdict::{Rates, Runs, Shift};

use super::Report;
use crate::model::comparison::{
    BaseCell, Comparison, Names, Proof, ProofFailure, Replay, TestChanges,
};

/// All of its text is plain, and some of it is an agent's.
pub struct Section {
    pub title: &'static str,
    pub items: Vec<Item>,
}

pub struct Item {
    pub text: String,
    pub details: Vec<String>,
}

impl From<String> for Item {
    fn from(text: String) -> Self {
        Self { text, details: Vec::new() }
    }
}

impl Report {
    pub fn merge(&self) -> Option<String> {
        self.change.as_ref().map(ToString::to_string)
    }

    pub fn sections(&self) -> Vec<Section> {
        let none = Comparison::default();
        let Comparison { base, rates, tests, proof, replay } =
            self.comparison.as_ref().unwrap_or(&none);
        let not_run = self.not_run.iter().flatten().map(|it| it.to_string().into());
        let sections: [(_, Vec<Item>); 6] = [
            ("On the base", self.base_items(base)),
            ("Pass rates", rates.iter().map(rate_item).collect()),
            ("Tests", test_items(tests)),
            ("Proof", proof.iter().map(proof_item).collect()),
            ("Guard replay", replay.iter().map(replay_item).collect()),
            ("Not run", not_run.collect()),
        ];
        let present = sections.into_iter().filter(|(_, items)| !items.is_empty());
        present.map(|(title, items)| Section { title, items }).collect()
    }

    /// For the cells in which the change's trouble started.
    fn base_items(&self, base: &[BaseCell]) -> Vec<Item> {
        let mut hosts: IndexMap<(&str, String), Vec<&str>> = IndexMap::new();
        for finding in self.unfolded().filter(|_| self.comparison.is_some()) {
            let is_of_one = !finding.pooled && finding.cases.is_empty() && finding.cost.is_none();
            let Some(scenario) = finding.scenario.as_ref().filter(|_| is_of_one) else { continue };
            let is_own = matches!(finding.class, Class::Regression | Class::Failing);
            let is_by_history = finding.class == Class::Inherited && finding.gate.is_some();
            for host in &finding.hosts {
                let cell = base.iter().find(|it| it.scenario == *scenario && it.host == *host);
                let has_control =
                    finding.counts.iter().any(|it| it.host == *host && it.control_runs > 0);
                let result = match cell {
                    _ if is_by_history && !has_control => {
                        "not run, as its history shows such failures".to_owned()
                    }
                    Some(BaseCell { outcome: Outcome::Failed, round, .. }) if is_own => {
                        format!("failed in round {round}, but not as the change does")
                    }
                    Some(BaseCell { outcome, round, .. }) => format!("{outcome} in round {round}"),
                    None => "no result".to_owned(),
                };
                hosts.entry((scenario, result)).or_default().push(host);
            }
        }
        let item = |((scenario, result), hosts): ((&str, String), Vec<&str>)| {
            format!("{scenario} on {}: {result}", list(hosts))
        };
        hosts.into_iter().map(item).map(Item::from).collect()
    }
}

fn rate_item(Rates { scenario, base, head, shift, .. }: &Rates) -> Item {
    let share = |Runs { passes, runs }: &Runs| format!("{passes} of {runs}");
    let shift = match shift {
        Shift::Raised => "raised",
        Shift::Lowered => "lowered",
        Shift::Unclear => "no clear shift",
    };
    format!("{scenario}: {} on the base, {} with the change; {shift}", share(base), share(head))
        .into()
}

/// Hosts that agree share an item.
fn test_items(tests: &[TestChanges]) -> Vec<Item> {
    let counts = |side, counts: Option<Totals>| match counts {
        Some(counts) => format!("{side}: {counts}"),
        None => format!("{side}: no report"),
    };
    let mut hosts: IndexMap<(&str, Vec<String>), Vec<&str>> = IndexMap::new();
    for changes in tests {
        let mut details = vec![counts("base", changes.base), counts("change", changes.head)];
        for (what, Names { count, names }) in [
            ("newly failing", &changes.newly_failing),
            ("newly passing", &changes.newly_passing),
            ("no longer run", &changes.no_longer_run),
        ] {
            details.extend(names.iter().map(|name| format!("{what}: {name}")));
            details.extend(
                (*count > names.len()).then(|| format!("{what}: {} more", count - names.len())),
            );
        }
        hosts.entry((&changes.scenario, details)).or_default().push(&changes.host);
    }
    let item = |((scenario, details), hosts): (_, Vec<&str>)| Item {
        text: format!("{scenario} on {}", list(hosts)),
        details,
    };
    hosts.into_iter().map(item).collect()
}

fn proof_item(Proof { round, files, holds, failures }: &Proof) -> Item {
    let files = count(files.len(), "changed test file");
    let text = match holds {
        true => format!("It holds: the base fails with the {files} (round {round})"),
        false => format!(
            "It does not hold: nothing new was seen to fail on the base with the {files} (round {round})"
        ),
    };
    let details = failures.iter().map(|ProofFailure { scenario, host, reason, tests }| {
        let why = if tests.is_empty() { reason.clone() } else { Some(list(tests)) };
        format!("{scenario} on {host}: {}", why.as_deref().unwrap_or("failed"))
    });
    Item { text, details: details.collect() }
}

fn replay_item(Replay { round, result, reason }: &Replay) -> Item {
    let Some(Summary { sessions, decisions, wordings, errors, differences, unreplayed }) = result
    else {
        let reason = reason.as_deref().unwrap_or_default();
        return format!("It could not be done (round {round}): {reason}").into();
    };
    let mut text = format!(
        "{} replayed: {decisions} with another decision, {wordings} with other wording",
        count(*sessions, "session")
    );
    text.extend((*unreplayed > 0).then(|| format!("; {unreplayed} could not be replayed")));
    let difference = |Difference { file, turn, call, tool, base, head, .. }: &Difference| {
        format!("{file}, turn {turn}, call {call} ({tool}): the base {base}; the change {head}")
    };
    let errors = errors.iter().map(|it| format!("{}: {}", it.file, it.reason));
    Item { text, details: differences.iter().map(difference).chain(errors).collect() }
}
