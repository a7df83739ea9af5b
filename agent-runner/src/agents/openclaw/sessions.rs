//! Finds a conversation's log in OpenClaw's state folder: in the SQLite store that it keeps from
//! 2026.8 on, or among the files of earlier versions.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek},
    path::{Path, PathBuf},
};

use muster_transcript::store::{self, Store, StoreError};
use serde::Deserialize;

use crate::files;

const STORE: &str = "agent/openclaw-agent.sqlite";
const SESSIONS: &str = "sessions";
const INDEX: &str = "sessions/sessions.json";
const MAX_INDEX_BYTES: u64 = 256 << 20;

#[derive(Clone)]
pub struct Conversation {
    /// In lower case, as OpenClaw stores it.
    pub key: String,
    /// The agent's own, in the state folder.
    folder: PathBuf,
    /// Where a log from the store is written out.
    scratch: PathBuf,
}

/// A conversation's log, as JSONL.
pub struct Found {
    /// It changes when OpenClaw moves the key to a new session, as it may once a day.
    pub name: String,
    pub file: File,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IndexEntry {
    session_id: Option<String>,
    session_file: Option<PathBuf>,
    spawned_by: Option<String>,
}

impl Conversation {
    pub fn new(state_dir: &Path, agent_id: &str, name: &str, scratch: PathBuf) -> Self {
        Self {
            key: format!("agent:{agent_id}:{name}").to_lowercase(),
            folder: state_dir.join("agents").join(agent_id.to_lowercase()),
            scratch,
        }
    }

    /// An upgrade can leave both kinds of store, so the one that has the key counts. An error is
    /// the reason why there is no log.
    pub fn find(&self) -> Result<Found, String> {
        let unreadable = |name, error: String| {
            format!("{} cannot be read: {error}", self.folder.join(name).display())
        };
        let in_store = match self.in_store() {
            // OpenClaw has opened it since, and now it can be read under SQLite's locks.
            Err(StoreError::Changed) => self.in_store(),
            found => found,
        };
        if let Ok(Some(found)) = in_store {
            return Ok(found);
        }

        match (in_store, self.in_files()) {
            (_, Ok(Some(found))) => Ok(found),
            (Err(error), _) => Err(unreadable(STORE, error.to_string())),
            (_, Err(error)) => Err(unreadable(SESSIONS, error.to_string())),
            (Ok(_), Ok(None)) => Err(format!(
                "neither {STORE} nor {INDEX} in {} lists {}; check that the agent's state_dir is \
                 the gateway's",
                self.folder.display(),
                self.key,
            )),
        }
    }

    /// The logs of the sessions that it has started, and that those have, under any of the agents.
    pub fn subagents(&self) -> impl Iterator<Item = Found> + use<> {
        let agents = Vec::from_iter(files::children(&self.folder.with_file_name("")));
        let (mut family, mut next) = (vec![self.clone()], 0);
        while let Some(parent) = family.get(next).cloned() {
            for folder in &agents {
                let there = Self { folder: folder.clone(), ..parent.clone() };
                for key in there.spawned() {
                    if family.iter().all(|known| known.key != key) {
                        family.push(Self { key, ..there.clone() });
                    }
                }
            }
            next += 1;
        }
        // One that has only just been started has no log yet.
        family.into_iter().skip(1).filter_map(|subagent| subagent.find().ok())
    }

    fn spawned(&self) -> Vec<String> {
        let in_store = self.store().ok().flatten().and_then(|it| it.spawned_by(&self.key).ok());
        let mut index = self.index().unwrap_or_default();
        index.retain(|_, entry| entry.spawned_by.as_ref() == Some(&self.key));
        let mut keys = Vec::from_iter(in_store.into_iter().flatten().chain(index.into_keys()));
        keys.sort();
        keys
    }

    fn store(&self) -> store::Result<Option<Store>> {
        match Store::open(&self.folder.join(STORE)) {
            Err(StoreError::NotAStore) => Ok(None),
            Err(StoreError::Io(error)) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some),
        }
    }

    fn index(&self) -> io::Result<HashMap<String, IndexEntry>> {
        match File::open(self.folder.join(INDEX)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(HashMap::new()),
            opened => Ok(serde_json::from_reader(BufReader::new(opened?.take(MAX_INDEX_BYTES)))?),
        }
    }

    fn in_store(&self) -> store::Result<Option<Found>> {
        let Some(store) = self.store()? else { return Ok(None) };
        let Some(name) = store.session_of(&self.key)? else { return Ok(None) };
        // It has no name on the disk, so nothing unredacted is left behind.
        let mut file = tempfile::tempfile_in(&self.scratch)?;
        store.write_log(&name, BufWriter::new(&file))?;
        file.rewind()?;
        Ok(Some(Found { name, file }))
    }

    fn in_files(&self) -> io::Result<Option<Found>> {
        let path = self.index()?.remove(&self.key).and_then(|entry| {
            entry.session_file.or(entry.session_id.map(|id| format!("{id}.jsonl").into()))
        });
        // Only the name counts: a gateway in a container knows the folder by another path.
        let Some(name) = path.as_deref().and_then(Path::file_name) else { return Ok(None) };
        let file = files::open_plain(&self.folder.join(SESSIONS).join(name))?;
        Ok(Some(Found { name: name.display().to_string(), file }))
    }
}
