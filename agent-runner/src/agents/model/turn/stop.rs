//! The end of a turn that the guard has stopped.

use muster_guard::{Budget, Limit, Round};
use muster_protocol::prose::count;
use muster_transcript::without_reasoning;

use super::Turn;

impl Turn<'_> {
    /// The stop stands whatever becomes of this round, so the log blames no server for it.
    pub(super) async fn ask_final_answer(&mut self, round: Round) {
        let reply = match round {
            Round::Answer { instruction } => {
                self.conversation.instruct(instruction);
                self.ask(&[]).await.ok()
            }
            Round::Tools | Round::Over => None,
        };
        let answer = match reply {
            Some(reply) if self.carry_out(&reply).await.is_ok() => {
                self.guard.answer(&without_reasoning(&reply.text), !reply.calls.is_empty(), &[])
            }
            _ => {
                self.conversation.log.aborted();
                self.guard.notice()
            }
        };
        self.answer = answer.map(|answer| answer.text).unwrap_or_default();
    }

    pub(super) fn stop_reason(&self, limit: Limit) -> String {
        let Budget { consecutive, total, no_progress, .. } = *self.budget;
        let last = self.last_failure.as_deref().unwrap_or_default().trim_end_matches('.');
        let spent = match limit {
            Limit::Consecutive => format!("{} in a row ({last})", count(consecutive, "failure")),
            Limit::Total => format!("{} in all ({last})", count(total, "failure")),
            Limit::NoProgress => format!("{} without progress", count(no_progress, "round")),
        };
        let place = if self.calls > 0 { format!(" at call {}", self.calls) } else { String::new() };
        format!("the guard stopped the turn{place} after {spent}")
    }
}
