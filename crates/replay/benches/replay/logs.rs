//! Logs of an agent that builds a site, with every field that OpenClaw 2026.6 writes.

use fastrand::Rng;
use serde_json::{Value, json};

const WORKSPACE: &str = "/home/owner/.openclaw/workspace";
const CALLS_PER_TURN: usize = 24;
const WORDS: [&str; 12] = [
    "garden", "night", "ticket", "concert", "lantern", "season", "board", "score", "menu", "river",
    "amber", "evening",
];

struct Log {
    text: String,
    random: Rng,
    entries: u32,
    /// A third of the logs reach every tool through `tool_call`.
    is_wrapped: bool,
}

/// Of `bytes` or a little more.
pub fn generate(seed: u64, bytes: usize, is_rooted: bool) -> String {
    let (random, is_wrapped) = (Rng::with_seed(seed), seed % 3 == 1);
    let mut log = Log { text: String::new(), random, entries: 0, is_wrapped };
    log.entry(json!({"type": "session", "version": 3, "cwd": WORKSPACE}));
    log.entry(json!({"type": "model_change", "provider": "local", "modelId": "qwen3.5-9b"}));

    let project = format!("{}-{}", log.word(), log.word());
    log.prompt(&format!("Make me a landing page for the {project} festival, with a ticket form."));
    if is_rooted {
        let path = format!("/{project}/index.html");
        let arguments = json!({"path": path, "content": log.page(7_000)});
        log.failure("write", arguments, &format!("Path escapes sandbox root: {path}"));
    }
    log.write(&project, "index.html");

    for call in 1.. {
        if call % CALLS_PER_TURN == 0 {
            log.answer();
            let request = log.words(30);
            log.prompt(&format!("Now change the {request}."));
        }
        log.work(&project, call);
        if log.text.len() >= bytes {
            break;
        }
    }
    log.answer();
    log.text
}

impl Log {
    fn work(&mut self, project: &str, call: usize) {
        let path = format!("{project}/index.html");
        match (call % 8, self.random.u32(0..10)) {
            (0, _) => {
                let error = format!("ENOENT: no such file or directory, access '{project}/a.css'");
                self.failure("read", json!({"path": format!("{project}/a.css")}), &error);
            }
            (_, 0..2) => self.write(project, &format!("page-{call}.html")),
            (_, 2..4) => {
                let page = self.page(6_000);
                self.success("read", json!({"path": path, "offset": call}), &page, Value::Null);
            }
            (_, 4..7) => {
                let edits = [json!({"oldText": self.page(200), "newText": self.page(400)})];
                let text = format!("Successfully replaced 1 block(s) in {path}.");
                let details = json!({"diff": self.page(600), "firstChangedLine": call});
                self.success("edit", json!({"path": path, "edits": edits}), &text, details);
            }
            (_, 7..9) => {
                let output: String =
                    (0..20).map(|n| format!("ok {n} - {}\n", self.words(6))).collect();
                let details = json!({"status": "completed", "exitCode": 0, "durationMs": 412,
                                     "aggregated": output, "cwd": WORKSPACE});
                let command = format!("node --test --test-name-pattern={call}");
                self.success("exec", json!({"command": command}), &output, details);
            }
            _ => {
                let site = format!("site-{:024x}", self.random.u64(..));
                let details = json!({"kind": "ods-pixel-workspace-preview", "status": "succeeded",
                                     "siteId": site, "files": 3, "bytes": 18_234, "httpStatus": 200,
                                     "url": format!("http://{site}.localhost:9437/{site}/")});
                let (arguments, text) =
                    (json!({"relativeDirectory": project}), details.to_string());
                self.success("pixel_ods_workspace_preview", arguments, &text, details);
            }
        }
    }

    fn write(&mut self, project: &str, file: &str) {
        let (path, content) = (format!("{project}/{file}"), self.page(7_000));
        let text = format!("Successfully wrote {} bytes to Playground/{path}", content.len());
        self.success("write", json!({"path": path, "content": content}), &text, Value::Null);
    }

