//! The report as JUnit XML: a suite for each host, and a case for each of its cells.

use std::time::Duration;

use muster_protocol::{Outcome, Verdict};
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
            let cells = self.cells.iter().filter(|cell| cell.host == host.name);
            suite.add_test_cases(cells.map(|cell| case(cell, self.status(cell))));
            report.add_test_suite(suite);
        }

        let mut suite = TestSuite::new("round");
        for left_out in self.not_run.iter().flatten().filter(|it| it.is_left_out()) {
            suite.add_test_case(TestCase::new(left_out.to_string(), TestCaseStatus::skipped()));
        }
        // A CI reads only the cases, so one must be red unless the verdict is green.
        let is_green = self.round.verdict == Some(Verdict::Qualified);
        if !is_green && report.failures + report.errors == 0 && self.round.campaign.is_none() {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_type(self.round.status()).set_message(self.sentence());
            suite.add_test_case(TestCase::new("verdict", status));
        }
        if !suite.test_cases.is_empty() {
            report.add_test_suite(suite);
        }
        report.to_string()
    }

    fn status(&self, cell: &Cell) -> TestCaseStatus {
        let red = match cell.outcome {
            Some(Outcome::Passed) => return TestCaseStatus::success(),
            Some(Outcome::Blocked | Outcome::Skipped) => None,
            Some(Outcome::Failed) => Some(NonSuccessKind::Failure),
            Some(Outcome::Error | Outcome::Cancelled) | None => Some(NonSuccessKind::Error),
        };
        let is_green = self.round.verdict == Some(Verdict::Qualified);
        let excuse = (self.excuse(cell).map(|class| class.to_string()))
            .or_else(|| (is_green && red.is_some()).then(|| "does not count".to_owned()));

        let mut status = (red.filter(|_| excuse.is_none()))
            .map_or_else(TestCaseStatus::skipped, TestCaseStatus::non_success);
        let excuse = excuse.map(|excuse| format!("{excuse}: ")).unwrap_or_default();
        status.set_type(cell.word());
        status.set_message(excuse + cell.reason.as_deref().unwrap_or(cell.word()));
        status
    }
}

fn case(cell: &Cell, mut status: TestCaseStatus) -> TestCase {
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
