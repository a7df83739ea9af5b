//! How far a round has come: what someone who waits for it is shown.

use std::time::Duration;

use muster_protocol::{AttemptId, Class, DEPLOY, Outcome, RoundNumber, RoundState, Verdict, prose};
use muster_verdict::Basis;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Report, fleet::HostState};
use crate::{
    engine::judging::is_among,
    model::{
        config::{Host, runner_of},
        purpose::SubRound,
        round::Planned,
    },
    store::{
        self, Db,
        hosts::{self, Awaited},
        jobs::{self, UnderWay},
        judging,
        rounds::{self, Round},
    },
};

/// How long a remote host may take to show up before the user is told what it needs.
const PATIENCE: Duration = Duration::from_secs(3);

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

/// Why the round is waiting for a host.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Outage {
    pub state: HostState,
    /// How long it waits, and how to bring the host back.
    pub advice: String,
    /// The command line of a sick host's check. It may hold a password, so the API leaves it out.
    #[serde(skip)]
    pub health: Option<String>,
}

impl RoundProgress {
    pub async fn of(db: &mut Db, round: Round, planned: &Planned) -> store::Result<Self> {
        let number = round.number;
        let open = judging::open_rounds(db).await?.into_iter().find(|it| it.number == number);
        let report = Report::of(db, round, planned).await?;
        let (under_way, awaited) = (jobs::under_way(db).await?, hosts::awaited(db).await?);

        let hosts = planned.plan.hosts.iter().map(|(name, host)| {
            let own = report.cells.iter().filter(|cell| cell.host == *name);
            let to_run = own.filter(|cell| cell.outcome != Some(Outcome::Skipped));
            let (cells, done) = (to_run.clone().count(), to_run.flat_map(|it| it.outcome).count());
            let awaited = awaited.iter().find(|it| it.round == number && it.host == *name);
            let outage = awaited.and_then(|awaited| Outage::of(awaited, host));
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

impl Outage {
    fn of(awaited: &Awaited, host: &Host) -> Option<Self> {
        let name = &awaited.host;
        let (state, wait, remedy) = if awaited.paused_for.is_some() && !awaited.holds_lease {
            let remedy = format!("`muster host resume {}` puts it back to work", runner_of(name));
            (HostState::Paused, host.max_wait(), remedy)
        } else if !host.local && awaited.is_away() && awaited.round_age > PATIENCE {
            let remedy = "it needs `muster serve` on this state and a `muster-runner` pointed at \
                          that, or `local = true` if it is this machine";
            (HostState::Away, host.max_wait(), remedy.into())
        } else {
            (HostState::Sick, host.max_sick_time(true), prose::plain(awaited.sickness.as_ref()?))
        };
        let (wait, word) = (humantime::format_duration(wait), state.as_str());
        let advice = format!("Waiting up to {wait} for {name}, which is {word}: {remedy}.");
        let health = host.health.as_ref().filter(|_| state == HostState::Sick);
        Some(Self { state, advice, health: health.map(ToString::to_string) })
    }
}