    fn success(&mut self, tool: &str, arguments: Value, text: &str, details: Value) {
        let mut result = json!({"content": [{"type": "text", "text": text}], "details": details});
        if self.is_wrapped {
            let tool = json!({"id": format!("openclaw:core:{tool}"), "name": tool});
            let details = json!({"tool": tool, "result": result});
            let text = format!("{details:#}");
            result = json!({"content": [{"type": "text", "text": text}], "details": details});
        }
        self.call(tool, arguments, result, false);
    }

    fn failure(&mut self, tool: &str, arguments: Value, error: &str) {
        let details = json!({"status": "error", "tool": tool, "error": error});
        let content = [json!({"type": "text", "text": format!("{details:#}")})];
        self.call(tool, arguments, json!({"content": content, "details": details}), true);
    }

    fn call(&mut self, tool: &str, arguments: Value, mut result: Value, is_error: bool) {
        let id = format!("call_{}", self.entries);
        let (name, arguments) = match self.is_wrapped {
            true => ("tool_call", json!({"id": tool, "args": arguments})),
            false => (tool, arguments),
        };
        let call = json!({"type": "toolCall", "id": id, "name": name,
                          "partialArgs": arguments.to_string(), "arguments": arguments});
        let remark = json!({"type": "text", "text": self.words(15)});
        self.respond(json!([remark, call]), "toolUse");

        result["role"] = "toolResult".into();
        (result["toolCallId"], result["toolName"]) = (id.into(), name.into());
        result["isError"] = is_error.into();
        self.message(result);
    }

    fn prompt(&mut self, text: &str) {
        self.message(json!({"role": "user", "content": [{"type": "text", "text": text}]}));
    }

    fn answer(&mut self) {
        let text = self.words(120);
        self.respond(json!([{"type": "text", "text": text}]), "stop");
    }

    fn respond(&mut self, content: Value, stop: &str) {
        let cost = json!({"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0});
        let usage = json!({"input": self.text.len() / 4, "output": 412, "cacheRead": 0,
                           "cacheWrite": 0, "totalTokens": self.text.len() / 4 + 412, "cost": cost});
        self.message(json!({"role": "assistant", "content": content, "api": "openai-completions",
                            "provider": "local", "model": "qwen3.5-9b", "usage": usage,
                            "stopReason": stop, "responseId": format!("chatcmpl-{}", self.entries)}));
    }

    fn message(&mut self, mut message: Value) {
        message["timestamp"] = (1_790_000_000_000 + u64::from(self.entries)).into();
        self.entry(json!({"type": "message", "message": message}));
    }

    fn entry(&mut self, mut entry: Value) {
        self.entries += 1;
        entry["id"] = format!("{:08x}", self.entries).into();
        entry["parentId"] = format!("{:08x}", self.entries - 1).into();
        entry["timestamp"] = "2026-09-25T12:00:00.000Z".into();
        self.text += &format!("{entry}\n");
    }

    /// Markup, style and script, which between them have a page's share of quotes and line ends.
    fn page(&mut self, about: usize) -> String {
        let (mut page, bytes) = (String::new(), self.random.usize(about / 2..about * 3 / 2));
        while page.len() < bytes {
            let (name, size) = (self.word(), self.random.u32(1..40));
            page += &match self.random.u32(0..20) {
                0 => format!("    <h2>{} — café</h2>\n", self.words(3)),
                1..8 => format!("    <p class=\"{name}\">{}</p>\n", self.words(8)),
                8..14 => format!(".{name} {{\n  margin: {size}px auto;\n  color: #c9a227;\n}}\n"),
                _ => format!(
                    "  document.querySelector('.{name}').classList.toggle('open-{size}');\n"
                ),
            };
        }
        page
    }

    fn words(&mut self, count: usize) -> String {
        (0..count).map(|_| self.word()).collect::<Vec<_>>().join(" ")
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.random.usize(..WORDS.len())]
    }
}
