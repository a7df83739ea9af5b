//! A job's workspace, and what the job has changed in it.

mod changes;
mod seed;
mod site;

use std::{
    collections::BTreeMap,
    fs::{self, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use muster_protocol::{
    Digest, Snapshot,
    changes::Changes,
    evidence::{File, Site},
    job::{Collect, Job},
    template::Template,
};
use muster_transcript::redact::Redactor;
use tokio::time::sleep;

use self::changes::Start;
pub use self::seed::Seed;
use crate::{
    abort::{Abort, OrError},
    files,
    listing::Listing,
    pattern::Pattern,
    runtime::blocking,
    scope::{CANNOT_SPOOL, Scope},
    spool::Spool,
};

const CANNOT_LIST: &str = "the workspace cannot be listed";
const TURN_RETRY: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Workspace {
    /// With its links resolved once, before the job could plant any.
    root: PathBuf,
    at_start: Arc<Listing>,
    /// Set if the job keeps its changes.
    start: Option<Arc<Start>>,
    _turn: Arc<fs::File>,
}

type Collected = (BTreeMap<Template, Site>, BTreeMap<Template, Vec<File>>);

impl Workspace {
    /// Creates the workspace if need be, fills it from `seed`, and lists it.
    pub async fn prepare(scope: &Scope, job: &Job, seed: Seed) -> Result<Self, Abort> {
        let (seed, keeps_changes) = (Arc::new(seed), job.keeps_changes);
        loop {
            let (own_scope, seed) = (scope.clone(), seed.clone());
            match blocking(move || Self::try_prepare(&own_scope, &seed, keeps_changes)).await? {
                Some(workspace) => return Ok(workspace),
                None => scope.unless_stopped(sleep(TURN_RETRY)).await?,
            }
        }
    }

    /// None while it is another job's turn. In a workspace that they shared, one job could pass on
    /// another's files.
    fn try_prepare(scope: &Scope, seed: &Seed, keeps_changes: bool) -> Result<Option<Self>, Abort> {
        let folder = &scope.workspace;
        let (turn, root) = fs::create_dir_all(folder)
            .and_then(|()| Ok((fs::File::open(folder)?, folder.canonicalize()?)))
            .or_error(format_args!("the workspace {} cannot be made", folder.display()))?;
        // Where a folder cannot be locked at all, as on some network disks, the job goes ahead.
        if let Err(TryLockError::WouldBlock) = turn.try_lock() {
            return Ok(None);
        }
        let folders = seed.copy(scope, &root)?;
        let at_start = Arc::new(list(&root)?.settled());
        let start = keeps_changes.then(|| Start::of(&root, folders, &scope.state)).transpose();
        let start =
            start.or_error("the workspace's files could not be copied aside")?.map(Arc::new);
        Ok(Some(Self { root, at_start, start, _turn: Arc::new(turn) }))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The site in a folder of the workspace, or why it is none.
    pub fn snapshot(&self, folder: &Path, redactor: &Redactor) -> Result<Snapshot, String> {
        let all = Listing::of(folder).map_err(|error| error.to_string())?;
        let view = View { root: &self.root, named: &self.root, all, changed: Listing::default() };
        view.snapshot(folder, redactor)
    }

    /// Spools them, if the job keeps them. `log` is the agent's session log.
    pub async fn changes(
        &self,
        scope: &Scope,
        log: Option<Digest>,
    ) -> Result<Option<Changes>, Abort> {
        let Some(start) = self.start.clone() else { return Ok(None) };
        let (root, spool) = (self.root.clone(), scope.spool.clone());
        blocking(move || start.changes(&root, log, &spool)).await.map(Some).or_error(CANNOT_SPOOL)
    }

    /// Spools the sites and files that `collect` asks for.
    pub async fn collect(&self, scope: &Scope, collect: &Collect) -> Result<Collected, Abort> {
        if collect.sites.is_empty() && collect.files.is_empty() {
            return Ok(Collected::default());
        }
        let (workspace, scope, collect) = (self.clone(), scope.clone(), collect.clone());
        blocking(move || workspace.read(&scope, collect)).await
    }

    fn read(&self, scope: &Scope, collect: Collect) -> Result<Collected, Abort> {
        let all = list(&self.root)?;
        let changed = all.changed_since(&self.at_start);
        let view = View { root: &self.root, named: &scope.workspace, all, changed };

        let (mut sites, mut files) = Collected::default();
        for template in collect.sites {
            let site = view.site(&template, scope)?;
            sites.insert(template, site);
        }
        for template in collect.files {
            let found = view.files(&Pattern::new(&template, &scope.values())?, &scope.spool);
            files.insert(template, found.or_error("a file could not be collected")?);
        }
        Ok((sites, files))
    }
}

fn list(root: &Path) -> Result<Listing, Abort> {
    Listing::of(root).or_error(CANNOT_LIST)
}

/// The workspace at the end of a step.
struct View<'a> {
    root: &'a Path,
    /// The same folder, as `{{ workspace }}` spells it.
    named: &'a Path,
    all: Listing,
    changed: Listing,
}

impl View<'_> {
    fn files(&self, pattern: &Pattern, spool: &Spool) -> io::Result<Vec<File>> {
        let base = self.base(pattern);
        let matches = self.changed.under(&base).filter(|(path, _)| pattern.matches(&base, path));
        let mut found = Vec::new();
        for (path, _) in matches.take(File::MAX_PER_PATTERN + 1) {
            let name = self.name(path);
            let mut content = None;
            if found.len() < File::MAX_PER_PATTERN {
                let bytes = files::read_past(path, File::MAX_BYTES)
                    .map_err(|error| io::Error::other(format!("{name}: {error}")))?;
                if bytes.len() as u64 <= File::MAX_BYTES {
                    content = Some(spool.put(&bytes[..])?);
                }
            }
            found.push(File { path: name, content });
        }
        Ok(found)
    }

    fn base(&self, pattern: &Pattern) -> PathBuf {
        let base = Path::new(&pattern.base);
        self.root.join(base.strip_prefix(self.named).unwrap_or(base))
    }

    /// The path as the evidence shows it.
    fn name(&self, path: &Path) -> String {
        match path.strip_prefix(self.root) {
            Ok(inside) if !inside.as_os_str().is_empty() => inside.display().to_string(),
            _ => ".".to_owned(),
        }
    }
}
