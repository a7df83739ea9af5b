//! The checks that read the session log: `guard` and `tools`.

use std::num::NonZeroU32;

use muster_guard::{InvalidPolicy, Limit, Policy, Role, audit};
use muster_protocol::{AttemptId, evidence::Log, prose};
use muster_runner::runtime::blocking;
use muster_transcript::{Call, CallResult, Stop, Turn, is_context_overflow};
use sqlx::PgPool;

use super::{Checked, Objection};
use crate::{
    model::signature::SignatureParts,
    store::{self, attempts, blobs, sessions},
};

/// The turns that one prompt added to the log. There can be several, because agents prompt
/// themselves to retry or to compact.
pub(super) struct Turns {
    pub incomplete: bool,
    pub damaged_lines: usize,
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
        let unread =
            |reason| Ok(Self { incomplete: log.is_some(), damaged_lines: 0, turns: Err(reason) });
        let (content, earlier) = match log {
            Some(Log::Collected { content, earlier_turns }) => (*content, *earlier_turns),
            Some(Log::Missing { reason }) => return unread(reason.clone()),
            None => return unread("no session log was collected".into()),
        };
        let mut packed = blobs::get(&mut *pool.acquire().await?, content).await?;
        let session = match blocking(move || muster_transcript::read(packed.plain()?)).await {
            Ok(session) => session,
            Err(error) => return unread(error.to_string()),
        };
        let mut tx = store::begin(pool).await?;
        sessions::insert(&mut tx, content, &session).await?;
        attempts::set_session(&mut tx, attempt, content).await?;
        tx.commit().await?;

        // With no earlier turn, the agent may simply keep a log for each.
        let lacks_earlier = earlier > 0 && session.turns.len() < prompts;
        let turns: Vec<Turn> = session.turns.into_iter().skip(earlier).collect();
        Ok(Self {
            incomplete: lacks_earlier || turns.is_empty(),
            damaged_lines: session.damaged_lines,
            turns: if turns.is_empty() {
                Err("the session log lacks this turn".into())
            } else {
                Ok(turns)
            },
        })
    }

    /// A model server that broke down is the host's fault, whatever the agent made of it.
    pub(super) fn model_server_answered(&self) -> Checked {
        match self.turns.iter().flatten().last().and_then(|turn| turn.stop.as_ref()) {
            Some(Stop::Error { message }) if !is_context_overflow(message) => {
                Err(Objection::Error(format!("the model server failed ({message})")))
            }
            _ => Ok(()),
        }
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
        let call = &turn.calls[stop.call - 1];
        *parts = SignatureParts {
            code: Some(code.into()),
            tool: Some(call.tool.clone()),
            message: Some(call.failure().unwrap_or_default().into()),
        };
        let failure = call.failure().map(|reason| prose::excerpt(reason, 100));
        Err(Objection::Failed(format!(
            "the guard tripped at call {} after {} {manner} ({}{})",
            stop.call,
            prose::count(limit as usize, noun),
            call.tool,
            failure.map(|text| format!(": {}", text.trim_end_matches('.'))).unwrap_or_default(),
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
            ("never", Some(tool), format!("call {} is to {tool}, which is not allowed", index + 1))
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

    fn turns(&self) -> Checked<&[Turn]> {
        self.turns.as_deref().map_err(|reason| Objection::Error(reason.clone()))
    }

    fn calls(&self) -> Checked<impl Iterator<Item = &Call>> {
        Ok(self.turns()?.iter().flat_map(|turn| &turn.calls))
    }
}

/// As one turn, since the budget is for all that one prompt sets off.
pub fn joined(turns: &[Turn]) -> Turn {
    let mut joined = Turn::default();
    for turn in turns {
        let earlier = joined.model_rounds;
        let shift = |call: Call| Call { model_round: earlier + call.model_round, ..call };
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
