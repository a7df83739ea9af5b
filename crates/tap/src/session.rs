//! Writes a job's exchanges as a session log, for an agent that keeps none.

use std::collections::{HashSet, VecDeque};

use muster_chat::{Reply, ToolCall, log::Log};
use muster_protocol::prose;
use serde_json::json;
use uuid::Uuid;

use crate::{
    answer::{Answer, MAX_REPLY_BYTES},
    exchange::Outcome,
    request::{Request, ToolResult},
    secrets::Secrets,
};

const MAX_LOG_BYTES: usize = 32 << 20;
const MAX_RESULT_CHARS: usize = 64 << 10;
const MAX_NAME_CHARS: usize = 200;
/// Of the calls that wait for their results, the oldest are given up beyond this.
const MAX_WAITING: usize = 256;

/// It holds no header and no system prompt.
pub struct Session {
    log: Log,
    turns: usize,
    /// Each with the id that the server gave it.
    waiting: VecDeque<(String, ToolCall)>,
    /// Some servers number each reply's calls from nought, and a log needs each id once.
    ids: HashSet<String>,
    /// Why the log lacks something that the model did in this turn.
    gap: Option<String>,
}

impl Session {
    pub fn new(id: Uuid, folder: &str) -> Self {
        let log = Log::new(id, folder, "");
        Self { log, turns: 0, waiting: VecDeque::new(), ids: HashSet::new(), gap: None }
    }

    /// Gives the number of turns before this one. `prompt` is logged as it is.
    pub fn begin_turn(&mut self, prompt: &str) -> usize {
        self.log.prompt(prompt);
        self.gap = None;
        self.turns += 1;
        self.turns - 1
    }

    /// The log so far. A turn with a gap has none, since it could pass checks that it should not.
    pub fn bytes(&self) -> Result<&[u8], String> {
        match &self.gap {
            _ if self.is_full() => {
                Err(format!("the tap's session passed the limit of {} MiB", MAX_LOG_BYTES >> 20))
            }
            Some(gap) => Err(gap.clone()),
            None => Ok(self.log.bytes()),
        }
    }

    pub(crate) fn add(
        &mut self,
        request: Option<&Request>,
        answer: Option<Answer>,
        outcome: &Outcome,
        is_aside: bool,
        secrets: &Secrets,
    ) {
        if self.is_full() {
            return;
        }
        match request {
            Some(Request { model, results, .. }) => {
                self.log.change_model(&secrets.quote(model, MAX_NAME_CHARS));
                self.add_results(results, secrets);
            }
            None if *outcome == Outcome::Answered => {
                self.gap = Some("the tap could not read one of the agent's requests".to_owned());
            }
            None => {}
        }
        match (outcome, answer) {
            (Outcome::Answered, Some(answer)) if answer.is_clipped => {
                let limit = MAX_REPLY_BYTES >> 20;
                self.gap =
                    Some(format!("a reply passed the tap's limit of {limit} MiB or 128 calls"));
            }
            (Outcome::Answered, Some(answer)) => self.add_reply(answer.into_reply(), secrets),
            (Outcome::Answered, None) => {
                self.gap = Some("the tap could not read one of the model's answers".to_owned());
            }
            (Outcome::Dropped, _) => {}
            // The turn goes on without it.
            _ if is_aside => {}
            (Outcome::Refused(words), _) => self.log.failure(words),
            (Outcome::Failed { what, .. }, _) => {
                self.log.failure(&format!("the model server {what}"));
            }
        }
    }

    fn add_results(&mut self, results: &[ToolResult], secrets: &Secrets) {
        self.waiting.retain(|(id, call)| {
            let Some(result) = results.iter().rfind(|result| result.call_id == *id) else {
                return true;
            };
            let text = prose::clip(secrets.redact(&result.text).chars(), MAX_RESULT_CHARS);
            match result.is_error {
                Some(is_error) => self.log.result(call, &text, is_error, &json!({})),
                None => self.log.untold_result(call, &text),
            }
            false
        });
    }

    fn add_reply(&mut self, mut reply: Reply, secrets: &Secrets) {
        reply.text = secrets.redact(&reply.text);
        reply.model = reply.model.map(|model| secrets.quote(&model, MAX_NAME_CHARS));
        // A later result under one of these ids is not for an earlier call.
        self.waiting.retain(|(id, _)| reply.calls.iter().all(|call| call.id != *id));
        for call in &mut reply.calls {
            let sent_id = call.id.clone();
            while call.id.is_empty() || !self.ids.insert(call.id.clone()) {
                call.id = ToolCall::new_id();
            }
            call.arguments = secrets.redact(&call.arguments);
            self.waiting.push_back((sent_id, call.clone()));
        }
        self.waiting.drain(..self.waiting.len().saturating_sub(MAX_WAITING));
        self.log.reply(&reply);
    }

    fn is_full(&self) -> bool {
        self.log.bytes().len() > MAX_LOG_BYTES
    }
}
