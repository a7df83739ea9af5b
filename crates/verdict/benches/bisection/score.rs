//! Holds a row's answers against the truth, and against the probabilities that they stated.

use std::fmt;

use muster_verdict::bisect::{Conclusion, SURE};

/// How many standard errors a count may be above what was promised. With some hundred counts, a
/// search that is only just calibrated would still pass most of the time.
const TOLERANCE: f64 = 3.0;

pub const HEADER: &str = "| Named | Of those, wrong | Range | Of those, wrong | No fall \
    | All wrong | Runs | 95th pct | Probes |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|";

pub struct Answer {
    pub conclusion: Conclusion,
    pub runs: usize,
    pub probes: usize,
}

/// Answers of one kind.
#[derive(Clone, Copy, Default)]
struct Claims {
    made: f64,
    wrong: f64,
    /// The number that should be wrong by their stated probabilities, and its variance.
    allowed: f64,
    variance: f64,
}

impl Claims {
    fn add(&mut self, probability: f64, is_true: bool) {
        self.made += 1.0;
        self.wrong += f64::from(!is_true);
        self.allowed += 1.0 - probability;
        self.variance += probability * (1.0 - probability);
    }

    /// One more is let through, since a count near zero is far from normal.
    fn hold(&self) -> bool {
        self.wrong <= self.allowed + TOLERANCE * self.variance.sqrt() + 1.0
    }
}

impl fmt::Display for Claims {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.made == 0.0 {
            return Ok(());
        }
        let [wrong, allowed] = [self.wrong, self.allowed].map(|count| 100.0 * count / self.made);
        write!(f, "{wrong:.1}% ({allowed:.1})")
    }
}

#[derive(Default)]
pub struct Score {
    has_fall: bool,
    named: Claims,
    ranges: Claims,
    all: Claims,
    runs: Vec<usize>,
    probes: usize,
}

impl Score {
    pub fn add(&mut self, Answer { conclusion, runs, probes }: Answer, culprit: Option<usize>) {
        let Conclusion { probability, ref candidates, .. } = conclusion;
        let is_true = match culprit {
            Some(culprit) => candidates.iter().any(|&(commit, _)| commit == culprit),
            None => candidates.is_empty(),
        };
        if conclusion.culprit.is_some() {
            self.named.add(probability, is_true);
        } else if !candidates.is_empty() {
            self.ranges.add(probability, is_true);
        }
        self.all.add(probability, is_true);
        self.has_fall |= culprit.is_some();
        self.runs.push(runs);
        self.probes += probes;
    }

    /// Where nothing fell every commit that is named is wrong, so few may be named at all.
    pub fn is_calibrated(&self) -> bool {
        let trials = self.all.made;
        let (allowed, variance) = (trials * (1.0 - SURE), trials * SURE * (1.0 - SURE));
        self.all.hold()
            && if self.has_fall {
                self.named.hold() && self.ranges.hold()
            } else {
                Claims { allowed, variance, ..self.named }.hold()
            }
    }

    pub fn mean_runs(&self) -> f64 {
        self.runs.iter().sum::<usize>() as f64 / self.all.made
    }
}

/// The cells under [`HEADER`].
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { named, ranges, all, .. } = self;
        for claims in [named, ranges] {
            let shown = if self.has_fall { *claims } else { Claims::default() };
            write!(f, "| {:.1}% | {shown} ", 100.0 * claims.made / all.made)?;
        }
        let no_fall = 100.0 * (all.made - named.made - ranges.made) / all.made;
        let mut runs = self.runs.clone();
        runs.sort_unstable();
        let (mean, high) = (self.mean_runs(), runs[runs.len() * 95 / 100]);
        let probes = self.probes as f64 / all.made;
        write!(f, "| {no_fall:.1}% | {all} | {mean:.0} | {high} | {probes:.0} |")
    }
}
