//! Writes small OpenClaw logs.

use serde_json::{Value, json};

pub const ROOT: &str = "/home/owner/workspace";
pub const PREVIEW: &str = "pixel_ods_workspace_preview";

const STOPPED: &str = "This response was stopped after too many failed tool calls.";

pub struct Log {
    pub text: String,
    is_wrapped: bool,
}

pub fn ok(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

pub fn failed(text: &str) -> Value {
    json!({"isError": true, "content": text})
}

pub fn refused(text: &str) -> Value {
    json!({"isError": true, "content": text, "details": {"status": "blocked"}})
}

pub fn wrote(path: &str) -> Value {
    ok(&format!("Successfully wrote 8 bytes to {path}"))
}

impl Log {
    pub fn new(prompt: &str) -> Self {
        let header = json!({"type": "session", "version": 3, "id": "s1", "cwd": ROOT});
        Self { text: format!("{header}\n"), is_wrapped: false }.prompt(prompt)
    }

    /// A game that was never saved, under a guard that refused its rooted path.
    pub fn snake(is_wrapped: bool) -> Self {
        Self { is_wrapped, ..Self::new("make me a snake game") }
            .write("/snake-game/index.html", refused("Use a workspace-relative path."))
            .call(
                PREVIEW,
                json!({"relativeDirectory": "snake-game"}),
                refused("No index.html yet."),
            )
            .read("/snake-game/index.html", failed("Path escapes sandbox root"))
            .read("snake-game/index.html", failed(STOPPED))
            .exec("ls", failed(STOPPED))
            .exec("node check.js", refused(STOPPED))
    }

    pub fn wrapped(self) -> Self {
        Self { is_wrapped: true, ..self }
    }

    pub fn prompt(self, text: &str) -> Self {
        self.message(json!({"role": "user", "content": text}))
    }

    pub fn write(self, path: &str, result: Value) -> Self {
        self.call("write", json!({"path": path, "content": "<canvas>"}), result)
    }

    pub fn read(self, path: &str, result: Value) -> Self {
        self.call("read", json!({ "path": path }), result)
    }

    pub fn exec(self, command: &str, result: Value) -> Self {
        self.call("exec", json!({ "command": command }), result)
    }

    pub fn call(self, mut name: &str, mut arguments: Value, mut result: Value) -> Self {
        if self.is_wrapped {
            arguments = json!({"id": format!("openclaw:core:{name}"), "args": arguments});
            result = json!({"details": {"tool": {"name": name}, "result": result}});
            name = "tool_call";
        }
        let call = json!({"type": "toolCall", "id": "c", "name": name, "arguments": arguments});
        (result["role"], result["toolCallId"]) = ("toolResult".into(), "c".into());
        self.message(json!({"role": "assistant", "content": [call]})).message(result)
    }

    fn message(mut self, message: Value) -> Self {
        self.text += &format!("{}\n", json!({"type": "message", "message": message}));
        self
    }
}
