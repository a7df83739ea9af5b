//! What steps changed in their trees, kept for the jobs that need them until their round is over.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use muster_protocol::{Digest, RoundNumber, job::Job};
use parking_lot::Mutex;

use super::{Author, Layer};
use crate::{abort::Abort, files, runtime::blocking, state::State};

#[derive(Default)]
pub struct Leftovers {
    /// The same layer for each job that needs it, so that a copy that has it need not be touched.
    loaded: Mutex<HashMap<Digest, (Author, Weak<Layer>)>>,
    oldest_open_round: Mutex<Option<RoundNumber>>,
}

impl Leftovers {
    /// Where to keep one.
    pub fn path(state: &State, job: &Job, name: Digest, author: Author) -> PathBuf {
        let kind = if author == Author::Agent { "agent" } else { "command" };
        state.leftovers().join(format!("{}/{name}.{kind}", job.round))
    }

    /// Those of the steps that the job needs, in order.
    pub async fn needed_by(
        &self,
        state: &State,
        job: &Job,
    ) -> Result<Vec<(Author, Arc<Layer>)>, Abort> {
        let mut layers = Vec::new();
        for need in &job.view.needs {
            match self.load(state, job, need.name).await {
                Ok(found) => layers.push(found),
                Err(error) if error.kind() == io::ErrorKind::NotFound && !need.has_passed => {}
                Err(error) => {
                    return Err(Abort::Error(format!(
                        "what {} left on this host cannot be read: {error}; run the round again",
                        need.scenario
                    )));
                }
            }
        }
        Ok(layers)
    }

    async fn load(
        &self,
        state: &State,
        job: &Job,
        name: Digest,
    ) -> io::Result<(Author, Arc<Layer>)> {
        let held = self.loaded.lock().get(&name).and_then(|(by, it)| Some((*by, it.upgrade()?)));
        if let Some(held) = held {
            return Ok(held);
        }
        let [agents, commands] =
            [Author::Agent, Author::Command].map(|it| (it, Self::path(state, job, name, it)));
        let (author, layer) = blocking(move || {
            let (author, path) = if agents.1.exists() { agents } else { commands };
            io::Result::Ok((author, Arc::new(Layer::load(&path)?)))
        })
        .await?;

        let mut loaded = self.loaded.lock();
        loaded.retain(|_, (_, layer)| layer.strong_count() > 0);
        // Another job may have loaded it meanwhile.
        let (_, first) = loaded.entry(name).or_insert((author, Arc::downgrade(&layer)));
        Ok((author, first.upgrade().unwrap_or(layer)))
    }

    pub async fn drop_outdated(&self, state: &State, job: &Job) {
        let Some(oldest) = job.oldest_open_round else { return };
        if self.oldest_open_round.lock().replace(oldest) == Some(oldest) {
            return;
        }
        let folder = state.leftovers();
        let number = |round: &Path| round.file_name()?.to_str()?.parse().ok().map(RoundNumber);
        blocking(move || {
            let over = files::children(&folder).filter(|round| number(round) < Some(oldest));
            over.for_each(|round| files::remove_folder(&round));
        })
        .await;
    }
}

/// Moves a finished layer to where [`Leftovers::path`] says.
pub fn keep(draft: tempfile::TempPath, path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    Ok(draft.persist(path)?)
}
