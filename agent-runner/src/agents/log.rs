//! Collects a session log, and works out how much of it came before this turn.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use muster_protocol::{
    blob::{self, Blob, MAX_EVIDENCE_BYTES},
    evidence::{Log, SubagentLog},
};
use muster_transcript::{Kind, Session, Start, decompress};

use crate::{files, spool::Spool};

/// A log as it was before the prompt.
pub struct LogBefore {
    prompts: Vec<String>,
    content: Blob,
}

impl LogBefore {
    /// Reads the first `size` bytes.
    pub fn read(log: &Path, size: u64) -> Option<Self> {
        let content = measure(log, size).ok()?;
        Some(Self { prompts: prompts(log, content.size), content })
    }

    pub fn turns(&self) -> usize {
        self.prompts.len()
    }

    /// Prompts are compared and not bytes, because an agent may repair its old lines in place.
    /// With no new prompt, only an addition tells a continued log from the same prompt asked anew.
    fn is_continued_in(&self, log: &Path) -> bool {
        let prompts = prompts(log, u64::MAX);
        if prompts.len() > self.turns() {
            return prompts.starts_with(&self.prompts);
        }
        log.metadata().is_ok_and(|file| file.len() > self.content.size)
            && measure(log, self.content.size).is_ok_and(|start| start == self.content)
    }

    /// How many of the turns now in `log` are these.
    pub fn turns_kept_in(&self, log: &Path) -> usize {
        if self.turns() > 0 && self.is_continued_in(log) { self.turns() } else { 0 }
    }
}

/// `None` for a log that cannot be read, which is collected all the same.
pub fn session(log: impl Read) -> Option<Session> {
    muster_transcript::read(decompress(log).ok()?).ok()
}

fn prompts(log: &Path, size: u64) -> Vec<String> {
    let session = files::open_plain(log).ok().and_then(|file| session(file.take(size)));
    session.into_iter().flat_map(|session| session.turns).map(|turn| turn.prompt).collect()
}

fn measure(log: &Path, size: u64) -> io::Result<Blob> {
    blob::name(files::open_plain(log)?.take(size), MAX_EVIDENCE_BYTES)
}

/// A log to collect.
pub struct Source {
    pub name: String,
    pub file: io::Result<File>,
    pub earlier_turns: usize,
}

/// Without one of its subagents' logs, a turn's own would pass checks that it should not.
pub fn collect(own: Source, subagents: impl Iterator<Item = Source>, spool: &Spool) -> Log {
    let put = |Source { name, file, earlier_turns }| match file
        .and_then(plain)
        .and_then(|it| spool.put(it))
    {
        Ok(content) => Ok(SubagentLog { name, content, earlier_turns }),
        Err(error) => Err(format!("{name} could not be collected: {error}")),
    };
    let collected = put(own).and_then(|SubagentLog { content, earlier_turns, .. }| {
        let limit = SubagentLog::MAX_PER_TURN;
        let subagents: Vec<_> = subagents.take(limit + 1).map(put).collect::<Result<_, _>>()?;
        if subagents.len() > limit {
            return Err(format!("the turn has more than the limit of {limit} subagents"));
        }
        Ok(Log::Collected { content, earlier_turns, subagents })
    });
    collected.unwrap_or_else(|reason| Log::Missing { reason })
}

/// Secrets can be found only in plain text.
fn plain(log: File) -> io::Result<impl Read> {
    let mut plain = decompress(log)?;
    let start = Start::read(&mut plain)?;
    if start.kind() == Some(Kind::Store) {
        let problem = "it is a database; an agent of kind openclaw reads OpenClaw's store";
        return Err(io::Error::other(problem));
    }
    Ok(start.chain(plain))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;

    /// Messages that end in a question mark are the user's.
    fn log(messages: &[&str]) -> String {
        let line = |text: &&str| {
            let role = if text.ends_with('?') { "user" } else { "assistant" };
            let message = json!({"role": role, "content": [{"type": "text", "text": text}]});
            format!("{}\n", json!({"type": "message", "message": message}))
        };
        messages.iter().map(line).collect()
    }

    #[test]
    fn earlier_turns_count_only_in_a_log_that_was_continued() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, log(&["one?", "", "two?", "b"])).unwrap();
        let earlier = LogBefore::read(file.path(), u64::MAX).unwrap();

        for (change, messages, expected) in [
            ("continued", &["one?", "", "two?", "b", "three?"][..], 2),
            ("repaired and continued", &["one?", "repaired", "two?", "b", "three?"], 2),
            ("added to, with no new turn", &["one?", "", "two?", "b", "c"], 2),
            ("replaced by a shorter one", &["three?"], 0),
            ("replaced by a longer one", &["three?", "four?", "five?"], 0),
            ("replaced, with the same prompts", &["one?", "a", "two?", "b", "c"], 0),
            ("replaced by its like", &["one?", "", "two?", "b"], 0),
        ] {
            fs::write(&file, log(messages)).unwrap();
            assert_eq!(earlier.turns_kept_in(file.path()), expected, "{change}");
        }
    }
}
