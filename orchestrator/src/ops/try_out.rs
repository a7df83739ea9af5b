//! What `muster try` runs: which cells, and whose working tree.

use std::{env, sync::Arc};

use clap::Args;
use indexmap::IndexMap;
use muster_protocol::{Commit, prose};
use muster_runner::runtime::blocking;
use muster_transcript::redact;

use super::{Error, Project, ProjectSnapshot, Result};
use crate::{
    git::{self, Repository},
    model::{
        config::{Config, Mistake},
        plan::{Plan, Selection},
    },
};

#[derive(Args)]
pub struct TryRequest {
    /// A scenario or a task set, with `*` and `?`
    scenario: String,
    /// The host or variant [default: the first local one that runs it, or else the first]
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// The cases whose ids match, with `*` and `?`; may be repeated [default: a set's first]
    #[arg(long = "case", value_name = "PATTERN", allow_hyphen_values = true)]
    cases: Vec<String>,
}

impl TryRequest {
    /// Each scenario that was asked for runs once, on one host, after its prerequisites.
    pub(super) fn plan(self, config: &Config) -> Result<Plan> {
        let Self { scenario, host, cases } = self;
        let (hosts, scenarios) = (Vec::from_iter(host), vec![scenario]);
        let selection = Selection { hosts, scenarios, cases, ..Selection::default() };
        let mut chosen = IndexMap::new();
        for (name, host) in selection.cells(config)? {
            let placed = &config.scenarios[name];
            // A set that is named as a whole stands for its first case.
            let is_whole_set = selection.cases.is_empty() && !selection.scenarios[0].contains('[');
            let key = if is_whole_set { placed.name() } else { name };
            let (first, best) = chosen.entry(key).or_insert((name, host));
            if *first == name && !config.hosts[*best].local && config.hosts[host].local {
                *best = host;
            }
        }
        let mut plan = Plan::new(config, &selection)?.narrowed(chosen.into_values());
        plan.allowance.max_reruns = 0;
        Ok(plan)
    }
}

/// The project's own checkout, or if the config gives a URL, the clone of that in this folder.
pub(super) async fn checkout(project: &Project, config: Arc<Config>) -> Result<ProjectSnapshot> {
    if !git::is_url(&config.project.repo) {
        return ProjectSnapshot::open(config, &project.state).await;
    }
    let (here, state) =
        (env::current_dir().map_err(Error::io("find this folder"))?, project.state.clone());
    let repository = blocking(move || Repository::open(".", &here, &state)).await;
    match repository {
        Ok(repository) if repository.is_clone_of(&config.project.repo) => {
            Ok(ProjectSnapshot { config, repository })
        }
        Ok(_) | Err(git::Error::Refused(_)) => {
            let message = "`project.repo` is a URL, and this folder is no clone of it";
            Err(Mistake::new(message, "run `muster try` in one, with --config if need be").into())
        }
        Err(error) => Err(error.into()),
    }
}

/// The working tree as a commit. It blocks.
pub(super) fn commit(project: &ProjectSnapshot) -> Result<Commit> {
    let ProjectSnapshot { config, repository } = project;
    let head = project.commit(None)?;
    let commit = repository.working_tree(&head)?;
    repository.check_entries(&commit)?;

    // A tree is stored and sent as it is, and nobody chose to commit these.
    let secrets = Vec::from_iter(redact::values_of(&config.secrets()));
    let mut lines = Vec::from_iter(secrets.iter().flat_map(|secret| secret.lines()).map(str::trim));
    lines.retain(|line| line.len() >= redact::MIN_SECRET_BYTES);
    if commit == head || lines.is_empty() {
        return Ok(commit);
    }
    let committed = repository.files_holding(&head, &lines)?;
    match repository.files_holding(&commit, &lines)?.iter().find(|it| !committed.contains(it)) {
        Some(file) => {
            let message = format!("{} holds one of the config's secrets", prose::plain(file));
            Err(Mistake::new(message, "take it out, or name the file in .gitignore").into())
        }
        None => Ok(commit),
    }
}
