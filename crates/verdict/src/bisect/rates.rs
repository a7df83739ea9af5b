//! Weighs one host's results: did its pass rate fall at a given commit, and from what to what?

use std::array;

use crate::rate::Tally;

/// The pass rates that are considered. None is 0 or 1, so no result is ever impossible.
const RATES: [f64; 11] = [0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99];
/// The fewest steps down [`RATES`] that count as a fall.
const MIN_FALL: usize = 2;

/// A number for each of [`RATES`].
type Grid = [f64; RATES.len()];

/// What is believed of a host's rates before any result.
#[derive(Clone, Debug)]
pub(super) struct Prior {
    /// Of a host whose rate did not change.
    level: Grid,
    /// Of a host whose rate fell: by the rate before, then by the rate after.
    fall: [Grid; RATES.len()],
    ln_pass: Grid,
    ln_fail: Grid,
}

/// One host's results, read on the supposition that a certain commit is the culprit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fit {
    /// How much better a fall explains them than a level rate does, as a log Bayes factor.
    pub ln_factor: f64,
    /// The expected rates on either side, if this host did fall.
    pub before: f64,
    pub after: f64,
}

#[derive(Debug)]
pub(super) struct Reading {
    /// The expected rate, if this host did not fall.
    pub level: f64,
    /// By the supposed culprit.
    pub fits: Vec<Fit>,
}

impl Prior {
    /// Any rates may be, but people keep scenarios that mostly pass, and bisect large falls. A fall
    /// to nothing is played down, since expecting one makes a single pass look like proof.
    pub(super) fn noisy() -> Self {
        Self::new(
            |rate| 0.05 + rate.powi(4),
            |before, after| {
                let caution = if after < 0.05 { 0.2 } else { 1.0 };
                (0.01 + before.powi(8)) * (before - after).powi(2) * caution
            },
        )
    }

    /// Nearly always it passed every time, and now fails every time.
    pub(super) fn steady() -> Self {
        let near_one = |rate: f64| if rate > 0.95 { 1.0 } else { 0.005 };
        let near_zero = |rate: f64| near_one(1.0 - rate);
        Self::new(
            |rate| near_one(rate) + 0.25 * near_zero(rate),
            |before, after| near_one(before) * near_zero(after),
        )
    }

    /// The weights need not sum to one.
    fn new(level: impl Fn(f64) -> f64, fall: impl Fn(f64, f64) -> f64) -> Self {
        let level = RATES.map(level);
        let fall: [Grid; _] =
            array::from_fn(|from| {
                array::from_fn(|to| {
                    if to + MIN_FALL <= from { fall(RATES[from], RATES[to]) } else { 0.0 }
                })
            });
        let level_sum: f64 = level.iter().sum();
        let fall_sum: f64 = fall.as_flattened().iter().sum();
        Self {
            level: level.map(|weight| weight / level_sum),
            fall: fall.map(|row| row.map(|weight| weight / fall_sum)),
            ln_pass: RATES.map(f64::ln),
            ln_fail: RATES.map(|rate| (1.0 - rate).ln()),
        }
    }

    /// Reads one host's tallies, which are by commit.
    pub(super) fn read(&self, tallies: &[Tally]) -> Reading {
        let total = tallies.iter().copied().sum::<Tally>();
        let (ln_scale, likelihood) = self.likelihood(total);
        let weights = product(&self.level, &likelihood);
        let evidence: f64 = weights.iter().sum();
        let ln_level = ln_scale + evidence.ln();

        let mut earlier = Tally::default();
        let mut fit = self.fit(earlier, total, ln_level);
        let mut fits = Vec::with_capacity(tallies.len());
        for &tally in tallies {
            fits.push(fit);
            // Most commits have no results, and so share the fit of the one before.
            if tally != Tally::default() {
                earlier = earlier + tally;
                fit = self.fit(earlier, total - earlier, ln_level);
            }
        }
        Reading { level: dot(&weights, &RATES) / evidence, fits }
    }

    fn fit(&self, earlier: Tally, later: Tally, ln_level: f64) -> Fit {
        let (ln_earlier, earlier) = self.likelihood(earlier);
        let (ln_later, later) = self.likelihood(later);
        let later_rates = product(&later, &RATES);
        let by_before = product(&earlier, &self.fall.map(|row| dot(&row, &later)));
        let evidence: f64 = by_before.iter().sum();
        // It vanishes when very many results show a rise. The rates then carry no weight.
        let divisor = evidence.max(f64::MIN_POSITIVE);
        Fit {
            ln_factor: ln_earlier + ln_later + evidence.ln() - ln_level,
            before: dot(&by_before, &RATES) / divisor,
            after: dot(&earlier, &self.fall.map(|row| dot(&row, &later_rates))) / divisor,
        }
    }

    /// The log of the greatest likelihood, and each rate's likelihood relative to that one.
    fn likelihood(&self, tally: Tally) -> (f64, Grid) {
        let (passes, failures) = (f64::from(tally.passes), f64::from(tally.failures));
        let logs: Grid = array::from_fn(|i| passes * self.ln_pass[i] + failures * self.ln_fail[i]);
        let greatest = logs.into_iter().fold(f64::NEG_INFINITY, f64::max);
        (greatest, logs.map(|log| (log - greatest).exp()))
    }
}

fn product(a: &Grid, b: &Grid) -> Grid {
    array::from_fn(|i| a[i] * b[i])
}

fn dot(a: &Grid, b: &Grid) -> f64 {
    product(a, b).iter().sum()
}
