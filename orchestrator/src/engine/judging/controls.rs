//! What the base, or the last good commit, did when it was run for a round's sake.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use muster_protocol::{DEPLOY, JobId, Outcome, RoundNumber};
use muster_verdict as verdict;

use super::{ByCell, Observations};
use crate::{
    model::{config::runner_of, grade::Grade, plan::Plan},
    store::{self, Db, reruns, rounds},
};

/// Each may cost a deployment, so one round has no more than this.
const MAX_ROUNDS: usize = 24;

#[derive(Default)]
pub(super) struct Controls {
    pub cells: ByCell<Control>,
    /// The runners that could not run a control, or whose time for them is spent.
    spent: HashSet<String>,
    is_spent: bool,
}

#[derive(Default)]
pub(super) struct Control {
    asked: u32,
    attempts: Vec<verdict::Attempt>,
    failures: Vec<Grade>,
    /// The first that gave a result.
    job: Option<JobId>,
}

impl Controls {
    pub async fn load(db: &mut Db, served: RoundNumber, plan: &Plan) -> store::Result<Self> {
        let mut numbers = rounds::sub_rounds(db, served).await?;
        numbers.retain(|(kind, _)| kind.is_control());
        let mut controls = Self::default();
        let mut time: HashMap<String, Duration> = HashMap::new();
        for &(_, number) in &numbers {
            let planned = rounds::planned(db, number).await?;
            let mut seen = Observations::load(db, number, &planned).await?;
            seen.load_failures(db).await?;
            let spent = reruns::spent(db, number).await?;
            controls.add(&seen, &spent);
            for (runner, taken) in spent.by_host {
                *time.entry(runner).or_default() += taken;
            }
        }
        let is_over = |(runner, taken)| (taken >= plan.allowance.max_rerun_time).then_some(runner);
        controls.spent.extend(time.into_iter().filter_map(is_over));
        controls.is_spent = numbers.len() >= MAX_ROUNDS;
        Ok(controls)
    }

    pub fn can_run_on(&self, host: &str) -> bool {
        !self.is_spent && !self.spent.contains(runner_of(host))
    }

    fn add(&mut self, seen: &Observations, spent: &reruns::Spent) {
        let plan = &seen.planned.plan;
        let deployments = plan.hosts.keys().map(|host| (DEPLOY, host.as_str()));
        let mut evidence = seen.evidence();
        for (scenario, host) in plan.cells().chain(deployments) {
            let key = (scenario.to_owned(), host.to_owned());
            let attempts = evidence.remove(&key).unwrap_or_default();
            let fault = seen.faults.get(host);
            if fault.is_some() || scenario == DEPLOY && attempts.iter().any(has_not_passed) {
                self.spent.insert(runner_of(host).to_owned());
            }
            let reruns = spent.by_cell.get(&key).copied().unwrap_or(0);
            let control = self.cells.entry(key).or_default();
            control.asked += plan.repeat.get() + reruns;
            control.attempts.extend(attempts);
            control.attempts.extend(fault.map(|_| Outcome::Error.into()));
        }
        for attempt in seen.attempts.iter().filter(|attempt| attempt.counted) {
            let key = (attempt.scenario.clone(), attempt.host.clone());
            let (Some(control), Some(graded)) = (self.cells.get_mut(&key), &attempt.graded) else {
                continue;
            };
            if matches!(graded.outcome, Outcome::Passed | Outcome::Failed) {
                control.job.get_or_insert(attempt.job);
            }
            if graded.outcome == Outcome::Failed {
                control.failures.push(graded.grade.clone());
            }
        }
    }
}

fn has_not_passed(attempt: &verdict::Attempt) -> bool {
    attempt.outcome != Outcome::Passed
}

impl Control {
    /// Whether it has failed as `grade` did, or worse.
    pub fn has_failed_like(&self, grade: &Grade) -> bool {
        self.failures.iter().any(|own| grade.fails_within(own))
    }

    /// `latest` is the last job in which the round's own commit was to run that cell.
    pub fn for_judge(&self, latest: Option<JobId>) -> verdict::Control {
        verdict::Control {
            asked: self.asked,
            attempts: self.attempts.clone(),
            is_followed: latest.is_some_and(|latest| self.came_before(latest)),
        }
    }

    pub fn came_before(&self, job: JobId) -> bool {
        self.job.is_some_and(|own| own < job)
    }
}
