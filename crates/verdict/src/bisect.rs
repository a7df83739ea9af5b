//! Searches a line of commits for the one at which a pass rate, or a task set's score, fell.
//!
//! No single run rules a commit out. Each shifts a probability over all the commits, and the next
//! runs go where they are expected to tell most. `docs/verdicts/bisection.md` has the method and its
//! figures.

mod belief;
mod prior;
mod probe;
mod rates;
mod reading;
mod subset;
#[cfg(test)]
mod tests;

use std::{borrow::Cow, collections::BTreeSet, ops::Range};

use self::{
    belief::Belief,
    prior::Prior,
    reading::{Reading, Results},
};
use crate::rate::Tally;

/// The most probes that one search asks for.
pub const MAX_PROBES: usize = 200;
/// A set may take this many more runs for each case after its first.
const RUNS_FOR_A_CASE: usize = 10;

/// The stated probability at which a search stops.
pub const SURE: f64 = 0.95;
/// Bayes' rule is right on average over the prior, and so too sure of some falls. The odds that it
/// gives are divided by this, for a stated probability to hold whatever the rates are.
const CAUTION: f64 = 3.5;
/// The same for a search that gave up. Luck has misled it already, and a wider range costs no runs.
const RANGE_CAUTION: f64 = 6.0;
/// A case that fails this often on the good commit, and never passes there, has nothing to lose.
const HOPELESS: u32 = 5;

/// Runs that the search asks for: one of each of these cases.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Probe {
    pub commit: usize,
    pub host: usize,
    pub cases: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conclusion {
    /// The first commit with the lower rate, if the search is sure of one.
    pub culprit: Option<usize>,
    /// That the fall is among the candidates or, if there are none, that there is no fall.
    pub probability: f64,
    /// Consecutive commits, each with its share of that probability. Empty if a fall is less likely
    /// than not.
    pub candidates: Vec<(usize, f64)>,
}

/// What is searched.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Subject {
    /// A scenario that is expected to give the same result every time. It is case 0.
    Steady,
    /// A scenario that passes at some rate. It is case 0.
    Noisy,
    /// A task set with this many cases.
    Set(usize),
}

/// Commits, hosts and cases are indexes. One that is out of range is the caller's bug, and panics.
#[derive(Clone, Debug)]
pub struct Search {
    /// A set has none, since its own is fitted to its results.
    prior: Option<Prior>,
    /// By host, then by case.
    cells: Vec<Vec<Cell>>,
    excluded: Vec<bool>,
    probes_left: usize,
    runs_left: usize,
}

#[derive(Clone, Debug, Default)]
struct Cell {
    results: Results,
    preferred: bool,
    retired: bool,
}

impl Cell {
    fn has_passed(&self) -> bool {
        self.results.values().any(|tally| tally.passes > 0)
    }

    /// Only the good commit has a say, or leaving the cell out would bias what the others show.
    fn is_hopeless(&self) -> bool {
        self.results.get(&0).is_some_and(|good| good.passes == 0 && good.failures >= HOPELESS)
    }
}

impl Search {
    /// Commit 0 is said to be good and the last one bad, but neither is taken on trust.
    ///
    /// # Panics
    /// With fewer than two commits, no host, or no case.
    pub fn new(commits: usize, hosts: usize, subject: Subject) -> Self {
        let (prior, cases) = match subject {
            Subject::Steady => (Some(Prior::steady()), 1),
            Subject::Noisy | Subject::Set(1) => (Some(Prior::noisy()), 1),
            Subject::Set(cases) => (None, cases),
        };
        assert!(commits >= 2 && hosts >= 1, "a search needs two commits and a host");
        assert!(cases >= 1, "a set needs a case");
        Self {
            prior,
            cells: vec![vec![Cell::default(); cases]; hosts],
            excluded: vec![false; commits],
            probes_left: MAX_PROBES,
            runs_left: MAX_PROBES + RUNS_FOR_A_CASE * (cases - 1),
        }
    }

    /// Takes in the result of a probe's run, or of a stored attempt.
    pub fn observe(&mut self, commit: usize, host: usize, case: usize, passed: bool) {
        assert!(commit < self.excluded.len(), "there is no commit {commit}");
        self.cells[host][case].results.entry(commit).or_default().record(passed);
    }

    /// Tries this case before others that promise as much. It does not sway what results mean.
    pub fn prefer(&mut self, host: usize, case: usize) {
        self.cells[host][case].preferred = true;
    }

    /// Steps round a commit that cannot be tested. It may still be the culprit.
    pub fn exclude(&mut self, commit: usize) {
        self.excluded[commit] = true;
    }

    /// Asks no more of a host. What it has shown still counts.
    pub fn retire(&mut self, host: usize) {
        self.cells[host].iter_mut().for_each(|cell| cell.retired = true);
    }

