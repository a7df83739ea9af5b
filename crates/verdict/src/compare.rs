//! Compares hosts or variants on the same cases. `docs/verdicts/compare.md` gives the method.
//!
//! Every case weighs the same however often it was run, so a score or a difference speaks for these
//! cases, and its interval is for the luck of the runs. A case with no result could have gone either
//! way, since errors may well come on the hard ones, so the interval allows for both.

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
    /// The cases on which both have a result, each with the variance of one run.
    noise: Vec<(usize, f64)>,
    /// Whether the other cases alone keep it from being settled.
    is_stuck: bool,
}

pub struct Comparison<'a> {
    /// Those that have any result, by their positions.
    ranked: Vec<usize>,
    pub pairs: Vec<Pair>,
    contenders: &'a [Contender],
}

impl Contender {
    /// The cases that have a result.
    pub fn scored(&self) -> impl Iterator<Item = &Runs> + Clone {
        self.cases.iter().filter(|runs| !runs.results.is_empty())
    }

    /// With its 95% interval. None if it has no result.
    pub fn score(&self) -> Option<Estimate> {
        let value = mean(self.scored().map(Runs::rate))?;
        let runs = effective_runs(self.scored());
        let (low, high) = wilson(value * runs, (1.0 - value) * runs, SCORE_Z);
        let known = self.scored().count() as f64 / self.cases.len() as f64;
        Some(Estimate { value, low: low * known, high: high * known + (1.0 - known) })
    }

    /// The share of cases whose first `k` runs all passed, of those that had so many. Later runs do
    /// not count, since the first ones decided which cases got any.
    pub fn passes_every_time(&self, k: usize) -> Option<f64> {
        let firsts = self.cases.iter().filter_map(|runs| runs.results.get(..k));
        mean(firsts.map(|results| f64::from(!results.contains(&false))))
    }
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
        let mut ranked = Vec::from_iter(0..contenders.len());
        ranked.retain(|&it| contenders[it].scored().next().is_some());
        let later = |(index, &a)| ranked[index + 1..].iter().map(move |&b| (a, b));
        let pairs = Vec::from_iter(ranked.iter().enumerate().flat_map(later));
        // The pairs share the chance of an error.
        let z = (Z * Z + 2.0 * (pairs.len() as f64).ln()).sqrt();

        let mut this = Self { ranked, pairs: Vec::new(), contenders };
        this.pairs = pairs.into_iter().map(|(a, b)| this.pair(a, b, z, margin)).collect();
        this
    }

    /// The ranked contenders that no other has beaten.
    pub fn unbeaten(&self) -> Vec<usize> {
        let is_beaten = |contender: usize| {
            let mut own = self.pairs.iter().filter(|it| it.a == contender || it.b == contender);
            own.any(|pair| matches!(pair.decision, Decision::Better(other) if other != contender))
        };
        self.ranked.iter().copied().filter(|&contender| !is_beaten(contender)).collect()
    }

    /// Those that stand in the way of a choice, and that more runs could settle. The order of the
    /// beaten does not matter.
    fn open_pairs(&self) -> Vec<&Pair> {
        let unbeaten = self.unbeaten();
        let open = self.pairs.iter().filter(|it| it.decision == Decision::Open && !it.is_stuck);
        open.filter(|pair| unbeaten.contains(&pair.a) && unbeaten.contains(&pair.b)).collect()
    }

    fn pair(&self, a: usize, b: usize, z: f64, margin: f64) -> Pair {
        let both = self.contenders[a].cases.iter().zip(&self.contenders[b].cases);
        let is_shared =
            |(_, (a, b)): &(usize, (&Runs, &Runs))| !a.results.is_empty() && !b.results.is_empty();
        let (cases, shared): (Vec<_>, Vec<_>) = both.clone().enumerate().filter(is_shared).unzip();
        let tallies = Vec::from_iter(shared.iter().map(|(a, b)| [a.tally(), b.tally()]));
        let noise = noise(&tallies);

        let variances = tallies
            .iter()
            .zip(&noise)
            .map(|([a, b], noise)| noise * (1.0 / f64::from(a.runs()) + 1.0 / f64::from(b.runs())));
        let runs = f64::min(
            effective_runs(shared.iter().map(|it| it.0)),
            effective_runs(shared.iter().map(|it| it.1)),
        );
        // Runs that all agree show no noise, but are too few to rule out a rare difference.
        let unseen = z * z / 2.0 * shared.len() as f64 / runs.max(1.0);
        let all = both.len() as f64;
        let reach = (z * variances.sum::<f64>().sqrt()).max(unseen) / all;

        // A case with no result has the rate 0, and the best that it could have is 1.
        let best = |runs: &Runs| if runs.results.is_empty() { 1.0 } else { runs.rate() };
        let least = both.clone().map(|(a, b)| a.rate() - best(b)).sum::<f64>() / all;
        let most = both.map(|(a, b)| best(a) - b.rate()).sum::<f64>() / all;
        let value = mean(shared.iter().map(|(a, b)| a.rate() - b.rate())).unwrap_or(0.0);
        let (low, high) = ((least - reach).clamp(-1.0, value), (most + reach).clamp(value, 1.0));
        let decision = match () {
            () if low > 0.0 => Decision::Better(a),
            () if high < 0.0 => Decision::Better(b),
            () if -margin <= low && high <= margin => Decision::Close,
            () => Decision::Open,
        };
        Pair {
            a,
            b,
            difference: Estimate { value, low, high },
            decision,
            noise: cases.into_iter().zip(noise).collect(),
            is_stuck: least <= 0.0 && 0.0 <= most && most - least > 2.0 * margin,
        }
    }
}

impl Pair {
    /// The cases on which both have a result.
    pub fn shared(&self) -> impl Iterator<Item = usize> {
        self.noise.iter().map(|&(case, _)| case)
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// How many runs, spread evenly over these cases, would tell as much.
fn effective_runs<'a>(cases: impl Iterator<Item = &'a Runs> + Clone) -> f64 {
    let inverse = mean(cases.clone().map(|runs| 1.0 / runs.results.len() as f64));
    inverse.map_or(0.0, |inverse| cases.count() as f64 / inverse)
}
