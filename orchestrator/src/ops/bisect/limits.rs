//! Turns a measure into passes and failures, so that the same search can find where it got worse.
//!
//! A run passes if its value is nearer to the good commit's level than to the bad one's. The runs
//! that set those levels are not shown to the search, since the limit was chosen to part them.

use std::collections::HashMap;

use muster_verdict::{Rule, Rules, centre};

use super::scope::Run;

/// Of a set, the search takes this many cases.
const MAX_CASES: usize = 16;

pub(super) struct Limits {
    /// 1 if a higher value is worse, and otherwise -1.
    sign: f64,
    tolerance: f64,
    /// How many runs on a commit come first, and do not count.
    pub warm_up: u32,
    /// By host and case, times the sign.
    limits: HashMap<(usize, usize), f64>,
}

impl Limits {
    pub fn new(measure: &str, rules: &Rules) -> Self {
        let rule = Rule::of(measure, rules);
        Self {
            sign: rule.better_for(measure).sign().unwrap_or(1.0),
            tolerance: rule.tolerance,
            warm_up: Rule::warms(measure).into(),
            limits: HashMap::new(),
        }
    }

    /// Those that rose most on this host, by the runs that are stored of the two ends.
    pub fn telling_cases(
        &self,
        host: usize,
        cases: usize,
        [good, bad]: &[Vec<Run>; 2],
    ) -> Vec<usize> {
        let (good, bad) = (self.levels(good), self.levels(bad));
        let rise = |case: &usize| {
            let levels = good.get(&(host, *case)).zip(bad.get(&(host, *case)));
            levels.map_or(0.0, |(good, bad)| (bad - good) / good.abs().max(f64::MIN_POSITIVE))
        };
        let mut cases = Vec::from_iter(0..cases);
        cases.sort_by(|a, b| rise(b).total_cmp(&rise(a)));
        cases.truncate(MAX_CASES);
        cases
    }

    pub fn learn(&mut self, [good, bad]: &[Vec<Run>; 2]) {
        let bad = self.levels(bad);
        for (cell, good) in self.levels(good) {
            let half_way = bad.get(&cell).map_or(0.0, |bad| (bad - good) / 2.0);
            self.limits.insert(cell, good + half_way.max(self.tolerance * good.abs()));
        }
    }

    pub fn has(&self, host: usize, case: usize) -> bool {
        self.limits.contains_key(&(host, case))
    }

    pub fn is_empty(&self) -> bool {
        self.limits.is_empty()
    }

    /// A run that failed, or has no value, is no result.
    pub fn apply(&self, run: &Run) -> Option<Run> {
        let passed = self.sign * run.value? <= *self.limits.get(&(run.host, run.case))?;
        Some(Run { passed, ..*run })
    }

    fn levels(&self, runs: &[Run]) -> HashMap<(usize, usize), f64> {
        let mut values: HashMap<_, Vec<f64>> = HashMap::new();
        for run in runs {
            values
                .entry((run.host, run.case))
                .or_default()
                .extend(run.value.map(|it| self.sign * it));
        }
        values.into_iter().filter_map(|(cell, values)| Some((cell, centre(&values)?))).collect()
    }
}
