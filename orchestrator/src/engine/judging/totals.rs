//! What a round's attempts say apart from their outcomes: what they cost, and what they ran on.

use super::Observations;
use crate::model::{environment::Environments, measures::Totals};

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
