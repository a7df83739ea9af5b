//! Whose fault an action's ending is, by what the model server last did.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use muster_protocol::evidence::{Ending, Execution};

use crate::exchange::{Outcome, Timing};

/// Only the end of an action decides.
const MAX_CALLS: usize = 1024;

/// A shorter silence is no stall, however short the action was.
const MIN_STALL: Duration = Duration::from_millis(500);
/// In a long action, a silence is a stall if it is this long and far beyond any earlier wait.
const LONG_SILENCE: Duration = Duration::from_mins(2);
const TIMES_LONGEST_WAIT: u32 = 4;

pub struct Blame {
    origin: String,
    /// In the order in which they ended.
    calls: VecDeque<Ended>,
    /// Whether any of the action's requests offered tools.
    has_tools: bool,
    longest_wait: Duration,
}

struct Ended {
    outcome: Outcome,
    timing: Timing,
    /// Unknown for a request that could not be read.
    offers_tools: Option<bool>,
}

impl Blame {
    pub(crate) fn new(origin: String) -> Self {
        Self { origin, calls: VecDeque::new(), has_tools: false, longest_wait: Duration::ZERO }
    }

    /// Tells whether the call is an aside, as far as is known by now.
    pub(crate) fn add(
        &mut self,
        outcome: Outcome,
        timing: Timing,
        offers_tools: Option<bool>,
    ) -> bool {
        self.has_tools |= offers_tools == Some(true);
        self.longest_wait = self.longest_wait.max(timing.longest_wait);
        if self.calls.len() == MAX_CALLS {
            self.calls.pop_front();
        }
        let call = Ended { outcome, timing, offers_tools };
        let is_aside = self.is_aside(&call);
        self.calls.push_back(call);
        is_aside
    }

    pub(crate) fn has_tools(&self) -> bool {
        self.has_tools
    }

    /// Makes the ending an error if the server failed the action, and a failure if it is an error
    /// that came of a refusal. Gives the refusal, if the last request met one.
    pub fn settle(&self, action: &mut Execution) -> Option<String> {
        let calls = self.deciding(action.ending == Ending::Completed);
        // A call that was given up before any answer says nothing, but for its silence.
        let is_mute =
            |call: &Ended| call.outcome == Outcome::Dropped && call.timing.heard.is_none();
        let last = calls.iter().rfind(|call| !is_mute(call)).map(|call| &call.outcome);
        let silence = silence(&calls);

        if let Some(Outcome::Failed { what, remedy }) = last {
            action.ending = self.error(what, remedy);
        } else if action.ending != Ending::Completed && self.is_stall(silence, action.duration) {
            let rounded = Duration::from_secs(silence.as_secs_f64().round() as u64);
            let what =
                format!("stalled: it was silent for {}", humantime::format_duration(rounded));
            action.ending =
                self.error(&what, "look at its log, or if it is only slow, raise the timeout");
        } else if let Some(Outcome::Refused(words)) = last {
            if let Ending::Error { .. } = action.ending {
                let reason = format!("the model server refused the agent's request ({words})");
                action.ending = Ending::Failed { reason };
            }
            return Some(words.clone());
        }
        None
    }

    /// A request without tools, from an agent that has them, is for a title, a summary or the like.
    fn is_aside(&self, call: &Ended) -> bool {
        self.has_tools && call.offers_tools == Some(false)
    }

    /// Those of the main conversation. If that was last answered and the action failed all the same,
    /// the agent may have needed the asides that came after it, such as a summary of its history.
    fn deciding(&self, has_completed: bool) -> Vec<&Ended> {
        let last_main = self.calls.iter().rfind(|call| !self.is_aside(call));
        let answered = last_main.filter(|call| !has_completed && call.outcome == Outcome::Answered);
        let is_sequel =
            |call: &Ended| answered.is_some_and(|it| call.timing.began >= it.timing.ended);
        self.calls.iter().filter(|call| !self.is_aside(call) || is_sequel(call)).collect()
    }

    fn is_stall(&self, silence: Duration, action: Duration) -> bool {
        silence >= MIN_STALL.max(action / 2)
            || silence >= LONG_SILENCE.max(self.longest_wait * TIMES_LONGEST_WAIT)
    }

    fn error(&self, what: &str, remedy: &str) -> Ending {
        Ending::Error { reason: format!("the model server at {} {what}; {remedy}", self.origin) }
    }
}

/// For how long, since the server's last sign of work, some request was waiting for it.
fn silence(calls: &[&Ended]) -> Duration {
    let last_sign = |Ended { outcome, timing, .. }: &&Ended| match outcome {
        Outcome::Dropped => timing.heard,
        _ => Some(timing.ended),
    };
    let mut counted_to: Option<Instant> = calls.iter().filter_map(last_sign).max();
    let mut waits = Vec::from_iter(calls.iter().map(|call| (call.timing.began, call.timing.ended)));
    waits.sort_unstable();
    let uncounted = waits.into_iter().map(|(began, ended)| {
        let from = counted_to.map_or(began, |counted| counted.max(began));
        counted_to = Some(from.max(ended));
        ended.saturating_duration_since(from)
    });
    uncounted.sum()
}
