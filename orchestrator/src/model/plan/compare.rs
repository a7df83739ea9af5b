//! The plan of a round that compares hosts or variants.

use std::num::NonZeroU32;

use indexmap::IndexSet;
use muster_protocol::prose;
use muster_verdict::compare;
use serde::{Deserialize, Serialize};

use super::{Plan, Selection, Work};
use crate::model::config::{Config, Mistake, is_named};

/// Their pairs grow as the square of this.
pub const MAX_CONTENDERS: usize = 16;

/// Who is compared, and when that ends.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CompareTerms {
    pub contenders: Vec<String>,
    pub margin: f64,
    /// Of each contender.
    pub max_runs: u32,
}

impl Plan {
    /// The hosts of `selection` are the contenders, and its `repeat` is that of the first wave.
    pub fn comparing(
        config: &Config,
        selection: &Selection,
        margin: f64,
        max_runs: Option<NonZeroU32>,
    ) -> Result<Self, Mistake> {
        let contenders = contenders(&selection.hosts, config.hosts.keys())?;
        let whole = Self::new(config, selection)?;
        let chains = whole.compared_chains(&contenders)?;
        let work =
            chains.iter().flat_map(|chain| contenders.iter().map(|host| Work { chain, host }));
        let cells = work.flat_map(|work| {
            whole.steps(work).map(move |placed| (&*placed.scenario.name, work.host))
        });
        let mut plan = whole.narrowed(cells);

        let cases = chains.len() as u32;
        let room = max_runs.map_or(u32::MAX, |most| most.get() / cases);
        let repeat = selection.repeat.map_or(compare::first_repeat(cases).min(room), u32::from);
        plan.repeat = NonZeroU32::new(repeat).filter(|_| repeat <= room).ok_or_else(|| {
            let message = format!("the first wave takes {} runs", cases * repeat.max(1));
            Mistake::new(message, "raise --max-runs, or choose fewer cases or a lower --repeat")
        })?;
        let max_runs =
            max_runs.map_or(compare::default_max_runs(cases).max(cases * repeat), u32::from);
        plan.allowance.max_reruns = 0;
        plan.compare = Some(CompareTerms { contenders, margin, max_runs });
        Ok(plan)
    }

    /// Those that are the same on all the contenders. A command that is not noisy says nothing of a
    /// model, so it counts only if there is nothing else.
    pub fn compared_chains(&self, contenders: &[String]) -> Result<Vec<&str>, Mistake> {
        let steps = |chain, host| {
            Vec::from_iter(self.steps(Work { chain, host }).map(|placed| &placed.scenario.name))
        };
        let mut chains = IndexSet::<&str>::from_iter(self.work().map(|work| work.chain));
        chains.retain(|chain| {
            let first = steps(chain, &contenders[0]);
            !first.is_empty() && contenders.iter().all(|host| steps(chain, host) == first)
        });
        let is_noisy = |chain: &&str| {
            let mut steps = self.steps(Work { chain, host: &contenders[0] });
            steps.any(|placed| placed.scenario.is_noisy() || placed.case.is_some())
        };
        if chains.iter().any(is_noisy) {
            chains.retain(is_noisy);
        }
        if chains.is_empty() {
            let message = format!("no scenario runs on all of {}", prose::list(contenders));
            return Err(Mistake::new(message, "choose others, or widen a scenario's `hosts`"));
        }
        Ok(chains.into_iter().collect())
    }
}

/// A host's name stands for all of its variants.
pub fn contenders<'a>(
    names: &[String],
    hosts: impl Iterator<Item = &'a String> + Clone,
) -> Result<Vec<String>, Mistake> {
    let mut contenders = IndexSet::new();
    for name in names {
        let named = Vec::from_iter(hosts.clone().filter(|host| is_named(host, name)));
        if named.is_empty() {
            return Err(Mistake::unknown("host", name, hosts));
        }
        contenders.extend(named.into_iter().cloned());
    }
    if !(2..=MAX_CONTENDERS).contains(&contenders.len()) {
        let message = format!("a comparison takes 2 to {MAX_CONTENDERS} hosts or variants");
        return Err(Mistake::new(message, format!("choose among {}", prose::list(hosts))));
    }
    Ok(contenders.into_iter().collect())
}
