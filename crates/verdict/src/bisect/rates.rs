//! The pass rates that are considered, and how well each explains some results.

use std::{array, sync::LazyLock};

use crate::{
    prior::{LnRates, relative},
    rate::Tally,
};

/// None is 0 or 1, so no result is ever impossible.
pub(super) const RATES: [f64; 13] =
    [0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];

/// A number for each of [`RATES`].
pub(super) type Grid = [f64; RATES.len()];

/// The likelihood of each rate, relative to the greatest.
pub(super) struct Likelihood {
    pub ln_greatest: f64,
    pub by_rate: Grid,
}

impl Likelihood {
    pub(super) fn of(tally: Tally) -> Self {
        static LOGS: LazyLock<LnRates<{ RATES.len() }>> = LazyLock::new(|| LnRates::of(RATES));
        let (ln_greatest, by_rate) = relative(LOGS.ln_chances(tally));
        Self { ln_greatest, by_rate }
    }
}

/// Shares a weight of one between the two rates nearest to this one, so that its mean is kept.
pub(super) fn near(rate: f64) -> Grid {
    let above = RATES.partition_point(|&point| point < rate).clamp(1, RATES.len() - 1);
    let share = ((rate - RATES[above - 1]) / (RATES[above] - RATES[above - 1])).clamp(0.0, 1.0);
    let mut weights = Grid::default();
    (weights[above - 1], weights[above]) = (1.0 - share, share);
    weights
}

pub(super) fn product(a: &Grid, b: &Grid) -> Grid {
    array::from_fn(|i| a[i] * b[i])
}

pub(super) fn dot(a: &Grid, b: &Grid) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
