//! What is believed of a cell's pass rate before any of its own results.

use std::{array, collections::BTreeMap, sync::LazyLock};

use crate::rate::Tally;

/// The pass rates that are considered. None is 0 or 1, so no result is ever impossible.
pub(crate) const RATES: [f64; 20] = [
    0.002, 0.02, 0.06, 0.12, 0.2, 0.28, 0.36, 0.44, 0.52, 0.6, 0.67, 0.74, 0.8, 0.85, 0.89, 0.92,
    0.95, 0.97, 0.985, 0.997,
];

/// A number for each of [`RATES`].
pub(crate) type Grid = [f64; RATES.len()];

/// The usual shape counts for this many of a project's own cells.
const USUAL_CELLS: f64 = 8.0;
/// Stopping the fit early keeps it smooth where the results say little.
const FIT_STEPS: usize = 12;
/// However alike a fleet is, any one host may differ.
const MOST_ALIKE: f64 = 0.9;

pub(crate) static LN_RATES: LazyLock<LnRates> = LazyLock::new(|| LnRates::of(RATES));

/// A weight for each rate. They sum to one.
#[derive(Clone)]
pub(crate) struct Prior(pub Grid);

impl Prior {
    /// A scenario that is not noisy nearly always passes, or else never does.
    pub fn steady() -> Self {
        Self::shaped(0.05, 0.92)
    }

    /// Of an agent's tasks, many never pass, many always do, and the rest lie anywhere between.
    fn usual() -> Self {
        Self::shaped(0.25, 0.3)
    }

    /// With these shares at the lowest and the highest rates, and the rest spread evenly.
    fn shaped(never: f64, always: f64) -> Self {
        let last = RATES.len() - 1;
        let edge = |index: usize| match index {
            0 => 0.0,
            _ if index > last => 1.0,
            _ => (RATES[index - 1] + RATES[index]) / 2.0,
        };
        let mut weights: Grid =
            array::from_fn(|index| (1.0 - never - always) * (edge(index + 1) - edge(index)));
        for (step, share) in [0.6, 0.25, 0.15].into_iter().enumerate() {
            weights[step] += never * share;
            weights[last - step] += always * share;
        }
        Self(weights)
    }

    /// The mix of rates that best explains these cells' results, by expectation-maximisation.
    pub fn fitted(cells: impl Iterator<Item = Tally>) -> Self {
        let mut counts: BTreeMap<Tally, f64> = BTreeMap::new();
        for tally in cells.filter(|tally| !tally.is_empty()) {
            *counts.entry(tally).or_default() += 1.0;
        }
        let cells: Vec<(Grid, f64)> = (counts.into_iter())
            .map(|(tally, count)| (relative(LN_RATES.ln_chances(tally)).1, count))
            .collect();

        let usual = Self::usual();
        let mut prior = usual.clone();
        for _ in 0..FIT_STEPS {
            let mut weights = usual.0.map(|weight| weight * USUAL_CELLS);
            for (chances, count) in &cells {
                let belief: Grid = normalised(array::from_fn(|i| prior.0[i] * chances[i]));
                weights.iter_mut().zip(belief).for_each(|(sum, share)| *sum += count * share);
            }
            prior = Self(normalised(weights));
        }
        prior
    }

    pub fn after(&self, results: Tally) -> Self {
        let (_, chances) = relative(LN_RATES.ln_chances(results));
        Self(normalised(array::from_fn(|i| self.0[i] * chances[i])))
    }

    /// For a host that is like its `peers` with the probability `alike`. Its own results then
    /// decide which it is, so a weak host is measured against itself.
    pub fn beside(&self, peers: Tally, alike: f64) -> Self {
        let like_peers = self.after(peers);
        Self(array::from_fn(|i| alike * like_peers.0[i] + (1.0 - alike) * self.0[i]))
    }

    /// How often a host is like its peers, from pairs of their histories.
    pub fn likeness(&self, cells: impl Iterator<Item = (Tally, Tally)>) -> f64 {
        let mut counts: BTreeMap<(Tally, Tally), f64> = BTreeMap::new();
        for pair in cells.filter(|(_, peers)| !peers.is_empty()) {
            *counts.entry(pair).or_default() += 1.0;
        }
        let ratio = |((own, peers), count): ((Tally, Tally), f64)| {
            let (_, chances) = relative(LN_RATES.ln_chances(own));
            (mean(&self.after(peers).0, &chances) / mean(&self.0, &chances), count)
        };
        let ratios: Vec<(f64, f64)> = counts.into_iter().map(ratio).collect();
        let cells: f64 = ratios.iter().map(|(_, count)| count).sum();
        let step = |alike: f64, _| {
            let share = |&(ratio, count): &(f64, f64)| {
                count * alike * ratio / (alike * ratio + 1.0 - alike)
            };
            (ratios.iter().map(share).sum::<f64>() + 1.0) / (cells + 2.0)
        };
        (0..FIT_STEPS).fold(0.5, step).min(MOST_ALIKE)
    }
}

/// The logarithms of passing and of failing, at each of some pass rates.
pub(crate) struct LnRates<const N: usize = { RATES.len() }>([(f64, f64); N]);

impl<const N: usize> LnRates<N> {
    pub fn of(rates: [f64; N]) -> Self {
        Self(rates.map(|rate| (rate.ln(), (1.0 - rate).ln())))
    }

    /// At each rate, the log probability of one sequence of results with this tally.
    pub fn ln_chances(&self, Tally { passes, failures }: Tally) -> [f64; N] {
        self.0.map(|(pass, fail)| f64::from(passes) * pass + f64::from(failures) * fail)
    }
}

/// The greatest of some logarithms, and each number relative to that one, so that none underflows.
pub(crate) fn relative<const N: usize>(logs: [f64; N]) -> (f64, [f64; N]) {
    let greatest = logs.into_iter().fold(f64::NEG_INFINITY, f64::max);
    (greatest, logs.map(|log| (log - greatest).exp()))
}

pub(crate) fn normalised<const N: usize>(weights: [f64; N]) -> [f64; N] {
    let sum: f64 = weights.iter().sum();
    weights.map(|weight| weight / sum)
}

/// The `weights` must sum to one.
pub(crate) fn mean<const N: usize>(weights: &[f64; N], values: &[f64; N]) -> f64 {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

/// Turns logs of weights into probabilities, and gives the log of the weights' sum.
pub(crate) fn normalise(logs: &mut [f64]) -> f64 {
    let greatest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    logs.iter_mut().for_each(|log| *log = (*log - greatest).exp());
    let sum: f64 = logs.iter().sum();
    logs.iter_mut().for_each(|weight| *weight /= sum);
    greatest + sum.ln()
}
