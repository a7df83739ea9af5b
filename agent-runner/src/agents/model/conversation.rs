//! What lasts from one turn of a chain to the next. All that is said goes in the log too.

use std::path::Path;

use muster_chat::{CutDetector, Message, Reply, ToolCall, log::Log};
use muster_guard::Memory;
use muster_transcript::without_reasoning;
use uuid::Uuid;

use super::tools::{Outcome, Sites};

const CUT_SHORT: &str = "(This turn ended without an answer.)";
const MAX_NAME_BYTES: usize = 64;

pub struct Conversation {
    /// What the model is sent. Unlike the log, it may be shortened.
    pub messages: Vec<Message>,
    pub log: Log,
    pub routing: Memory,
    pub sites: Sites,
    pub cuts: CutDetector,
    /// The model that answered last.
    pub answered_by: Option<String>,
    turns: usize,
}

impl Conversation {
    pub fn new(session: Uuid, workspace: &Path) -> Self {
        Self {
            messages: vec![Message::System(String::new())],
            log: Log::new(session, &workspace.to_string_lossy(), ""),
            routing: Memory::default(),
            sites: Sites::default(),
            cuts: CutDetector::default(),
            answered_by: None,
            turns: 0,
        }
    }

    /// Returns how many turns came before this one.
    pub fn begin_turn(&mut self, model: &str, instructions: String, prompt: &str) -> usize {
        self.messages[0] = Message::System(instructions);
        self.messages.push(Message::User(prompt.to_owned()));
        self.log.change_model(model);
        self.log.prompt(prompt);
        self.sites.hear(prompt);
        self.turns += 1;
        self.turns - 1
    }

    /// An answer is only logged here, since the one that is delivered may differ.
    pub fn reply(&mut self, reply: &Reply) {
        self.log.reply(reply);
        if !reply.calls.is_empty() {
            let calls = reply.calls.iter().map(with_sound_name).collect();
            self.messages
                .push(Message::Assistant { text: without_reasoning(&reply.text).into(), calls });
        }
    }

    pub fn result(&mut self, call: &ToolCall, outcome: &Outcome) {
        self.log.result(call, &outcome.text, outcome.is_error(), &outcome.details);
        self.messages.push(call.result(&outcome.text));
    }

    /// Adds to the last message, because some chat templates allow no message of another role there.
    pub fn instruct(&mut self, instruction: &str) {
        if let Some(Message::Result { text, .. } | Message::User(text)) = self.messages.last_mut()
            && !text.contains(instruction)
        {
            text.extend(["\n\n", instruction]);
        }
    }

    /// Strict servers want every turn to end in some words of the model's.
    pub fn end_turn(&mut self, answer: &str) {
        let answer = without_reasoning(answer);
        let text = if answer.trim().is_empty() { CUT_SHORT } else { &answer };
        self.messages.push(Message::Assistant { text: text.to_owned(), calls: Vec::new() });
    }
}

/// A strict server refuses a conversation in which a call has a name that no tool could have.
fn with_sound_name(call: &ToolCall) -> ToolCall {
    let is_sound = (1..=MAX_NAME_BYTES).contains(&call.name.len())
        && call.name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if is_sound { call.clone() } else { ToolCall { name: "unknown".to_owned(), ..call.clone() } }
}
