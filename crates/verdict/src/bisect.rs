//! Searches a line of commits for the one at which a pass rate fell.
//!
//! No single run rules a commit out. Each shifts a probability over all the commits, and the next
//! run goes where it is expected to tell most. `docs/verdicts/bisection.md` has the method and its figures.

mod belief;
mod rates;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::{belief::Belief, rates::Prior};
use crate::rate::Tally;

/// The most probes that one search asks for. Stored attempts do not count.
pub const MAX_RUNS: usize = 200;

/// The probability at which the search of a noisy scenario stops.
const SURE_IF_NOISY: f64 = 0.95;
/// Other scenarios can afford more: it costs them a few runs, and outlasts a flake.
const SURE_IF_STEADY: f64 = 0.995;
/// A run that is expected to tell less than this, in bits, is not worth a host's time.
const MIN_INFORMATION: f64 = 1e-5;

/// A run that the search asks for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Probe {
    pub commit: usize,
    pub host: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conclusion {
    /// The first commit with the lower rate, if the search is sure of one.
    pub culprit: Option<usize>,
    /// That the fall is among the candidates or, if there are none, that there is no fall.
    pub probability: f64,
    /// Consecutive commits, each with the probability that it is the culprit. Empty if a fall is
    /// less likely than not.
    pub candidates: Vec<(usize, f64)>,
}

/// Commits and hosts are indexes. One that is out of range is the caller's bug, and panics.
#[derive(Clone, Debug)]
pub struct Search {
    prior: Prior,
    sure: f64,
    /// By host, then by commit.
    tallies: Vec<Vec<Tally>>,
    excluded: Vec<bool>,
    retired: Vec<bool>,
    runs_left: usize,
}

impl Search {
    /// Commit 0 is said to be good and the last one bad, but neither is taken on trust.
    ///
    /// # Panics
    /// With fewer than two commits, or no host.
    pub fn new(commits: usize, hosts: usize, noisy: bool) -> Self {
        assert!(commits >= 2 && hosts >= 1, "a search needs two commits and a host");
        Self {
            prior: if noisy { Prior::noisy() } else { Prior::steady() },
            sure: if noisy { SURE_IF_NOISY } else { SURE_IF_STEADY },
            tallies: vec![vec![Tally::default(); commits]; hosts],
            excluded: vec![false; commits],
            retired: vec![false; hosts],
            runs_left: MAX_RUNS,
        }
    }

    /// Takes in the result of a probe, or of a stored attempt.
    pub fn observe(&mut self, commit: usize, host: usize, passed: bool) {
        self.tallies[host][commit].record(passed);
    }

    /// Steps round a commit that cannot be tested. It may still be the culprit.
    pub fn exclude(&mut self, commit: usize) {
        self.excluded[commit] = true;
    }

    /// Asks no more of a host. What it has shown still counts.
    pub fn retire(&mut self, host: usize) {
        self.retired[host] = true;
    }

    /// The run that should tell most, or `None` once the search is over. Each answer spends one of
    /// [`MAX_RUNS`], whether or not a result comes back.
    #[expect(clippy::should_implement_trait, reason = "each answer depends on the last result")]
    pub fn next(&mut self) -> Option<Probe> {
        self.runs_left = self.runs_left.checked_sub(1)?;
        let belief = Belief::new(&self.prior, &self.tallies);
        if self.is_settled(&belief) {
            return None;
        }
        (0..self.retired.len())
            .filter(|&host| !self.retired[host])
            .flat_map(|host| {
                let bits = belief.information(host).enumerate();
                bits.map(move |(commit, bits)| (Probe { commit, host }, bits))
            })
            .filter(|&(probe, bits)| !self.excluded[probe.commit] && bits >= MIN_INFORMATION)
            .max_by(|(_, a), (_, b)| a.total_cmp(b))
            .map(|(probe, _)| probe)
    }

    /// What the results so far come to.
    pub fn conclusion(&self) -> Conclusion {
        let belief = Belief::new(&self.prior, &self.tallies);
        if belief.no_fall > 0.5 {
            return Conclusion { culprit: None, probability: belief.no_fall, candidates: vec![] };
        }
        let culprit = self.culprit(&belief);
        let range = culprit.map_or_else(|| self.credible_range(&belief), |only| only..only + 1);
        Conclusion {
            culprit,
            probability: belief.within(range.clone()).min(1.0),
            candidates: range.map(|commit| (commit, belief.fell_at[commit])).collect(),
        }
    }

    fn is_settled(&self, belief: &Belief) -> bool {
        belief.no_fall >= self.sure || self.blocks().any(|block| self.is_proven(belief, block))
    }

    fn culprit(&self, belief: &Belief) -> Option<usize> {
        (1..self.excluded.len()).find(|&commit| self.is_proven(belief, commit..commit + 1))
    }

    /// The prior alone must blame no commit: some host has to pass before these and fail after.
    fn is_proven(&self, belief: &Belief, suspects: Range<usize>) -> bool {
        belief.within(suspects.clone()) >= self.sure
            && self.tallies.iter().any(|host| {
                host[..suspects.start].iter().any(|tally| tally.passes > 0)
                    && host[suspects.end - 1..].iter().any(|tally| tally.failures > 0)
            })
    }

    /// The suspects, in groups that no probe can tell apart: a commit with the excluded ones just
    /// before it.
    fn blocks(&self) -> impl Iterator<Item = Range<usize>> {
        self.excluded[1..].split_inclusive(|excluded| !excluded).scan(1, |start, block| {
            let range = *start..*start + block.len();
            *start = range.end;
            Some(range)
        })
    }

    /// The fewest consecutive blocks that are sure to hold the fall, given that there is one.
    fn credible_range(&self, belief: &Belief) -> Range<usize> {
        let needed = self.sure * (1.0 - belief.no_fall);
        let mut shortest = 1..self.excluded.len();
        let mut tail = self.blocks().peekable();
        let mut held = 0.0;
        for head in self.blocks() {
            held += belief.within(head.clone());
            while let Some(first) = tail.next_if(|_| held >= needed) {
                if head.end - first.start < shortest.len() {
                    shortest = first.start..head.end;
                }
                held -= belief.within(first);
            }
        }
        shortest
    }
}
