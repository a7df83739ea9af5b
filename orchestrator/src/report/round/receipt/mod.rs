//! A report that is fit to publish.
//!
//! A user's name cannot be recognised in free text, so no such text is kept. Each part is rebuilt
//! field by field, so that one which is added later cannot slip through.

mod mask;

use std::{collections::HashSet, fmt};

use indexmap::{IndexMap, IndexSet};
use muster_protocol::{
    Class, Outcome, prose,
    replay::{Difference, Summary},
    wire::Fault,
};
use muster_verdict::{Cost, Count, Finding, Mend, Score};
use schemars::JsonSchema;
use serde::Serialize;

use self::mask::Mask;
use super::{Attempt, Cell, Heading, Host, Report, findings::share};
use crate::model::{
    comparison::{BaseCell, Comparison, Names, Proof, ProofFailure, Replay, TestChanges},
    grade::Grade,
    plan::change::{Named, Refs},
    test_results::Tests,
};

const LEFT_OUT: &str = "not part of this round";
const SOME_CASES: &str = "some of its cases gave no result";

#[derive(Serialize, JsonSchema)]
pub struct NotRun {
    /// Null for every scenario, as `hosts` is empty for every host.
    pub scenario: Option<String>,
    pub hosts: Vec<String>,
    pub reason: &'static str,
}

impl NotRun {
    /// Whether the round has no cell for it.
    pub(super) fn is_left_out(&self) -> bool {
        self.reason == LEFT_OUT
    }
}

impl fmt::Display for NotRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts =
            if self.hosts.is_empty() { "any host".into() } else { prose::list(&self.hosts) };
        write!(f, "{} on {hosts}: {}", self.scenario.as_deref().unwrap_or("anything"), self.reason)
    }
}

impl Report {
    pub fn into_receipt(self) -> Self {
        let mask = &Mask::of(&self);
        let (not_run, machines) = (Some(self.not_run(mask)), Some(self.machines()));
        Self {
            round: Heading { subject: None, ..self.round },
            repeat: self.repeat,
            regraded_as: self.regraded_as,
            hosts: self.hosts.into_iter().map(|host| mask.host(host)).collect(),
            scores: self.scores.into_iter().map(|score| mask.score(score)).collect(),
            totals: self.totals,
            scenario_totals: self.scenario_totals,
            sub_round_totals: self.sub_round_totals,
            cells: self.cells.into_iter().map(|cell| mask.cell(cell)).collect(),
            findings: self.findings.into_iter().map(|finding| mask.finding(finding)).collect(),
            mends: self.mends.into_iter().map(|mend| mask.mend(mend)).collect(),
            signatures: Vec::new(),
            bisections: Vec::new(),
            bisecting: false,
            change: self.change.map(nameless),
            comparison: self.comparison.map(|comparison| mask.comparison(comparison)),
            not_run,
            machines,
            positions: Default::default(),
            regressions: Vec::new(),
            left_out: Default::default(),
            dashboard_url: None,
        }
    }

    fn not_run(&self, mask: &Mask) -> Vec<NotRun> {
        let mut cells: IndexMap<(&str, &str), IndexSet<String>> = IndexMap::new();
        let scored: HashSet<_> =
            self.scores.iter().map(|score| (score.scenario.as_ref(), &score.host)).collect();
        for cell in &self.cells {
            if let Some(reason) = why_not_run(cell.outcome) {
                let is_part =
                    cell.case.is_some() && scored.contains(&(Some(&cell.scenario), &cell.host));
                let reason = if is_part { SOME_CASES } else { reason };
                cells.entry((&cell.scenario, reason)).or_default().insert(mask.name(&cell.host));
            }
        }
        let of = |scenario: &str, hosts, reason| NotRun {
            scenario: Some(scenario.into()),
            hosts,
            reason,
        };
        let hosts: Vec<_> = self.left_out.hosts.iter().map(|(name, _)| mask.name(name)).collect();
        (cells
            .into_iter()
            .map(|((scenario, reason), hosts)| of(scenario, Vec::from_iter(hosts), reason)))
        .chain(self.left_out.scenarios.iter().map(|name| of(name, Vec::new(), LEFT_OUT)))
        .chain((!hosts.is_empty()).then_some(NotRun { scenario: None, hosts, reason: LEFT_OUT }))
        .collect()
    }
}

fn why_not_run(outcome: Option<Outcome>) -> Option<&'static str> {
    match outcome {
        Some(Outcome::Passed | Outcome::Failed) => None,
        Some(Outcome::Blocked) => Some("blocked by what it depends on"),
        Some(Outcome::Error) => Some("the host gave no result"),
        Some(Outcome::Skipped) => Some("does not apply there"),
        Some(Outcome::Cancelled) => Some("cancelled"),
        None => Some("still to come"),
    }
}

/// In place of the judge's, which names hosts and gives their reasons.
fn summary(finding: &Finding) -> String {
    let mut text = finding.headline();
    let passed = share(&finding.counts, |count| (count.passes, count.runs));
    text.extend(passed.map(|passed| format!(", with {passed} passing")));
    let ratio = finding.cost.as_ref().and_then(Cost::ratio_in_words);
    text.extend(ratio.map(|ratio| format!(", to {ratio}")));
    if finding.class != Class::Host && !finding.cascades.is_empty() {
        text += &format!(", and takes {} with it", prose::list(&finding.cascades));
    }
    text + "."
}

