//! One attempt, in its place.

use muster_guard::Policy;
use muster_protocol::{
    AttemptId, Commit, JobId, Outcome, RoundNumber,
    evidence::{File, Log},
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Paging, round::Attempt, timeline::Scope};
use crate::{
    engine::grading::guard_policy,
    model::{config::Check, plan::Plan},
    store::{
        self, Db, attempts,
        branch::{self, Peer},
        rounds,
        test_reports::{self, Case},
    },
};

#[derive(Serialize, JsonSchema)]
pub struct PlacedAttempt {
    pub round: RoundNumber,
    pub commit: Commit,
    pub scenario: String,
    pub case: Option<String>,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub job: JobId,
    #[serde(flatten)]
    pub attempt: Attempt,
    /// Those that its checks collected, and its test reports.
    pub files: Vec<File>,
    /// The attempts that count in its cell, in order.
    pub cell_attempts: Vec<Peer>,
    /// Passes to compare it with: the same host's on the last good commit, then one from each host
    /// of this round.
    pub passing: Vec<Peer>,
    #[serde(skip)]
    pub scope: Option<Scope>,
}

/// Those that failed come first.
#[derive(Serialize, JsonSchema)]
pub struct TestCases {
    pub tests: Vec<Case>,
    pub next: Option<i64>,
}

impl PlacedAttempt {
    pub async fn load(db: &mut Db, id: AttemptId) -> store::Result<Option<Self>> {
        let Some(stored) = attempts::get(db, id).await? else { return Ok(None) };
        let planned = rounds::planned(db, stored.round).await?;
        let evidence = stored.evidence.clone().unwrap_or_default();

        let (mut cell, mut passing) = (Vec::new(), Vec::<Peer>::new());
        for peer in branch::peers(db, &stored, planned.depth).await? {
            let is_new = !passing.iter().any(|it| (it.round, &it.host) == (peer.round, &peer.host));
            if peer.outcome == Some(Outcome::Passed) && peer.id != id && is_new {
                passing.push(peer.clone());
            }
            if (peer.round, &peer.host) == (stored.round, &stored.host) {
                cell.push(peer);
            }
        }
        passing.sort_by_key(|peer| {
            (peer.round == stored.round, planned.plan.hosts.get_index_of(&peer.host))
        });
        Ok(Some(Self {
            round: stored.round,
            commit: planned.commit.clone(),
            scenario: planned.plan.written_name(&stored.scenario).into(),
            case: planned.plan.case_id(&stored.scenario).map(Into::into),
            host: stored.host.clone(),
            job: stored.job,
            scope: scope(&stored, &planned.plan),
            files: (evidence.files.into_values().chain(evidence.command_reports.into_values()))
                .flatten()
                .chain(evidence.reports)
                .collect(),
            attempt: stored.into(),
            cell_attempts: cell,
            passing,
        }))
    }

    pub async fn tests(&self, db: &mut Db, paging: Paging) -> store::Result<TestCases> {
        let reports = self.attempt.grade.tests.as_ref().map_or(&[][..], |tests| &tests.reports);
        let mut tests =
            test_reports::some_cases(db, reports, paging.offset(), paging.to_fetch()).await?;
        let next = paging.cut(&mut tests, |_| paging.offset() + paging.limit() as i64);
        Ok(TestCases { tests, next })
    }
}

pub(super) async fn load_scope(db: &mut Db, id: AttemptId) -> store::Result<Option<Scope>> {
    let Some(stored) = attempts::get(db, id).await? else { return Ok(None) };
    Ok(scope(&stored, &rounds::planned(db, stored.round).await?.plan))
}

/// Its own turns, under the policies that it was held to.
fn scope(stored: &attempts::Attempt, plan: &Plan) -> Option<Scope> {
    let evidence = stored.evidence.as_ref()?;
    let checks = plan.scenarios.get(&stored.scenario).map_or(&[][..], |it| &it.scenario.checks);
    let Some(Log::Collected { content, earlier_turns, subagents }) = evidence.log.clone() else {
        return None;
    };
    let live = evidence.policy.clone().and_then(|policy| serde_json::from_value(policy).ok());
    let of_checks = checks.iter().filter_map(|check| match check {
        Check::Guard { consecutive, total, policy } => {
            guard_policy(policy.as_deref(), *consecutive, *total, evidence.policy.is_some()).ok()
        }
        _ => None,
    });
    let policies = live.map(Policy::live).into_iter().chain(of_checks).collect();
    Some(Scope { log: content, subagents, after: Some(earlier_turns), policies })
}
