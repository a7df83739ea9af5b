//! The attempts that an imported round's tables, test reports and logs amount to.

use indexmap::IndexMap;
use muster_protocol::Outcome;

use super::fleet::Fleet;
use crate::{
    engine::grading::stored_report,
    model::{grade::Grade, place::SOME_TESTS, test_results::Tests},
    report::round::Attempt,
    store::{self, Db, imported_files::ImportedFile, imported_results::ImportedResult},
};

/// By scenario and host.
pub(super) type Attempts = IndexMap<(String, String), Vec<Attempt>>;

/// A table's word on a cell stands. Test reports give the outcome only where no table does.
pub(super) async fn gather(
    db: &mut Db,
    fleet: Fleet<'_>,
    results: &[ImportedResult],
    files: &[ImportedFile],
) -> store::Result<Attempts> {
    let attempt = |outcome| Attempt { outcome: Some(outcome), counted: true, ..Attempt::default() };
    let mut attempts = Attempts::new();
    for result in results {
        let cell = (result.scenario.clone(), fleet.host(&result.host).to_owned());
        attempts.entry(cell).or_default().push(attempt(result.outcome));
    }

    let cell_of = |ImportedFile { place, .. }: &ImportedFile| {
        (place.scenario.clone().unwrap_or(SOME_TESTS.into()), fleet.host_of(place).to_owned())
    };
    let mut reported: IndexMap<_, (Tests, Option<String>)> = IndexMap::new();
    for file in files.iter().filter(|file| !file.is_session) {
        let (tests, broken) = reported.entry(cell_of(file)).or_default();
        match stored_report(db, file.digest).await? {
            Ok(report) if !file.cut => tests.add(file.digest, &report),
            Ok(_) => *broken = Some(format!("{} is cut short", file.path)),
            Err(cause) => *broken = Some(format!("{} is no test report: {cause}", file.path)),
        }
    }
    for (cell, (tests, broken)) in reported {
        let reason = broken.or_else(|| tests.objection());
        let outcome = if reason.is_some() { Outcome::Failed } else { Outcome::Passed };
        let first = &mut attempts.entry(cell).or_insert_with(|| vec![attempt(outcome)])[0];
        let reason = reason.filter(|_| first.outcome != Some(Outcome::Passed));
        first.grade = Grade { reason, tests: Some(tests), ..Grade::default() };
    }

    for file in files.iter().filter(|file| file.is_session && file.place.scenario.is_some()) {
        let mut those = attempts.get_mut(&cell_of(file)).into_iter().flatten();
        if let Some(attempt) = those.find(|attempt| attempt.session.is_none()) {
            (attempt.session, attempt.log) = (Some(file.digest), Some(file.digest));
        }
    }
    Ok(attempts)
}
