//! Joins the hosts' results into a probability for each commit, and prices the next run.

use std::ops::Range;

use super::rates::{Fit, Prior, Reading};
use crate::rate::Tally;

/// The prior probability that no host's rate fell anywhere.
const NO_FALL: f64 = 0.1;
/// Keeps a hopeless supposition's odds above zero, so that they can be divided by.
const MIN_LN_FACTOR: f64 = -200.0;

/// A fall touches some of the hosts, and every choice of one or more is as likely as another.
#[derive(Debug)]
pub(super) struct Belief {
    pub no_fall: f64,
    /// The probability that each commit is the culprit. That of the good one is zero.
    pub fell_at: Vec<f64>,
    hosts: Vec<Reading>,
    /// By commit, the probability that any host fell there, were hosts to fall independently at
    /// even odds. Dividing by it adds the condition that one did.
    any_fell: Vec<f64>,
}

impl Belief {
    /// The tallies are by host, then by commit.
    pub(super) fn new(prior: &Prior, tallies: &[Vec<Tally>]) -> Self {
        let commits = tallies[0].len();
        let hosts: Vec<Reading> = tallies.iter().map(|host| prior.read(host)).collect();

        // Summed over every choice of hosts, a commit's Bayes factor is ∏(1 + factor) − 1.
        let ln_products: Vec<f64> = (0..commits)
            .map(|commit| hosts.iter().map(|host| ln_1p_exp(ln_factor(&host.fits[commit]))).sum())
            .collect();
        let any_fell: Vec<f64> = ln_products.iter().map(|ln| -(-ln).exp_m1()).collect();
        let choices = (hosts.len() as f64).exp2() - 1.0;
        let each = (1.0 - NO_FALL) / (commits - 1) as f64 / choices;

        let ln_scale = ln_products[1..].iter().copied().fold(0.0, f64::max);
        let mut fell_at = vec![0.0; commits];
        for commit in 1..commits {
            fell_at[commit] = each * any_fell[commit] * (ln_products[commit] - ln_scale).exp();
        }
        let no_fall = NO_FALL * (-ln_scale).exp();
        let total = no_fall + fell_at.iter().sum::<f64>();
        for weight in &mut fell_at {
            *weight /= total;
        }
        Self { no_fall: no_fall / total, fell_at, hosts, any_fell }
    }

    /// The probability that the culprit is one of these commits.
    pub(super) fn within(&self, commits: Range<usize>) -> f64 {
        self.fell_at[commits].iter().sum()
    }

    /// By commit, the bits that a run on this host is expected to tell about the culprit: the
    /// entropy of its result, less what would remain if the culprit were known.
    pub(super) fn information(&self, host: usize) -> impl Iterator<Item = f64> {
        let Reading { level, fits } = &self.hosts[host];
        let mut pass = self.no_fall * level;
        let mut noise = self.no_fall * entropy(*level);

        // Start with a run that precedes every culprit, then move it past them one at a time.
        let mut steps = Vec::with_capacity(fits.len());
        for ((fit, weight), any_fell) in fits.iter().zip(&self.fell_at).zip(&self.any_fell) {
            let fell = 1.0 / (1.0 + (-ln_factor(fit)).exp()) / any_fell;
            let [before, after] = [fit.before, fit.after].map(|rate| level + fell * (rate - level));
            let noise_before = entropy(before);
            pass += weight * before;
            noise += weight * noise_before;
            steps.push((weight * (after - before), weight * (entropy(after) - noise_before)));
        }
        steps.into_iter().map(move |(pass_step, noise_step)| {
            pass += pass_step;
            noise += noise_step;
            entropy(pass) - noise
        })
    }
}

fn ln_factor(fit: &Fit) -> f64 {
    fit.ln_factor.max(MIN_LN_FACTOR)
}

/// ln(1 + eˣ), without overflow.
fn ln_1p_exp(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// In bits, of a run that passes at this rate.
fn entropy(rate: f64) -> f64 {
    let term = |p: f64| if p > 0.0 { -p * p.log2() } else { 0.0 };
    term(rate) + term(1.0 - rate)
}
