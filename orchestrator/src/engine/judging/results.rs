//! The cells of finished rounds, as what a change is measured against.

use muster_protocol::{Class, DEPLOY, Outcome, RoundNumber};

use super::{ByCell, Observations};
use crate::{
    model::{
        grade::{Grade, Graded},
        plan::{Plan, change::Change},
    },
    store::{self, Db, attempts::Attempt, comparisons, judgements, rounds, test_reports},
};

pub struct CellResult {
    pub round: RoundNumber,
    pub outcome: Outcome,
    /// Whether it is settled as failing, and not for something that came before it.
    pub fails: bool,
    /// The attempts that passed or failed, oldest first.
    pub attempts: Vec<Graded>,
}

impl CellResult {
    pub fn passes(&self) -> impl Iterator<Item = bool> {
        self.attempts.iter().map(|attempt| attempt.outcome == Outcome::Passed)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Grade> {
        self.attempts.iter().filter(|it| it.outcome == Outcome::Failed).map(|it| &it.grade)
    }

    /// Whether it has failed as `grade` did, or worse.
    pub fn has_failed_like(&self, grade: &Grade) -> bool {
        self.failures().any(|own| grade.fails_within(own))
    }
}

/// For each of the change's cells, the base's latest result.
pub async fn of_base(
    db: &mut Db,
    round: RoundNumber,
    plan: &Plan,
    change: &Change,
) -> store::Result<ByCell<CellResult>> {
    let mut results = ByCell::new();
    // A set is compared by its score, so reading its cases would only take time.
    if plan.written().all(|placed| placed.case.is_some()) {
        return Ok(results);
    }
    for earlier in comparisons::base_rounds(db, round, &change.base.commit).await? {
        for (cell, result) in of_round(db, earlier, plan).await? {
            results.entry(cell).or_insert(result);
        }
    }
    Ok(results)
}

/// The cells of a finished round that have a result, and are the same experiment as in `plan`.
pub async fn of_round(
    db: &mut Db,
    round: RoundNumber,
    plan: &Plan,
) -> store::Result<ByCell<CellResult>> {
    let planned = rounds::planned(db, round).await?;
    let findings = judgements::findings(db, round).await?;
    let mut observations = Observations::load(db, round, &planned).await?;
    observations.load_failures(db).await?;
    let mut attempts = observations.results();
    let is_comparable = |scenario: &str, host: &str| {
        plan.hosts.contains_key(host)
            && (scenario == DEPLOY
                || plan.scenarios.get(scenario).is_some_and(|placed| placed.runs_on(host))
                    && plan.edition(scenario, host) == planned.plan.edition(scenario, host))
    };

    let cells = judgements::cells(db, round).await?.into_iter().filter_map(|cell| {
        let outcome = cell
            .outcome
            .filter(|it| matches!(it, Outcome::Passed | Outcome::Failed | Outcome::Blocked))?;
        is_comparable(&cell.scenario, &cell.host).then_some(())?;
        let is_settled = findings.iter().any(|finding| {
            matches!(finding.class, Class::Regression | Class::Failing)
                && finding.names(&cell.scenario)
                && finding.hosts.contains(&cell.host)
        });
        let key = (cell.scenario, cell.host);
        let attempts = attempts.remove(&key).unwrap_or_default();
        let has_passed = attempts.iter().any(|attempt| attempt.outcome == Outcome::Passed);
        let fails =
            outcome == Outcome::Failed && cell.cascade_of.is_none() && (is_settled || !has_passed);
        Some((key, CellResult { round, outcome, fails, attempts }))
    });
    Ok(cells.collect())
}

impl Observations<'_> {
    pub(super) async fn load_failures(&mut self, db: &mut Db) -> store::Result<()> {
        for attempt in &mut self.attempts {
            if let Some(tests) = attempt.graded.as_mut().and_then(|it| it.grade.tests.as_mut()) {
                test_reports::load_failures(db, tests).await?;
            }
        }
        Ok(())
    }

    /// The attempts that passed or failed, and count.
    pub fn results(&self) -> ByCell<Vec<Graded>> {
        let mut by_cell: ByCell<Vec<Graded>> = ByCell::new();
        for (Attempt { scenario, host, .. }, graded) in self.graded() {
            if matches!(graded.outcome, Outcome::Passed | Outcome::Failed) {
                by_cell.entry((scenario.clone(), host.clone())).or_default().push(graded.clone());
            }
        }
        by_cell
    }
}
