//! The model: how much better a fall explains some results than the baselines do.

use std::f64::consts::LN_2;

use libm::lgamma;

use crate::rate::Tally;

/// The share of clean rounds that may be called failed.
const FALSE_ALARMS: f64 = 0.02;
/// A smaller suite gets the bar of one this large, so that a lone failure never clears it.
const MIN_SCENARIOS: usize = 10;

/// What a sudden fall leaves of the pass rate. Each is as likely as the others.
pub(crate) const SUDDEN: &[f64] = &[0.02, 0.15, 0.3, 0.45];
/// The same for slow decay, which shows while it is still shallow.
pub(crate) const SLOW: &[f64] = &[0.4, 0.6, 0.8];

/// How likely a fall is to be on exactly one host, on any set of hosts, or on all of them.
const SPREADS: [f64; 3] = [0.15, 0.7, 0.15];

/// How likely a host is to be like the others, before its own history is seen.
const ALIKE: f64 = 0.9;
/// A host that is like the others borrows at most this many of their runs.
const MAX_BORROWED: f64 = 60.0;

/// The Bayes factor that settles a regression. With no fall, a Bayes factor ever reaches `b` with
/// probability at most `1 / b`, however the reruns are chosen; the scenarios share the allowance.
pub(crate) fn bar(scenarios: usize) -> f64 {
    scenarios.max(MIN_SCENARIOS) as f64 / FALSE_ALARMS
}

/// A belief about a pass rate: a beta distribution, by its weights for each result.
#[derive(Clone, Copy)]
pub(crate) struct Beta {
    passes: f64,
    failures: f64,
}

impl Beta {
    /// A noisy scenario may pass at any rate. Any other is expected to pass.
    pub fn prior(noisy: bool) -> Self {
        if noisy {
            Self { passes: 1.0, failures: 0.5 }
        } else {
            Self { passes: 8.0, failures: 0.4 }
        }
    }

    pub fn after(self, seen: Tally) -> Self {
        self.after_weighted(seen, 1.0)
    }

    fn after_weighted(self, Tally { passes, failures }: Tally, weight: f64) -> Self {
        Self {
            passes: self.passes + weight * f64::from(passes),
            failures: self.failures + weight * f64::from(failures),
        }
    }

    pub fn mean(self) -> f64 {
        self.passes / (self.passes + self.failures)
    }

    /// The log probability of one sequence of results with this tally.
    fn ln_chance(self, seen: Tally) -> f64 {
        let ln_beta = |Self { passes: a, failures: b }| lgamma(a) + lgamma(b) - lgamma(a + b);
        ln_beta(self.after(seen)) - ln_beta(self)
    }
}

/// The log probability of one sequence of results at a pass rate strictly between 0 and 1.
pub(crate) fn ln_chance_at(rate: f64, seen: Tally) -> f64 {
    f64::from(seen.passes) * rate.ln() + f64::from(seen.failures) * (1.0 - rate).ln()
}

/// The same, after `rate` has suffered one of `falls`.
pub(crate) fn ln_chance_fallen(rate: f64, falls: &[f64], seen: Tally) -> f64 {
    ln_sum(falls.iter().map(|left| ln_chance_at(rate * left, seen))) - (falls.len() as f64).ln()
}

/// One host's results, and what they are measured against.
pub(crate) struct Sample {
    pub baseline: Tally,
    pub seen: Tally,
}

impl Sample {
    /// The log Bayes factor for a fall on this host. Its own history decides how far it is taken
    /// to be like the `others`, so a weak host is measured against itself.
    fn ln_factor(&self, others: Tally, prior: Beta, falls: &[f64]) -> f64 {
        let borrowed = (MAX_BORROWED / f64::from(others.runs().max(1))).min(1.0);
        let alike = prior.after_weighted(others, borrowed);
        let odds_apart = (1.0 - ALIKE) / ALIKE
            * (prior.ln_chance(self.baseline) - alike.ln_chance(self.baseline)).exp();
        let beliefs = [(alike, 1.0), (prior, odds_apart)]
            .map(|(belief, odds)| (belief.after(self.baseline), odds / (1.0 + odds_apart)));

        let rate = beliefs.iter().map(|(belief, weight)| weight * belief.mean()).sum();
        let steady = beliefs.map(|(belief, weight)| weight.ln() + belief.ln_chance(self.seen));
        ln_chance_fallen(rate, falls, self.seen) - ln_sum(steady.into_iter())
    }
}

/// The evidence that one scenario's pass rate fell.
pub(crate) struct Odds {
    /// The Bayes factor for a fall on some host against a fall on none.
    pub factor: f64,
    /// For each sample, the probability that its host is among those that fell, if any did.
    pub blame: Vec<f64>,
}

impl Odds {
    pub fn of(samples: &[Sample], noisy: bool, falls: &[f64]) -> Self {
        if samples.is_empty() {
            return Self { factor: 0.0, blame: Vec::new() };
        }
        let fleet: Tally = samples.iter().map(|sample| sample.baseline).sum();
        let hosts: Vec<f64> = (samples.iter())
            .map(|sample| sample.ln_factor(fleet - sample.baseline, Beta::prior(noisy), falls))
            // Keeps the sums below finite, however many runs there are.
            .map(|ln_factor| ln_factor.clamp(-200.0, 200.0))
            .collect();
        let count = hosts.len() as f64;

        // The sum over all non-empty sets of hosts of their factors' product is Π(1 + factor) − 1.
        let ln_product: f64 = hosts.iter().map(|host| host.exp().ln_1p()).sum();
        let ln_sets = ln_minus_one(ln_product);
        let ln_singles = ln_sum(hosts.iter().copied());
        let spreads = [
            SPREADS[0].ln() + ln_singles - count.ln(),
            SPREADS[1].ln() + ln_sets - ln_minus_one(count * LN_2),
            SPREADS[2].ln() + hosts.iter().sum::<f64>(),
        ];
        let ln_factor = ln_sum(spreads.into_iter());

        let [one, set, all] = spreads.map(|spread| (spread - ln_factor).exp());
        let blame = |&host: &f64| {
            let in_set = host - host.exp().ln_1p() + ln_product - ln_sets;
            one * (host - ln_singles).exp() + set * in_set.exp() + all
        };
        Self { factor: ln_factor.exp(), blame: hosts.iter().map(blame).collect() }
    }
}

/// ln Σ eˣ, without overflow.
fn ln_sum(terms: impl Iterator<Item = f64> + Clone) -> f64 {
    let largest = terms.clone().fold(f64::NEG_INFINITY, f64::max);
    largest + terms.map(|term| (term - largest).exp()).sum::<f64>().ln()
}

/// ln(eˣ − 1), without overflow.
fn ln_minus_one(x: f64) -> f64 {
    x + (-(-x).exp_m1()).ln()
}
