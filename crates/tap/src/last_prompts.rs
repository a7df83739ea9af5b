//! Keeps the last prompt of each scenario on a host, for the first request of its next job.

use std::{
    cmp::Reverse,
    fs::{self, File},
    io::{self, Read},
    path::PathBuf,
    time::{Duration, Instant},
};

use muster_protocol::Digest;
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use crate::{Prompt, request::MAX_REQUEST_BYTES};

const MAX_AGE: Duration = Duration::from_hours(30 * 24);
const MAX_FOLDER_BYTES: u64 = 256 << 20;
const PRUNE_INTERVAL: Duration = Duration::from_mins(10);

/// Its methods block.
pub struct LastPrompts {
    folder: PathBuf,
    pruned: Mutex<Option<Instant>>,
}

impl LastPrompts {
    /// The folder is made when it is first needed.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, pruned: Mutex::default() }
    }

    /// A file that is damaged counts as missing.
    pub fn load(&self, key: &str) -> Option<Prompt> {
        let packed = zstd::Decoder::new(File::open(self.path(key)).ok()?).ok()?;
        let mut json = Vec::new();
        packed.take(2 * MAX_REQUEST_BYTES as u64).read_to_end(&mut json).ok()?;
        serde_json::from_slice(&json).ok()
    }

    pub fn keep(&self, key: &str, prompt: &Prompt) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = NamedTempFile::new_in(&self.folder)?;
        zstd::stream::copy_encode(&serde_json::to_vec(prompt)?[..], &mut draft, 0)?;
        draft.persist(self.path(key))?;

        let mut pruned = self.pruned.lock();
        if pruned.is_none_or(|at| at.elapsed() >= PRUNE_INTERVAL) {
            *pruned = Some(Instant::now());
            self.prune()?;
        }
        Ok(())
    }

    /// The oldest go first.
    fn prune(&self) -> io::Result<()> {
        let files = fs::read_dir(&self.folder)?.flatten().filter_map(|entry| {
            let file = entry.metadata().ok()?;
            Some((Reverse(file.modified().ok()?), file.len(), entry.path()))
        });
        let (mut files, mut kept) = (Vec::from_iter(files), 0);
        files.sort_unstable();
        for (Reverse(written), size, path) in files {
            kept += size;
            if kept > MAX_FOLDER_BYTES || written.elapsed().is_ok_and(|age| age > MAX_AGE) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{:.32}.json.zst", Digest::of(key)))
    }
}
