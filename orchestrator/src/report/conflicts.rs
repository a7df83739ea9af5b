//! Conflicts in each format that a report has, since they take the place of one.

use std::io;

use muster_protocol::prose::{list, plain};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Format, round::markdown};
use crate::model::conflicts::{Conflict, Conflicts};

impl Conflicts {
    pub fn render(&self, format: Format) -> io::Result<String> {
        Ok(match format {
            Format::Json => serde_json::to_string_pretty(self)? + "\n",
            Format::Text if self.conflicts.is_empty() => "No conflict.\n".to_owned(),
            Format::Text => self.conflicts.iter().map(text).collect(),
            Format::Markdown => format!("## Conflicts\n\n{}\n", self.bullets(usize::MAX)),
            Format::Junit => {
                let mut suite = TestSuite::new("merge");
                suite.add_test_cases(self.conflicts.iter().map(case));
                let mut report = quick_junit::Report::new("conflicts");
                report.add_test_suite(suite).to_string().map_err(io::Error::other)?
            }
        })
    }

    pub fn bullets(&self, cap: usize) -> String {
        let items = self.conflicts.iter().map(|conflict| markdown::line(&conflict.to_string()));
        markdown::bullets("", items.collect(), cap)
    }
}

fn text(Conflict { refs, files }: &Conflict) -> String {
    let files: String = files.iter().map(|file| format!("  {}\n", plain(file))).collect();
    format!("{} conflict in:\n{files}", plain(&list(refs)))
}

fn case(conflict: &Conflict) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status.set_type("conflict").set_message(conflict.to_string());
    TestCase::new(list(&conflict.refs), status)
}
