//! Compares hosts or variants on the same cases. `docs/verdicts/compare.md` gives the method.
//!
//! Every case weighs the same however often it was run, so a score or a difference speaks for these
//! cases, and its interval is for the luck of the runs.

mod noise;
#[cfg(test)]
mod tests;
mod wave;

use self::noise::noise;
pub use self::wave::{default_max_runs, first_repeat, next_wave};
use crate::rate::{Tally, wilson};

pub const DEFAULT_MARGIN: f64 = 0.05;
/// The normal quantile for a difference. It is strict since each wave is another chance to be fooled.
const Z: f64 = 2.85;
/// The one at which a score's interval holds 95% of the time, though luck decides when the runs stop.
const SCORE_Z: f64 = 2.3;

#[derive(Clone, Debug, Default)]
pub struct Contender {
    /// In the same order for all contenders.
    pub cases: Vec<Runs>,
    /// Whether its host has left the round.
    pub is_out: bool,
}

/// Those of one contender on one case.
#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// Whether each passed, oldest first.
    pub results: Vec<bool>,
    /// How many gave no result.
    pub errors: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The contender at this position solves more.
    Better(usize),
    /// The difference is within the margin, whichever way it goes.
    Close,
    Open,
}

#[derive(Debug)]
pub struct Pair {
    pub a: usize,
    pub b: usize,
    /// The score of `a` less that of `b`.
    pub difference: Estimate,
    pub decision: Decision,
    /// For each of the shared cases, the variance of one run.
    noise: Vec<f64>,
}

pub struct Comparison<'a> {
    /// Those that have any result, by their positions.
    pub ranked: Vec<usize>,
    /// The cases on which all of those have one. No others count.
    pub cases: Vec<usize>,
    pub pairs: Vec<Pair>,
    contenders: &'a [Contender],
}

impl Runs {
    fn tally(&self) -> Tally {
        self.results.iter().copied().collect()
    }

    pub fn passes(&self) -> u32 {
        self.tally().passes
    }

    /// Zero if it has no result.
    pub fn rate(&self) -> f64 {
        self.tally().mean()
    }
}

impl<'a> Comparison<'a> {
    /// A difference of at most `margin` is small.
    pub fn of(contenders: &'a [Contender], margin: f64) -> Self {
        let has_result =
            |contender: usize, case: usize| !contenders[contender].cases[case].results.is_empty();
        let all_cases = || 0..contenders.first().map_or(0, |first| first.cases.len());
        let mut ranked = Vec::from_iter(0..contenders.len());
        ranked.retain(|&it| all_cases().any(|case| has_result(it, case)));
        let mut cases = Vec::from_iter(all_cases());
        cases.retain(|&case| !ranked.is_empty() && ranked.iter().all(|&it| has_result(it, case)));
        if cases.is_empty() {
            ranked.clear();
        }

        let mut this = Self { ranked, cases, pairs: Vec::new(), contenders };
        let pairs = Vec::from_iter(
            (this.ranked.iter().enumerate())
                .flat_map(|(index, &a)| this.ranked[index + 1..].iter().map(move |&b| (a, b))),
        );
        // The pairs share the chance of an error.
        let z = (Z * Z + 2.0 * (pairs.len() as f64).ln()).sqrt();
        this.pairs = pairs.into_iter().map(|(a, b)| this.pair(a, b, z, margin)).collect();
        this
    }

    /// With its 95% interval. The contender must be ranked.
    pub fn score(&self, contender: usize) -> Estimate {
        let (value, runs) = (self.mean(contender, Runs::rate), self.effective_runs(contender));
        let (low, high) = wilson(value * runs, (1.0 - value) * runs, SCORE_Z);
        Estimate { value, low, high }
    }

    /// The share of cases whose first `k` runs all passed, of those that had so many. Later runs do
    /// not count, since the first ones decided which cases got any.
    pub fn passes_every_time(&self, contender: usize, k: usize) -> Option<f64> {
        let firsts = self.runs(contender).filter_map(|runs| runs.results.get(..k));
        let solid: Tally = firsts.map(|results| !results.contains(&false)).collect();
        (!solid.is_empty()).then(|| solid.mean())
    }

    /// The ranked contenders that no other has beaten.
    pub fn unbeaten(&self) -> Vec<usize> {
        let is_beaten = |contender: usize| {
            let mut own = self.pairs.iter().filter(|it| it.a == contender || it.b == contender);
            own.any(|pair| matches!(pair.decision, Decision::Better(other) if other != contender))
        };
        self.ranked.iter().copied().filter(|&contender| !is_beaten(contender)).collect()
    }

    /// Those that still stand between the runs and a choice. The order of the beaten does not.
    pub fn open_pairs(&self) -> Vec<&Pair> {
        let unbeaten = self.unbeaten();
        let matters = |pair: &Pair| unbeaten.contains(&pair.a) && unbeaten.contains(&pair.b);
        self.pairs.iter().filter(|pair| pair.decision == Decision::Open && matters(pair)).collect()
    }

    fn pair(&self, a: usize, b: usize, z: f64, margin: f64) -> Pair {
        let tallies =
            Vec::from_iter(self.runs(a).zip(self.runs(b)).map(|(a, b)| [a.tally(), b.tally()]));
        let noise = noise(&tallies);
        let variances = tallies
            .iter()
            .zip(&noise)
            .map(|([a, b], noise)| noise * (1.0 / f64::from(a.runs()) + 1.0 / f64::from(b.runs())));
        let error = variances.sum::<f64>().sqrt() / self.cases.len() as f64;
        // Runs that all agree show no noise, but are too few to rule out a rare difference.
        let unseen = z * z / 2.0 / self.effective_runs(a).min(self.effective_runs(b));

        let value = self.mean(a, Runs::rate) - self.mean(b, Runs::rate);
        let reach = (z * error).max(unseen);
        let (low, high) = ((value - reach).max(-1.0), (value + reach).min(1.0));
        let decision = match () {
            () if low > 0.0 => Decision::Better(a),
            () if high < 0.0 => Decision::Better(b),
            () if -margin <= low && high <= margin => Decision::Close,
            () => Decision::Open,
        };
        Pair { a, b, difference: Estimate { value, low, high }, decision, noise }
    }

    fn runs(&self, contender: usize) -> impl Iterator<Item = &Runs> {
        self.cases.iter().map(move |&case| &self.contenders[contender].cases[case])
    }

    fn mean(&self, contender: usize, of: impl Fn(&Runs) -> f64) -> f64 {
        self.runs(contender).map(of).sum::<f64>() / self.cases.len() as f64
    }

    /// How many runs, spread evenly over the cases, would tell as much.
    fn effective_runs(&self, contender: usize) -> f64 {
        self.cases.len() as f64 / self.mean(contender, |runs| 1.0 / runs.results.len() as f64)
    }
}
