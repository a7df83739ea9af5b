//! Values in the words and signs of the pages.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use muster_protocol::{Outcome, host::runner_of, prose};

pub use muster_protocol::prose::count;

/// The shape, and so the colour, that stands for a word of Muster's vocabulary.
pub fn sign(word: &str) -> &'static str {
    match word {
        "passed" | "scored" | "qualified" | "succeeded" | "idle" | "mended" | "cheaper"
        | "pass" => "passed",
        "failed" | "regression" | "failing" | "refused" | "conflicting" | "fail" => "failed",
        "blocked" | "cascade" => "cascade",
        "error" | "host" | "sick" => "error",
        "inconclusive" | "undecided" | "drift" | "costlier" | "held" => "doubt",
        "flaky" | "mixed" => "flaky",
        "known" | "inherited" => "excused",
        "running" | "busy" | "draining" | "grading" => "running",
        "pending" | "queued" | "new" | "continue" => "pending",
        "cancelled" | "away" => "cancelled",
        "paused" => "paused",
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

/// As in "950", "12.4k" or "3.1M".
pub fn amount(number: f64) -> String {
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

/// Someone else's text with its lines, but with no colours and nothing that would reorder it.
pub fn text(text: &str) -> String {
    let plain = console::strip_ansi_codes(text).replace("\r\n", "\n");
    let printable = |c| match c {
        '\r' => '\n',
        '\n' | '\t' => c,
        _ => prose::printable(c),
    };
    plain.trim_end().chars().map(printable).collect()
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
        assert_eq!(
            text("\x1b[31mred\x1b[0m\r\n\t10%\r20%\0\u{202e}\n"),
            "red\n\t10%\n20%\u{fffd}\u{fffd}"
        );
    }
}
