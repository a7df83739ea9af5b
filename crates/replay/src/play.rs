//! Plays a recording through one guard.

use std::borrow::Cow;

use muster_guard::{Limit, Listing};
use muster_transcript::CallResult;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    recording::{Logged, Recording},
    workspace::{Reach, Simulated, Workspace},
};

/// What a guard did with one call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Step {
    #[serde(flatten)]
    pub decision: Decision,
    /// As [`CallResult::as_str`] names it. None if the call has no result.
    pub result: Option<&'static str>,
    /// Whether that result is the simulated workspace's, and not the log's.
    pub simulated: bool,
    /// If the turn goes no further than this call.
    pub stop: Option<Stop>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Rewrite {
        /// If it is another than the model called.
        #[serde(rename = "new_tool", skip_serializing_if = "Option::is_none")]
        tool: Option<String>,
        /// Those that changed, with null for one that was taken away.
        arguments: Map<String, Value>,
    },
    Refuse {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Stop {
    /// An outside guard need not name one.
    pub limit: Option<Limit>,
    /// Only an outside guard gives one.
    pub reason: Option<String>,
}

/// What became of a call.
#[derive(Clone, Copy)]
pub(crate) enum Receipt<'a> {
    Logged,
    Refused(&'a str),
    Simulated(&'a Simulated),
}

/// One session's guard, Muster's own or an outside one.
pub(crate) trait Player {
    type Error;

    fn reach(&self) -> Reach;

    fn begin_turn(&mut self, number: usize, prompt: &str) -> Result<(), Self::Error>;

    fn begin_round(&mut self) -> Option<Stop>;

    /// A stop comes only with a refusal.
    fn before(
        &mut self,
        number: usize,
        call: &Logged,
        workspace: &Listing,
    ) -> Result<(Decision, Option<Stop>), Self::Error>;

    fn after(&mut self, call: &Logged, receipt: Receipt) -> Result<Option<Stop>, Self::Error>;
}

/// Each turn's steps. A turn that was stopped has none for its later calls.
pub(crate) type Played = Vec<Vec<Step>>;

pub(crate) fn play<P: Player>(recording: &Recording, guard: &mut P) -> Result<Played, P::Error> {
    let mut workspace = Workspace::new(recording, guard.reach());
    let mut played = Vec::new();
    for (number, (turn, calls)) in (1..).zip(recording.turns()) {
        guard.begin_turn(number, &turn.prompt)?;
        workspace.begin_turn();

        let mut steps: Vec<Step> = Vec::new();
        guard.begin_round();
        for (index, call) in calls.iter().enumerate() {
            let mut step = take(index + 1, call, guard, &mut workspace)?;
            // As in an audit, of the responses with no call only the last is a round.
            let round = |call: &Logged| call.whole.call.model_round;
            let ends_round = calls.get(index + 1).map_or(turn.model_rounds, round) > round(call);
            if ends_round && step.stop.is_none() {
                step.stop = guard.begin_round();
            }

            let is_last = step.stop.is_some();
            steps.push(step);
            if is_last {
                break;
            }
        }
        played.push(steps);
    }
    Ok(played)
}

fn take<P: Player>(
    number: usize,
    call: &Logged,
    guard: &mut P,
    workspace: &mut Workspace,
) -> Result<Step, P::Error> {
    let (decision, stop) = guard.before(number, call, &workspace.listing)?;
    let simulated = match &decision {
        Decision::Refuse { .. } => None,
        Decision::Rewrite { tool: Some(_), .. } => Some(Simulated::Unknown),
        _ => workspace.run(call, &decision.applied_to(&call.arguments)),
    };
    let receipt = match (&decision, &simulated) {
        (Decision::Refuse { reason }, _) => Receipt::Refused(reason),
        (_, Some(simulated)) => Receipt::Simulated(simulated),
        (_, None) => Receipt::Logged,
    };
    let stop = if stop.is_some() { stop } else { guard.after(call, receipt)? };
    Ok(Step { result: receipt.result(call), simulated: simulated.is_some(), decision, stop })
}

impl Decision {
    /// From some of the arguments that a guard wants, of which those that change nothing are dropped.
    pub(crate) fn rewrite(
        tool: Option<String>,
        mut wanted: Map<String, Value>,
        of: &Value,
    ) -> Self {
        wanted.retain(|key, value| of[key] != *value);
        if tool.is_none() && wanted.is_empty() {
            Self::Allow
        } else {
            Self::Rewrite { tool, arguments: wanted }
        }
    }

    pub(crate) fn applied_to<'a>(&self, arguments: &'a Value) -> Cow<'a, Value> {
        let Self::Rewrite { arguments: changes, .. } = self else {
            return Cow::Borrowed(arguments);
        };
        let mut all = arguments.as_object().cloned().unwrap_or_default();
        for (key, value) in changes {
            match value {
                Value::Null => all.remove(key),
                _ => all.insert(key.clone(), value.clone()),
            };
        }
        Cow::Owned(all.into())
    }
}

impl Receipt<'_> {
    pub fn result(self, call: &Logged) -> Option<&'static str> {
        Some(match self {
            Self::Logged => call.whole.call.result.as_ref().map(CallResult::as_str)?,
            Self::Refused(_) => "refused",
            Self::Simulated(Simulated::Done(_)) => "succeeded",
            Self::Simulated(Simulated::Missing(_) | Simulated::Outside(_)) => "failed",
            Self::Simulated(Simulated::Unknown) => "unknown",
        })
    }
}
