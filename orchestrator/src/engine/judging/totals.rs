//! What a round's attempts say apart from their outcomes: what they cost, and what they ran on.

use std::collections::{BTreeMap, HashSet};

use muster_protocol::{Outcome, measure::Measures};

use super::Observations;
use crate::model::{
    environment::Environments,
    measures::{SetMeasures, Totals, mean, means},
};

impl Observations<'_> {
    /// Of every attempt that was made, since one that does not count took its time too.
    pub fn totals(&self) -> Totals {
        let plan = &self.planned.plan;
        let measured = self.attempts.iter().filter_map(|attempt| {
            let measures = &attempt.graded.as_ref()?.grade.measures;
            Some((plan.written_name(&attempt.scenario), &*attempt.host, measures))
        });
        Totals::of(measured, &plan.measures)
    }

    /// With what only a finished round keeps.
    pub fn final_totals(&self) -> Totals {
        let (plan, mut seen) = (&self.planned.plan, HashSet::new());
        let mut sets: BTreeMap<_, (Vec<_>, Vec<Measures>)> = BTreeMap::new();
        for (attempt, graded) in self.graded() {
            let (case, host) = (&*attempt.scenario, &*attempt.host);
            let has_result = matches!(graded.outcome, Outcome::Passed | Outcome::Failed);
            if has_result && plan.case_id(case).is_some() && seen.insert((case, host)) {
                let (now, baselines) = sets.entry((plan.written_name(case), host)).or_default();
                now.push(&graded.grade.measures);
                baselines.extend(self.earlier.histories.get(case).map(|history| {
                    let level = |(name, values): (&str, _)| Some((name.to_owned(), mean(values)?));
                    history.measures(host).filter_map(level).collect()
                }));
            }
        }
        let mut totals = self.totals();
        for ((set, host), (now, baselines)) in sets {
            let measures = SetMeasures { now: means(now), baseline: means(&baselines) };
            totals.sets.entry(set.into()).or_default().insert(host.into(), measures);
        }
        totals
    }

    pub fn environments(&self) -> Environments {
        let mut environments = Environments::new();
        for attempt in &self.attempts {
            let found = attempt.evidence.as_ref().and_then(|it| it.environment.as_ref());
            let Some(found) = found else { continue };
            let agent =
                self.planned.plan.scenarios.get(&attempt.scenario).and_then(|it| it.agent.as_ref());
            let logged = attempt.graded.as_ref().and_then(|graded| graded.grade.model.as_ref());
            environments.entry(attempt.host.clone()).or_default().update(found, agent, logged);
        }
        environments
    }
}
