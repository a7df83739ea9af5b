//! The project's repository: which commit a name means, and that commit's tree.
//!
//! Muster works in a bare repository of its own, and only ever reads the user's. Everything here
//! blocks.

mod archive;
mod command;
mod compose;
mod identity;
mod lfs;
mod limits;
mod lineage;
mod local;
mod merge;
mod remote;
mod submodules;
mod tree;
mod watchdog;
mod working_tree;

use std::{
    collections::HashSet,
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    process::Command,
};

use muster_protocol::{Commit, Digest};

use self::local::Local;
pub use self::{
    command::{git, output, top_of},
    identity::{Marks, place_mark},
    lineage::Tip,
    merge::Merge,
    remote::{Login, QUEUE_BRANCHES, is_url, queued_pull_request},
};

/// Keeps the user's own settings from changing a merge or a tree, and their hooks from running.
const SETTINGS: [&str; 11] = [
    "core.attributesFile=/dev/null",
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    // Muster puts in the files of Git LFS itself, whether or not that is installed.
    "filter.lfs.process=",
    "filter.lfs.smudge=",
    "filter.lfs.clean=",
    "filter.lfs.required=false",
    "i18n.commitEncoding=UTF-8",
    "merge.default=text",
    "merge.renames=true",
    "merge.directoryRenames=conflict",
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run git: {0}\ninstall git, and put it on PATH")]
    Start(io::Error),
    /// What git itself said.
    #[error("{0}")]
    Refused(String),
    #[error(
        "the repository is a partial clone, and git says: {0}\nuse a clone made without --filter, or give its URL as `project.repo`"
    )]
    Partial(String),
    /// Hosts cannot be given the commit as it is.
    #[error("{cause}\n{remedy}")]
    Unfit { cause: String, remedy: String },
    #[error("cannot pack the commit's tree: {0}")]
    Pack(io::Error),
    #[error("cannot use {}: {cause}\nchoose another state folder with --state", folder.display())]
    State { folder: PathBuf, cause: io::Error },
}

impl Error {
    fn unfit(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::Unfit { cause: cause.into(), remedy: remedy.into() }
    }
}

/// Far more than any ref takes, and far less than an argument may.
const MAX_NAME_BYTES: usize = 4096;

#[derive(Clone)]
pub struct Repository {
    state: PathBuf,
    own: PathBuf,
    /// The user's repository, if it is on this machine. Ours then borrows its objects.
    local: Option<Local>,
    /// As the config names it.
    origin: String,
    login: Option<Login>,
}

impl Repository {
    /// `repo` is a URL, which is fetched now, or a path relative to `base`.
    pub fn open(repo: &str, base: &Path, state: &Path) -> Result<Self, Error> {
        Self::open_as(None, repo, base, state)
    }

    pub fn open_as(
        login: Option<Login>,
        repo: &str,
        base: &Path,
        state: &Path,
    ) -> Result<Self, Error> {
        let repository = Self::unfetched(login, repo, base, state)?;
        if repository.local.is_none() {
            repository.fetch_branches()?;
        }
        Ok(repository)
    }

    pub fn unfetched(
        login: Option<Login>,
        repo: &str,
        base: &Path,
        state: &Path,
    ) -> Result<Self, Error> {
        let local = if is_url(repo) { None } else { Some(Local::at(base, repo)?) };
        let format = match &local {
            Some(local) => output(git(&local.folder).args(["rev-parse", "--show-object-format"]))?,
            None => "sha1".to_owned(),
        };
        let name =
            if local.is_some() { format.clone() } else { format!("{:.16}", Digest::of(repo)) };
        let own = state.join("git").join(name);
        let unusable = |cause| Error::State { folder: own.clone(), cause };

        DirBuilder::new().recursive(true).mode(0o700).create(own.join("info")).map_err(unusable)?;
        let _lock = lock(&own)?;
        let attributes = own.join("info/attributes");
        if !attributes.exists() {
            output(git(&own).args(["init", "--bare", "--template=", "--object-format", &format]))?;
            // Projects leave their tests out of release archives, but hosts need the whole tree.
            fs::write(attributes, "* -export-ignore -export-subst\n").map_err(unusable)?;
        }

        Ok(Self { state: state.to_owned(), own, local, origin: repo.to_owned(), login })
    }

