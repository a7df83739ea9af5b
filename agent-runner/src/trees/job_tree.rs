//! A job's own tree, and the view of it that its checks get.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Component, Path, PathBuf},
};

use muster_protocol::{
    Digest,
    job::{Action, Job},
};
use tempfile::NamedTempFile;
use tokio_util::sync::CancellationToken;

use super::{
    Checkout, Image, Node,
    copies::{Borrowed, Wanted},
    host_tree::unusable,
    leftovers::{self, Leftovers},
};
use crate::{
    abort::{Abort, OrError},
    files,
    host::Host,
    runtime::blocking,
};

/// Who changes a tree. Checks see what commands have done, and never what an agent has.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Command,
    Agent,
}

impl Author {
    pub fn of(action: &Action) -> Self {
        match action {
            Action::Run { .. } | Action::Replay { .. } => Self::Command,
            Action::Command(_) | Action::Openclaw(_) | Action::OdsPortal(_) | Action::Model(_) => {
                Self::Agent
            }
        }
    }
}

pub struct JobTree<'a> {
    host: &'a Host,
    job: &'a Job,
    stop: CancellationToken,
    /// What is written here counts as the job's, should it fill the disk.
    scratch: PathBuf,
    pub path: PathBuf,
    /// Gone once the job is done with it.
    copy: Option<Borrowed>,
    /// The copy's image without what agents did, and with nothing hidden.
    trusted: Image,
    /// Whether those two are the same.
    is_trusted: bool,
    /// Of what has changed in the copy since its image.
    author: Option<Author>,
}

/// A tree that is the checks' alone, for as long as this is held.
pub struct TreeForChecks {
    pub path: PathBuf,
    _copy: Borrowed,
}

impl<'a> JobTree<'a> {
    /// `deployed` is the commit as the host has it.
    pub async fn borrow(
        host: &'a Host,
        job: &'a Job,
        deployed: Image,
        scratch: PathBuf,
        stop: CancellationToken,
    ) -> Result<Self, Abort> {
        let needs = host.trees.leftovers.needed_by(&host.state, job).await?;
        let of_commands = needs.iter().filter(|(author, _)| *author == Author::Command);
        let trusted = deployed.clone().with(of_commands.map(|(_, layer)| layer.clone()));
        let image = deployed.with(needs.into_iter().map(|(_, layer)| layer));

        let hidden = inside(&job.view.hidden).flat_map(|pattern| image.matching(&pattern));
        let hidden = hidden.map(|folder| (folder, Node::Removed)).collect();
        let image = image.with_nodes(hidden);
        let is_trusted = image.differences(&trusted).next().is_none();
        let (path, copy, author) = Default::default();
        let mut tree = Self { host, job, stop, scratch, path, copy, trusted, is_trusted, author };
        let caches = Vec::from_iter(inside(&job.view.cache));
        let wanted = Wanted::for_job(&host.state, &image, &caches);
        let mut copy = tree.copy_of(wanted, image, caches).await?;
        tree.path = copy.checkout().root().to_owned();
        tree.copy = Some(copy);
        Ok(tree)
    }

    /// Call this before each step.
    pub async fn hand_to(&mut self, author: Author) -> Result<(), Abort> {
        if self.author.is_some_and(|last| last != author) {
            self.save(None).await?;
        }
        self.author = Some(author);
        Ok(())
    }

    /// Keeps what has changed under this name, for the jobs that need it.
    pub async fn leave(&mut self, name: Digest) -> Result<(), Abort> {
        let author = self.author.unwrap_or(Author::Command);
        self.save(Some(Leftovers::path(&self.host.state, self.job, name, author))).await
    }

    /// None if the job's own tree will do.
    pub async fn for_checks(&mut self) -> Result<Option<TreeForChecks>, Abort> {
        let is_agents = self.author == Some(Author::Agent);
        if self.is_trusted && !(is_agents && self.on_disk(Checkout::has_changed).await?) {
            return Ok(None);
        }
        if !is_agents {
            self.save(None).await?;
        }
        let links = BTreeMap::from_iter(self.links_to_caches());
        let image = self.trusted.clone().with_folders_for(links.keys()).with_nodes(links);
        let mut copy = self.copy_of(Wanted::WithCaches(false), image, Vec::new()).await?;
        Ok(Some(TreeForChecks { path: copy.checkout().root().to_owned(), _copy: copy }))
    }

    /// From the checks' tree to whatever in the job's caches that tree lacks.
    fn links_to_caches(&self) -> Vec<(PathBuf, Node)> {
        let (mut open, mut links) = (Vec::from_iter(inside(&self.job.view.cache)), Vec::new());
        while let Some(path) = open.pop() {
            let own = self.path.join(&path);
            match self.trusted.get(&path) {
                None if own.exists() => links.push((path, Node::Link(own.into()))),
                Some((_, Node::Folder { .. })) => {
                    open.extend(
                        files::children(&own).filter_map(|it| Some(path.join(it.file_name()?))),
                    );
                }
                _ => {}
            }
        }
        links
    }

    pub fn give_back(&mut self) {
        self.copy = None;
    }

    async fn save(&mut self, keep_at: Option<PathBuf>) -> Result<(), Abort> {
        let scratch = self.scratch.clone();
        let saved = self.on_disk(move |checkout| {
            fs::create_dir_all(&scratch)?;
            let (content, draft) = NamedTempFile::new_in(scratch)?.into_parts();
            let layer = checkout.save(content, keep_at.is_some())?;
            keep_at.map_or(Ok(()), |path| leftovers::keep(draft, &path))?;
            io::Result::Ok(layer)
        });
        let layer = saved.await?.or_error("what it changed in its tree could not be kept")?;
        if self.author == Some(Author::Command) {
            self.trusted = self.trusted.clone().with([layer]);
        } else {
            self.is_trusted &= layer.nodes.is_empty();
        }
        Ok(())
    }

    async fn copy_of(
        &self,
        wanted: Wanted,
        image: Image,
        caches: Vec<PathBuf>,
    ) -> Result<Borrowed, Abort> {
        let Self { host, job, stop, .. } = self;
        let borrowing = host.trees.copies.borrow(&host.state, wanted, image, caches, stop.clone());
        let borrowed = stop.run_until_cancelled(borrowing).await.ok_or(Abort::Stopped)?;
        borrowed.map_err(|cause| unusable(host, job, cause))
    }

    async fn on_disk<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Checkout) -> T + Send + 'static,
    ) -> Result<T, Abort> {
        let mut copy = self.copy.take().ok_or(Abort::Stopped)?;
        let done;
        (done, self.copy) = blocking(move || (work(copy.checkout()), Some(copy))).await;
        Ok(done)
    }
}

/// These come from the network, and what they name is moved and removed.
fn inside(folders: &[String]) -> impl Iterator<Item = PathBuf> {
    let is_inside = |path: &&Path| {
        path.file_name().is_some() && path.components().all(|it| matches!(it, Component::Normal(_)))
    };
    folders.iter().map(Path::new).filter(is_inside).map(|path| path.components().collect())
}
