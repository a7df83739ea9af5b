//! Carries commands out in this process, with a coordinator of its own for as long as a round takes.

use std::{io::Read, time::Duration};

use muster_protocol::{JobId, RoundNumber, RoundState, Trigger, Verdict, wire::LiveOutput};
use tokio::time::Instant;

use super::{Backend, Start, Which};
use crate::{
    cli::{
        Foreground,
        database::Local,
        output::{note, warn},
        progress::{self, Display},
    },
    engine::{self, Command, Coordinator},
    model::{bisection::Bisection, round::NewRound},
    ops::{
        Error, Result,
        bisect::{BisectionRequest, Question},
        evidence,
        ingest::{Ingest, Summary},
        preflight, rounds,
        start::{Draft, Remarks},
        webhook,
    },
    report::{Format, fleet::Fleet, sessions::ListedSession},
    server::service::{Reach, Service},
    store::{self, Storage, bisections, live_outputs, sessions::Search},
};

const REFRESH: Duration = Duration::from_millis(200);

impl Backend for Local<'_> {
    fn local(&self) -> Result<&Local<'_>> {
        Ok(self)
    }

    async fn run_round(
        &self,
        start: Start,
        display: Display,
        foreground: &Foreground,
    ) -> Result<(RoundNumber, Option<Verdict>)> {
        let project = self.project()?;
        let pool = || self.pool(&project.state);
        let draft = match start {
            Start::Round(request) => Draft::round(project, request).await,
            Start::Qualification(request) => Draft::qualification(project, request).await,
            Start::Rerun(round) => Draft::rerun(project, pool().await?, round).await,
            Start::Regrade(round) => Draft::regrade(project, pool().await?, round).await,
        }?;
        draft.preflight(&foreground.inspector).await?;
        foreground.unless_interrupted()?;

        let storage = &self.storage(&project.state).await?;
        let pool = &storage.pool;
        let start = draft.start(pool, || foreground.unless_interrupted());
        let number = coordinate(start, storage, display, foreground).await?;
        let round = store::rounds::get(&mut *pool.acquire().await?, number).await?;
        Ok((number, round.and_then(|round| round.verdict)))
    }

    async fn bisect(
        &self,
        request: BisectionRequest,
        foreground: &Foreground,
    ) -> Result<Bisection> {
        let project = self.project()?;
        let question = Question::new(project.snapshot().await?, request)?;
        preflight::secrets(&project.config(), &question.plan)?;
        preflight::browser(&project.config(), &question.plan, &foreground.inspector).await?;

        let storage = &self.storage(&project.state).await?;
        let pool = &storage.pool;
        let play = async |probe: &NewRound| {
            let start = async {
                foreground.unless_interrupted()?;
                let number = engine::submit(pool, probe).await?;
                Ok((number, Remarks::on(pool, number, probe, &project.config()).await?))
            };
            coordinate(start, storage, Display::default(), foreground).await
        };
        let found = question.answer(pool, Trigger::Manual, play).await?;
        bisections::insert(&mut *pool.acquire().await?, None, &found).await?;
        Ok(found)
    }

    async fn cancel(&self, round: RoundNumber) -> Result<RoundState> {
        Ok(rounds::cancel(self.stored().await?, round).await?.round.state)
    }

    async fn report(&self, round: Which<'_>, format: Format, sanitize: bool) -> Result<Vec<u8>> {
        let pool = self.stored().await?;
        let report = match round {
            Which::Number(number) => rounds::report(pool, number).await,
            Which::Latest => rounds::report(pool, rounds::latest(pool).await?).await,
            Which::LatestOfCommit(name) => {
                let project = async { self.project()?.snapshot().await };
                rounds::report(pool, rounds::latest_of_commit(pool, name, project).await?).await
            }
            Which::Imported { campaign, round } => {
                rounds::imported(pool, self.global.config_if_any()?.as_ref(), campaign, round).await
            }
        }?;
        let report = if sanitize { report.into_receipt() } else { report };
        Ok(report.render(format).map_err(Error::io("write the report"))?.into())
    }

    async fn accept(&self, scenario: &str) -> Result<()> {
        rounds::accept(self.stored().await?, scenario).await
    }

    async fn accept_measure(&self, measure: &str, scenario: Option<&str>) -> Result<()> {
        rounds::accept_measure(self.stored().await?, measure, scenario).await
    }

    async fn evidence(&self, prefix: &str) -> Result<Box<dyn Read + Send>> {
        let packed = evidence::find(&mut *self.db().await?, prefix).await?;
        Ok(Box::new(packed.into_plain().map_err(Error::io("unpack the evidence"))?))
    }

    async fn sessions(&self, campaign: &str, limit: u32) -> Result<Vec<ListedSession>> {
        let (mut db, search) = (self.db().await?, Search { campaign, ..Search::default() });
        Ok(ListedSession::search(&mut db, &search, 0..=i64::MAX, limit.into()).await?)
    }

    async fn session(&self, prefix: &str) -> Result<ListedSession> {
        evidence::session(&mut *self.db().await?, prefix).await
    }

    async fn ingest(&self, ingest: Ingest) -> Result<Summary> {
        let state = self.global.state(&self.global.project_name()?)?;
        Ok(ingest.run(&mut *self.pool(&state).await?.acquire().await?).await?)
    }

    async fn fleet(&self) -> Result<Fleet> {
        let project = self.project()?;
        let mut db = self.pool(&project.state).await?.acquire().await?;
        Ok(Fleet::load(&mut db, &project.config()).await?)
    }

    async fn command_host(&self, host: &str, command: Command) -> Result<()> {
        Ok(engine::command(self.stored().await?, host, command).await?)
    }

    async fn job_output(&self, job: JobId) -> Result<LiveOutput> {
        Ok(live_outputs::get(&mut *self.db().await?, job).await?)
    }
}

