//! What a replay has to say of one session. It is serialised as it stands, so its names are public.

use std::collections::BTreeMap;

use muster_guard::Limit;
use muster_transcript::{Format, WholeTurn};
use serde::Serialize;

use crate::{Decision, Difference, Step, play::Played, recording::Recording, shorten::shortened};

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