    pub fn is_local(&self) -> bool {
        self.local.is_some()
    }

    /// Whether it is a clone whose history is cut off.
    pub fn is_shallow(&self) -> bool {
        self.local
            .as_ref()
            .map_or_else(|| self.own.join("shallow"), |it| it.shallow.clone())
            .exists()
    }

    /// None if the name means no commit, or more than one.
    pub fn resolve(&self, name: &str) -> Result<Option<Commit>, Error> {
        if name.contains('\0') || name.len() > MAX_NAME_BYTES {
            return Ok(None);
        }
        let mut git = self.history();
        git.args(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        git.arg(format!("{name}^{{commit}}"));
        match output(&mut git) {
            Ok(hash) => Ok(hash.parse().ok()),
            Err(Error::Refused(_)) => Ok(None),
            Err(other) => Err(other),
        }
    }

    pub fn has(&self, commit: &Commit) -> bool {
        output(self.git().args(["cat-file", "-e", &format!("{commit}^{{commit}}")])).is_ok()
    }

    pub fn subject(&self, commit: &Commit) -> Result<String, Error> {
        self.field_of(commit, "%s")
    }

    /// `placeholder` is one of those of `git log --format`.
    fn field_of(&self, commit: &Commit, placeholder: &str) -> Result<String, Error> {
        let format = format!("--format={placeholder}");
        output(self.git().args(["log", "-1", "--no-show-signature", &format, commit.as_str()]))
    }

    /// Whether a tracked file differs from HEAD, other than those to `ignore`.
    pub fn has_uncommitted_changes(&self, ignore: &[PathBuf]) -> bool {
        let changed = self.local.as_ref().and_then(|local| local.changed_files().ok());
        let ignored: HashSet<_> =
            ignore.iter().filter_map(|file| file.canonicalize().ok()).collect();
        let is_ignored =
            |file: &PathBuf| file.canonicalize().is_ok_and(|file| ignored.contains(&file));
        !changed.iter().flatten().all(is_ignored)
    }

    /// Fetching what a partial clone lacks would be writing to it.
    fn unreadable(&self, error: Error) -> Error {
        let promisors = ["config", "--get-regexp", r"^remote\..*\.promisor$", "true"];
        match error {
            Error::Refused(cause) if output(self.history().args(promisors)).is_ok() => {
                Error::Partial(cause)
            }
            other => other,
        }
    }

    /// Git where the refs are, and where it knows if the clone is shallow.
    fn history(&self) -> Command {
        self.local.as_ref().map_or_else(|| self.git(), |local| git(&local.folder))
    }

    fn git(&self) -> Command {
        let mut git = git(&self.own);
        git.env("GIT_DIR", &self.own).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        if let Some(Local { objects, shallow, .. }) = &self.local {
            git.envs([alternate_objects(objects)]).env("GIT_SHALLOW_FILE", shallow);
        }
        git
    }
}

/// The variable that lets git read another repository's objects.
fn alternate_objects(folder: &str) -> (&'static str, String) {
    // In quotes, since a colon would otherwise end the path.
    let quoted = format!("\"{}\"", folder.replace('\\', r"\\").replace('"', "\\\""));
    ("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted)
}

/// Keeps other processes from fetching into Muster's repository meanwhile.
fn lock(own: &Path) -> Result<File, Error> {
    let lock = File::create(own.join("muster.lock")).and_then(|file| file.lock().map(|()| file));
    lock.map_err(|cause| Error::State { folder: own.to_owned(), cause })
}
