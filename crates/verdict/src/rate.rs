//! Counts of passes, and the pass rates that they allow.

use std::{
    iter::Sum,
    ops::{Add, Sub},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The normal quantile that leaves 2.5% on each side.
const Z: f64 = 1.959_964;

/// A pass rate with its 95% Wilson interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub passes: u32,
    pub runs: u32,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// Zero when there are no runs.
    pub fn share(self) -> f64 {
        f64::from(self.passes) / f64::from(self.runs.max(1))
    }
}

pub fn rate(passes: u32, runs: u32) -> Rate {
    let tally = Tally { passes, failures: runs.saturating_sub(passes) };
    let (low, high) = wilson(passes.into(), tally.failures.into(), Z);
    Rate { passes, runs, low, high }
}

/// The counts need not be whole.
pub(crate) fn wilson(passes: f64, failures: f64, z: f64) -> (f64, f64) {
    let n = passes + failures;
    let centre = passes + z * z / 2.0;
    let reach = z * (passes / n.max(1.0) * failures + z * z / 4.0).sqrt();
    let low = if passes == 0.0 { 0.0 } else { (centre - reach) / (n + z * z) };
    let high = if failures == 0.0 { 1.0 } else { (centre + reach) / (n + z * z) };
    (low, high)
}

/// Fisher's exact test, one-sided: if both had the same true rate, the probability that `leader`
/// would get at least as many of all the passes as it did.
pub(crate) fn chance_of_lead(leader: Tally, other: Tally) -> f64 {
    let ln_choose = |n: u32, k: u32| {
        let ln_factorial = |n: u32| libm::lgamma(f64::from(n) + 1.0);
        ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
    };
    let passes = leader.passes + other.passes;
    let ln_all = ln_choose(leader.runs() + other.runs(), passes);
    let chance = |share| {
        (ln_choose(leader.runs(), share) + ln_choose(other.runs(), passes - share) - ln_all).exp()
    };
    (leader.passes..=passes.min(leader.runs())).map(chance).sum::<f64>().min(1.0)
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(default)]
pub(crate) struct Tally {
    pub passes: u32,
    pub failures: u32,
}

impl Tally {
    pub fn record(&mut self, passed: bool) {
        self.passes += u32::from(passed);
        self.failures += u32::from(!passed);
    }

    pub fn runs(self) -> u32 {
        self.passes + self.failures
    }

    /// Zero when there are no runs.
    pub fn mean(self) -> f64 {
        f64::from(self.passes) / f64::from(self.runs().max(1))
    }

    /// Scaled down to this many runs, if it has more.
    pub fn at_most(self, runs: u32) -> Self {
        let passes = (self.mean() * f64::from(runs)).round() as u32;
        if self.runs() > runs { Self { passes, failures: runs - passes } } else { self }
    }

    pub fn rate(self) -> Rate {
        rate(self.passes, self.runs())
    }

    pub fn is_empty(&self) -> bool {
        self.runs() == 0
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { passes: self.passes + other.passes, failures: self.failures + other.failures }
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, part: Self) -> Self {
        Self { passes: self.passes - part.passes, failures: self.failures - part.failures }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), Add::add)
    }
}

impl FromIterator<bool> for Tally {
    fn from_iter<I: IntoIterator<Item = bool>>(results: I) -> Self {
        let one = |passed: bool| Self { passes: passed.into(), failures: (!passed).into() };
        results.into_iter().map(one).sum()
    }
}
