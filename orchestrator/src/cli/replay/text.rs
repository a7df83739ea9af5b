//! A replay, for a terminal.

use std::cmp::Reverse;

use console::style;
use muster_guard::Limit;
use muster_protocol::prose;
use muster_replay::{
    Change, Decision, Difference, Kind, Replayed, SessionReport, Step, TurnReport, Unreplayed,
};
use serde_json::Value;

use super::Totals;

/// Past what a report keeps of a guard's text, so that the place of a difference is never cut.
const TEXT_CHARS: usize = 600;

/// How many of a session's other differences are spelled out.
const LISTED_CHANGES: usize = 5;

/// With two guards, a session on which they agree has no lines.
pub(super) fn session(session: &Result<Replayed, Unreplayed>) -> String {
    let (title, lines) = match session {
        Err(Unreplayed { file, reason, stderr }) => {
            let quoted =
                stderr.lines().map(|line| format!("  | {}", console::strip_ansi_codes(line)));
            (file.clone(), [format!("not replayed: {reason}")].into_iter().chain(quoted).collect())
        }
        Ok(Replayed { session, difference: Some(found) }) => {
            (title(session), difference(found, session))
        }
        Ok(Replayed { session, .. }) if session.against.is_some() => return String::new(),
        Ok(Replayed { session, .. }) => (title(session), turns(&session.turns)),
    };
    let lines: String = lines.iter().map(|line| format!("  {}\n", prose::plain(line))).collect();
    format!("{}\n{lines}\n", style(prose::plain(&title)).bold())
}

pub(super) fn totals(totals: &Totals) -> String {
    let sessions = prose::count(totals.sessions, "session");
    let turns = prose::count(totals.turns, "turn");
    let mut text = format!("Replayed {sessions}. {} of {turns} stopped", totals.stopped);
    text += &match totals.stopped_against {
        Some(against) => format!(" under the guard, and {against} under the one it is against.\n"),
        None => ".\n".to_owned(),
    };

    let mut failures: Vec<_> = totals.failures.iter().collect();
    failures.sort_by_key(|&(_, count)| Reverse(count));
    if !failures.is_empty() {
        let each: Vec<_> = failures.iter().map(|(tool, count)| format!("{tool} {count}")).collect();
        text += &format!("Failed calls in the logs: {}.\n", prose::plain(&each.join(", ")));
    }

    match (totals.stopped_against, totals.decisions, totals.wordings) {
        (None, ..) => {}
        (_, 0, 0) if totals.errors > 0 => {}
        (_, 0, 0) => text += "No difference.\n",
        (_, decisions, wordings) => {
            let decisions = prose::count(decisions, "session");
            text += &format!("Decisions differ in {decisions}, and only wording in {wordings}.\n");
        }
    }
    if totals.damaged > 0 {
        let damaged = prose::count(totals.damaged, "session");
        text += &format!("{damaged} had damage, and only what could be read was replayed.\n");
    }
    if totals.errors > 0 {
        text += &format!("{} could not be replayed.\n", prose::count(totals.errors, "session"));
    }
    text
}

fn title(session: &SessionReport) -> String {
    let mut notes = vec![session.format.as_str().to_owned()];
    if session.damaged_lines > 0 {
        notes.push(prose::count(session.damaged_lines, "damaged line"));
    }
    if session.cut {
        notes.push("its compression is cut or damaged".into());
    }
    format!("{} ({})", session.file, notes.join(", "))
}

fn turns(turns: &[TurnReport]) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, turn) in (1..).zip(turns) {
        let (calls, failed) = (prose::count(turn.calls, "call"), turn.failed);
        lines.push(format!("turn {number}: {calls}, {failed} failed in the log; {}", end(turn)));
        let calls = turn.interventions.iter();
        lines
            .extend(calls.map(|it| format!("  call {} ({}): {}", it.call, it.tool, did(&it.step))));
        if let (Some(call), Some((tool, reason))) = (turn.stopped_at, &turn.last_failure) {
            lines.push(format!("  call {call} ({tool}) failed: {reason}"));
        }
    }
    if lines.is_empty() {
        lines.push("no turn".into());
    }
    lines
}

