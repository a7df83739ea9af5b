//! What each contender of a comparison has made of each case.
//!
//! A case here is a chain, since its steps stand or fall together. A run solves it if they all pass.

use std::collections::HashMap;

use indexmap::IndexMap;
use muster_protocol::{DEPLOY, JobId, Outcome, RoundNumber, measure::Measures};
use muster_verdict::compare::{self, Contender, Runs};

use super::judging::Observations;
use crate::{
    model::{
        config::runner_of,
        grade::Graded,
        measures,
        plan::{Plan, Work, compare::CompareTerms},
    },
    store::{self, Db, jobs},
};

/// A round's runs, by chain and host.
pub struct Results<'a> {
    plan: &'a Plan,
    observations: &'a Observations<'a>,
    runs: HashMap<Work<'a>, Vec<Run>>,
    ended_jobs: HashMap<(String, String), u32>,
}

/// A job that gave a result.
#[derive(Clone, Default)]
pub struct Run {
    pub is_solved: bool,
    pub measures: Measures,
}

impl<'a> Results<'a> {
    pub async fn load(
        db: &mut Db,
        round: RoundNumber,
        plan: &'a Plan,
        observations: &'a Observations<'a>,
    ) -> store::Result<Self> {
        let mut by_job: IndexMap<(JobId, Work), Vec<&Graded>> = IndexMap::new();
        for (attempt, graded) in observations.graded() {
            let Some(placed) = plan.scenarios.get(&attempt.scenario) else { continue };
            let work = Work { chain: &placed.chain, host: &attempt.host };
            by_job.entry((attempt.job, work)).or_default().push(graded);
        }
        let mut runs: HashMap<Work, Vec<Run>> = HashMap::new();
        for ((_, work), steps) in by_job {
            let those = |outcome| steps.iter().filter(|step| step.outcome == outcome).count();
            let is_solved = those(Outcome::Passed) == plan.steps(work).count();
            if is_solved || those(Outcome::Failed) > 0 {
                let parts = steps.iter().map(|step| &step.grade.measures);
                let measures = measures::total(parts, &plan.measures);
                runs.entry(work).or_default().push(Run { is_solved, measures });
            }
        }
        let ended_jobs = jobs::ended_by_chain(db, round).await?;
        let mut this = Self { plan, observations, runs, ended_jobs };
        this.fail_the_blocked();
        Ok(this)
    }

    /// Any other round runs again what has failed, so only its first runs are a fair sample.
    pub fn runs<'b>(&'b self, work: Work<'b>) -> &'b [Run] {
        let runs = self.runs.get(&work).map_or(&[][..], Vec::as_slice);
        let fair = if self.plan.compare.is_some() { u32::MAX } else { self.plan.repeat.get() };
        &runs[..runs.len().min(fair as usize)]
    }

    pub fn contender(&self, host: &str, chains: &[&str]) -> Contender {
        let cases = chains.iter().map(|&chain| {
            let work = Work { chain, host };
            let with_result = self.runs.get(&work).map_or(0, Vec::len) as u32;
            Runs {
                results: self.runs(work).iter().map(|run| run.is_solved).collect(),
                errors: self.ended_jobs(work).saturating_sub(with_result),
            }
        });
        Contender { cases: cases.collect(), is_out: self.why_out(host).is_some() }
    }

    /// The reasons of the host's attempts that ended as `error`, oldest first.
    pub fn errors(&self, host: &str) -> Vec<&'a str> {
        let own = self.observations.graded().filter(|(attempt, _)| attempt.host == host);
        let errors = own.filter(|(_, graded)| graded.outcome == Outcome::Error);
        errors.map(|(_, graded)| graded.grade.reason.as_deref().unwrap_or_default()).collect()
    }

    /// Set if the round has given the host up.
    pub fn why_out(&self, host: &str) -> Option<&'a str> {
        let fault = self.observations.faults.get(host).map(|fault| &*fault.reason);
        let deployment = self.observations.graded().filter(|(attempt, _)| {
            attempt.scenario == DEPLOY && runner_of(&attempt.host) == runner_of(host)
        });
        let failed = deployment.last().filter(|(_, graded)| graded.outcome == Outcome::Failed);
        fault.or(failed.map(|_| "the commit could not be deployed there"))
    }

    /// Nothing, once the comparison is over.
    pub(super) fn next_wave(&self, terms: &'a CompareTerms) -> Vec<(String, String)> {
        let CompareTerms { contenders: hosts, margin, max_runs } = terms;
        let chains = self.plan.compared_chains(hosts).unwrap_or_default();
        let contenders = Vec::from_iter(hosts.iter().map(|host| self.contender(host, &chains)));
        let wave = compare::next_wave(&contenders, *margin, *max_runs).into_iter();
        wave.map(|(host, chain)| (chains[chain].into(), hosts[host].clone())).collect()
    }

    fn ended_jobs(&self, Work { chain, host }: Work) -> u32 {
        self.ended_jobs.get(&(chain.into(), host.into())).copied().unwrap_or(0)
    }

    /// A host that cannot do what a case needs has not solved that case.
    fn fail_the_blocked(&mut self) {
        let plan = self.plan;
        for work in plan.work() {
            let has_only_failed = |needed: &Work| {
                let runs = self.runs.get(needed).filter(|_| needed.host == work.host);
                runs.is_some_and(|runs| runs.iter().all(|run| !run.is_solved))
            };
            if !self.runs.contains_key(&work) && plan.awaited_by(work).iter().any(has_only_failed) {
                self.runs.insert(work, vec![Run::default(); self.ended_jobs(work) as usize]);
            }
        }
    }
}
