//! What the test reports of an attempt say.

use std::{collections::HashMap, fmt};

use muster_protocol::{Digest, Outcome, prose};
use muster_transcript::test_report::{TestReport, Totals};
use muster_verdict::signature::mask;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The reports themselves have the rest.
const LISTED_FAILURES: usize = 20;

/// What one or more reports say.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tests {
    #[serde(flatten)]
    pub counts: Totals,
    pub failures: Vec<FailedTest>,
    pub reports: Vec<Digest>,
    /// Every failure's [`identity`], where there are too many to list and they have been fetched.
    #[serde(skip)]
    pub all_failed: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FailedTest {
    pub suite: String,
    pub name: String,
    pub message: Option<String>,
}

impl FailedTest {
    pub fn title(&self) -> String {
        test_title(&self.suite, &self.name)
    }
}

/// The same for one test on any commit, though some reporters name it by a path in the commit's tree.
pub fn test_title(suite: &str, name: &str) -> String {
    let steady = |text: &str| if text.starts_with('/') { mask(text) } else { text.to_owned() };
    if suite.is_empty() { steady(name) } else { format!("{} > {}", steady(suite), steady(name)) }
}

/// A title without what differs from run to run, such as a port or a temporary folder.
pub fn identity(suite: &str, name: &str) -> String {
    format!("{} > {}", mask(suite), mask(name))
}

impl fmt::Display for FailedTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suite =
            if self.suite.is_empty() { String::new() } else { format!("{} > ", self.suite) };
        write!(f, "{suite}{}", self.name)?;
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}

impl Tests {
    pub fn add(&mut self, content: Digest, report: &TestReport) {
        self.counts += report.totals();
        self.reports.push(content);

        let failed = report.cases.iter().filter(|case| case.outcome == Outcome::Failed);
        let failures = failed.map(|case| FailedTest {
            suite: case.suite.clone(),
            name: case.name.clone(),
            message: case.message.clone(),
        });
        self.failures.extend(failures.take(LISTED_FAILURES - self.failures.len()));
    }

    pub fn merge(&mut self, other: &Self) {
        self.counts += other.counts;
        self.reports.extend(&other.reports);
        self.failures
            .extend(other.failures.iter().take(LISTED_FAILURES - self.failures.len()).cloned());
    }

    /// False if some failures are not at hand, since those may be new.
    pub fn fail_within(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.failed_by_identity(), other.failed_by_identity());
        ours.values().sum::<usize>() == self.counts.failed
            && ours.iter().all(|(test, ours)| theirs.get(test).is_some_and(|theirs| ours <= theirs))
    }

    /// Counted, because tests in different files may share a title.
    fn failed_by_identity(&self) -> HashMap<String, usize> {
        let listed = || self.failures.iter().map(|it| identity(&it.suite, &it.name)).collect();
        let mut counts = HashMap::new();
        for test in self.all_failed.clone().unwrap_or_else(listed) {
            *counts.entry(test).or_default() += 1;
        }
        counts
    }

    /// Why these tests are not a pass, if they are not.
    pub fn objection(&self) -> Option<String> {
        let Totals { total, passed, failed, .. } = self.counts;
        let tests = prose::count(total, "test");
        match self.failures.first() {
            Some(first) => Some(format!(
                "{failed} of {tests} failed, first {}",
                prose::excerpt(&first.name, 100)
            )),
            None => (passed == 0).then(|| format!("none of the report's {tests} ran")),
        }
    }
}
