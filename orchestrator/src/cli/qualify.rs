//! `muster qualify`.

use std::path::Path;

use clap::Args;
use muster_protocol::Trigger;

use super::{
    Foreground, Global,
    arguments::{Choice, Rendering},
    conflicts,
    output::warn,
    play::{Stage, conclude},
    preflight,
    setting::with_database,
};
use crate::{
    config::Config,
    error::{Error, Exit, Result},
    launch,
    plan::Selection,
    qualify::{Proposal, Request},
    report::Report,
};

#[derive(Args)]
pub(super) struct Qualify {
    /// The change: a branch, a tag or a hash
    #[arg(allow_hyphen_values = true)]
    head: String,
    /// What to merge it into and judge it against [default: the tip of `branch`]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    base: Option<String>,
    /// Merge this too; may be repeated
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    with: Vec<String>,
    /// Show that the changed files which match this make the base fail; may be repeated
    #[arg(long, value_name = "GLOB")]
    prove: Vec<String>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    rendering: Rendering,
}

impl Qualify {
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let Self { head, base, with, prove, choice, rendering } = self;
        let Selection { suite, hosts, scenarios, cases, repeat } = choice.into();
        let request = Request { head, base, with, prove, suite, hosts, scenarios, cases, repeat };

        match qualify(request, global, rendering, foreground).await {
            // Its refs and files are what a receipt leaves out.
            Err(Error::Conflict(found)) if !rendering.sanitize => {
                // Whatever the list holds, the change did not merge.
                conflicts::conclude(&found, rendering.format(global)).map(|_| Exit::Failed)
            }
            ended => ended,
        }
    }
}

async fn qualify(
    request: Request,
    global: &Global,
    rendering: Rendering,
    foreground: &Foreground,
) -> Result<Exit> {
    if let Some(remote) = global.remote()? {
        let start = remote.post("qualifications").json(&request);
        return remote.play(start, global, rendering, &foreground.interrupted).await;
    }
    let (config, state) = &global.config_and_state()?;

    let proposal = prepare(request, config, state, foreground).await?;
    foreground.unless_interrupted()?;
    let play = async |pool: &_| play(proposal, Stage { config, state, pool, foreground }).await;
    conclude(global, rendering, with_database(state, play).await?)
}

pub(super) async fn prepare(
    request: Request,
    config: &Config,
    state: &Path,
    foreground: &Foreground,
) -> Result<Proposal> {
    let repository = launch::repository(config, state).await?;
    let is_checkout = request.head == "HEAD";
    let proposal = request.propose(config, &repository).await?;
    preflight::secrets(config, &proposal.plan)?;
    preflight::browser(config, &proposal.plan, &foreground.inspector).await?;

    preflight::warn_of_unproven_scenarios(&proposal.plan);
    if is_checkout && repository.has_uncommitted_changes(&config.files()) {
        warn("uncommitted changes are not tested");
    }
    if proposal.merged == proposal.refs.base.commit {
        warn("the base has all of this change already, so it is compared with itself");
    }
    Ok(proposal)
}

pub(super) async fn play(proposal: Proposal, stage: Stage<'_>) -> Result<Report> {
    stage.play(&proposal.into_round(stage.pool, stage.config, Trigger::Manual).await?).await
}
