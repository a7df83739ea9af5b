//! What is believed before any result: of a case's pass rate, and of the ways in which it may fall.

use std::array;

use indexmap::IndexMap;

use super::rates::{Grid, Likelihood, RATES, dot, near, product};
use crate::{prior::normalised, rate::Tally};

/// The least that counts as a fall of one rate. It lets in the step from 0.99 to 0.8.
const MIN_FALL: f64 = 0.18;
/// The least that counts as the break of one case among many.
const MIN_BREAK: f64 = 0.35;
/// How many cases' worth of say the usual spread of rates has, beside a set's own.
const USUAL_CASES: f64 = 4.0;
const FITTING_STEPS: usize = 40;

/// Weights by the rate before, then by the rate after.
type Table = [Grid; RATES.len()];

#[derive(Clone, Debug)]
pub(super) struct Prior {
    /// Of a rate that did not change.
    pub level: Grid,
    pub falls: Vec<Fall>,
}

/// One way in which a host's results may get worse.
#[derive(Clone, Debug)]
pub(super) struct Fall {
    /// Those of a prior sum to one.
    pub weight: f64,
    /// The odds that it touches any given case.
    pub reach: f64,
    /// Of a case that it touches.
    pub rates: Table,
    /// Whether it touches more cases in a larger set.
    pub is_wide: bool,
}

impl Prior {
    /// Shallow falls weigh most. They are the ones that luck can dress up as a deep fall at another
    /// commit, whereas a deep fall soon shows itself whatever is expected.
    pub(super) fn noisy() -> Self {
        let rates = table(|before, after| {
            if before - after < MIN_FALL {
                return 0.0;
            }
            // Luck seldom makes a rate look solid, so deep falls from one need less doubt.
            (before - after).powi(-3) + if before >= 0.95 { 6.0 } else { 0.0 }
        });
        let level = normalised(RATES.map(|rate| 1.0 + 2.0 * rate));
        Self::single(level, rates)
    }

    /// As [`Self::noisy`], but a third of the falls are from always passing to never.
    pub(super) fn steady() -> Self {
        let Self { mut level, falls } = Self::noisy();
        let mut rates = falls[0].rates;
        let (never, always) = (0, RATES.len() - 1);
        level[always] += 0.5;
        level[never] += 0.125;
        rates[always][never] += 0.5;
        Self::single(normalised(level), scaled(rates))
    }

    fn single(level: Grid, rates: Table) -> Self {
        Self { level, falls: vec![Fall { weight: 1.0, reach: 1.0, rates, is_wide: false }] }
    }

    /// For a task set on one host, given each case's results on all commits together.
    pub(super) fn set(totals: impl ExactSizeIterator<Item = Tally>) -> Self {
        let cases = totals.len() as f64;
        let level = spread(totals);

        let common = |weight, lower: &dyn Fn(f64) -> f64| {
            let rates = array::from_fn(|i| near(lower(RATES[i])).map(|share| level[i] * share));
            Fall { weight, reach: 20.0, rates, is_wide: true }
        };
        let rate_times = |weight, factor: f64| common(weight, &|rate| rate * factor);
        // A weaker model loses most on the cases that were in doubt, and keeps the easy ones.
        let odds_times = |weight, factor: f64| {
            common(weight, &|rate| rate * factor / (rate * factor + 1.0 - rate))
        };

        let broken: Table = array::from_fn(|i| {
            let mut afters = RATES.map(|after| f64::from(RATES[i] - after >= MIN_BREAK));
            afters[0] = 8.0;
            normalised(afters).map(|share| level[i] * share)
        });
        let breaks = |weight, reach| Fall { weight, reach, rates: broken, is_wide: true };
        // Were it to hit a case with nothing to lose, no result could ever rule it out.
        let visible =
            array::from_fn(|i| if RATES[i] > MIN_BREAK { broken[i] } else { Grid::default() });

        let falls = vec![
            rate_times(0.2, 0.93),
            rate_times(0.1, 0.8),
            rate_times(0.05, 0.6),
            rate_times(0.03, 0.2),
            odds_times(0.15, 0.4),
            odds_times(0.05, 0.15),
            Fall { weight: 0.3, reach: 0.5 / cases, rates: scaled(visible), is_wide: false },
            breaks(0.07, 1.0 / cases.sqrt()),
            breaks(0.05, 0.4),
        ];
        Self { level, falls }
    }
}

/// Fits the spread of the cases' rates by expectation-maximisation. A fixed spread would make
/// every set that is unlike it seem to change. It supposes no fall, and so errs towards none.
fn spread(totals: impl Iterator<Item = Tally>) -> Grid {
    let mut counts: IndexMap<Tally, f64> = IndexMap::new();
    for total in totals.filter(|total| total.runs() > 0) {
        *counts.entry(total).or_default() += 1.0;
    }
    let likelihoods = Vec::from_iter(
        counts.iter().map(|(&total, &count)| (Likelihood::of(total).by_rate, count)),
    );

    // Most of an agent's cases nearly always pass, or nearly never.
    let usual = normalised(RATES.map(|rate| (rate * (1.0 - rate)).powf(-0.5)));
    (0..FITTING_STEPS).fold(usual, |spread, _| {
        let mut cases = usual.map(|share| share * USUAL_CASES);
        for (likelihood, count) in &likelihoods {
            let scale = count / dot(&spread, likelihood);
            for (sum, weight) in cases.iter_mut().zip(product(&spread, likelihood)) {
                *sum += scale * weight;
            }
        }
        normalised(cases)
    })
}

fn table(weight: impl Fn(f64, f64) -> f64) -> Table {
    scaled(RATES.map(|before| RATES.map(|after| weight(before, after))))
}

/// So that it sums to one.
fn scaled(table: Table) -> Table {
    let sum: f64 = table.as_flattened().iter().sum();
    table.map(|row| row.map(|weight| weight / sum))
}