fn nameless(Refs { head, base, with, pull_request }: Refs) -> Refs {
    let by_hash = |Named { commit, .. }| Named { name: commit.to_string(), commit };
    Refs {
        head: by_hash(head),
        base: by_hash(base),
        with: with.into_iter().map(by_hash).collect(),
        pull_request,
    }
}

impl Mask {
    fn host(&self, Host { name, labels, required, fault, totals, .. }: Host) -> Host {
        let fault = fault.map(|_| Fault { reason: "the round gave up on it".into(), output: None });
        let (name, labels) = (self.name(&name), self.labels(&labels));
        Host { name, labels, required, fault, totals, ..Host::default() }
    }

    fn score(&self, score: Score) -> Score {
        let Score { scenario, host, rate, baseline, without_baseline, catches, started_passing } =
            score;
        let (host, started_passing) = (self.name(&host), self.cases(started_passing));
        Score { scenario, host, rate, baseline, without_baseline, catches, started_passing }
    }

    fn cell(
        &self,
        Cell { scenario, case, host, outcome, cascade_of, rate, was, attempts, .. }: Cell,
    ) -> Cell {
        let attempt = |Attempt { outcome, counted, control, seconds, grade, .. }| {
            let tests = grade.tests.map(|tests| Tests { counts: tests.counts, ..Tests::default() });
            let grade = Grade { tests, measures: grade.measures, ..Grade::default() };
            Attempt { outcome, counted, control, seconds, grade, ..Attempt::default() }
        };
        let (host, attempts) = (self.name(&host), attempts.into_iter().map(attempt).collect());
        let reason = why_not_run(outcome).map(Into::into);
        let case = case.map(|id| self.case(id));
        Cell { scenario, case, host, outcome, cascade_of, reason, rate, was, job: None, attempts }
    }

    fn finding(&self, finding: Finding) -> Finding {
        let counts = finding.counts.into_iter().map(|it| Count { host: self.name(&it.host), ..it });
        let masked = Finding {
            scenario: finding.scenario,
            scenarios: finding.scenarios,
            cases: self.cases(finding.cases),
            basis: finding.basis,
            pooled: finding.pooled,
            gate: finding.gate,
            last_good: finding.last_good,
            min_score: finding.min_score,
            reason: None,
            class: finding.class,
            hosts: self.names(&finding.hosts),
            cascades: finding.cascades,
            split: finding.split.map(|it| self.labels(&it)).filter(|it| !it.is_empty()),
            counts: counts.collect(),
            has_baseline: finding.has_baseline,
            signatures: Vec::new(),
            cost: finding.cost.map(|cost| Cost { divergence: None, ..cost }),
            changes: Vec::new(),
            summary: String::new(),
        };
        Finding { summary: summary(&masked), ..masked }
    }

    fn mend(&self, Mend { scenario, hosts, .. }: Mend) -> Mend {
        let hosts = self.names(&hosts);
        let summary = format!("{scenario} is mended on {}.", prose::list(&hosts));
        Mend { scenario, hosts, summary }
    }

    fn comparison(
        &self,
        Comparison { base, rates, tests, proof, replay }: Comparison,
    ) -> Comparison {
        Comparison {
            base: base.into_iter().map(|it| BaseCell { host: self.name(&it.host), ..it }).collect(),
            rates,
            tests: tests.into_iter().map(|changes| self.tests(changes)).collect(),
            proof: proof.map(|proof| self.proof(proof)),
            replay: replay.map(wordless),
        }
    }

    fn tests(&self, changes: TestChanges) -> TestChanges {
        let masked = |Names { count, names }| Names { count, names: self.texts(&names) };
        TestChanges {
            scenario: changes.scenario,
            host: self.name(&changes.host),
            base: changes.base,
            head: changes.head,
            newly_failing: masked(changes.newly_failing),
            newly_passing: masked(changes.newly_passing),
            no_longer_run: masked(changes.no_longer_run),
            cut_short: changes.cut_short,
        }
    }

    fn proof(&self, Proof { round, files, holds, failures }: Proof) -> Proof {
        let failure = |ProofFailure { scenario, host, tests, .. }| ProofFailure {
            scenario,
            host: self.name(&host),
            reason: None,
            tests: self.texts(&tests),
        };
        let files = (1..=files.len()).map(|number| format!("file {number}")).collect();
        Proof { round, files, holds, failures: failures.into_iter().map(failure).collect() }
    }
}

fn wordless(Replay { round, result, reason }: Replay) -> Replay {
    let verb = |conduct: &str| conduct.split(':').next().unwrap_or_default().to_owned();
    let difference = |(it, number): (Difference, usize)| Difference {
        file: format!("session {number}"),
        turn: it.turn,
        call: it.call,
        tool: "a tool".into(),
        kind: it.kind,
        base: verb(&it.base),
        head: verb(&it.head),
    };
    let result =
        result.map(|Summary { sessions, decisions, wordings, unreplayed, differences, .. }| {
            let differences = differences.into_iter().zip(1..).map(difference).collect();
            Summary { sessions, decisions, wordings, unreplayed, differences, errors: Vec::new() }
        });
    Replay { round, result, reason: reason.map(|_| "its host gave no result".into()) }
}
