//! `muster conflicts`.

use std::env;

use clap::Args;
use muster_runner::runtime::blocking;
use tempfile::TempDir;

use super::{Global, exit::Exit, output, rendering::Rendering};
use crate::{
    git::{self, Repository},
    model::{config::Mistake, conflicts},
    ops::{Error, ProjectSnapshot, Result, change},
    report::Format,
};

#[derive(Args)]
pub(super) struct Conflicts {
    /// The changes: branches, tags or hashes
    #[arg(value_name = "REF", required = true)]
    refs: Vec<String>,
    /// What they would be merged into [default: the tip of `branch`]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    base: Option<String>,
}

impl Conflicts {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        let scratch = TempDir::with_prefix("muster-git-").map_err(Error::io("make a folder"))?;
        let (repository, branch) = match global.config_if_any()? {
            Some(config) => {
                let state = global.state(&config.project.name)?;
                let ProjectSnapshot { config, repository } =
                    ProjectSnapshot::open(config.into(), &state).await?;
                (repository, config.project.branch.clone())
            }
            None => (repository_here(&scratch)?, "main".to_owned()),
        };
        let found = blocking(move || {
            let base = change::named_base(&repository, self.base.as_deref(), &branch)?;
            let changes = self.refs.iter().map(|name| change::named(&repository, name));
            conflicts::Conflicts::among(&repository, &base, &changes.collect::<Result<Vec<_>>>()?)
        });
        conclude(&found.await?, Rendering::default().format(global))
    }
}

/// Prints them, and gives their exit code.
pub(super) fn conclude(found: &conflicts::Conflicts, format: Format) -> Result<Exit> {
    output::print(&found.render(format).map_err(Error::io("write the conflicts"))?)?;
    Ok(if found.conflicts.is_empty() { Exit::Success } else { Exit::Failed })
}

fn repository_here(state: &TempDir) -> Result<Repository> {
    let here = env::current_dir().map_err(Error::io("find the current folder"))?;
    Repository::open(".", &here, state.path()).map_err(|error| match error {
        git::Error::Refused(cause) => {
            Mistake::new(cause, "run this in a git repository, or name a config with --config")
                .into()
        }
        other => other.into(),
    })
}
