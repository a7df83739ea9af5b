//! Names a failure so that it is recognised on another host and in another round.
//!
//! Users write these names into their configs, so whatever changes them undoes their `[[known]]`.

use muster_protocol::{
    Digest, Outcome, prose,
    template::{Variables, var},
};
use muster_verdict::signature::mask;
use serde::{Deserialize, Serialize};

use super::{Grade, MAX_REASON_CHARS};

/// Output whose last line is the same for every failure usually has one of these in an earlier one.
const TELLING_WORDS: [&str; 5] = ["error", "fail", "panic", "assert", "exception"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Signature {
    pub id: String,
    /// The kind of check, or else `run`, `turn`, `report` or `deploy`.
    pub check: String,
    pub code: Option<String>,
    pub tool: Option<String>,
    /// With whatever differs from run to run masked.
    pub message: String,
}

/// What stays the same of a check's failure, where its reason tells more than that.
#[derive(Clone, Debug, Default)]
pub struct Gist {
    pub code: Option<String>,
    pub tool: Option<String>,
    pub message: Option<String>,
}

impl Signature {
    /// `action` is what to call a failure that is no check's. The id covers every failed check, so
    /// that a known failure cannot hide a new one beside it.
    pub(super) fn of(grade: &Grade, action: &str, variables: &Variables) -> Option<Self> {
        let part = |check: &str, gist: &Gist, message: &str| {
            let fresh = [var::MARKER, var::SESSION]
                .into_iter()
                .filter_map(|name| Some((name, variables.get(name)?)));
            let message = fresh.fold(message.to_owned(), |text, (name, value)| {
                text.replace(value, &format!("<{name}>"))
            });
            (check.to_owned(), gist.code.clone(), gist.tool.clone(), mask(&message))
        };
        let with_output = |reason: Option<&String>| {
            let lines: Vec<&str> =
                reason.into_iter().map(String::as_str).chain(telling(&grade.tail)).collect();
            lines.join(" | ")
        };

        let failed = grade.checks.iter().filter(|check| check.outcome == Outcome::Failed);
        let mut parts: Vec<_> = failed
            .map(|check| {
                let gist = &check.attachments.gist;
                let message = match &gist.message {
                    Some(message) => message.clone(),
                    None if check.attachments.output.is_some() => {
                        with_output(check.reason.as_ref())
                    }
                    None => check.reason.clone().unwrap_or_default(),
                };
                part(&check.kind, gist, &message)
            })
            .collect();
        if parts.is_empty() {
            parts.push(match grade.tests.as_ref().filter(|tests| tests.counts.failed > 0) {
                Some(tests) => {
                    let mut names: Vec<&str> =
                        tests.failures.iter().map(|test| &*test.name).collect();
                    names.sort_unstable();
                    let gist = Gist {
                        code: Some(format!("{}_failed", tests.counts.failed)),
                        ..Gist::default()
                    };
                    part("report", &gist, &names.join(" | "))
                }
                None => part(action, &Gist::default(), &with_output(grade.reason.as_ref())),
            });
        }

        let id = format!("{:.12}", Digest::of(serde_json::to_string(&parts).ok()?));
        let (check, code, tool, message) = parts.into_iter().next()?;
        Some(Self { id, check, code, tool, message: prose::excerpt(&message, MAX_REASON_CHARS) })
    }
}

fn telling(tail: &[String]) -> Vec<&str> {
    let tells =
        |line: &&String| TELLING_WORDS.iter().any(|word| line.to_lowercase().contains(word));
    let lines: Vec<&str> = tail.iter().filter(tells).map(String::as_str).collect();
    if lines.is_empty() { tail.last().map(String::as_str).into_iter().collect() } else { lines }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(marker: &str, tail: &[&str]) -> String {
        let tail = tail.iter().map(|line| line.replace("MARKER", marker)).collect();
        let grade = Grade { tail, ..Grade::because("the command exited with status 2") };
        Signature::of(&grade, "run", &Variables::default().with(var::MARKER, marker)).unwrap().id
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
