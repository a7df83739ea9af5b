//! How far a round has come: what someone who waits for it is shown.

use muster_protocol::{AttemptId, Class, DEPLOY, Outcome, RoundNumber, RoundState, Verdict};
use muster_verdict::Basis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, outage::Outage};
use crate::{
    engine::judging::is_among,
    model::{config::runner_of, purpose::SubRound, round::Planned},
    store::{
        self, Db,
        jobs::{self, UnderWay},
        judging,
        rounds::{self, Round},
    },
};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RoundProgress {
    pub state: RoundState,
    pub verdict: Option<Verdict>,
    /// Those that are graded and count, oldest first.
    pub attempts: Vec<GradedAttempt>,
    pub hosts: Vec<HostProgress>,
    /// A sentence for each round that it has started, and for each finding that is settled.
    pub news: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GradedAttempt {
    pub id: AttemptId,
    pub scenario: String,
    pub host: String,
    pub outcome: Outcome,
    pub seconds: Option<f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HostProgress {
    pub name: String,
    /// How many of its `cells` have an outcome.
    pub done: usize,
    pub cells: usize,
    /// The scenarios that it is running, or else why there are none.
    pub activity: String,
    pub outage: Option<Outage>,
}

impl RoundProgress {
    pub async fn of(db: &mut Db, round: Round, planned: &Planned) -> store::Result<Self> {
        let number = round.number;
        let open = judging::open_rounds(db).await?.into_iter().find(|it| it.number == number);
        let report = Report::of(db, round, planned).await?;
        let under_way = jobs::under_way(db).await?;

        let hosts = report.hosts.iter().map(|host| {
            let (name, outage) = (&host.name, host.outage.clone());
            let own = report.cells.iter().filter(|cell| cell.host == *name);
            let to_run = own.filter(|cell| cell.outcome != Some(Outcome::Skipped));
            let (cells, done) = (to_run.clone().count(), to_run.flat_map(|it| it.outcome).count());
            let activity = activity(number, name, &under_way, done == cells, outage.as_ref());
            HostProgress { name: name.clone(), done, cells, activity, outage }
        });
        let sub_rounds = rounds::sub_rounds(db, number).await?.into_iter().map(|(kind, round)| {
            let work = match kind {
                SubRound::Base => "runs the base",
                SubRound::Control => "runs the last good commit",
                SubRound::Proof => "runs the change's tests on the base",
                SubRound::Replay => "replays the guards",
            };
            format!("Round {round} {work}.")
        });
        // A finding that is older than the round, or whose hosts are all still at work, may yet go.
        // So may a deployment's. A round that is over has its report instead.
        let is_idle = |host: &String| open.as_ref().is_some_and(|open| !is_among(host, &open.busy));
        let settled = report.findings.iter().filter(|finding| {
            matches!(finding.class, Class::Regression | Class::Failing | Class::Drift)
                && !planned.stands_alone()
                && finding.basis != Basis::Open
                && !finding.names(DEPLOY)
                && finding.hosts.iter().any(is_idle)
        });
        let settled = settled.map(|it| format!("Found so far: {}: {}", it.class, it.headline()));
        Ok(Self {
            state: report.round.state,
            verdict: report.round.verdict,
            attempts: graded_attempts(&report),
            hosts: hosts.collect(),
            news: sub_rounds.chain(settled).collect(),
        })
    }
}

fn graded_attempts(report: &Report) -> Vec<GradedAttempt> {
    let mut graded = Vec::new();
    for cell in &report.cells {
        graded.extend(cell.attempts.iter().filter(|it| it.counted).filter_map(|attempt| {
            Some(GradedAttempt {
                id: attempt.id?,
                outcome: attempt.outcome?,
                scenario: cell.name(),
                host: cell.host.clone(),
                seconds: attempt.seconds,
            })
        }));
    }
    graded.sort_by_key(|attempt| attempt.id);
    graded
}

fn activity(
    round: RoundNumber,
    host: &str,
    under_way: &[UnderWay],
    is_done: bool,
    outage: Option<&Outage>,
) -> String {
    let (ours, others): (Vec<_>, Vec<_>) =
        (under_way.iter().filter(|job| runner_of(&job.host) == runner_of(host)))
            .partition(|job| job.round == round && job.host == host);
    match (&ours[..], others.first()) {
        ([], _) if is_done => "done".into(),
        ([], Some(job)) if job.round != round => format!("busy with round {}", job.round),
        ([], _) => outage.map_or("waiting", |outage| outage.state.as_str()).into(),
        (jobs, _) => jobs.iter().map(|job| &*job.scenario).collect::<Vec<_>>().join(", "),
    }
}
