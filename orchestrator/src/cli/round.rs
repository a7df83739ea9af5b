//! `muster round`.

use std::path::Path;

use clap::Args;
use muster_protocol::{Commit, Digest, RoundNumber, Verdict};
use sqlx::PgPool;

use super::{
    Foreground, Global,
    output::{self, note, warn},
    preflight, progress,
    service::{Listener, Service, local_hosts},
    setting::with_database,
};
use crate::{
    blocking,
    config::Config,
    coordinator,
    error::{Exit, Result},
    git::Repository,
    plan::{Plan, Selection},
    report::Report,
    store::{
        self, blobs,
        rounds::{self, NewRound, Planned},
    },
};

#[derive(Args, Default)]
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
}

impl Round {
    pub(super) fn on(commit: &str) -> Self {
        Self { commit: Some(commit.to_owned()), ..Self::default() }
    }

    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let config = global.config()?;
        let state = global.state(&config.project.name)?;

        let prepared = self.prepare(&config, &state, foreground).await?;
        foreground.unless_interrupted()?;
        let report = with_database(&state, async |pool| prepared.play(pool).await).await?;

        if global.json { output::print_json(&report) } else { output::print(&report.to_text()) }?;
        Ok(match report.round.verdict {
            Some(Verdict::Qualified) => Exit::Success,
            Some(Verdict::Failed) => Exit::Failed,
            Some(Verdict::Inconclusive) | None => Exit::Inconclusive,
        })
    }

    /// Finds every mistake that can be found before a round exists.
    pub(super) async fn prepare<'a>(
        self,
        config: &'a Config,
        state: &'a Path,
        foreground: &'a Foreground,
    ) -> Result<Prepared<'a>> {
        let Self { commit: name, suite, hosts, scenarios } = self;
        let selection = Selection { suite, hosts, scenarios };
        let plan = Plan::new(config, &selection)?;
        preflight::secrets(config, &plan)?;

        let repository = preflight::repository(config, state).await?;
        let commit = preflight::commit(config, &repository, name.as_deref())?;
        preflight::browser(config, &plan, &foreground.inspector).await?;

        preflight::warn_of_unproven_scenarios(&plan);
        if name.is_none() && repository.has_uncommitted_changes() {
            warn(format_args!(
                "uncommitted changes are not tested; this round is on {}",
                commit.short()
            ));
        }
        if repository.has_submodules(&commit) {
            warn("hosts get the commit's tree without its submodules");
        }
        Ok(Prepared { config, state, selection, plan, repository, commit, foreground })
    }
}

pub(super) struct Prepared<'a> {
    config: &'a Config,
    state: &'a Path,
    selection: Selection,
    plan: Plan,
    repository: Repository,
    commit: Commit,
    foreground: &'a Foreground,
}

impl Prepared<'_> {
    /// Runs the round to its end, which an interruption brings about early.
    pub(super) async fn play(self, pool: &PgPool) -> Result<Report> {
        let Self { config, state, selection, plan, repository, commit, foreground } = self;
        let listener = Listener::bind(Listener::ANY_LOOPBACK_PORT).await?;
        let subject = repository.subject(&commit)?;
        let tree = stored_tree(pool, repository, &commit).await?;
        foreground.unless_interrupted()?;

        let round = NewRound {
            project: &config.project.name,
            subject: &subject,
            suite: selection.suite.as_deref(),
            partial: selection.is_partial(),
            planned: Planned { commit, tree, plan },
        };
        let number = coordinator::submit(pool, &round).await?;
        let Planned { commit, plan, .. } = &round.planned;
        note(format_args!("Round {number} on {}: {}", commit.short(), plan.describe()));

        let Foreground { inspector, interrupted } = foreground;
        for earlier in rounds::open_before(&mut *pool.acquire().await?, number).await? {
            note(format_args!(
                "Round {earlier} is unfinished and goes first; `muster cancel {earlier}` ends it."
            ));
        }

        let local_hosts = local_hosts(&plan.hosts);
        let service =
            Service { pool, state, listener, inspector, local_hosts, horizon: Some(number) };
        let ended = service.run(async |coordinator| {
            let followed =
                interrupted.run_until_cancelled(progress::follow(coordinator, number, plan)).await;
            if followed.is_none() {
                // Before the runners stop, so that their jobs end as cancelled and not as lost.
                note(format_args!("Cancelling round {number}."));
                coordinator::cancel(pool, number).await?;
            }
            Ok(())
        });
        if let Err(error) = ended.await {
            coordinator::cancel(pool, number).await.ok();
            return Err(error);
        }
        Ok(report(pool, number, plan).await?)
    }
}

async fn stored_tree(pool: &PgPool, repository: Repository, commit: &Commit) -> Result<Digest> {
    let mut db = pool.acquire().await?;
    if let Some(tree) = rounds::tree_of(&mut db, commit).await? {
        return Ok(tree);
    }
    let commit = commit.clone();
    let (blob, packed) = blocking(move || repository.pack_tree(&commit)).await?;
    blobs::insert(&mut db, blob, packed).await?;
    Ok(blob.digest)
}

async fn report(pool: &PgPool, number: RoundNumber, plan: &Plan) -> store::Result<Report> {
    let mut db = pool.acquire().await?;
    let round = rounds::get(&mut db, number).await?.ok_or(store::Error::RowNotFound)?;
    Report::of(&mut db, round, plan).await
}