    /// As [`Self::retire`], for one of its cases.
    pub fn retire_case(&mut self, host: usize, case: usize) {
        self.cells[host][case].retired = true;
    }

    pub fn has_retired_all(&self) -> bool {
        self.cells.iter().flatten().all(|cell| cell.retired)
    }

    /// The runs that should tell most, or `None` once the search is over. Each answer spends one
    /// of [`MAX_PROBES`], whether or not a result comes back.
    #[expect(clippy::should_implement_trait, reason = "each answer depends on the last result")]
    pub fn next(&mut self) -> Option<Probe> {
        self.probes_left = self.probes_left.checked_sub(1)?;
        let belief = self.belief();
        if self.is_settled(&belief) {
            return None;
        }
        self.choose(&belief).inspect(|probe| self.runs_left -= probe.cases.len())
    }

    /// What the results so far come to.
    pub fn conclusion(&self) -> Conclusion {
        let belief = self.belief();
        if belief.no_fall > 0.5 {
            let probability = stated(belief.no_fall, CAUTION);
            return Conclusion { culprit: None, probability, candidates: vec![] };
        }
        let proven = self.proven(&belief);
        let culprit = proven.as_ref().filter(|block| block.len() == 1).map(|only| only.start);
        let (range, probability) = match proven {
            Some(block) => (block.clone(), stated(belief.within(block), CAUTION)),
            None => self.credible_range(&belief),
        };
        let scale = probability / belief.within(range.clone());
        let candidates = range.map(|commit| (commit, scale * belief.fell_at[commit])).collect();
        Conclusion { culprit, probability, candidates }
    }

    fn cases(&self) -> usize {
        self.cells[0].len()
    }

    fn is_set(&self) -> bool {
        self.prior.is_none()
    }

    fn belief(&self) -> Belief {
        let tried = self.cells.iter().flatten().flat_map(|cell| cell.results.keys());
        let mut cuts = BTreeSet::from([1, self.excluded.len()]);
        cuts.extend(tried.map(|commit| commit + 1));
        let stretches =
            Vec::from_iter(cuts.iter().zip(cuts.iter().skip(1)).map(|(&start, &end)| start..end));

        let readings = self.cells.iter().map(|cells| {
            let totals = cells.iter().map(|cell| cell.results.values().copied().sum::<Tally>());
            let prior =
                self.prior.as_ref().map_or_else(|| Cow::Owned(Prior::set(totals)), Cow::Borrowed);
            let cases = (cells.iter().enumerate())
                .filter(|(_, cell)| !(self.is_set() && cell.is_hopeless()))
                .map(|(case, cell)| (case, &cell.results));
            Reading::new(&prior, cases, &stretches)
        });
        Belief::new(readings.collect(), stretches)
    }

    fn is_settled(&self, belief: &Belief) -> bool {
        stated(belief.no_fall, CAUTION) >= SURE || self.proven(belief).is_some()
    }

    fn proven(&self, belief: &Belief) -> Option<Range<usize>> {
        self.blocks().find(|block| self.is_proven(belief, block.clone()))
    }

    /// The prior alone must blame no commit: some cell has to pass before these and fail after.
    fn is_proven(&self, belief: &Belief, suspects: Range<usize>) -> bool {
        stated(belief.within(suspects.clone()), CAUTION) >= SURE
            && self.cells.iter().flatten().any(|Cell { results, .. }| {
                results.range(..suspects.start).any(|(_, tally)| tally.passes > 0)
                    && results.range(suspects.end - 1..).any(|(_, tally)| tally.failures > 0)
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

    /// The fewest consecutive blocks that are sure to hold the fall, given that there is one. They
    /// come with the probability that there is, and that they do.
    fn credible_range(&self, belief: &Belief) -> (Range<usize>, f64) {
        let fall = 1.0 - belief.no_fall;
        let given_a_fall = |held: f64| stated(held / fall, RANGE_CAUTION);
        let is_enough = |held| given_a_fall(held) >= SURE;
        let mut shortest = 1..self.excluded.len();
        let mut tail = self.blocks().peekable();
        let mut held = 0.0;
        for head in self.blocks() {
            held += belief.within(head.clone());
            while let Some(first) = tail.next_if(|_| is_enough(held)) {
                if head.end - first.start < shortest.len() {
                    shortest = first.start..head.end;
                }
                held -= belief.within(first);
            }
        }
        let probability = stated(fall, CAUTION) * given_a_fall(belief.within(shortest.clone()));
        (shortest, probability)
    }
}

/// The probability that is told to a person, given the one that Bayes' rule gives.
fn stated(probability: f64, caution: f64) -> f64 {
    let probability = probability.clamp(0.0, 1.0);
    probability / (probability + caution * (1.0 - probability))
}
