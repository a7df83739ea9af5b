//! When a log says that things happened, and which model answered. The session model has neither.

use std::collections::{HashMap, VecDeque};

use muster_transcript::MAX_LINE_BYTES;
use serde_json::Value;

use super::window::{Time, Window};

/// A response of the model, by the host's clock.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    /// From the prompt or result before it.
    pub response: Window,
    /// When the result of its call was logged.
    pub returned_at: Option<Time>,
}

#[derive(Default)]
pub(super) struct Stamps {
    /// By id, oldest first, since ids repeat.
    calls: HashMap<String, VecDeque<Stamp>>,
    pub last_response: Option<Window>,
    /// This and the next are the last that the log names.
    pub model: Option<String>,
    pub provider: Option<String>,
}

impl Stamps {
    /// Reads the JSONL of OpenClaw, Claude Code and Codex, and finds nothing in any other log.
    pub fn read(log: &[u8]) -> Self {
        let lines = log.split(|&byte| byte == b'\n').filter(|line| line.len() <= MAX_LINE_BYTES);
        let (mut stamps, mut asked_at) = (Self::default(), None);
        for entry in lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok()) {
            let item = entry.get("message").unwrap_or(&entry["payload"]);
            stamps.note_model(item);
            let Some(time) = entry["timestamp"].as_str().and_then(|it| it.parse().ok()) else {
                continue;
            };
            match item["role"].as_str().or(item["type"].as_str()).unwrap_or_default() {
                "user" | "toolResult" | "function_call_output" | "custom_tool_call_output" => {
                    asked_at = Some(time);
                    stamps.note_results(item, time);
                }
                "assistant" | "function_call" | "custom_tool_call" | "local_shell_call" => {
                    stamps.note_response(item, Window::new(asked_at.unwrap_or(time), time));
                }
                _ => {}
            }
        }
        stamps
    }

    /// Ask for each call of the log in turn.
    pub fn next_call(&mut self, id: &str) -> Option<Stamp> {
        self.calls.get_mut(id)?.pop_front()
    }

    fn note_model(&mut self, item: &Value) {
        // These are the agent's own messages, logged as if a model had sent them.
        if item["model"] == "<synthetic>" || item["provider"] == "openclaw" {
            return;
        }
        let text = |key: &str| item[key].as_str().map(str::to_owned);
        self.model = text("model").or(self.model.take());
        self.provider = text("provider").or(text("model_provider")).or(self.provider.take());
    }

    fn note_response(&mut self, item: &Value, response: Window) {
        self.last_response = Some(response);
        for id in ids(item, "id") {
            let stamp = Stamp { response, returned_at: None };
            self.calls.entry(id.into()).or_default().push_back(stamp);
        }
    }

    fn note_results(&mut self, item: &Value, time: Time) {
        for id in ids(item, "tool_use_id") {
            if let Some(call) = self.calls.get_mut(id).and_then(VecDeque::back_mut) {
                call.returned_at.get_or_insert(time);
            }
        }
    }
}

/// The ids of the calls that an item makes or answers. Its blocks have theirs under `key`.
fn ids<'a>(item: &'a Value, key: &'a str) -> impl Iterator<Item = &'a str> {
    let blocks = item["content"].as_array().into_iter().flatten().map(move |block| &block[key]);
    blocks.chain([&item["call_id"], &item["toolCallId"]]).filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use chrono::Timelike;

    use super::*;

    /// Each log asks at second 1, calls at 2, has the result at 4 and answers at 8.
    const LOGS: [[&str; 4]; 3] = [
        [
            r#""message":{"role":"user","content":"Go"}"#,
            r#""message":{"role":"assistant","model":"m","content":[{"type":"toolCall","id":"c"}]}"#,
            r#""message":{"role":"toolResult","toolCallId":"c"}"#,
            r#""message":{"role":"assistant","provider":"openclaw","model":"delivery-mirror"}"#,
        ],
        [
            r#""message":{"role":"user","content":"Go"}"#,
            r#""message":{"role":"assistant","model":"m","content":[{"type":"tool_use","id":"c"}]}"#,
            r#""message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"c"}]}"#,
            r#""message":{"role":"assistant","model":"<synthetic>"}"#,
        ],
        [
            r#""payload":{"type":"message","role":"user"}}
               {"type":"turn_context","payload":{"model":"m"}"#,
            r#""payload":{"type":"function_call","call_id":"c"}"#,
            r#""payload":{"type":"function_call_output","call_id":"c"}"#,
            r#""payload":{"type":"message","role":"assistant"}"#,
        ],
    ];

    #[test]
    fn the_times_are_found_in_each_format() {
        for entries in LOGS {
            let line = |(second, entry)| {
                format!("{{\"timestamp\":\"2026-01-01T00:00:0{second}.000Z\",{entry}}}\n[]\n{{\n")
            };
            let log: String = [1, 2, 4, 8].into_iter().zip(entries).map(line).collect();

            let mut stamps = Stamps::read(log.as_bytes());

            let Stamp { response, returned_at } = stamps.next_call("c").unwrap();
            let last = stamps.last_response.unwrap();
            let times = [response.start, response.end, returned_at.unwrap(), last.start, last.end];
            assert_eq!(times.map(|time| time.second()), [1, 2, 4, 4, 8], "{log}");
            assert_eq!(stamps.model.as_deref(), Some("m"));
            assert!(stamps.next_call("c").is_none());
        }
    }
}
