//! The checks that read the session log: `guard` and `tools`.

use std::num::NonZeroU32;

use muster_guard::{InvalidPolicy, Limit, Policy, Role, audit};
use muster_protocol::{
    AttemptId,
    evidence::{Evidence, Log},
    prose,
};
use muster_runner::runtime::blocking;
use muster_transcript::{Call, CallResult, FailedResponse, Format, Stop, Turn};
use sqlx::PgPool;

use super::{Checked, Objection};
use crate::{
    model::{grade::Grade, measures, signature::SignatureParts},
    store::{self, attempts, logs::Logs, sessions},
};

/// The turns that one prompt added to the log. There can be several, because agents prompt
/// themselves to retry or to compact.
pub(super) struct Turns {
    pub format: Option<Format>,
    incomplete: bool,
    damaged_lines: usize,
    /// Or why there are none to look at.
    turns: Result<Vec<Turn>, String>,
}

impl Turns {
    /// Parses the log of a job that has sent this many `prompts`, and stores its session.
    pub(super) async fn read(
        pool: &PgPool,
        attempt: AttemptId,
        log: Option<&Log>,
        prompts: usize,
    ) -> store::Result<Self> {
        let unread = |reason| {
            Ok(Self {
                format: None,
                incomplete: log.is_some(),
                damaged_lines: 0,
                turns: Err(reason),
            })
        };
        let (content, earlier, subagents) = match log {
            Some(Log::Collected { content, earlier_turns, subagents }) => {
                (*content, *earlier_turns, subagents)
            }
            Some(Log::Missing { reason }) => return unread(reason.clone()),
            None => return unread("no session log was collected".into()),
        };
        let mut logs = Logs::get(&mut *pool.acquire().await?, content, subagents).await?;
        let (mut alone, whole) = match blocking(move || logs.read_alone_and_whole()).await {
            Ok(sessions) => sessions,
            Err(error) => return unread(error.to_string()),
        };
        let mut tx = store::begin(pool).await?;
        sessions::insert(&mut tx, content, &mut alone).await?;
        attempts::set_session(&mut tx, attempt, content).await?;
        tx.commit().await?;
        let session = match whole {
            Some(Err(error)) => return unread(format!("of a subagent, {error}")),
            Some(Ok(whole)) => whole,
            None => alone.session,
        };

        // With no earlier turn, the agent may simply keep a log for each.
        let lacks_earlier = earlier > 0 && session.turns.len() < prompts;
        let turns: Vec<Turn> = session.turns.into_iter().skip(earlier).collect();
        Ok(Self {
            format: Some(session.format),
            incomplete: lacks_earlier || turns.is_empty(),
            damaged_lines: session.damaged_lines,
            turns: if turns.is_empty() {
                Err("the session log lacks this turn".into())
            } else {
                Ok(turns)
            },
        })
    }

    /// What there is to say of an attempt before it is graded.
    pub(super) fn grade(&self, evidence: &Evidence) -> Grade {
        let answered = self.turns.iter().flatten().rfind(|turn| turn.model.is_some());
        Grade {
            log_incomplete: self.incomplete,
            damaged_lines: self.damaged_lines,
            model: answered.and_then(|turn| turn.model.clone()),
            asked_model: answered.and_then(|turn| turn.asked_model.clone()),
            measures: measures::of_attempt(evidence, self.all()),
            divergence: evidence.tapped.as_ref().and_then(|tapped| tapped.divergence.clone()),
            ..Grade::default()
        }
    }

    /// The words of the error in which the last turn ended, if it did.
    pub(super) fn last_error(&self) -> Option<&str> {
        if let Stop::Error { message } = self.last_stop()? { Some(message) } else { None }
    }

    pub(super) fn was_cut_off(&self) -> bool {
        self.last_stop() == Some(&Stop::Length)
    }

    pub(super) fn subagent_outage(&self) -> Option<&str> {
        self.turns.iter().flatten().find_map(|turn| turn.subagent_outage.as_deref())
    }

    fn last_stop(&self) -> Option<&Stop> {
        self.turns.as_ref().ok()?.last()?.stop.as_ref()
    }

    pub(super) fn made_no_calls(&self) -> bool {
        self.calls().is_ok_and(|mut calls| calls.next().is_none())
    }

    /// In words, if the agent inspected its work as it finally stood and never got a pass.
    pub(super) fn failed_inspections(&self) -> Option<String> {
        let calls: Vec<&Call> = self.calls().ok()?.collect();
        let succeeded = |call: &Call| call.result == Some(CallResult::Succeeded);
        let changed = |call: &&Call| Role::of(&call.tool).changes_files() && succeeded(call);
        let since = calls.rsplit(changed).next()?.iter();
        let inspections: Vec<_> = since.filter(|it| Role::of(&it.tool) == Role::Inspect).collect();
        if inspections.iter().any(|call| succeeded(call)) {
            return None;
        }
        let failures: Vec<_> = inspections.iter().filter(|it| it.failure().is_some()).collect();
        let first = failures.first()?;
        let how = first.facts().code.as_deref().or(first.failure())?;
        let count = prose::count(failures.len(), "inspection");
        Some(format!("{count} failed and none passed (first: {})", prose::excerpt(how, 100)))
    }

