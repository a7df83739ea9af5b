//! Finds the logs that a turn wrote: the agent's own, and its subagents'.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use muster_protocol::{evidence::Log, template::Template};
use muster_transcript::{decompress, read_origin};

use super::{
    ownership::{Candidate, Signs},
    rivals::Running,
};
use crate::{
    abort::Abort,
    agents::log::{self, LogBefore, Source},
    files,
    listing::Listing,
    runtime::blocking,
    scope::Scope,
    spool::Spool,
    watch::Watch,
};

/// OpenClaw writes a file with this ending beside each log, and it is not one.
const SIDECAR: &str = ".trajectory.jsonl";

/// A pattern may match years of logs, so only the latest are read ahead of a turn.
const LOGS_READ_AHEAD: usize = 4;

/// The files that matched the agent's `logs` before the prompt.
pub struct Logs {
    watch: Watch,
    /// Claude Code keeps the logs of the subagents of `ID.jsonl` in `ID/subagents`.
    beside: Option<Watch>,
    read_ahead: HashMap<PathBuf, LogBefore>,
    turn: Arc<Running>,
}

impl Logs {
    pub async fn watch(scope: &Scope, pattern: &Template, prompt: &str) -> Result<Self, Abort> {
        let watch = Watch::start(scope, pattern, &scope.workspace).await?;
        let turn =
            Running::start(format!("{} {}", watch.base.display(), watch.pattern), prompt.into());
        let mut beside = None;
        if let Some(stem) = pattern.as_str().strip_suffix(".jsonl") {
            let pattern = format!("{stem}/subagents/**/*.jsonl").as_str().into();
            beside = Some(Watch::start(scope, &pattern, &scope.workspace).await?);
        }
        blocking(move || {
            let read_ahead = (latest_first(&watch.before).take(LOGS_READ_AHEAD))
                .filter_map(|(log, size)| Some((log.to_owned(), LogBefore::read(log, size)?)))
                .collect();
            Ok(Self { watch, beside, read_ahead, turn })
        })
        .await
    }

    /// With the path of the agent's own.
    pub fn collect(mut self, signs: Signs, spool: &Spool) -> (Log, Option<PathBuf>) {
        let written = self.written().map_err(|error| error.to_string());
        let signs = signs.among(&self.turn.rivals());
        let chosen = written.and_then(|written| signs.choose(written, &self.watch.pattern));
        let (own, subagents) = match chosen {
            Ok(chosen) => chosen,
            Err(reason) => return (Log::Missing { reason }, None),
        };
        let source = |name: String, Candidate { path, earlier_turns, .. }: &Candidate| Source {
            name,
            file: files::open_plain(path),
            earlier_turns: *earlier_turns,
        };
        let stem = |path: &Path| path.file_stem().unwrap_or_default().display().to_string();
        let subagents = subagents.iter().map(|it| source(stem(&it.path), it));
        let log = log::collect(source(own.path.display().to_string(), &own), subagents, spool);
        (log, Some(own.path))
    }

    /// The latest first.
    fn written(&mut self) -> io::Result<Vec<Candidate>> {
        let mut written = BTreeMap::new();
        for (watch, is_beside) in
            self.beside.iter().map(|it| (it, true)).chain([(&self.watch, false)])
        {
            for (path, stamp) in watch.written()?.iter().filter(|(path, _)| !is_sidecar(path)) {
                let before = watch.before.get(path).map(|stamp| stamp.size);
                written.entry(path.to_owned()).or_insert((stamp.changed, before, is_beside));
            }
        }
        let mut written = Vec::from_iter(written);
        written.sort_by_key(|(_, (changed, ..))| *changed);

        let candidate = |(path, (_, before, is_beside)): (PathBuf, (_, Option<u64>, bool))| {
            // An older log is taken to have been added to, so its start is what it held.
            let earlier = self.read_ahead.remove(&path).or_else(|| LogBefore::read(&path, before?));
            let plain = files::open_plain(&path).and_then(decompress).ok();
            Candidate {
                origin: plain.and_then(|plain| read_origin(plain).ok()),
                earlier_turns: earlier.map_or(0, |earlier| earlier.turns_kept_in(&path)),
                is_beside,
                path,
            }
        };
        Ok(written.into_iter().rev().map(candidate).collect())
    }
}

fn is_sidecar(file: &Path) -> bool {
    file.to_string_lossy().ends_with(SIDECAR)
}

/// The logs among `files`, with their sizes.
fn latest_first(files: &Listing) -> impl Iterator<Item = (&Path, u64)> {
    let mut logs = Vec::from_iter(files.iter().filter(|(file, _)| !is_sidecar(file)));
    logs.sort_by_key(|(_, stamp)| stamp.changed);
    logs.into_iter().rev().map(|(log, stamp)| (log, stamp.size))
}
