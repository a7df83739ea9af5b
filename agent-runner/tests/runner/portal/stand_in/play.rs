//! What the stand-in does with one prompt.

use serde_json::{Value, json};

pub const DONE: &str = "data: [DONE]\n\n";

#[derive(Clone)]
pub struct Play {
    /// The stream, after its first frame of progress.
    pub events: String,
    /// The result's state once the turn has ended.
    pub state: &'static str,
    /// The last message of the session log.
    pub logged: Option<Value>,
    /// Whether the turn stays active until it is released or cancelled.
    pub is_held: bool,
    pub link: Link,
}

/// What becomes of the stream. The turn itself goes on regardless.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Sound,
    /// After the answer's first frame.
    Closes,
    Resets,
    /// A proxy answers 504 in its place.
    ProxyGivesUp,
    FallsSilent,
    NeverAnswers,
}

impl Play {
    pub fn answer(text: &str) -> Self {
        let stop = json!({
            "choices": [{"delta": {}, "finish_reason": "stop"}],
            "pixel_outcome": {"status": "passed"},
            "pixel": {"preview": {"url": "http://site-0.localhost:9437/site-0/"}},
        });
        let say = |word| data(&json!({"choices": [{"delta": {"content": word}}]}));
        let events = text.split_inclusive(' ').map(say).collect::<String>() + &data(&stop) + DONE;
        Self { logged: model("stop", text), ..Self::ending("complete", events) }
    }

    pub fn error(state: &'static str, message: &str) -> Self {
        let frame = json!({"error": {"message": message, "type": "pixel_dashboard_error"}});
        Self::ending(state, data(&frame) + DONE)
    }

    pub fn ending(state: &'static str, events: String) -> Self {
        Self { events, state, logged: None, is_held: false, link: Link::Sound }
    }

    pub fn logging(self, logged: Option<Value>) -> Self {
        Self { logged, ..self }
    }

    pub fn held(self) -> Self {
        Self { is_held: true, ..self }
    }

    pub fn over(self, link: Link) -> Self {
        Self { link, ..self }
    }
}

pub fn data(frame: &Value) -> String {
    format!("data: {frame}\n\n")
}

/// A response of the model's, as the log has it.
pub fn model(stop_reason: &str, text: &str) -> Option<Value> {
    let field = if stop_reason == "error" { "errorMessage" } else { "content" };
    Some(json!({"role": "assistant", "stopReason": stop_reason, field: text}))
}

pub fn progress() -> String {
    let task = json!({"runId": "run", "state": "running", "calls": 1, "failures": 0, "blocked": 0});
    data(&json!({"object": "ods.task.activity", "id": "run", "pixel_task": task}))
}
