//! Findings as people read them: a headline and labelled lines, with the harmless ones folded.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use muster_protocol::{Class, Outcome, prose};
use muster_verdict::{Basis, Change, Count, Finding};

use super::{Cell, Report, SightedSignature};
use crate::model::bisection::Candidate;

/// A line names this many scenarios or cases, and counts the rest.
const MAX_NAMED: usize = 8;
/// More inherited failures than this share one line.
const MAX_INHERITED: usize = 3;

/// All of its text is plain, and some of it is an agent's.
pub struct Account<'a> {
    pub finding: &'a Finding,
    pub headline: String,
    pub lines: Vec<(&'static str, String)>,
    /// On each host, the cell that shows it best.
    pub examples: Vec<&'a Cell>,
}

impl Report {
    /// The cells in which a finding's trouble started.
    pub fn roots<'a>(&'a self, finding: &'a Finding) -> impl Iterator<Item = &'a Cell> {
        let mut positions: Vec<usize> = match finding.class {
            // Its cells have the outcomes that they should.
            _ if finding.cost.is_some() => Vec::new(),
            Class::Host => (0..self.cells.len()).collect(),
            _ => finding.subjects().flat_map(|name| self.positions_of(name)).copied().collect(),
        };
        positions.sort_unstable();
        let cases: HashSet<&String> = finding.cases.iter().collect();
        let is_root = move |cell: &Cell| match &cell.case {
            _ if finding.class == Class::Host => cell.outcome == Some(Outcome::Error),
            Some(id) if !cases.is_empty() && !cases.contains(id) => false,
            // One of many may have fallen on another of the hosts only.
            _ => !cell.is_clean() || !finding.pooled && finding.basis == Basis::Open,
        };
        let cells = positions.into_iter().map(|position| &self.cells[position]);
        cells.filter(move |cell| is_root(cell) && finding.hosts.contains(&cell.host))
    }

    /// The number of the first finding that its scenario or set costs more on its host.
    pub fn cost_finding(&self, cell: &Cell) -> Option<usize> {
        let is_about = |finding: &Finding| {
            finding.class == Class::Costlier
                && finding.hosts.contains(&cell.host)
                && finding.subjects().any(|name| name == cell.scenario)
        };
        self.findings.iter().position(is_about).map(|index| index + 1)
    }

    /// On each host, the root that had been most solid.
    pub fn examples<'a>(&'a self, finding: &'a Finding) -> Vec<&'a Cell> {
        let ranks: HashMap<&String, usize> =
            finding.cases.iter().chain(&finding.scenarios).zip(0..).collect();
        let mut roots: Vec<&Cell> = self.roots(finding).collect();
        roots.sort_by_key(|cell| ranks.get(cell.case.as_ref().unwrap_or(&cell.scenario)));
        let mut hosts = HashSet::new();
        roots.retain(|cell| hosts.insert(&cell.host));
        roots
    }

