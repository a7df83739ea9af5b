//! What a replay has to say of one session. It is serialised as it stands, so its names are public.

use std::collections::BTreeMap;

use muster_guard::Limit;
use muster_transcript::{Format, WholeTurn};
use serde::Serialize;
use serde_json::Value;

use crate::{Decision, Difference, Step, play::Played, recording::Recording};

/// The most characters kept of a guard's text.
const MAX_TEXT_CHARS: usize = 500;

/// Where two long texts differ, this much of what they share is shown before it.
const LEAD_CHARS: usize = 60;

/// How many of a turn's interventions are listed.
const MAX_INTERVENTIONS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replayed {
    pub session: SessionReport,
    pub difference: Option<Difference>,
}

/// A log that could not be read, or a session at which an outside guard failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unreplayed {
    pub file: String,
    pub reason: String,
    /// The end of the guard's standard error.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SessionReport {
    pub file: String,
    pub format: Format,
    pub damaged_lines: usize,
    /// Whether the file's compression broke off.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// The log's failed calls, by tool.
    pub failures: BTreeMap<String, usize>,
    pub turns: Vec<TurnReport>,
    /// The same turns under the second guard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Vec<TurnReport>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TurnReport {
    pub calls: usize,
    /// In the log, also after the stop.
    pub failed: usize,
    /// The last call before the stop, counted from 1.
    pub stopped_at: Option<usize>,
    pub limit: Option<Limit>,
    /// An outside guard's words for its stop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub interventions: Vec<Intervention>,
    /// The tool and the words of the failure at which the turn stopped.
    #[serde(skip)]
    pub last_failure: Option<(String, String)>,
}

/// A call that was rewritten or refused, or whose result is simulated.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Intervention {
    pub call: usize,
    pub tool: String,
    #[serde(flatten)]
    pub step: Step,
}

impl TurnReport {
    /// Whether the guard did more than let every call through.
    pub fn was_acted_on(&self) -> bool {
        self.stopped_at.is_some()
            || self.interventions.iter().any(|it| it.step.decision != Decision::Allow)
    }
}

pub(crate) fn failures(recording: &Recording) -> BTreeMap<String, usize> {
    let mut failures = BTreeMap::new();
    let calls = recording.session.turns.iter().flat_map(|turn| &turn.calls);
    for call in calls.map(|whole| &whole.call).filter(|call| call.failure().is_some()) {
        *failures.entry(call.tool.clone()).or_default() += 1;
    }
    failures
}

pub(crate) fn turns(recording: &Recording, played: &Played) -> Vec<TurnReport> {
    recording.session.turns.iter().zip(played).map(|(whole, steps)| turn(whole, steps)).collect()
}

fn turn(whole: &WholeTurn, steps: &[Step]) -> TurnReport {
    let calls = || whole.calls.iter().map(|whole| &whole.call);
    let interventions = (1..)
        .zip(calls().zip(steps))
        .filter(|(_, (_, step))| step.decision != Decision::Allow || step.simulated)
        .map(|(number, (call, step))| Intervention {
            call: number,
            tool: call.tool.clone(),
            step: shortened(step, None),
        });
    let stopping = calls().zip(steps).find(|(_, step)| step.stop.is_some());
    let stop = stopping.and_then(|(_, step)| shortened(step, None).stop);
    TurnReport {
        calls: whole.calls.len(),
        failed: calls().filter(|call| call.failure().is_some()).count(),
        stopped_at: stopping.map(|_| steps.len()),
        limit: stop.as_ref().and_then(|stop| stop.limit),
        reason: stop.and_then(|stop| stop.reason),
        interventions: interventions.take(MAX_INTERVENTIONS).collect(),
        last_failure: stopping
            .filter(|(_, step)| step.decision == Decision::Allow && !step.simulated)
            .and_then(|(call, _)| Some((call.tool.clone(), call.failure()?.to_owned()))),
    }
}

/// With its long texts cut, around where they first differ from those of `other`.
pub(crate) fn shortened(step: &Step, other: Option<&Step>) -> Step {
    let mut step = step.clone();
    let other_decision = other.map(|other| &other.decision);
    match &mut step.decision {
        Decision::Allow => {}
        Decision::Refuse { reason } => match other_decision {
            Some(Decision::Refuse { reason: other }) => shorten(reason, other),
            _ => shorten(reason, ""),
        },
        Decision::Rewrite { arguments, .. } => {
            for (key, value) in arguments {
                let other = match other_decision {
                    Some(Decision::Rewrite { arguments, .. }) => arguments.get(key),
                    _ => None,
                };
                let mut text = text_of(value);
                if text.chars().nth(MAX_TEXT_CHARS).is_some() {
                    shorten(&mut text, &other.map(text_of).unwrap_or_default());
                    *value = text.into();
                }
            }
        }
    }
    if let Some(reason) = step.stop.as_mut().and_then(|stop| stop.reason.as_mut()) {
        let other = other.and_then(|other| other.stop.as_ref()?.reason.as_deref());
        shorten(reason, other.unwrap_or_default());
    }
    step
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn shorten(text: &mut String, other: &str) {
    let shared =
        text.chars().zip(other.chars()).take_while(|(ours, theirs)| ours == theirs).count();
    let is_far = shared + LEAD_CHARS > MAX_TEXT_CHARS && text != other;
    let skipped = if is_far { shared - LEAD_CHARS } else { 0 };

    let mut rest = text.chars().skip(skipped);
    let mut kept = String::from(if is_far { "…" } else { "" });
    kept.extend(rest.by_ref().take(MAX_TEXT_CHARS));
    kept.extend(rest.next().map(|_| '…'));
    *text = kept;
}
