//! Starts a round: from a request, by way of a [`Draft`], to one that is queued.

use std::{mem, num::NonZeroU32, sync::Arc};

use muster_inspector::Inspector;
use muster_protocol::{Commit, RoundNumber, Trigger, prose};
use muster_runner::runtime::blocking;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

use super::{
    Project, ProjectSnapshot, Result,
    change::{self, Merge},
    compare::CompareRequest,
    preflight, regrade,
    try_out::{self, TryRequest},
    warnings,
};
use crate::{
    engine,
    model::{
        config::{Config, Mistake},
        plan::{Plan, Selection, change::Refs},
        purpose::Purpose,
        round::{NewRound, Planned},
    },
    store::{self, pull_requests, rounds},
};

/// As the flags of `muster round`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RoundRequest {
    pub commit: Option<String>,
    // A `Selection`, spelled out: serde cannot both flatten it and refuse a misspelt key well.
    pub suite: Option<String>,
    pub hosts: Vec<String>,
    pub scenarios: Vec<String>,
    pub cases: Vec<String>,
    pub repeat: Option<NonZeroU32>,
}

/// As the arguments of `muster qualify`.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QualificationRequest {
    pub head: String,
    pub base: Option<String>,
    #[serde(default)]
    pub with: Vec<String>,
    #[serde(default)]
    pub prove: Vec<String>,
    pub suite: Option<String>,
    #[serde(default)]
    pub hosts: Vec<String>,
    #[serde(default)]
    pub scenarios: Vec<String>,
    #[serde(default)]
    pub cases: Vec<String>,
    pub repeat: Option<NonZeroU32>,
}

impl QualificationRequest {
    /// Of the change and of its base, as they were asked for.
    pub fn names(&self, config: &Config) -> [String; 2] {
        let base = self.base.as_ref().unwrap_or(&config.project.branch);
        [prose::list([&self.head].into_iter().chain(&self.with)), base.clone()]
    }

    pub fn selecting(
        self,
        Selection { suite, hosts, scenarios, cases, repeat }: Selection,
    ) -> Self {
        Self { suite, hosts, scenarios, cases, repeat, ..self }
    }
}

/// A round whose request has no mistake and no conflict. Finding those takes no database.
pub struct Draft {
    pub config: Arc<Config>,
    pub(super) target: Target,
    warnings: Vec<String>,
    /// The round of a pull request that this one runs again.
    pub(super) pull_request_round: Option<RoundNumber>,
}

pub(super) enum Target {
    Commit(ProjectSnapshot, Plan, Commit, Purpose),
    Merge(ProjectSnapshot, Plan, Merge),
    Regrade(NewRound),
}

/// What whoever asked for a round should be told, beside its number.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Remarks {
    /// What it runs, and what it may wait for.
    pub notes: Vec<String>,
    /// Why its verdict may mean less than it seems to.
    pub warnings: Vec<String>,
}

impl Remarks {
    /// The notes on a round that has just been queued.
    pub async fn on(
        pool: &PgPool,
        number: RoundNumber,
        round: &NewRound,
        config: &Config,
    ) -> Result<Self> {
        let Planned { commit, plan, purpose, feeds_history, .. } = &round.planned;
        let mut notes = vec![format!("Round {number} on {}: {}", commit.short(), plan.describe())];
        if *purpose == Purpose::Qualification && plan.change.is_none() && !feeds_history {
            let branch = &config.project.branch;
            notes.push(format!("This commit is not on {branch}, so its results join no baseline."));
        }
        if *purpose == Purpose::Compare {
            notes.push(format!("`muster compare --round {number}` shows how it stands."));
        }
        let earlier = rounds::open_before(&mut *pool.acquire().await?, number).await?;
        notes.extend(earlier.into_iter().map(|it| {
            format!("Round {it} is unfinished and may go first; `muster cancel {it}` ends it.")
        }));
        Ok(Self { notes, warnings: Vec::new() })
    }
}

impl Draft {
    fn new(config: Arc<Config>, target: Target, warnings: Vec<String>) -> Self {
        Self { config, target, warnings, pull_request_round: None }
    }

    pub async fn round(project: &Project, request: RoundRequest) -> Result<Self> {
        let RoundRequest { commit: name, suite, hosts, scenarios, cases, repeat } = request;
        let config = project.config();
        let plan = Plan::new(&config, &Selection { suite, hosts, scenarios, cases, repeat })?;
        Self::of_named(ProjectSnapshot::open(config, &project.state).await?, plan, name).await
    }

    pub async fn compare(project: &Project, request: CompareRequest) -> Result<Self> {
        let (config, name) = (project.config(), request.commit.clone());
        let plan = request.plan(&config)?;
        Self::of_named(ProjectSnapshot::open(config, &project.state).await?, plan, name).await
    }

    pub async fn working_tree(project: &Project, request: TryRequest) -> Result<Self> {
        let config = project.config();
        let plan = request.plan(&config)?;
        let project = try_out::checkout(project, config.clone()).await?;
        blocking(move || {
            let commit = try_out::commit(&project)?;
            let warnings = warnings::of(&config, &plan);
            Ok(Self::new(config, Target::Commit(project, plan, commit, Purpose::Try), warnings))
        })
        .await
    }

