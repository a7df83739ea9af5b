//! Joins the hosts' results into a probability for each commit, and prices the next run.

use std::{iter, ops::Range};

use super::{
    reading::{Group, Reading},
    subset::{Member, Subset},
};
use crate::prior::normalise;

/// The prior probability that no host's rate fell anywhere.
const NO_FALL: f64 = 0.38;
/// A fall touches some of the hosts, and every choice of one or more is as likely as another.
const HOST_ODDS: f64 = 1.0;

#[derive(Debug)]
pub(super) struct Belief {
    pub no_fall: f64,
    /// The probability that each commit is the culprit. That of the good one is zero.
    pub fell_at: Vec<f64>,
    pub hosts: Vec<Reading>,
    /// The suspects, cut wherever there is a result.
    stretches: Vec<Range<usize>>,
    /// By host, then by stretch, the probability that the host fell if the culprit is there.
    fell: Vec<Vec<f64>>,
}

impl Belief {
    pub(super) fn new(hosts: Vec<Reading>, stretches: Vec<Range<usize>>) -> Self {
        let suspects: usize = stretches.iter().map(Range::len).sum();
        let mut fell = vec![Vec::new(); hosts.len()];
        let mut weights = vec![NO_FALL.ln()];
        for (at, stretch) in stretches.iter().enumerate() {
            let members = Vec::from_iter(
                hosts.iter().map(|host| Member::new(HOST_ODDS, host.hypotheses[at].ln_factor)),
            );
            let subset = Subset::of(HOST_ODDS, members.iter().map(|&member| (member, 1)));
            for (fell, member) in fell.iter_mut().zip(members) {
                fell.push(member.touched() / subset.any_touched);
            }
            let prior = (1.0 - NO_FALL) * stretch.len() as f64 / suspects as f64;
            weights.push(prior.ln() + subset.ln_factor);
        }
        normalise(&mut weights);

        let by_commit = (stretches.iter().zip(&weights[1..]))
            .flat_map(|(stretch, weight)| stretch.clone().map(|_| *weight / stretch.len() as f64));
        let fell_at = iter::once(0.0).chain(by_commit).collect();
        Self { no_fall: weights[0], fell_at, hosts, stretches, fell }
    }

    /// The probability that the culprit is one of these commits.
    pub(super) fn within(&self, commits: Range<usize>) -> f64 {
        self.fell_at[commits].iter().sum()
    }

    /// The bits that are still unknown about the culprit.
    pub(super) fn entropy(&self) -> f64 {
        self.fell_at.iter().chain([&self.no_fall]).copied().map(surprise).sum()
    }

    /// By commit, the bits that a run of one of these cases is expected to tell about the culprit:
    /// the entropy of its result, less what would remain if the culprit were known.
    pub(super) fn information(&self, host: usize, group: &Group) -> Vec<f64> {
        let mut pass = self.no_fall * group.level;
        let mut noise = self.no_fall * entropy(group.level);

        // Start with a run that precedes every culprit, then move it past them one at a time.
        let mut steps = vec![(0.0, 0.0)];
        for (at, stretch) in self.stretches.iter().enumerate() {
            let (each, commits) = (self.fell_at[stretch.start], stretch.len());
            let shifts = self.hosts[host].shifts(group, at);
            let [before, after] = shifts.map(|shift| group.level + self.fell[host][at] * shift);
            let noise_before = entropy(before);
            pass += each * commits as f64 * before;
            noise += each * commits as f64 * noise_before;
            let step = (each * (after - before), each * (entropy(after) - noise_before));
            steps.extend(iter::repeat_n(step, commits));
        }
        let bits = steps.into_iter().map(|(pass_step, noise_step)| {
            pass += pass_step;
            noise += noise_step;
            entropy(pass) - noise
        });
        bits.collect()
    }
}

/// In bits, of a run that passes at this rate.
fn entropy(rate: f64) -> f64 {
    surprise(rate) + surprise(1.0 - rate)
}

/// One outcome's term of an entropy.
fn surprise(probability: f64) -> f64 {
    if probability > 0.0 { -probability * probability.log2() } else { 0.0 }
}
