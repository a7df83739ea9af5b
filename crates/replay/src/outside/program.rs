//! An outside guard's command, and the folder that it runs in.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use muster_protocol::template::{Template, Variables};
use tempfile::TempDir;

pub(crate) const ADAPTER_VARIABLE: &str = "adapter";

const ADAPTER: &str = include_str!("../../../../adapters/openclaw.mjs");

pub struct Program {
    /// What errors call it.
    pub(super) name: String,
    pub(super) program: PathBuf,
    pub(super) arguments: Vec<String>,
    pub(super) timeout: Duration,
    pub(super) folder: PathBuf,
    /// Holds the adapter.
    pub(super) own: TempDir,
    pub(super) tree: Option<Tree>,
    pub(super) environment: Vec<(OsString, Option<OsString>)>,
}

/// A commit's files, in a temporary folder.
pub struct Tree {
    /// With no link in it.
    path: PathBuf,
    _folder: TempDir,
}

impl Tree {
    pub fn unpack(tar: impl io::Read) -> io::Result<Self> {
        let folder = TempDir::with_prefix("muster-tree-")?;
        tar::Archive::new(tar).unpack(&folder)?;
        Ok(Self { path: folder.path().canonicalize()?, _folder: folder })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Program {
    /// `command` is a [`GuardFile`](crate::GuardFile)'s. It runs in `folder`, which may be in a
    /// `tree` that is then kept for as long as this is.
    pub fn new(
        name: String,
        command: &[Template],
        timeout: Duration,
        folder: &Path,
        tree: Option<Tree>,
    ) -> io::Result<Self> {
        let own = TempDir::with_prefix("muster-adapter-")?;
        let adapter = own.path().canonicalize()?.join("openclaw.mjs");
        fs::write(&adapter, ADAPTER)?;

        let variables = Variables::default().with(ADAPTER_VARIABLE, adapter.display());
        let words = command.iter().map(|word| word.render(&variables).map_err(io::Error::other));
        let mut arguments = words.collect::<io::Result<Vec<_>>>()?.into_iter();
        let (program, folder) = (arguments.next().unwrap_or_default(), folder.canonicalize()?);
        let program = if program.contains('/') { folder.join(program) } else { program.into() };
        let (arguments, environment) = (arguments.collect(), Vec::new());
        Ok(Self { name, program, arguments, timeout, folder, own, tree, environment })
    }

    /// A variable with no value is taken away.
    pub fn with_environment(self, environment: Vec<(OsString, Option<OsString>)>) -> Self {
        Self { environment, ..self }
    }
}
