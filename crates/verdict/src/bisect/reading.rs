//! Weighs one host's results: did its cases' rates fall at a given commit, and from what to what?

use std::{collections::BTreeMap, ops::Range};

use indexmap::IndexMap;

use super::{
    prior::Prior,
    rates::{Likelihood, RATES, dot, product},
    subset::{Member, Subset},
};
use crate::{prior::normalise, rate::Tally};

/// Up to this many cases, the ways of falling are weighed as Bayes' rule has it.
const SMALL_SET: usize = 80;

/// Of one case on one host, by commit.
pub(super) type Results = BTreeMap<usize, Tally>;

#[derive(Debug)]
pub(super) struct Reading {
    pub groups: Vec<Group>,
    /// By the stretch of commits that is supposed to hold the culprit.
    pub hypotheses: Vec<Hypothesis>,
    /// By a case's results before the culprit and from it on, then by the way of falling.
    fits: IndexMap<(Tally, Tally), Vec<Fit>>,
}

/// Cases with the same results. A large set has few groups, and each is worked out once.
#[derive(Debug)]
pub(super) struct Group {
    pub cases: Vec<usize>,
    /// The expected rate, if it did not fall.
    pub level: f64,
    /// By stretch, an index into [`Reading::fits`].
    fits: Vec<usize>,
}

#[derive(Debug)]
pub(super) struct Hypothesis {
    /// How much better a fall explains the results than level rates do, as a log Bayes factor.
    pub ln_factor: f64,
    /// By the way of falling, its probability over [`Subset::any_touched`].
    weights: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
struct Fit {
    member: Member,
    /// How far the case's expected rates before and after are from its level.
    shifts: [f64; 2],
}

impl Reading {
    pub(super) fn new<'a>(
        prior: &Prior,
        cases: impl Iterator<Item = (usize, &'a Results)>,
        stretches: &[Range<usize>],
    ) -> Self {
        let mut alike: IndexMap<&Results, Vec<usize>> = IndexMap::new();
        for (case, results) in cases {
            alike.entry(results).or_default().push(case);
        }
        let mut reading = Self { groups: vec![], hypotheses: vec![], fits: IndexMap::new() };
        for (results, cases) in alike {
            reading.add_group(prior, results, cases, stretches);
        }
        let subsets = Vec::from_iter((0..stretches.len()).map(|at| reading.subsets(prior, at)));
        let cases = reading.groups.iter().map(|group| group.cases.len()).sum();
        let ln_weights = hedged_weights(prior, &subsets, cases);
        reading.hypotheses = subsets.iter().map(|of| Hypothesis::new(of, &ln_weights)).collect();
        reading
    }

    /// How far a group's expected rates before and after are from its level, if the host fell there.
    pub(super) fn shifts(&self, group: &Group, stretch: usize) -> [f64; 2] {
        let ways = self.fits[group.fits[stretch]].iter().zip(&self.hypotheses[stretch].weights);
        ways.fold([0.0; 2], |[before, after], (Fit { shifts, .. }, weight)| {
            [before + weight * shifts[0], after + weight * shifts[1]]
        })
    }

    fn add_group(
        &mut self,
        prior: &Prior,
        results: &Results,
        cases: Vec<usize>,
        stretches: &[Range<usize>],
    ) {
        let total: Tally = results.values().copied().sum();
        let likelihood = Likelihood::of(total);
        let weights = product(&prior.level, &likelihood.by_rate);
        let evidence: f64 = weights.iter().sum();
        let (level, ln_level) =
            (dot(&weights, &RATES) / evidence, likelihood.ln_greatest + evidence.ln());

        let mut results = results.iter().peekable();
        let (mut earlier, mut latest) = (Tally::default(), None);
        let fits = stretches.iter().map(|stretch| {
            while let Some((_, &tally)) = results.next_if(|&(&commit, _)| commit < stretch.start) {
                (earlier, latest) = (earlier + tally, None);
            }
            *latest.get_or_insert_with(|| {
                let entry = self.fits.entry((earlier, total - earlier));
                let index = entry.index();
                entry.or_insert_with_key(|&split| fit(prior, split, level, ln_level));
                index
            })
        });
        let fits = fits.collect();
        self.groups.push(Group { cases, level, fits });
    }

    /// One for each way of falling.
    fn subsets(&self, prior: &Prior, stretch: usize) -> Vec<Subset> {
        let subsets = prior.falls.iter().enumerate().map(|(way, fall)| {
            let member =
                |group: &Group| (self.fits[group.fits[stretch]][way].member, group.cases.len());
            Subset::of(fall.reach, self.groups.iter().map(member))
        });
        subsets.collect()
    }
}

impl Hypothesis {
    fn new(subsets: &[Subset], ln_weights: &[f64]) -> Self {
        let mut weights = Vec::from_iter(
            subsets.iter().zip(ln_weights).map(|(subset, ln_weight)| ln_weight + subset.ln_factor),
        );
        let ln_factor = normalise(&mut weights);
        for (weight, subset) in weights.iter_mut().zip(subsets) {
            *weight /= subset.any_touched;
        }
        Self { ln_factor, weights }
    }
}

/// The log weight of each way of falling, given the subsets by stretch.
///
/// No way is exactly right, yet thousands of cases would make the nearest one certain, and with it
/// what a run's result means. So the wide ways trail the best of them as they would in a small set.
fn hedged_weights(prior: &Prior, subsets: &[Vec<Subset>], cases: usize) -> Vec<f64> {
    let peak = |way: usize| subsets.iter().map(|of| of[way].ln_factor).fold(f64::MIN, f64::max);
    let ways = || prior.falls.iter().enumerate();
    let best =
        ways().filter(|(_, fall)| fall.is_wide).map(|(way, _)| peak(way)).fold(f64::MIN, f64::max);
    let forgiven = 1.0 - SMALL_SET as f64 / cases.max(SMALL_SET) as f64;
    let weights = ways().map(|(way, fall)| {
        fall.weight.ln() + if fall.is_wide { forgiven * (best - peak(way)) } else { 0.0 }
    });
    weights.collect()
}

/// One for each way of falling. `ln_level` is the log likelihood of the results if nothing fell.
fn fit(prior: &Prior, (earlier, later): (Tally, Tally), level: f64, ln_level: f64) -> Vec<Fit> {
    let [earlier, later] = [earlier, later].map(Likelihood::of);
    let ln_scale = earlier.ln_greatest + later.ln_greatest - ln_level;
    let later_rates = product(&later.by_rate, &RATES);
    let fits = prior.falls.iter().map(|fall| {
        let weigh = |afters| product(&earlier.by_rate, &fall.rates.map(|row| dot(&row, afters)));
        let by_before = weigh(&later.by_rate);
        let evidence: f64 = by_before.iter().sum();
        let member = Member::new(fall.reach, ln_scale + evidence.ln());
        let sums = [dot(&by_before, &RATES), weigh(&later_rates).iter().sum()];
        // It vanishes when very many results show a rise. The rates then carry no weight.
        let divisor = evidence.max(f64::MIN_POSITIVE);
        let touched = member.touched();
        Fit { member, shifts: sums.map(|sum| touched * (sum / divisor - level)) }
    });
    fits.collect()
}
