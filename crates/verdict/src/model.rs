//! Reads one cell's results in three ways: nothing changed, the commit lowered its pass rate, or
//! the host did.

use std::{array, collections::BTreeMap, rc::Rc, sync::LazyLock};

use crate::{
    prior::{Grid, LN_RATES, LnRates, Prior, RATES, mean, normalise},
    rate::Tally,
};

/// What a fall may leave of a pass rate, the deepest first.
pub(crate) const LEFT: [f64; 8] = [0.02, 0.15, 0.3, 0.45, 0.62, 0.8, 0.9, 0.95];

/// Something for each of [`LEFT`].
pub(crate) type ByFall<T = f64> = [T; LEFT.len()];

static FALLEN: LazyLock<ByFall<LnRates>> =
    LazyLock::new(|| LEFT.map(|left| LnRates::of(RATES.map(|rate| rate * left))));

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sample {
    /// Of earlier rounds.
    pub history: Tally,
    /// The same on the other hosts.
    pub peers: Tally,
    /// Of the base or the last good commit, now.
    pub control: Tally,
    /// Of the commit.
    pub seen: Tally,
}

/// A sample under each hypothesis.
pub(crate) struct Fit {
    /// The pass rate to expect if nothing changed.
    pub rate: f64,
    /// If only the commit's rate is lower.
    pub fall: ByFall<Reading>,
    /// If the control's is lower too.
    pub drift: ByFall<Reading>,
}

#[derive(Clone, Copy)]
pub(crate) struct Reading {
    /// The log Bayes factor against nothing having changed.
    pub ln_factor: f64,
    /// The pass rate that it fell from.
    pub before: f64,
    /// From 0 to 1: how far the cell could be relied on before.
    pub solidity: f64,
}

/// Most cells of a large set have the same results as many others, so each fit is made once.
pub(crate) struct Model {
    prior: Prior,
    /// How often a host's pass rate is that of its peers.
    alike: f64,
    fits: BTreeMap<Sample, Rc<Fit>>,
    rates: BTreeMap<Tally, f64>,
}

impl Model {
    pub fn new(prior: Prior, alike: f64) -> Self {
        Self { prior, alike, fits: BTreeMap::new(), rates: BTreeMap::new() }
    }

    /// The pass rate to expect of a cell with these results.
    pub fn rate_after(&mut self, results: Tally) -> f64 {
        *self.rates.entry(results).or_insert_with(|| mean(&self.prior.after(results).0, &RATES))
    }

    pub fn fit(&mut self, sample: Sample) -> Rc<Fit> {
        let fit = || Rc::new(Fit::of(&self.prior.beside(sample.peers, self.alike), sample));
        Rc::clone(self.fits.entry(sample).or_insert_with(fit))
    }
}

impl Fit {
    fn of(prior: &Prior, Sample { history, control, seen, .. }: Sample) -> Self {
        let ln_prior = prior.0.map(f64::ln);
        let solidities = RATES.map(|rate| rate.powi(4));
        let read = |earlier: Tally, later: Grid| {
            let earlier = LN_RATES.ln_chances(earlier);
            let mut belief = array::from_fn(|i| ln_prior[i] + earlier[i] + later[i]);
            let ln_factor = normalise(&mut belief);
            Reading {
                ln_factor,
                before: mean(&belief, &RATES),
                solidity: mean(&belief, &solidities),
            }
        };
        let level = read(history + control, LN_RATES.ln_chances(seen));
        let fallen = |earlier, later| {
            FALLEN.each_ref().map(|rates| {
                let reading = read(earlier, rates.ln_chances(later));
                Reading { ln_factor: reading.ln_factor - level.ln_factor, ..reading }
            })
        };
        let fall = fallen(history + control, seen);
        let drift = if control.is_empty() { fall } else { fallen(history, control + seen) };
        Self { rate: level.before, fall, drift }
    }
}

/// What one run tells between two pass rates, as a log Bayes factor that can be expected of it.
/// This is four times their Bhattacharyya distance, which is the same whichever is true.
pub(crate) fn information(one: f64, other: f64) -> f64 {
    -4.0 * ((one * other).sqrt() + ((1.0 - one) * (1.0 - other)).sqrt()).ln()
}
