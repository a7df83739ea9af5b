//! Finds a conversation's log in OpenClaw's state folder, and reads how its last turn ended.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::Value;

use crate::{agents::log, files, runtime::blocking};

const MAX_INDEX_BYTES: u64 = 256 << 20;
/// How far from the end of a log its last message is looked for.
const TAIL_BYTES: u64 = 4 << 20;

#[derive(Clone)]
pub struct Conversation {
    /// In lower case, as OpenClaw stores it.
    pub key: String,
    folder: PathBuf,
}

/// The conversation's log before the prompt, if it had one, and the turns in it.
#[derive(Clone)]
pub struct Mark(Option<(PathBuf, usize)>);

pub struct Logged {
    pub file: PathBuf,
    pub earlier_turns: usize,
    /// Absent until the new turn has more than its prompt.
    pub last: Option<Last>,
}

/// The last thing that the model did in a turn.
#[derive(Debug, PartialEq, Eq)]
pub enum Last {
    Said(String),
    CalledTool,
    RanOutOfTokens,
    WasAborted,
    Failed(String),
}

impl Logged {
    pub fn is_closed(&self) -> bool {
        !matches!(self.last, None | Some(Last::CalledTool))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IndexEntry {
    session_id: Option<String>,
    session_file: Option<PathBuf>,
}

impl Conversation {
    pub fn new(state_dir: &Path, agent_id: &str, session: &str) -> Self {
        Self {
            key: format!("agent:{agent_id}:muster-{session}").to_lowercase(),
            folder: state_dir.join("agents").join(agent_id.to_lowercase()).join("sessions"),
        }
    }

    pub async fn mark(&self) -> Mark {
        let this = self.clone();
        Mark(blocking(move || this.log().ok().map(|file| (file.clone(), turns(&file)))).await)
    }

    /// An error is the reason why there is no log.
    pub async fn since(&self, mark: &Mark) -> Result<Logged, String> {
        let (this, Mark(before)) = (self.clone(), mark.clone());
        blocking(move || {
            let file = this.log()?;
            // OpenClaw may have moved the key to a new session, as it does once a day.
            let earlier_turns = before.filter(|(old, _)| *old == file).map_or(0, |(_, n)| n);
            let has_new_turn = turns(&file) > earlier_turns;
            let last = has_new_turn.then(|| last_in(&tail(&file).ok()?)).flatten();
            Ok(Logged { file, earlier_turns, last })
        })
        .await
    }

    fn log(&self) -> Result<PathBuf, String> {
        let index = self.folder.join("sessions.json");
        let missing = |problem: String| {
            let index = index.display();
            format!("{index} {problem}; check that the agent's state_dir is the gateway's")
        };
        let read = |file: File| -> io::Result<HashMap<String, IndexEntry>> {
            Ok(serde_json::from_reader(BufReader::new(file.take(MAX_INDEX_BYTES)))?)
        };
        let mut entries = (File::open(&index).and_then(read))
            .map_err(|error| missing(format!("cannot be read: {error}")))?;

        let name = entries.remove(&self.key).and_then(|entry| {
            entry.session_file.or(entry.session_id.map(|id| format!("{id}.jsonl").into()))
        });
        // Only the name counts: a gateway in a container knows the folder by another path.
        let name = name.as_deref().and_then(Path::file_name);
        Ok(self.folder.join(name.ok_or_else(|| missing(format!("does not list {}", self.key)))?))
    }
}

fn turns(log: &Path) -> usize {
    log::prompts(log, u64::MAX).len()
}

fn tail(log: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut tail) = (files::open_plain(log)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok(tail)
}

/// `None` whenever the log leaves room for doubt, and then the stream decides.
fn last_in(log: &[u8]) -> Option<Last> {
    for line in log.rsplit(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
        let entry: Value = serde_json::from_slice(line).ok()?;
        let message = &entry["message"];
        return match (message["role"].as_str(), message["stopReason"].as_str()) {
            // The gateway's own copy of what it sent, which it logs when the model said no such thing.
            (Some("assistant"), _) if message["api"] == "cli" => continue,
            (Some("assistant"), Some("stop")) => Some(Last::Said(text(&message["content"]))),
            (Some("assistant"), Some("length")) => Some(Last::RanOutOfTokens),
            (Some("assistant"), Some("aborted")) => Some(Last::WasAborted),
            (Some("assistant"), Some("error")) => {
                Some(Last::Failed(message["errorMessage"].as_str().unwrap_or_default().to_owned()))
            }
            (Some("assistant"), Some("toolUse")) | (Some("toolResult"), _) => {
                Some(Last::CalledTool)
            }
            (Some("assistant" | "user"), _) => None,
            _ => continue,
        };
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
    use super::*;

    const PROMPT: &str = r#"{"message":{"role":"user","content":"hi"}}"#;
    const ANSWER: &str =
        r#"{"message":{"role":"assistant","stopReason":"stop","content":[{"text":"Done."}]}}"#;
    const RESULT: &str = r#"{"message":{"role":"toolResult"}}"#;
    const COPY: &str = r#"{"message":{"role":"assistant","api":"cli","stopReason":"stop"}}"#;
    const NOTE: &str = r#"{"type":"custom"}"#;

    #[test]
    fn the_last_word_is_the_models_own_and_from_this_turn() {
        for (lines, expected) in [
            (&[PROMPT, RESULT, ANSWER, COPY, NOTE, ""][..], Some(Last::Said("Done.".to_owned()))),
            (&[PROMPT, RESULT, COPY], Some(Last::CalledTool)),
            (&[PROMPT, ANSWER, PROMPT], None),
            (&[PROMPT, RESULT, &ANSWER[..30]], None),
        ] {
            assert_eq!(last_in(lines.join("\n").as_bytes()), expected, "{lines:?}");
        }
    }
}
