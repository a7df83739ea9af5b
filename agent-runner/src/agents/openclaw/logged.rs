//! What a conversation's log says of the turn that was just driven.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

use muster_protocol::evidence::Log;
use muster_transcript::{Stop, redact::Redactor};
use serde_json::Value;

use super::sessions::Found;
use crate::{
    agents::log::{self, Source},
    spool::Spool,
};

/// How far from the end of a log its answer is looked for.
const TAIL_BYTES: u64 = 4 << 20;

/// The conversation's log before the prompt.
#[derive(Clone, Default)]
pub struct Mark {
    name: String,
    turns: usize,
    damaged_lines: usize,
}

pub struct Logged {
    log: Found,
    earlier_turns: usize,
    /// Absent whenever the log leaves room for doubt, and then the stream decides.
    pub last: Option<LastAction>,
}

/// The last thing that the model did in a turn. Its texts are redacted.
#[derive(Debug, PartialEq, Eq)]
pub enum LastAction {
    Said(String),
    CalledTool,
    RanOutOfTokens,
    WasAborted,
    Failed(String),
}

impl Mark {
    pub fn of(log: Found) -> Option<Self> {
        let session = log::session(&log.file)?;
        Some(Self {
            name: log.name,
            turns: session.turns.len(),
            damaged_lines: session.damaged_lines,
        })
    }

    /// A subagent's log, unless it has had no turn since one of these marks was made of it.
    pub fn unless_idle(marks: &[Self], log: Found) -> Option<Source> {
        let Some(mark) = marks.iter().find(|mark| mark.name == log.name) else {
            return Some(source(log, 0));
        };
        (log::session(&log.file)?.turns.len() > mark.turns).then(|| source(log, mark.turns))
    }
}

impl Logged {
    pub fn since(mark: Mark, log: Found, redactor: &Redactor) -> Self {
        let mark = if mark.name == log.name { mark } else { Mark::default() };
        // Redacted first, because the session cuts its texts short.
        let last = log::session(redactor.reader(&log.file)).and_then(|session| {
            let turn = session.turns.into_iter().skip(mark.turns).next_back()?;
            match turn.stop {
                Some(Stop::Answered) => {
                    Some(LastAction::Said(redactor.text(&answer_in(&tail(&log.file).ok()?)?)))
                }
                Some(Stop::Length) => Some(LastAction::RanOutOfTokens),
                Some(Stop::Aborted) => Some(LastAction::WasAborted),
                Some(Stop::Error { message }) => Some(LastAction::Failed(message)),
                // The line that is torn may be the answer.
                _ if session.damaged_lines > mark.damaged_lines => None,
                Some(Stop::ToolUse) => Some(LastAction::CalledTool),
                None => (!turn.calls.is_empty()).then_some(LastAction::CalledTool),
            }
        });
        Self { log, earlier_turns: mark.turns, last }
    }

    pub fn is_closed(&self) -> bool {
        !matches!(self.last, None | Some(LastAction::CalledTool))
    }

    pub fn collect(self, subagents: impl Iterator<Item = Source>, spool: &Spool) -> Log {
        log::collect(source(self.log, self.earlier_turns), subagents, spool)
    }
}

fn source(Found { name, mut file }: Found, earlier_turns: usize) -> Source {
    Source { name, file: file.rewind().map(|()| file), earlier_turns }
}

fn tail(mut log: &File) -> io::Result<Vec<u8>> {
    let mut tail = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    log.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}

/// The whole text of the model's last response. A turn's `answer` will not do: it is an excerpt,
/// and when that response is empty or missing it holds earlier words, or the gateway's.
fn answer_in(log: &[u8]) -> Option<String> {
    for line in log.rsplit(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
        let entry: Value = serde_json::from_slice(line).ok()?;
        let message = &entry["message"];
        let is_the_gateways = message["api"] == "cli" || message["provider"] == "openclaw";
        match message["role"].as_str() {
            Some("assistant") if !is_the_gateways => return Some(text(&message["content"])),
            Some("user") => return None,
            _ => {}
        }
    }
    None
}

fn text(content: &Value) -> String {
    match content {
        Value::Array(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
        _ => content.as_str().unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    const PROMPT: &str = r#""role":"user","content":"hi""#;
    const CALL: &str = r#""role":"assistant","stopReason":"toolUse","content":"Writing.""#;
    const RESULT: &str = r#""role":"toolResult""#;
    const ANSWER: &str = r#""role":"assistant","stopReason":"stop","content":[{"text":"A\n b"}]"#;
    const SILENCE: &str = r#""role":"assistant","stopReason":"stop","content":[]"#;
    const COPY: &str = r#""role":"assistant","api":"cli","stopReason":"stop","content":"Oh.""#;
    const MIRROR: &str =
        r#""role":"assistant","provider":"openclaw","stopReason":"stop","content":"Oh.""#;

    #[test]
    fn the_last_word_is_the_models_own_and_from_this_turn() {
        let said = |text: &str| Some(LastAction::Said(text.to_owned()));
        for (messages, expected) in [
            (&[PROMPT, CALL, RESULT, ANSWER, COPY][..], said("A\n b")),
            (&[PROMPT, CALL, RESULT, SILENCE, MIRROR], said("")),
            (&[PROMPT, RESULT, COPY], Some(LastAction::CalledTool)),
            (&[PROMPT, COPY], None),
            (&[PROMPT, ANSWER, PROMPT], None),
            (&[PROMPT, CALL, RESULT, &ANSWER[..30]], None),
        ] {
            let mut file = tempfile::tempfile().unwrap();
            for fields in messages {
                writeln!(file, r#"{{"type":"message","message":{{{fields}}}}}"#).unwrap();
            }
            file.rewind().unwrap();
            let log = Found { name: "log".to_owned(), file };
            let logged = Logged::since(Mark::default(), log, &Redactor::default());
            assert_eq!(logged.last, expected, "{messages:?}");
        }
    }
}
