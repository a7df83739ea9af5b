//! The session readers, on small logs that tell the same story in every format.

#![cfg(test)]

mod compression;
mod damage;
mod detection;
mod formats;
mod limits;
mod passages;
mod store;

use muster_transcript::{Session, read};

const OPENCLAW: &str = include_str!("fixtures/openclaw.jsonl");
const PI: &str = include_str!("fixtures/pi-v1.jsonl");
const EXPORT: &str = include_str!("fixtures/openclaw-export.jsonl");
const CLAUDE_CODE: &str = include_str!("fixtures/claude-code.jsonl");
const CODEX: &str = include_str!("fixtures/codex.jsonl");
const CODEX_BARE: &str = include_str!("fixtures/codex-bare.jsonl");
const QWEN_CODE: &str = include_str!("fixtures/qwen-code.jsonl");
const ATIF: &str = include_str!("fixtures/atif.json");

const JSONL: [&str; 7] = [OPENCLAW, PI, EXPORT, CLAUDE_CODE, CODEX, CODEX_BARE, QWEN_CODE];
const ALL: [&str; 8] = [OPENCLAW, PI, EXPORT, CLAUDE_CODE, CODEX, CODEX_BARE, QWEN_CODE, ATIF];

fn session(log: impl AsRef<[u8]>) -> Session {
    read(log.as_ref()).unwrap()
}

fn prompts(session: &Session) -> Vec<&str> {
    session.turns.iter().map(|turn| turn.prompt.as_str()).collect()
}

/// A line of an OpenClaw log.
fn prompt(text: &str) -> String {
    format!(r#"{{"type":"message","message":{{"role":"user","content":"{text}"}}}}"#) + "\n"
}
