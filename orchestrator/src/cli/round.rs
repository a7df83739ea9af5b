//! `muster round`.

use std::path::Path;

use clap::Args;
use muster_protocol::Trigger;
use sqlx::PgPool;

use super::{
    Foreground, Global,
    arguments::{Choice, Rendering},
    output::warn,
    play::{Stage, conclude},
    preflight,
    setting::with_database,
};
use crate::{
    api::RoundRequest,
    config::Config,
    error::{Exit, Result},
    git::Repository,
    launch::{self, Order},
    plan::{Plan, Selection},
    report::Report,
};

#[derive(Args)]
pub(super) struct Round {
    /// The commit to test [default: HEAD of a local repository, or else the tip of `branch`]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    commit: Option<String>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    rendering: Rendering,
}

impl Round {
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let (commit, selection, rendering) = (self.commit, self.choice.into(), self.rendering);
        if let Some(remote) = global.remote()? {
            let Selection { suite, hosts, scenarios, cases, repeat } = selection;
            let request = RoundRequest { commit, suite, hosts, scenarios, cases, repeat };
            let start = remote.post("rounds").json(&request);
            return remote.play(start, global, rendering, &foreground.interrupted).await;
        }
        let (config, state) = global.config_and_state()?;

        let prepared =
            Prepared::new(commit.as_deref(), selection, &config, &state, foreground).await?;
        foreground.unless_interrupted()?;
        let report = with_database(&state, async |pool| prepared.play(pool).await).await?;
        conclude(global, rendering, report)
    }
}

pub(super) struct Prepared<'a> {
    config: &'a Config,
    state: &'a Path,
    repository: Repository,
    order: Order,
    foreground: &'a Foreground,
}

impl<'a> Prepared<'a> {
    /// Finds every mistake that can be found before a round exists.
    pub(super) async fn new(
        name: Option<&str>,
        selection: Selection,
        config: &'a Config,
        state: &'a Path,
        foreground: &'a Foreground,
    ) -> Result<Self> {
        let plan = Plan::new(config, &selection)?;
        preflight::secrets(config, &plan)?;

        let repository = launch::repository(config, state).await?;
        let commit = launch::commit(config, &repository, name)?;
        preflight::browser(config, &plan, &foreground.inspector).await?;

        preflight::warn_of_unproven_scenarios(&plan);
        preflight::warn_of_expired_excuses(config, &plan);
        // The config's own files are read as they stand, so changes to those do count.
        if name.is_none() && repository.has_uncommitted_changes(&config.files()) {
            warn(format_args!(
                "uncommitted changes are not tested; this round is on {}",
                commit.short()
            ));
        }
        if repository.has_submodules(&commit) {
            warn("hosts get the commit's tree without its submodules");
        }
        let order = Order::qualification(commit, plan, Trigger::Manual);
        Ok(Self { config, state, repository, order, foreground })
    }

    pub(super) async fn play(self, pool: &PgPool) -> Result<Report> {
        let Self { config, state, repository, order, foreground } = self;
        preflight::warn_of_foreign_history(&mut *pool.acquire().await?, &repository).await?;
        let round = order.into_round(pool, config, &repository).await?;
        Stage { config, state, pool, foreground }.play(&round).await
    }
}