fn difference(difference: &Difference, session: &SessionReport) -> Vec<String> {
    let Difference { first, others, differing_calls, counterfactual_calls, .. } = difference;
    let mut shown: Vec<&Change> = others.iter().take(LISTED_CHANGES).chain([first]).collect();
    shown.sort_by_key(|change| (change.turn, change.call));

    let mut lines = Vec::new();
    for Change { turn, call, kind, tool, counterfactual, guard, against } in &shown {
        let what = match kind {
            Kind::Decision => "the decision differs",
            Kind::Wording => "only the wording differs",
        };
        let mark = if *counterfactual { " (counterfactual)" } else { "" };
        lines.push(format!("turn {turn}, call {call} ({tool}): {what}{mark}"));
        for (side, step) in [("guard:  ", guard), ("against:", against)] {
            let step = step.as_ref().map_or("not run, the turn had stopped".to_owned(), |step| {
                let stop = step.stop.as_ref().map(|stop| {
                    // A stop in place of a call has its refusal's words.
                    let is_refused = matches!(step.decision, Decision::Refuse { .. });
                    let reason = stop.reason.as_deref().filter(|_| !is_refused);
                    format!("; stopped{}", why(stop.limit, reason))
                });
                did(step) + &stop.unwrap_or_default()
            });
            lines.push(format!("  {side} {step}"));
        }
    }
    if *differing_calls > shown.len() {
        lines.push(format!("and {} more", differing_calls - shown.len()));
    }

    let both = (1..).zip(session.turns.iter().zip(session.against.iter().flatten()));
    for (number, (ours, theirs)) in both.filter(|(_, (a, b))| a.stopped_at != b.stopped_at) {
        lines.push(format!("turn {number}, guard: {}; against: {}", end(ours), end(theirs)));
    }
    if *counterfactual_calls > 0 {
        lines.push(format!(
            "Counterfactual: the {} after turn {}, call {}, which the model might not have made.",
            prose::count(*counterfactual_calls, "call"),
            first.turn,
            first.call
        ));
    }
    lines
}

fn end(turn: &TurnReport) -> String {
    match turn.stopped_at {
        Some(call) => format!("stopped at call {call}{}", why(turn.limit, turn.reason.as_deref())),
        None => "not stopped".to_owned(),
    }
}

fn why(limit: Option<Limit>, reason: Option<&str>) -> String {
    let limit = limit.map(|limit| match limit {
        Limit::Consecutive => " for consecutive failures",
        Limit::Total => " for its total of failures",
        Limit::NoProgress => " for rounds with no progress",
    });
    let reason = reason.map(|reason| format!(" ({})", prose::excerpt(reason, TEXT_CHARS)));
    limit.unwrap_or_default().to_owned() + &reason.unwrap_or_default()
}

fn did(step: &Step) -> String {
    let decision = match &step.decision {
        Decision::Refuse { reason } => {
            return format!("refused: {}", prose::excerpt(reason, TEXT_CHARS));
        }
        Decision::Allow => "allowed".to_owned(),
        Decision::Rewrite { tool, arguments } => {
            let set = |(key, value): (&String, &Value)| format!("{key} to {value}");
            let tool = tool.iter().map(|tool| format!("the tool to {tool}"));
            format!("rewrote {}", prose::list(tool.chain(arguments.iter().map(set))))
        }
    };
    let result = match step.result {
        None => "it has no result",
        Some("unknown") => "how it went is unknown",
        Some("refused") => "the log has it refused",
        Some(result) => result,
    };
    format!("{decision}; {result}{}", if step.simulated { " (simulated)" } else { "" })
}
