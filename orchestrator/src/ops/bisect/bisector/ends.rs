//! Before a measure is searched for, the runs of the good and the bad commit that set its limits.

use muster_protocol::RoundNumber;
use muster_verdict::bisect::Probe;

use super::{Bisector, ProbeResult};
use crate::{
    model::{config::Mistake, round::NewRound},
    ops::{bisect::limits::Limits, error::Result},
};

/// How many runs of each end give its level.
const RUNS_FOR_A_LEVEL: u32 = 4;

impl<Play: AsyncFn(&NewRound) -> Result<RoundNumber>> Bisector<'_, Play> {
    pub(super) async fn find_limits(&mut self, measure: &str) -> Result<Limits> {
        let mut limits = Limits::new(measure, &self.question.plan.measures);
        let ([good, bad], mut db) = (self.question.ends(), self.pool.acquire().await?);
        let stored = [
            self.scope.stored_runs(good, &mut db).await?,
            self.scope.stored_runs(bad, &mut db).await?,
        ];
        drop(db);
        for host in 0..self.scope.hosts.len() {
            let cases = limits.telling_cases(host, self.scope.cases.len(), &stored);
            let mut ends = [Vec::new(), Vec::new()];
            for (runs, commit) in ends.iter_mut().zip([0, self.question.commits.len() - 1]) {
                let probe = Probe { commit, host, cases: cases.clone() };
                if let ProbeResult::Runs(made) =
                    self.play(&probe, limits.warm_up, RUNS_FOR_A_LEVEL).await?
                {
                    self.runs += made.len();
                    *runs = made;
                }
            }
            limits.learn(&ends);
            let unmeasured = (0..self.scope.cases.len()).filter(|&case| !limits.has(host, case));
            unmeasured.for_each(|case| self.search.retire_case(host, case));
        }
        if limits.is_empty() {
            let (scenario, good) = (&self.question.scenario, good.short());
            let message =
                format!("no run of `{scenario}` at {good} passed and gave the measure `{measure}`");
            let remedy =
                "check the name in `muster report --json`, or give --good a commit that passes";
            return Err(Mistake::new(message, remedy).into());
        }
        Ok(limits)
    }
}