    /// Those of the finding's failures, the most frequent first.
    pub fn signatures_of<'a>(
        &'a self,
        finding: &Finding,
    ) -> impl Iterator<Item = &'a SightedSignature> {
        let sighted = |id: &String| {
            self.signatures.iter().find(|it| it.signature.id == *id).or_else(|| {
                self.signatures.iter().find(|it| it.signature.symptom.as_ref() == Some(id))
            })
        };
        finding.signatures.iter().filter_map(sighted)
    }

    /// The findings that are not [folded](Self::folded).
    pub(super) fn unfolded(&self) -> impl Iterator<Item = &Finding> {
        let folded = self.folded_classes();
        self.findings.iter().filter(move |finding| !folded.contains(&finding.class))
    }

    pub fn accounts(&self) -> impl Iterator<Item = Account<'_>> {
        self.unfolded().map(|finding| self.account(finding))
    }

    /// One line for all the flakes, and one for inherited failures if they are many.
    pub fn folded(&self) -> Vec<(Class, String)> {
        let line = |class| {
            let findings = self.findings.iter().filter(|finding| finding.class == class);
            let name = |finding: &Finding| {
                let names = Vec::from_iter(finding.subjects());
                let share = share(&finding.counts, |count| (count.passes, count.runs));
                let hosts =
                    (self.hosts.len() > 1).then(|| format!(" on {}", some_of(&finding.hosts)));
                let (share, hosts) = (share.unwrap_or_default(), hosts.unwrap_or_default());
                format!("{} ({share}{hosts})", prose::list(names))
            };
            let names = Vec::from_iter(findings.map(name));
            (!names.is_empty()).then(|| (class, some_of(&names)))
        };
        self.folded_classes().into_iter().filter_map(line).collect()
    }

    fn folded_classes(&self) -> Vec<Class> {
        let inherited = self.findings.iter().filter(|it| it.class == Class::Inherited).count();
        let many = (inherited > MAX_INHERITED).then_some(Class::Inherited);
        many.into_iter().chain([Class::Flaky]).collect()
    }

    pub fn account<'a>(&'a self, finding: &'a Finding) -> Account<'a> {
        if let Some(cost) = &finding.cost {
            return self.account_of_cost(finding, cost);
        }
        let Finding { counts, class, basis, .. } = finding;
        let examples = self.examples(finding);
        let runs = match basis {
            Basis::Decay => "recent runs",
            _ if finding.pooled => "first attempts",
            _ => "runs",
        };
        let control = self.control_in_words();
        let controls = share(counts, |it| (it.control_passes, it.control_runs));
        let is_chosen = finding.pooled && finding.counts.iter().any(|it| it.baseline_runs > 0);
        let chosen = if is_chosen { ", of the most solid tasks" } else { "" };
        let split = finding.split.iter().flatten().map(|(name, value)| format!("{name} = {value}"));
        let reasons: IndexSet<&String> = examples.iter().flat_map(|cell| &cell.reason).collect();
        let has_one_reason = reasons.len() <= 1 || *class == Class::Known;
        let reason = finding.reason.as_ref().or(reasons.first().copied());

        let lines = [
            ("culprit", self.culprit_of(finding).map(Candidate::describe)),
            ("only on", Some(Vec::from_iter(split).join(", "))),
            ("cases", Some(some_of(&finding.cases))),
            ("scenarios", Some(some_of(&finding.scenarios))),
            ("passed", share(counts, |it| (it.passes, it.runs)).map(|it| format!("{it} {runs}"))),
            ("min_score", finding.min_score.map(prose::percent)),
            ("baseline", baseline(finding)),
            ("control", controls.map(|it| format!("{it} on {control}{chosen}"))),
            ("last good", last_good(finding)),
            ("changed", changes(finding)),
            ("takes down", (*class != Class::Host).then(|| some_of(&finding.cascades))),
            ("meaning", meaning(finding).map(Into::into)),
            ("reason", reason.filter(|_| has_one_reason && !finding.pooled).cloned()),
        ];
        let lines = lines.into_iter().filter_map(|(label, text)| Some((label, text?)));
        Account {
            finding,
            // The first release kept most of its facts in the summary alone.
            headline: finding.gate.map_or_else(|| finding.summary.clone(), |_| finding.headline()),
            lines: lines.filter(|(_, text)| !text.is_empty()).collect(),
            examples,
        }
    }

    pub(super) fn control_in_words(&self) -> &'static str {
        if self.change.is_some() { "the base" } else { "the last good commit" }
    }
}

impl Account<'_> {
    /// The example's reason, unless a line gives it.
    pub fn reason_of(&self, example: &Cell) -> Option<String> {
        let is_given = self.lines.iter().any(|(label, _)| *label == "reason");
        let reason = example.reason.as_ref().filter(|_| !is_given)?;
        let is_one_of_many = example.case.is_some() || self.finding.scenario.is_none();
        Some(if is_one_of_many { format!("{}: {reason}", example.name()) } else { reason.clone() })
    }
}

pub(super) fn last_good(finding: &Finding) -> Option<String> {
    finding.last_good.as_ref().map(|good| format!("{}, in round {}", good.commit, good.round))
}

/// What differs on its hosts since the last good round.
pub fn changes(finding: &Finding) -> Option<String> {
    let words =
        |Change { host, what, from, to }: &Change| format!("{what} on {host}, from {from} to {to}");
    (!finding.changes.is_empty())
        .then(|| Vec::from_iter(finding.changes.iter().map(words)).join("; "))
}

fn baseline(finding: &Finding) -> Option<String> {
    let share = share(&finding.counts, |it| (it.baseline_passes, it.baseline_runs));
    let is_missed = matches!(finding.class, Class::Failing | Class::Undecided)
        && finding.basis == Basis::Results;
    share.filter(|_| finding.has_baseline).or(is_missed.then(|| "none".to_owned()))
}

fn meaning(finding: &Finding) -> Option<&'static str> {
    match (finding.class, finding.basis) {
        (Class::Known | Class::Inherited, _) => None,
        (Class::Host, _) if finding.gate == Some(false) => Some("the host is optional"),
        _ if finding.gate == Some(false) => Some("it does not gate the verdict itself"),
        (Class::Drift, _) => Some("a commit that passed there no longer does, so the host changed"),
        (_, Basis::Errors) => Some("the base works there, so the change is at fault"),
        _ => None,
    }
}

/// "2 of 5" over all hosts, if there are any runs.
pub(super) fn share(counts: &[Count], of: fn(&Count) -> (u32, u32)) -> Option<String> {
    let (passes, runs) = counts.iter().map(of).fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    (runs > 0).then(|| format!("{passes} of {runs}"))
}

/// "a, b and 12 more".
pub fn some_of(names: &[String]) -> String {
    let more = (names.len() > MAX_NAMED).then(|| format!("{} more", names.len() - MAX_NAMED));
    prose::list(names.iter().take(MAX_NAMED).chain(&more))
}
