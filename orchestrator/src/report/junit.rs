//! The report as JUnit XML: a suite for each host, and a case for each of its cells.

use std::time::Duration;

use muster_protocol::Outcome;
use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::{Cell, Report};

impl Report {
    pub fn to_junit(&self) -> Result<String, SerializeError> {
        let mut report = quick_junit::Report::new(format!("round {}", self.round.name()));
        report.set_timestamp(self.round.created_at);
        for host in &self.hosts {
            let mut suite = TestSuite::new(&host.name);
            suite.add_properties([
                ("commit", self.round.commit.as_deref().unwrap_or_default()),
                ("round", self.round.status()),
            ]);
            suite.add_test_cases(self.cells.iter().filter(|cell| cell.host == host.name).map(case));
            report.add_test_suite(suite);
        }
        // Without this, a report with no red case could have a verdict that is not green.
        if let Some(proof) = self.comparison.as_ref().and_then(|it| it.proof.as_ref()) {
            let status = match proof.holds {
                true => TestCaseStatus::success(),
                false => TestCaseStatus::non_success(NonSuccessKind::Error),
            };
            let mut suite = TestSuite::new("change");
            suite.add_test_case(TestCase::new("its tests fail without it", status));
            report.add_test_suite(suite);
        }
        report.to_string()
    }
}

fn case(cell: &Cell) -> TestCase {
    let mut status = match cell.outcome {
        Some(Outcome::Passed) => TestCaseStatus::success(),
        Some(Outcome::Failed) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Some(Outcome::Blocked | Outcome::Skipped) => TestCaseStatus::skipped(),
        // As skips, these would let an unfinished round look green.
        Some(Outcome::Error | Outcome::Cancelled) | None => {
            TestCaseStatus::non_success(NonSuccessKind::Error)
        }
    };
    status.set_type(cell.word()).set_message(cell.reason.as_deref().unwrap_or(cell.word()));

    let attempt = cell.telling_attempt();
    if let Some(attempt) = attempt.filter(|attempt| !attempt.grade.tail.is_empty()) {
        status.set_description(attempt.grade.tail.join("\n"));
    }
    let mut case = TestCase::new(&cell.scenario, status);
    case.set_classname(&cell.host);
    if let Some(time) =
        attempt.and_then(|attempt| Duration::try_from_secs_f64(attempt.seconds?).ok())
    {
        case.set_time(time);
    }
    case
}
