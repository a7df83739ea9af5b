//! Values in the words and signs of the pages.

use std::{collections::BTreeSet, fmt::Display};

use chrono::{DateTime, Utc};
use muster_protocol::{AttemptId, Digest, Outcome, host::runner_of, measure, prose};
use muster_transcript::terminal;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub use muster_protocol::prose::count;

use crate::report::round::Heading;

/// The shape, and so the colour, that stands for a word of Muster's vocabulary.
pub fn sign(word: &str) -> &'static str {
    match word {
        "passed" | "met" | "qualified" | "succeeded" | "idle" | "mended" | "cheaper" | "pass" => {
            "passed"
        }
        "scored" | "compared" | "finished" => "scored",
        "failed" | "not met" | "regression" | "failing" | "refused" | "conflicting" | "fail" => {
            "failed"
        }
        "blocked" | "cascade" => "cascade",
        "error" | "host" | "sick" | "lost" => "error",
        "inconclusive" | "undecided" | "drift" | "costlier" | "held" => "doubt",
        "flaky" | "mixed" => "flaky",
        "known" | "inherited" => "excused",
        "running" | "busy" | "draining" | "grading" => "running",
        "pending" | "queued" | "new" | "continue" => "pending",
        "cancelled" | "away" => "cancelled",
        "paused" | "waiting" | "stopped" => "paused",
        _ => "skipped",
    }
}

/// Of an attempt.
pub fn outcome(outcome: &Option<Outcome>) -> &'static str {
    outcome.map_or("grading", Outcome::as_str)
}

pub fn ago(time: &DateTime<Utc>) -> String {
    let span = Utc::now() - time;
    match span.num_minutes() {
        ..1 => "just now".to_owned(),
        minutes @ ..60 => format!("{minutes} min ago"),
        _ if span.num_hours() < 48 => format!("{} h ago", span.num_hours()),
        _ => format!("{} days ago", span.num_days()),
    }
}

pub fn duration(seconds: &f64) -> String {
    match *seconds {
        ..0.9995 => format!("{:.0} ms", seconds * 1e3),
        ..99.95 => format!("{seconds:.1} s"),
        ..5970.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// In its own unit, if it is one of Muster's.
pub fn measured(name: &str, value: &f64) -> String {
    match name {
        measure::SECONDS | measure::FIRST_TOKEN_SECONDS => duration(value),
        measure::PREFIX_REUSED => percent(value),
        _ if value.abs() < 1e4 || *value < 0.0 => prose::number(*value),
        _ => amount(*value),
    }
}

/// As in "950", "12.4k" or "3.1M".
fn amount(number: f64) -> String {
    match number {
        ..999.5 => format!("{number:.0}"),
        ..999_950.0 => format!("{:.1}k", number / 1e3),
        _ => format!("{:.1}M", number / 1e6),
    }
}

/// Such as "3 hosts". A host counts once, whatever its variants.
pub fn hosts(names: &[String]) -> String {
    count(BTreeSet::from_iter(names.iter().map(|name| runner_of(name))).len(), "host")
}

pub fn percent(share: &f64) -> String {
    prose::percent(*share)
}

/// Someone else's text with its lines, and with nothing that would hide or reorder a part of it.
pub fn text(text: &str) -> String {
    let printable = |c| if matches!(c, '\n' | '\t') { c } else { prose::printable(c) };
    text.replace("\r\n", "\n").trim_end().chars().map(printable).collect()
}

/// What a program printed, as it would stand in a terminal: a progress bar is its last state.
pub fn printed(output: &str) -> String {
    text(&terminal::shown(output))
}

/// A place in a drawing, from 0 to 1.
pub fn at(share: &f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// The address of a round's page.
pub fn address(round: &Heading) -> String {
    round_address(round.campaign.as_deref(), &round.round)
}

pub fn round_address(campaign: Option<&str>, round: impl Display) -> String {
    let campaign = campaign.map(|name| format!("{}/", escaped(name))).unwrap_or_default();
    format!("/rounds/{campaign}{}", escaped(&round.to_string()))
}

pub fn scenario_address(campaign: Option<&str>, scenario: &str) -> String {
    let query = campaign.map(|name| format!("?campaign={}", escaped(name))).unwrap_or_default();
    format!("/scenarios/{}{query}", escaped(scenario))
}

/// The page of an attempt. An imported one has only its log, if that.
pub fn evidence_address(attempt: Option<AttemptId>, session: Option<Digest>) -> Option<String> {
    let of_session = || session.map(|session| format!("/sessions/{session}#trip"));
    attempt.map(|attempt| format!("/attempts/{attempt}#trip")).or_else(of_session)
}

/// What opens a set's cases on a round's page.
pub fn cases_query(set: &str) -> String {
    format!("?set={}#cases", escaped(set))
}

fn escaped(name: &str) -> impl Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, RESERVED)
}

/// One of Muster's own sentences in parts, each with whether it stood between backticks.
pub fn with_code(sentence: &str) -> Vec<(&str, bool)> {
    match sentence.matches('`').count() % 2 {
        0 => sentence.split('`').zip([false, true].into_iter().cycle()).collect(),
        _ => vec![(sentence, false)],
    }
}

/// One of Muster's clauses, as a sentence.
pub fn sentence(clause: &str) -> String {
    let mut sentence = clause.to_owned();
    // A name, such as `deploy.run`, keeps its spelling.
    let is_word =
        clause.split(' ').next().is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_lowercase()));
    if let Some(initial) = sentence.get_mut(..1).filter(|_| is_word) {
        initial.make_ascii_uppercase();
    }
    sentence.extend((!clause.ends_with(['.', '…'])).then_some('.'));
    sentence
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_figure_moves_to_the_next_unit_before_it_rounds_up_to_it() {
        let durations = [0.0421, 0.9996, 99.96, 5971.0].map(|seconds| duration(&seconds));
        assert_eq!(durations, ["42 ms", "1.0 s", "2 min", "1.7 h"]);
        assert_eq!([950.0, 999.6, 999_960.0].map(amount), ["950", "1.0k", "1.0M"]);
    }

    #[test]
    fn a_clause_gets_a_capital_unless_it_starts_with_a_name() {
        assert_eq!(
            ["it broke", "deploy.run broke.", "é…"].map(sentence),
            ["It broke.", "deploy.run broke.", "é…"]
        );
    }

    #[test]
    fn output_keeps_its_lines_and_loses_its_controls() {
        assert_eq!(printed("\x1b[31mred\x1b[0m\r\n10%\r20%\u{202e}\n"), "red\n20%\u{fffd}");
        assert_eq!(text("rm -r x\rls\r\n"), "rm -r x\u{fffd}ls");
    }
}
