//! The evidence of a journey: one log for both models, the screenshots and the reviews.

use muster_chat::{Message, Model, Reply, Tool, ToolCall, log::Log};
use muster_protocol::Digest;
use serde::Serialize;
use serde_json::json;
use uuid::Uuid;

use crate::{Review, Screenshot, report::Ending};

pub(crate) struct Record {
    pub log: Log,
    pub screenshots: Vec<Screenshot>,
    pub reviews: Vec<Review>,
    has_turn: bool,
}

/// What came of a call.
pub(crate) struct ToolReply {
    pub text: String,
    pub status: Status,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Passed,
    Failed,
    #[serde(rename = "blocked")]
    NotRun,
}

impl Record {
    pub fn new(tester: &Model) -> Self {
        let log = Log::new(Uuid::new_v4(), "/", tester.name());
        Self { log, screenshots: Vec::new(), reviews: Vec::new(), has_turn: false }
    }

    pub fn begin_turn(&mut self, prompt: &str) {
        self.has_turn = true;
        self.log.prompt(prompt);
    }

    /// A journey that never starts still leaves a turn, to say how it ended.
    pub fn ensure_turn(&mut self, prompt: &str) {
        if !self.has_turn {
            self.begin_turn(prompt);
        }
    }

    /// Logs a failure. The reply is the caller's to log, once it has made sense of it.
    pub async fn ask(
        &mut self,
        who: &str,
        model: &Model,
        messages: &[Message],
        tools: &[Tool],
    ) -> Result<Reply, Ending> {
        self.log.change_model(model.name());
        model.complete(messages, tools).await.map_err(|error| {
            self.log.failure(&error.to_string());
            Ending::error(format!("the {who} gave no answer: {error}"))
        })
    }

    pub fn keep(&mut self, png: Vec<u8>) -> Digest {
        let sha256 = Digest::of(&png);
        if self.screenshots.iter().all(|kept| kept.sha256 != sha256) {
            self.screenshots.push(Screenshot { sha256, png });
        }
        sha256
    }

    pub fn result(
        &mut self,
        call: &ToolCall,
        text: &str,
        status: Status,
        screenshot: Option<Digest>,
    ) {
        let details = json!({"status": status, "screenshot": screenshot});
        self.log.result(call, text, status != Status::Passed, &details);
    }
}

impl ToolReply {
    pub fn passed(text: impl Into<String>) -> Self {
        Self { text: text.into(), status: Status::Passed }
    }

    pub fn failed(text: String) -> Self {
        Self { text, status: Status::Failed }
    }

    pub fn not_run(why: &str) -> Self {
        Self { text: format!("Not run: {why}"), status: Status::NotRun }
    }
}
