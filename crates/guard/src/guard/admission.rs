//! Decides whether a call may run, and books it as a failure if it may not.

use muster_transcript::Fingerprint;
use serde_json::Value;

use super::{Guard, Running};
use crate::{
    Correction, Role, Workspace, answer,
    budget::Entry,
    correction,
    routing::{self, Refusal},
    tool,
};

/// How many calls of the round in which the turn stopped are told to answer.
const INSTRUCTED_CALLS: u32 = 8;

const MAX_LINK_BYTES: usize = 2048;

const LANE_IS_CLOSED: &str = "Tools of this kind failed too often in a row, and are switched off \
    for the rest of this turn. Go on with the other tools, or answer the owner.";

impl Guard {
    /// Gives the routed arguments, or books a refusal and says why.
    pub(super) fn admit(
        &mut self,
        tool: &str,
        arguments: &Value,
        is_wrapped: bool,
        workspace: &impl Workspace,
    ) -> Result<Option<Value>, String> {
        if self.stopped().is_some() {
            return Err(self.refuse_after_stop().into());
        }
        let Self { policy, memory, turn } = self;
        if turn.ledger.bars(policy, tool) {
            turn.ledger.fail(policy, tool, false);
            return Err(LANE_IS_CLOSED.into());
        }

        let role = Role::of(tool);
        let site = routing::Site { workspace, rooted_paths: policy.routing.rooted_paths };
        let routed =
            memory.router.route(&mut turn.intent, role, arguments, &site).map_err(|why| {
                match why {
                    Refusal::CommandBeforeWrite => turn.ledger.fail_before_write(policy, tool),
                    _ => turn.ledger.fail(policy, tool, false),
                }
                why.to_string()
            })?;

        let place = role.place(routed.as_ref().unwrap_or(arguments));
        let call = Running {
            entry: Entry {
                tool: tool.to_owned(),
                fingerprint: Some(Fingerprint::of_value(arguments)),
                command: tool::command(arguments),
            },
            path: place.map(|(_, path)| routing::normalise(path, workspace.root())),
            content: arguments["content"].as_str().map(tool::hash),
            page: arguments["url"].as_str().filter(|url| is_link(url)).map(Into::into),
        };
        self.correct(&call, is_wrapped)?;
        self.turn.forfeits_answer |= self.policy.answer.never_after.contains(&call.entry.tool);
        self.turn.running = Some(call);
        Ok(routed)
    }

    fn correct(&mut self, call: &Running, is_wrapped: bool) -> Result<(), &'static str> {
        let Entry { tool, command, .. } = &call.entry;
        let held = call.path.as_ref().and_then(|path| self.turn.written.get(path)).copied();
        let slip = match Role::of(tool) {
            Role::Process if !self.memory.has_process => Correction::IdleProcess,
            Role::Exec if command.as_deref().is_some_and(correction::redirects_a_test) => {
                Correction::RedirectedTest
            }
            Role::Write if held.is_some() && held == call.content => Correction::RetypedFile,
            _ if is_wrapped && correction::is_control_tool(tool) => Correction::WrappedControl,
            _ => return Ok(()),
        };
        if !slip.is_made_under(&self.policy) {
            return Ok(());
        }
        if !self.turn.ledger.take_free(&self.policy, slip) {
            // Writing a file again does no harm.
            if slip == Correction::RetypedFile {
                return Ok(());
            }
            self.turn.ledger.fail(&self.policy, tool, false);
        }
        Err(slip.text())
    }

    fn refuse_after_stop(&mut self) -> &'static str {
        self.turn.calls_since_stop = self.turn.calls_since_stop.saturating_add(1);
        let instructs = self.may_answer()
            && !self.turn.has_had_answer_round
            && self.turn.calls_since_stop <= INSTRUCTED_CALLS;
        if instructs { answer::INSTRUCTION } else { answer::TOOLS_ARE_OFF }
    }
}

fn is_link(text: &str) -> bool {
    text.len() <= MAX_LINK_BYTES
        && (text.starts_with("http://") || text.starts_with("https://"))
        && !text.contains(|c: char| c.is_whitespace() || c.is_control())
}
