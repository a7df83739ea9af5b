//! The built-in system prompt, and the calls that a model writes after its example.

use muster_chat::ToolCall;
use muster_transcript::WRAPPER;
use serde::Deserialize;
use serde_json::{Deserializer, Value};

const OPENING: &str = "<tool_call>";

/// A small model needs to see a whole call, or it describes one or makes its path up.
pub fn built_in(is_wrapped: bool) -> String {
    let arguments = r#"{"content": "plum", "path": "fruit.txt"}"#;
    let call = match is_wrapped {
        true => format!(r#""{WRAPPER}", "arguments": {{"id": "write", "args": {arguments}}}"#),
        false => format!(r#""write", "arguments": {arguments}"#),
    };
    let example = format!(r#"{OPENING}[{{"name": {call}}}]</tool_call>"#);
    include_str!("instructions.txt").trim_end().replace("EXAMPLE", &example)
}

/// The calls in a reply that follows the example. A server whose model has another way to write
/// them passes these on as text.
pub fn written_calls(said: &str) -> Vec<ToolCall> {
    #[derive(Deserialize)]
    struct Written {
        name: String,
        arguments: Value,
    }
    let json = said.trim_start().strip_prefix(OPENING).unwrap_or_default();
    let calls: Vec<Written> =
        Deserializer::from_str(json).into_iter().next().and_then(Result::ok).unwrap_or_default();
    let call = |Written { name, arguments }| ToolCall::new(name, arguments.to_string());
    calls.into_iter().map(call).collect()
}