/// Has `start` queue a round, and runs its local hosts until it is over.
async fn coordinate(
    start: impl Future<Output = Result<(RoundNumber, Remarks)>>,
    storage: &Storage,
    display: Display,
    foreground: &Foreground,
) -> Result<RoundNumber> {
    let Foreground { inspector, interrupted } = foreground;
    let pool = &storage.pool;
    storage.check_files()?;
    let (number, remarks) = start.await?;
    display.start(&remarks);

    let plan = store::rounds::planned(&mut *pool.acquire().await?, number).await?.plan;
    let reach = Reach::Round { number, hosts: &plan.all_hosts() };
    let service = Service { storage: storage.clone(), inspector, reach, entrance: None };
    let ended = service.run(async |coordinator| {
        match interrupted.run_until_cancelled(follow(coordinator, number, display)).await {
            Some(followed) => followed,
            None => {
                // Before the runners stop, so that their jobs end as cancelled and not as lost.
                note(format_args!("Cancelling round {number}."));
                Ok(engine::cancel(pool, number).await.map(drop)?)
            }
        }
    });
    if let Err(error) = ended.await {
        if storage.check_cluster().is_ok() {
            engine::cancel(pool, number).await.ok();
        }
        return Err(error);
    }

    if plan.webhook.is_some()
        && let Some(Err(error)) = interrupted.run_until_cancelled(webhook::deliver(pool)).await
    {
        warn(format_args!("the webhook is left for `muster serve` to tell: {}", error.brief()));
    }
    Ok(number)
}

/// Returns when the round is over. A database that is away for a while only pauses the display,
/// while the coordinator logs why.
async fn follow(coordinator: &Coordinator, round: RoundNumber, mut display: Display) -> Result<()> {
    let mut waiter = coordinator.waiter(None);
    loop {
        let started = Instant::now();
        coordinator.storage().check_cluster()?;
        if let Ok(progress) = rounds::progress(coordinator, round).await {
            display.show(&progress);
            if progress.state.is_over() {
                return Ok(());
            }
        }
        waiter.wait(Instant::now() + progress::rest(REFRESH, started.elapsed())).await;
    }
}
