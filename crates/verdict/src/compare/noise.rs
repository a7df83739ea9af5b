//! How much a run of each case is left to chance.
//!
//! Two passes in two runs say little by themselves. In a set whose cases mostly always pass or never
//! do, they say that this one is solid too. So the cases' rates are taken to come from one beta
//! distribution, with some share of the cases on which both contenders have the same. Each candidate
//! for those counts by how well it fits all the results.

use std::collections::BTreeMap;

use crate::{prior::relative, rate::Tally};

const MEANS: [f64; 9] = [0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97];
/// The sums of its two parameters: from rates near 0 or 1, to rates that are all alike.
const STRENGTHS: [f64; 8] = [0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 15.0, 100.0];
/// The share of the cases on which both contenders have the same rate.
const ALIKE: [f64; 6] = [0.0, 0.3, 0.6, 0.8, 0.95, 1.0];
/// With fewer cases that were run twice, luck cannot be told from a case that parts the two. So all
/// is taken for luck.
const MIN_REPEATED: usize = 10;

/// For each case, the variance of one run that the two contenders' results lead one to expect.
pub(super) fn noise(cases: &[[Tally; 2]]) -> Vec<f64> {
    let mut counts: BTreeMap<[Tally; 2], f64> = BTreeMap::new();
    cases.iter().for_each(|&tallies| *counts.entry(tallies).or_default() += 1.0);
    let repeated = cases.iter().filter(|[a, b]| a.runs().min(b.runs()) > 1).count();
    let shares = if repeated >= MIN_REPEATED { &ALIKE[..] } else { &[1.0] };

    // The logarithm of each candidate's likelihood, and what it expects of each kind of case.
    let mut candidates = Vec::new();
    for (mean, strength) in MEANS.iter().flat_map(|mean| STRENGTHS.map(|it| (mean, it))) {
        let prior = Beta(mean * strength, (1.0 - mean) * strength);
        let kinds = Vec::from_iter(counts.keys().map(|&tallies| prior.readings(tallies)));
        for &share in shares {
            let (fits, noises): (Vec<_>, Vec<_>) = kinds.iter().map(|&it| mix(it, share)).unzip();
            let fit: f64 = fits.iter().zip(counts.values()).map(|(fit, count)| fit * count).sum();
            candidates.push((fit, noises));
        }
    }
    let best = candidates.iter().map(|it| it.0).fold(f64::MIN, f64::max);
    let (mut sums, mut total) = (vec![0.0; counts.len()], 0.0);
    for (fit, noises) in candidates {
        let weight = (fit - best).exp();
        sums.iter_mut().zip(noises).for_each(|(sum, noise)| *sum += weight * noise);
        total += weight;
    }
    let expected: BTreeMap<_, _> = counts.keys().zip(sums).collect();
    cases.iter().map(|tallies| expected[tallies] / total).collect()
}

/// The logarithm of the likelihood of a case's results, and the noise to expect after them.
type Reading = (f64, f64);

fn mix([alike, apart]: [Reading; 2], share_alike: f64) -> Reading {
    let parts = [alike.0 + share_alike.ln(), apart.0 + (1.0 - share_alike).ln()];
    let (scale, [of_alike, of_apart]) = relative(parts);
    let total = of_alike + of_apart;
    (scale + total.ln(), (of_alike * alike.1 + of_apart * apart.1) / total)
}

#[derive(Clone, Copy)]
struct Beta(f64, f64);

impl Beta {
    /// If both contenders have one rate on the case, and if each has its own.
    fn readings(self, [a, b]: [Tally; 2]) -> [Reading; 2] {
        let read = |tally| (self.after(tally).ln() - self.ln(), self.after(tally).noise());
        let (of_a, of_b) = (read(a), read(b));
        [read(a + b), (of_a.0 + of_b.0, of_a.1.midpoint(of_b.1))]
    }

    fn after(self, Tally { passes, failures }: Tally) -> Self {
        Self(self.0 + f64::from(passes), self.1 + f64::from(failures))
    }

    /// The logarithm of the beta function.
    fn ln(self) -> f64 {
        libm::lgamma(self.0) + libm::lgamma(self.1) - libm::lgamma(self.0 + self.1)
    }

    /// The mean of p(1 - p).
    fn noise(self) -> f64 {
        self.0 * self.1 / ((self.0 + self.1) * (self.0 + self.1 + 1.0))
    }
}
