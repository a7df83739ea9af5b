//! Where sessions come from: logs, fixtures, OpenClaw's stores, or whatever the caller can read.

use std::{collections::BTreeMap, fs::File, path::Path};

use muster_transcript::{
    self as transcript, Kind, Start, WholeSession,
    store::{Store, StoreError},
    walk::{self, Candidate, unreadable},
};
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::fixture::{self, Restored};

const NOT_A_LOG: &str = "it is not a fixture, nor a log of OpenClaw, pi, Claude Code or Codex, nor \
                         ATIF v1; name one of those, or a folder of them";

const CUT: &str = "its compression breaks off or is damaged; copy the file again";

const SPOILT: &str = "it is empty, or a fixture whose start is damaged; mend it, or cut it again \
                      with `muster fixture`";

/// Why a file cannot be replayed, in words for its owner.
type Refusal = Box<dyn std::error::Error + Send + Sync>;

type Read = Box<dyn FnOnce() -> Result<WholeSession, Refusal> + Send>;

/// Something that may hold sessions, and has not been opened yet.
pub struct Source {
    name: String,
    origin: Origin,
}

enum Origin {
    File(Candidate),
    Other(Read),
}

/// A session, in memory for as long as it is being replayed.
pub(crate) struct Log {
    pub session: WholeSession,
    /// What a fixture's workspace starts with.
    pub files: BTreeMap<String, Option<String>>,
    /// Whether its compression broke off.
    pub cut: bool,
}

enum Opened {
    Log(Log),
    Store(Box<Store>, Vec<String>),
    Unrelated,
}

impl Source {
    /// The file at `path`, or the files below it in the order of their names.
    pub fn under(path: &Path) -> impl Iterator<Item = Self> {
        walk::walk(path).map(|found| match found {
            Ok(file) => Self { name: file.path.display().to_string(), origin: Origin::File(file) },
            Err((path, reason)) => Self::new(path.display().to_string(), || Err(reason.into())),
        })
    }

    pub fn new(
        name: String,
        read: impl FnOnce() -> Result<WholeSession, Refusal> + Send + 'static,
    ) -> Self {
        Self { name, origin: Origin::Other(Box::new(read)) }
    }

    /// Hands each session to `take`, with its name. A store has many, and an unrelated file none.
    pub(crate) fn map<T: Send>(
        self,
        take: impl Fn(&str, Result<Log, Refusal>) -> T + Sync,
    ) -> Vec<T> {
        let Self { name, origin } = self;
        let file = match origin {
            Origin::Other(read) => return vec![take(&name, read().map(Log::from))],
            Origin::File(file) => file,
        };
        match open(&file.path) {
            Ok(Opened::Log(log)) => vec![take(&name, Ok(log))],
            Ok(Opened::Store(store, ids)) => {
                let store = Mutex::new(*store);
                let take = |id| take(&format!("{name}#{id}"), stored(&store, id).map(Log::from));
                ids.par_iter().map(String::as_str).map(take).collect()
            }
            Ok(Opened::Unrelated) if file.is_named => vec![take(&name, Err(NOT_A_LOG.into()))],
            Ok(Opened::Unrelated) => Vec::new(),
            Err(refusal) => vec![take(&name, Err(refusal))],
        }
    }
}

impl From<WholeSession> for Log {
    fn from(session: WholeSession) -> Self {
        Self { session, files: BTreeMap::new(), cut: false }
    }
}

fn open(path: &Path) -> Result<Opened, Refusal> {
    let raw = File::open(path).map_err(|error| unreadable(&error))?;
    let mut plain = transcript::decompress(raw).map_err(|error| unreadable(&error))?;
    let start = Start::read(&mut plain).map_err(|error| unreadable(&error))?;

    if fixture::recognises(&start) {
        let Restored { session, files } = fixture::read(start.chain(plain))?;
        return Ok(Opened::Log(Log { files, ..session.into() }));
    }
    Ok(match start.kind() {
        Some(Kind::Session) => {
            let session = transcript::read_whole(start.chain(&mut plain))?;
            Opened::Log(Log { cut: plain.is_cut(), ..session.into() })
        }
        Some(Kind::Store) => match Store::open(path) {
            Ok(store) => {
                let ids = store.sessions()?;
                Opened::Store(Box::new(store), ids)
            }
            Err(StoreError::NotAStore) => Opened::Unrelated,
            Err(error) => return Err(error.into()),
        },
        None if plain.is_cut() => return Err(CUT.into()),
        // Passed over, a regression test would stop running and nobody would hear of it.
        _ if is_spoilt_fixture(path, &start) => return Err(SPOILT.into()),
        None | Some(Kind::TestReport | Kind::Table) => Opened::Unrelated,
    })
}

fn is_spoilt_fixture(path: &Path, start: &Start) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
        && (start.is_blank() || fixture::is_declared_in(start.bytes()))
}

fn stored(store: &Mutex<Store>, id: &str) -> Result<WholeSession, Refusal> {
    let mut log = Vec::new();
    store.lock().write_log(id, &mut log)?;
    Ok(transcript::read_whole(&log[..])?)
}
