//! The tests whose results a change has altered.

use std::collections::BTreeMap;

use muster_protocol::Outcome;

use super::Candidate;
use crate::{
    engine::judging::ByCell,
    model::{
        comparison::TestChanges,
        grade::Graded,
        test_results::{Tests, test_title},
    },
    store::{self, Db, test_reports},
};

pub(super) async fn of(
    db: &mut Db,
    candidate: &Candidate<'_>,
    own: &ByCell<Vec<Graded>>,
) -> store::Result<Vec<TestChanges>> {
    let mut all = Vec::new();
    for cell in candidate.judged.cells.iter().filter(|cell| cell.case.is_none()) {
        let key = (cell.scenario.clone(), cell.host.clone());
        let head = own.get(&key).and_then(|attempts| telling(attempts, cell.outcome?));
        let base = candidate.base.get(&key).and_then(|it| telling(&it.attempts, it.outcome));
        let [base_counts, head_counts] = [base, head].map(|tests| tests.map(|tests| tests.counts));
        let (scenario, host) = key;
        let mut changes = TestChanges {
            scenario,
            host,
            base: base_counts,
            head: head_counts,
            ..TestChanges::default()
        };

        if let Some((base, head)) = base.zip(head) {
            let (before, after) = (ran(db, base).await?, ran(db, head).await?);
            let now = |passed: bool| after.iter().filter(move |it| *it.1 == passed).map(|it| it.0);
            changes.newly_failing =
                now(false).filter(|test| before.get(*test) != Some(&false)).collect();
            changes.newly_passing =
                now(true).filter(|test| before.get(*test) == Some(&false)).collect();
            changes.no_longer_run =
                before.keys().filter(|test| !after.contains_key(*test)).collect();

            let sound = |tests: &Tests| tests.counts.passed + tests.counts.skipped;
            changes.cut_short = head.counts.passed < base.counts.passed
                && sound(head) < sound(base)
                && candidate.is_inherited(cell)
                && candidate.plan.scenarios[&cell.scenario].scenario.gate;
        }
        all.extend(base.or(head).map(|_| changes));
    }
    Ok(all)
}

/// Those of the attempt that gave its cell its outcome.
fn telling(attempts: &[Graded], outcome: Outcome) -> Option<&Tests> {
    let tests = attempts.iter().find(|attempt| attempt.outcome == outcome)?.grade.tests.as_ref();
    tests.filter(|tests| !tests.reports.is_empty())
}

/// Whether each passed. Of several with one name, all must have.
async fn ran(db: &mut Db, tests: &Tests) -> store::Result<BTreeMap<String, bool>> {
    let mut passed = BTreeMap::new();
    for case in test_reports::cases(db, &tests.reports).await? {
        if case.outcome != Outcome::Skipped {
            *passed.entry(test_title(&case.suite, &case.name)).or_insert(true) &=
                case.outcome == Outcome::Passed;
        }
    }
    Ok(passed)
}
