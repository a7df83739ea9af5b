//! What a model server answered, in any dialect.

use std::time::Duration;

use hyper::StatusCode;
use muster_chat::{
    Draft, Finish, Reply,
    wire::{Delta, Fragment, Function, complaint},
};
use muster_transcript::{Tokens, Trouble};
use serde_json::Value;

use crate::exchange::{End, Outcome};

/// Of its text and its calls together. A longer answer is still timed and counted.
pub(crate) const MAX_REPLY_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub(crate) struct Answer {
    draft: Draft,
    /// Whether some of the reply was left out.
    pub is_clipped: bool,
    pub model: Option<String>,
    pub usage: Usage,
    /// In Messages: the input that was fresh, written to the cache and read from it.
    pub input_parts: [Option<u64>; 3],
    /// By the server's own clock.
    pub generating: Option<Duration>,
    /// Whether the model came to an end, be that only the end of its allowance.
    pub is_complete: bool,
    pub ran_out_of_tokens: bool,
    /// Whether the latest chunk is what Ollama makes of an error in mid-stream.
    pub may_hide_error: bool,
    error: Option<Outcome>,
}

/// Only what the server said.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    /// With the cached ones.
    pub input: Option<u64>,
    pub cached: Option<u64>,
    pub output: Option<u64>,
}

/// What an event of a stream brought.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    /// Of text, of reasoning or of a tool call.
    pub has_tokens: bool,
    pub is_over: bool,
}

impl Progress {
    pub const OVER: Self = Self { has_tokens: false, is_over: true };

    pub fn tokens_if(has_tokens: bool) -> Self {
        Self { has_tokens, is_over: false }
    }
}

impl Usage {
    pub fn or(self, other: Self) -> Self {
        Self {
            input: self.input.or(other.input),
            cached: self.cached.or(other.cached),
            output: self.output.or(other.output),
        }
    }
}

impl Answer {
    pub fn say(&mut self, text: &str) {
        if self.has_room() {
            self.draft.reply.text += text;
        }
    }

    pub fn add_delta(&mut self, delta: Delta) {
        self.is_clipped = !self.has_room() || self.draft.add(delta).is_err();
    }

    pub fn add_call(&mut self, id: &Value, name: &Value, arguments: &Value) {
        self.add_to_call(self.draft.reply.calls.len() as u64, id, name, arguments);
    }

    /// `arguments` is a piece of text, or the whole object.
    pub fn add_to_call(&mut self, index: u64, id: &Value, name: &Value, arguments: &Value) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let arguments = (!arguments.is_null()).then(|| arguments.clone());
        let function = Some(Function { name: text(name), arguments });
        let fragment = Fragment { index: Some(index), id: text(id), function };
        self.is_clipped = !self.has_room() || self.draft.add_to_call(fragment).is_err();
    }

    pub fn is_blank(&self) -> bool {
        self.draft.reply.text.is_empty() && self.draft.reply.calls.is_empty()
    }

    pub fn name_model(&mut self, name: &Value) {
        if self.model.is_none() {
            self.model = name.as_str().filter(|name| !name.is_empty()).map(str::to_owned);
        }
    }

    /// For an error that came under a status of success. Some name the status that they deserve.
    pub fn fail(&mut self, error: &Value) {
        let code = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let status = code.and_then(|code| StatusCode::from_u16(code).ok());
        self.error = Some(Outcome::of_error(status.unwrap_or(StatusCode::OK), &complaint(error)));
    }

    pub fn outcome(&self, end: End) -> Outcome {
        match (&self.error, end) {
            (Some(error), _) => error.clone(),
            (None, _) if self.is_complete => Outcome::Answered,
            (None, End::Whole) if self.may_hide_error => Outcome::Refused(format!(
                "200 Ollama ended its answer with an empty chunk, as it does when {}",
                Trouble::UnparsableCall.describe()
            )),
            (None, end) => end.unanswered(),
        }
    }

    pub fn into_reply(self) -> Reply {
        let Usage { input, cached, output } = self.usage;
        let [input, cached, output] = [input, cached, output].map(Option::unwrap_or_default);
        let finish = match self.draft.reply.calls[..] {
            _ if self.ran_out_of_tokens => Finish::Length,
            [] => Finish::Stop,
            _ => Finish::ToolCalls,
        };
        let tokens = Tokens { input, cached, output };
        Reply { finish, tokens, model: self.model, ..self.draft.reply }
    }

    fn has_room(&mut self) -> bool {
        let Reply { text, calls, .. } = &self.draft.reply;
        let calls = calls.iter().map(|call| call.id.len() + call.name.len() + call.arguments.len());
        self.is_clipped = self.is_clipped || text.len() + calls.sum::<usize>() > MAX_REPLY_BYTES;
        !self.is_clipped
    }
}
