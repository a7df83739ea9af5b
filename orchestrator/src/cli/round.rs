//! `muster round`.

use std::{num::NonZeroU32, path::Path};

use clap::{Args, builder::TypedValueParser, value_parser};
use muster_protocol::Trigger;
use sqlx::PgPool;

use super::{
    Foreground, Global,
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
    /// Run this suite [default: every scenario]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Run only on this host; may be repeated
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
    /// Run only this scenario and its prerequisites; may be repeated
    #[arg(long = "scenario", value_name = "NAME")]
    scenarios: Vec<String>,
    /// Run everything this many times, and show pass rates with their intervals
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Selection::MAX_REPEAT)).try_map(NonZeroU32::try_from))]
    repeat: Option<NonZeroU32>,
}

impl Round {
    pub(super) fn on(commit: &str, selection: Selection) -> Self {
        let Selection { suite, hosts, scenarios, repeat } = selection;
        Self { commit: Some(commit.to_owned()), suite, hosts, scenarios, repeat }
    }

    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        if let Some(remote) = global.remote()? {
            let Self { commit, suite, hosts, scenarios, repeat } = self;
            let request = RoundRequest { commit, suite, hosts, scenarios, repeat };
            let start = remote.post("rounds").json(&request);
            return remote.play(start, global.format(), &foreground.interrupted).await;
        }
        let config = global.config()?;
        let state = global.state(&config.project.name)?;

        let prepared = self.prepare(&config, &state, foreground).await?;
        foreground.unless_interrupted()?;
        let report = with_database(&state, async |pool| prepared.play(pool).await).await?;
        conclude(global, &report)
    }

    /// Finds every mistake that can be found before a round exists.
    pub(super) async fn prepare<'a>(
        self,
        config: &'a Config,
        state: &'a Path,
        foreground: &'a Foreground,
    ) -> Result<Prepared<'a>> {
        let Self { commit: name, suite, hosts, scenarios, repeat } = self;
        let selection = Selection { suite, hosts, scenarios, repeat };
        let plan = Plan::new(config, &selection)?;
        preflight::secrets(config, &plan)?;

        let repository = launch::repository(config, state).await?;
        let commit = launch::commit(config, &repository, name.as_deref())?;
        preflight::browser(config, &plan, &foreground.inspector).await?;

        preflight::warn_of_unproven_scenarios(&plan);
        for expired in config
            .known
            .iter()
            .filter(|known| plan.known.iter().all(|held| held.signature != known.signature))
        {
            warn(format_args!(
                "the known failure {} of {} has expired",
                expired.signature, expired.scenario
            ));
        }
        if name.is_none() && repository.has_uncommitted_changes() {
            warn(format_args!(
                "uncommitted changes are not tested; this round is on {}",
                commit.short()
            ));
        }
        if repository.has_submodules(&commit) {
            warn("hosts get the commit's tree without its submodules");
        }
        let order = Order::qualification(commit, plan, Trigger::Manual);
        Ok(Prepared { config, state, repository, order, foreground })
    }
}

pub(super) struct Prepared<'a> {
    config: &'a Config,
    state: &'a Path,
    repository: Repository,
    order: Order,
    foreground: &'a Foreground,
}

impl Prepared<'_> {
    pub(super) async fn play(self, pool: &PgPool) -> Result<Report> {
        let Self { config, state, repository, order, foreground } = self;
        let round = order.into_round(pool, config, &repository).await?;
        Stage { config, state, pool, foreground }.play(&round).await
    }
}