    /// On the commit that `name` means, or else the repository's default.
    async fn of_named(project: ProjectSnapshot, plan: Plan, name: Option<String>) -> Result<Self> {
        blocking(move || {
            let commit = project.commit(name.as_deref())?;
            project.repository.check_entries(&commit)?;
            let uncommitted = name.is_none().then(|| warnings::uncommitted(&project, &commit));
            let mut draft = Self::of_commit(project, plan, commit);
            draft.warnings.extend(uncommitted.flatten());
            Ok(draft)
        })
        .await
    }

    pub async fn qualification(project: &Project, request: QualificationRequest) -> Result<Self> {
        Self::of_change(project, project.snapshot(), request).await
    }

    /// The `snapshot` may take a fetch, so it is opened only for a request that has no mistake.
    pub(super) async fn of_change(
        project: &Project,
        snapshot: impl Future<Output = Result<ProjectSnapshot>>,
        request: QualificationRequest,
    ) -> Result<Self> {
        let QualificationRequest { suite, hosts, scenarios, cases, repeat, .. } = request;
        let QualificationRequest { head, base, with, prove, .. } = request;
        let config = project.config();
        let plan = Plan::new(&config, &Selection { suite, hosts, scenarios, cases, repeat })?;
        if !prove.is_empty() && plan.cells_to_prove().next().is_none() {
            let message =
                "--prove runs the `run` scenarios that are not sets, and this round has none";
            return Err(Mistake::new(message, "choose a suite that runs the tests").into());
        }
        let project = ProjectSnapshot { config, ..snapshot.await? };
        blocking(move || {
            let ProjectSnapshot { config, repository: git } = &project;
            let refs = Refs {
                head: change::named(git, &head)?,
                base: change::named_base(git, base.as_deref(), &config.project.branch)?,
                with: with.iter().map(|name| change::named(git, name)).collect::<Result<_>>()?,
                pull_request: None,
            };
            let mut merge = Merge::of(git, refs)?;
            let uncommitted =
                (head == "HEAD").then(|| warnings::uncommitted(&project, &merge.refs.head.commit));
            if !prove.is_empty() {
                merge.prove(git, prove)?;
            }
            let mut draft = Self::of_merge(project, plan, merge);
            draft.warnings.extend(uncommitted.flatten());
            Ok(draft)
        })
        .await
    }

    pub async fn regrade(project: &Project, pool: &PgPool, round: RoundNumber) -> Result<Self> {
        let config = project.config();
        let round = regrade::round(&mut *pool.acquire().await?, &config, round).await?;
        Ok(Self::new(config, Target::Regrade(round), Vec::new()))
    }

    pub fn of_commit(project: ProjectSnapshot, plan: Plan, commit: Commit) -> Self {
        let (config, warnings) = (project.config.clone(), warnings::of(&project.config, &plan));
        let purpose =
            if plan.compare.is_some() { Purpose::Compare } else { Purpose::Qualification };
        Self::new(config, Target::Commit(project, plan, commit, purpose), warnings)
    }

    pub fn of_merge(project: ProjectSnapshot, plan: Plan, merge: Merge) -> Self {
        let mut warnings = warnings::of(&project.config, &plan);
        if merge.commit == merge.refs.base.commit {
            warnings.push(
                "the base has all of this change already, so it is compared with itself".into(),
            );
        }
        Self::new(project.config.clone(), Target::Merge(project, plan, merge), warnings)
    }

    /// Whether this machine has what it takes to coordinate the round.
    pub async fn preflight(&self, inspector: &Inspector) -> Result<()> {
        let plan = match &self.target {
            Target::Commit(_, plan, ..) | Target::Merge(_, plan, _) => {
                preflight::secrets(&self.config, plan).map(|()| plan)?
            }
            Target::Regrade(round) => &round.planned.plan,
        };
        preflight::grader(&self.config, plan)?;
        preflight::browser(&self.config, plan, inspector).await
    }

    /// Queues the round for someone who has asked for it. Storing its tree may take long, so they
    /// get to say whether it is `still_wanted`.
    pub async fn start(
        mut self,
        pool: &PgPool,
        still_wanted: impl FnOnce() -> Result<()>,
    ) -> Result<(RoundNumber, Remarks)> {
        let (config, warnings) = (self.config.clone(), mem::take(&mut self.warnings));
        let original = self.pull_request_round;
        let round = self.store(pool, Trigger::Manual).await?;
        still_wanted()?;
        let mut tx = store::begin(pool).await?;
        let number = engine::submit_in(&mut tx, &round).await?;
        if let Some(original) = original {
            pull_requests::offer_rerun(&mut tx, original, number).await?;
        }
        tx.commit().await?;
        Ok((number, Remarks { warnings, ..Remarks::on(pool, number, &round, &config).await? }))
    }

    /// Stores what hosts will fetch, for a caller that queues the round in a transaction of its own.
    /// Nobody is waiting for such a round, so its warnings go to the log.
    pub async fn store(self, pool: &PgPool, trigger: Trigger) -> Result<NewRound> {
        self.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        match self.target {
            Target::Commit(project, plan, commit, purpose) => {
                project.new_round(pool, commit, plan, purpose, trigger).await
            }
            Target::Merge(project, plan, merge) => {
                merge.into_round(&project, pool, plan, trigger).await
            }
            Target::Regrade(round) => Ok(round),
        }
    }
}