    pub(super) fn within_budget(&self, policy: &Policy, parts: &mut SignatureParts) -> Checked {
        let turn = joined(self.turns()?);
        let Some(stop) = audit(policy, &turn).stop else { return Ok(()) };

        let budget = &policy.budget;
        let (code, limit, noun, manner) = match stop.limit {
            Limit::Consecutive => ("consecutive", budget.consecutive, "failure", "in a row"),
            Limit::Total => ("total", budget.total, "failure", "in all"),
            Limit::NoProgress => ("no_progress", budget.no_progress, "round", "without progress"),
        };
        let response = turn.failed_responses.iter().rfind(|it| it.after_calls == stop.call);
        let call = turn.calls[..stop.call].last().filter(|_| response.is_none());
        let failure = response.map(|it| &*it.reason).or(call.and_then(Call::failure));
        *parts = SignatureParts {
            code: Some(code.into()),
            tool: call.map(|call| call.tool.clone()),
            message: Some(match call {
                Some(call) => {
                    call.facts().raw_reason.as_deref().or(failure).unwrap_or_default().into()
                }
                // A server quotes what the model wrote, which is new each time.
                None => String::new(),
            }),
        };
        let failure =
            failure.map(|text| prose::excerpt(text, 100).trim_end_matches('.').to_owned());
        let last = Vec::from_iter(call.map(|call| call.tool.clone()).into_iter().chain(failure));
        Err(Objection::Failed(format!(
            "the guard tripped{} after {} {manner} ({})",
            call.map(|call| format!(" at {}", place_of(stop.call, call))).unwrap_or_default(),
            prose::count(limit as usize, noun),
            last.join(": "),
        )))
    }

    pub(super) fn use_tools(
        &self,
        max_calls: Option<usize>,
        uses: &[String],
        never: &[String],
        parts: &mut SignatureParts,
    ) -> Checked {
        let calls: Vec<&Call> = self.calls()?.collect();
        let position = |tool: &String| calls.iter().position(|call| call.tool == *tool);

        let made = prose::count(calls.len(), "call");
        let (code, tool, reason) = if let Some(index) = never.iter().filter_map(position).min() {
            let tool = &calls[index].tool;
            (
                "never",
                Some(tool),
                format!("{} is to {tool}, which is not allowed", place_of(index + 1, calls[index])),
            )
        } else if let Some(tool) = uses.iter().find(|tool| position(tool).is_none()) {
            ("uses", Some(tool), format!("the agent never called {tool}, in {made}"))
        } else if let Some(most) = max_calls.filter(|&most| calls.len() > most) {
            ("max_calls", None, format!("the agent made {made}, and the limit is {most}"))
        } else {
            return Ok(());
        };
        *parts = SignatureParts {
            code: Some(code.into()),
            tool: tool.cloned(),
            message: Some(String::new()),
        };
        Err(Objection::Failed(reason))
    }

    /// They are none if there is no log.
    pub(super) fn all(&self) -> &[Turn] {
        self.turns.as_deref().unwrap_or_default()
    }

    fn turns(&self) -> Checked<&[Turn]> {
        self.turns.as_deref().map_err(|reason| Objection::Error(reason.clone()))
    }

    pub(super) fn calls(&self) -> Checked<impl Iterator<Item = &Call>> {
        Ok(self.turns()?.iter().flat_map(|turn| &turn.calls))
    }
}

/// Such as "call 3", or "call 3, of the subagent a1,".
fn place_of(number: usize, call: &Call) -> String {
    let by = call.subagent.as_ref().map(|name| format!(", of the subagent {name},"));
    format!("call {number}{}", by.unwrap_or_default())
}

/// As one turn, since the budget is for all that one prompt sets off.
pub fn joined(turns: &[Turn]) -> Turn {
    let mut joined = Turn::default();
    for turn in turns {
        let earlier = joined.model_rounds;
        let shift = |call: Call| Call { model_round: earlier + call.model_round, ..call };
        let moved = |it: &FailedResponse| FailedResponse {
            after_calls: joined.calls.len() + it.after_calls,
            ..it.clone()
        };
        joined.failed_responses.extend(turn.failed_responses.iter().map(moved));
        joined.calls.extend(turn.calls.iter().cloned().map(shift));
        joined.model_rounds += turn.model_rounds;
    }
    joined
}

/// That of a `guard` check, for a log that `was_guarded` by Muster's own guard or was not.
pub fn guard_policy(
    file: Option<&str>,
    consecutive: Option<NonZeroU32>,
    total: Option<NonZeroU32>,
    was_guarded: bool,
) -> Result<Policy, InvalidPolicy> {
    let mut policy = Policy::parse(file.unwrap_or_default())?;
    let budget = &mut policy.budget;
    budget.consecutive = consecutive.map_or(budget.consecutive, NonZeroU32::get);
    budget.total = total.map_or(budget.total, NonZeroU32::get);
    Ok(if was_guarded { policy.live() } else { policy })
}
