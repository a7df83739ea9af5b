//! Names a failure so that it is recognised on another host and in another round.
//!
//! Users write these names into their configs, so whatever changes them undoes their `[[known]]`.

use std::collections::BTreeSet;

use muster_protocol::{
    Digest, Outcome, prose,
    template::{Variables, var},
};
use muster_verdict::signature::mask;

use crate::model::{
    grade::{CheckResult, Grade, MAX_REASON_CHARS},
    signature::{REPORT, Signature, SignatureParts},
    test_results::Tests,
};

/// Output whose last line is the same for every failure usually has one of these in an earlier one.
const TELLING_WORDS: [&str; 5] = ["error", "fail", "panic", "assert", "exception"];
const MAX_TELLING_LINES: usize = 500;
/// One failed check: its kind, code and tool, and the masked lines of its message.
type Part = (String, Option<String>, Option<String>, Vec<String>);

impl Signature {
    /// `action` is what to call a failure that is no check's, and `output` is what was printed by
    /// whatever failed. The id covers every failed check, test and telling line, so that a known
    /// failure cannot hide a new one beside it.
    pub(super) fn of(
        grade: &Grade,
        action: &str,
        output: &str,
        variables: &Variables,
    ) -> Option<Self> {
        let masked = |line: &str| {
            let fresh = [var::MARKER, var::SESSION]
                .into_iter()
                .filter_map(|name| Some((name, variables.get(name)?)));
            mask(&fresh.fold(line.to_owned(), |text, (name, value)| {
                text.replace(value, &format!("<{name}>"))
            }))
        };
        // In no order, because parallel work prints in any.
        let unordered = |lines: Vec<&str>| BTreeSet::from_iter(lines.into_iter().map(masked));
        let output = console::strip_ansi_codes(output);
        let with_output = |reason: Option<&str>| -> Vec<String> {
            reason.map(masked).into_iter().chain(unordered(telling(&output))).collect()
        };

        let of_tests = |check: &str, tests: Option<&Tests>| -> Option<Part> {
            let tests = tests.filter(|tests| tests.counts.failed > 0)?;
            let code = format!("{}_failed", tests.counts.failed);
            let names = unordered(tests.failures.iter().map(|test| &*test.name).collect());
            Some((check.into(), Some(code), None, Vec::from_iter(names)))
        };
        let part = |check: &CheckResult| -> Part {
            let SignatureParts { code, tool, message } = check.attachments.parts.clone();
            let lines = match check.attachments.output {
                Some(_) => with_output(check.reason.as_deref()),
                None => Vec::from_iter(message.as_deref().or(check.reason.as_deref()).map(masked)),
            };
            let tests = of_tests(&check.kind, check.attachments.tests.as_ref());
            tests.unwrap_or((check.kind.clone(), code, tool, lines))
        };

        let failed = grade.checks.iter().filter(|check| check.outcome == Outcome::Failed);
        let mut parts: Vec<Part> = failed.map(part).collect();
        if parts.is_empty() {
            let of_action = || (action.into(), None, None, with_output(grade.reason.as_deref()));
            parts.push(of_tests(REPORT, grade.tests.as_ref()).unwrap_or_else(of_action));
        }

        let id = format!("{:.12}", Digest::of(serde_json::to_string(&parts).ok()?));
        let (check, code, tool, lines) = parts.into_iter().next()?;
        let message = prose::excerpt(&lines.join(" | "), MAX_REASON_CHARS);
        Some(Self { id, check, code, tool, message, symptom: None })
    }
}

fn telling(output: &str) -> Vec<&str> {
    let tells = |line: &&str| {
        let line = line.to_lowercase();
        TELLING_WORDS.iter().any(|word| line.contains(word))
    };
    let lines: Vec<&str> = output.lines().rev().filter(tells).take(MAX_TELLING_LINES).collect();
    if lines.is_empty() {
        output.trim_end().lines().next_back().into_iter().collect()
    } else {
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(marker: &str, lines: &[&str]) -> String {
        let output = lines.join("\n").replace("MARKER", marker) + &"\ncleaning up".repeat(20);
        let grade = Grade::because("the command exited with status 2");
        Signature::of(&grade, "run", &output, &Variables::default().with(var::MARKER, marker))
            .unwrap()
            .id
    }

    #[test]
    fn the_same_failure_keeps_its_name_and_another_under_the_same_last_line_does_not() {
        let first = id("abcdefabcdef", &["built", "error: no site-MARKER", "make: *** Error 2"]);

        assert_eq!(
            first,
            id("123456789012", &["cached", "error: no site-MARKER", "make: *** Error 2"])
        );
        assert_ne!(first, id("abcdefabcdef", &["built", "error: no disk", "make: *** Error 2"]));
    }
}
