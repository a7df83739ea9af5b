//! Carries commands out in this process.

use std::io::{BufReader, Read};

use futures_util::Stream;
use muster_protocol::{
    AttemptId, JobId, RoundNumber, RoundState, Trigger, Verdict, changes::Changes, wire::LiveOutput,
};

use super::{Backend, Start, Which};
use crate::{
    cli::{Foreground, coordinate::coordinate, database::Local, progress::Display},
    engine::{self, Command},
    model::{bisection::Bisection, round::NewRound},
    ops::{
        Error, Result,
        bisect::{BisectionRequest, Question},
        compare, evidence,
        export::{self, ExportRequest},
        ingest::{Ingest, Summary},
        preflight, rounds,
        start::{Draft, Remarks},
        workspace,
    },
    report::{Format, compare::HostComparison, fleet::Fleet, sessions::ListedSession},
    store::{bisections, conflicting_changes, live_outputs, sessions::Search},
};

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
            Start::Qualification(request) => {
                let names = request.names(&project.config());
                let draft = Draft::qualification(project, request).await;
                // It is only for the dashboard, so no database is made for it, and none need work.
                if let Err(Error::Conflict(conflicts)) = &draft
                    && let Ok(mut db) = self.db().await
                {
                    conflicting_changes::insert(&mut db, &names, conflicts).await.ok();
                }
                draft
            }
            Start::Compare(request) => Draft::compare(project, request).await,
            Start::Rerun(round) => Draft::rerun(project, pool().await?, round).await,
            Start::Regrade(round) => Draft::regrade(project, pool().await?, round).await,
        };
        self.play(draft?, display, foreground).await
    }

    async fn bisect(
        &self,
        request: BisectionRequest,
        foreground: &Foreground,
    ) -> Result<Bisection> {
        let project = self.project()?;
        let question = Question::new(project.snapshot().await?, request)?;
        preflight::secrets(&project.config(), &question.plan)?;
        preflight::grader(&project.config(), &question.plan)?;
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

    async fn comparison(
        &self,
        round: RoundNumber,
        contenders: &[String],
        margin: Option<f64>,
    ) -> Result<HostComparison> {
        compare::of_round(self.stored().await?, round, contenders, margin).await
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

    async fn workspace(&self, attempt: AttemptId) -> Result<(Changes, Box<dyn Read + Send>)> {
        let mut db = self.db().await?;
        let changes = workspace::changes(&mut db, attempt).await?;
        let archive = BufReader::new(workspace::archive(&mut db, &changes).await?);
        Ok((changes, Box::new(archive)))
    }

    async fn export(&self, request: ExportRequest) -> Result<impl Stream<Item = Result<Vec<u8>>>> {
        export::rows(self.stored().await?.clone(), request).await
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
