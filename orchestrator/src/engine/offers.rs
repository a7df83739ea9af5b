//! Leases jobs to the runners that claim them.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use muster_protocol::{
    Digest, RoundNumber,
    job::{self, Step},
    wire::Claim,
};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::{Coordinator, briefing::brief, context, endings, telemetry};
use crate::{
    model::{plan::JobContext, round::Planned},
    store::{
        self, Db, hosts,
        jobs::{self, Job},
        leases::{self, Grant},
        queue::{self, Pick, Runner},
        rounds, tokens,
    },
};

#[derive(Clone)]
pub(super) struct Claimant {
    pub runner: Runner,
    pub token: Digest,
    pub claim: Claim,
    pub hung_up: CancellationToken,
}

impl Claimant {
    pub fn is_waiting(&self) -> bool {
        !self.hung_up.is_cancelled()
    }

    /// None for a local host's runner, of which a lock allows only one.
    pub fn identity(&self) -> Option<Uuid> {
        (!self.runner.is_local).then_some(self.claim.runner.id)
    }
}

pub(super) enum Offer {
    Jobs(Vec<job::Job>),
    Nothing,
    /// The host's token no longer counts.
    Revoked,
    /// Another transaction has the host for now.
    HostLocked,
    /// This runner does not hold the host, though it may be able to take it.
    NotHolder,
    /// Its next job is of a round that may not run on this host or variant.
    Barred(RoundNumber, String),
    /// Its next job had no step that could run, and has been ended without it.
    ChainBlocked,
}

/// A locked job, with the plans that it takes to brief a runner.
struct Candidate {
    job: Job,
    planned: Arc<Planned>,
    /// A control gets its commit from another round, and everything else from its own.
    source: Arc<Planned>,
}

impl Coordinator {
    /// An offer for each claimant, in their order. No two may be for one host.
    pub(super) async fn offers(&self, claimants: &[Claimant]) -> store::Result<Vec<Offer>> {
        let mut tx = store::begin_by_index(self.pool()).await?;
        let names = Vec::from_iter(claimants.iter().map(|it| &*it.runner.host));
        let locked = hosts::lock_free(&mut tx, &names).await?;
        let issued = claimants.iter().filter(|it| !it.runner.is_local).map(|it| it.token);
        let valid = tokens::hosts(&mut tx, &Vec::from_iter(issued)).await?;
        let refusal = |claimant: &Claimant| {
            if !claimant.runner.is_local && !valid.contains_key(&claimant.token) {
                return Some(Offer::Revoked);
            }
            let Some(holder) = locked.get(&claimant.runner.host) else {
                return Some(Offer::HostLocked);
            };
            claimant.identity().is_some_and(|it| *holder != Some(it)).then_some(Offer::NotHolder)
        };

        let eligible = claimants.iter().filter(|claimant| refusal(claimant).is_none());
        let eligible = HashMap::from_iter(eligible.map(|it| (&*it.runner.host, it)));
        let claims = Vec::from_iter(eligible.values().map(|it| (&it.runner, &it.claim)));
        let picks = queue::next_for(&mut tx, &claims, self.last_round()).await?;
        let mut offers = HashMap::new();
        if picks.is_empty() {
            // A commit would wait for the disk, only to record the locks.
            tx.rollback().await?;
        } else {
            offers = self.lease(&mut tx, &picks, &eligible).await?;
            tx.commit().await?;
        }

        // Not in the transaction, where it would lock a round after its jobs.
        let is_leased = |pick: &&Pick| matches!(offers.get(&pick.runner), Some(Offer::Jobs(_)));
        let first_jobs = picks.iter().filter(|pick| pick.starts_round).filter(is_leased);
        for round in BTreeSet::from_iter(first_jobs.map(|pick| pick.round)) {
            rounds::mark_running(&mut *self.db().await?, round).await?;
        }
        let offer = |claimant: &Claimant| {
            offers.remove(&claimant.runner.host).or(refusal(claimant)).unwrap_or(Offer::Nothing)
        };
        Ok(claimants.iter().map(offer).collect())
    }

    /// By host.
    async fn lease(
        &self,
        db: &mut Db,
        picks: &[Pick],
        claimants: &HashMap<&str, &Claimant>,
    ) -> store::Result<HashMap<String, Offer>> {
        let candidates = self.candidates(db, picks).await?;
        let jobs = Vec::from_iter(candidates.iter().map(|it| (&*it.planned, &it.job)));
        let contexts = context::load_all(db, &jobs).await?;

        let (mut offers, mut starts) = (HashMap::new(), Vec::new());
        for (candidate, mut context) in candidates.iter().zip(contexts) {
            let Candidate { job, planned, source } = candidate;
            context.commit = &source.commit;
            if planned.plan.bars(&planned.plan.hosts[&job.host]) {
                offers.insert(job.runner.clone(), Offer::Barred(job.round, job.host.clone()));
            } else if let Some(step) = first_step(job, &context) {
                starts.push((candidate, context, step));
            } else {
                endings::finish(db, &planned.plan, job).await?;
                offers.insert(job.runner.clone(), Offer::ChainBlocked);
            }
        }

        // As late as can be: the job of a runner that has hung up would wait out its lease.
        starts.retain(|(Candidate { job, .. }, ..)| claimants[&*job.runner].is_waiting());
        let grants = starts.iter().map(|(Candidate { job, .. }, _, step)| Grant {
            job: job.id,
            claim: claimants[&*job.runner].claim.id,
            step: &step.scenario,
        });
        let tokens = leases::grant(db, &Vec::from_iter(grants)).await?;
        let picks: HashMap<_, _> = picks.iter().map(|pick| (pick.job, pick)).collect();
        let mut won: HashMap<String, Vec<job::Job>> = HashMap::new();
        for (Candidate { job, source, .. }, context, step) in starts {
            let briefing = brief(job, picks[&job.id], tokens[&job.id], &context, source, step);
            won.entry(job.runner.clone()).or_default().push(briefing);
        }
        offers.extend(won.into_iter().map(|(runner, jobs)| (runner, Offer::Jobs(jobs))));
        Ok(offers)
    }

    async fn candidates(&self, db: &mut Db, picks: &[Pick]) -> store::Result<Vec<Candidate>> {
        for round in BTreeSet::from_iter(picks.iter().map(|pick| pick.round)) {
            telemetry::trace(db, round).await?;
        }
        let mut candidates = Vec::new();
        for job in jobs::lock_free(db, &Vec::from_iter(picks.iter().map(|pick| pick.job))).await? {
            // A job that a claim had won before may have ended a moment ago.
            if job.token.is_none() || job.leased {
                let planned = self.planned(db, job.round).await?;
                let source = self.planned(db, job.source_round()).await?;
                candidates.push(Candidate { job, planned, source });
            }
        }
        Ok(candidates)
    }
}

fn first_step(job: &Job, context: &JobContext) -> Option<Step> {
    let step = match job.control_of {
        Some(_) => context.control_step(),
        None => context.step(context.next_scenario()?)?,
    };
    Some(telemetry::with_traceparent(job, step))
}
