//! Shares and means of trials, and the targets that they must meet.

use std::fmt;

use muster_protocol::Verdict;

use crate::branch::Played;

#[derive(Clone, Copy, Default)]
pub struct Share {
    hits: u32,
    trials: u32,
}

impl Share {
    pub fn add(&mut self, is_hit: bool) {
        self.hits += u32::from(is_hit);
        self.trials += 1;
    }

    pub fn percent(self) -> f64 {
        100.0 * f64::from(self.hits) / f64::from(self.trials)
    }

    /// Its standard error, if the truth is this percentage.
    fn error(self, percent: f64) -> f64 {
        (percent * (100.0 - percent) / f64::from(self.trials)).sqrt()
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.trials == 0 { f.write_str("–") } else { write!(f, "{:.1}%", self.percent()) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Mean {
    sum: f64,
    squares: f64,
    trials: f64,
}

impl Mean {
    pub fn add(&mut self, value: f64) {
        self.sum += value;
        self.squares += value * value;
        self.trials += 1.0;
    }

    fn value(self) -> f64 {
        self.sum / self.trials
    }

    fn error(self) -> f64 {
        ((self.squares / self.trials - self.value().powi(2)).max(0.0) / self.trials).sqrt()
    }
}

impl fmt::Display for Mean {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.*}", f.precision().unwrap_or(2), self.value())
    }
}

/// How some rounds ended, and what they cost.
#[derive(Default)]
pub struct Rounds {
    pub failed: Share,
    pub inconclusive: Share,
    pub controlled: Share,
    runs: Mean,
}

impl Rounds {
    pub fn add(&mut self, played: &Played) {
        self.add_verdict(played.judgement.verdict, played.runs);
        self.controlled.add(played.control_rounds > 0);
    }

    pub fn add_verdict(&mut self, verdict: Option<Verdict>, runs: f64) {
        self.failed.add(verdict == Some(Verdict::Failed));
        self.inconclusive.add(verdict == Some(Verdict::Inconclusive));
        self.runs.add(runs);
    }
}

impl fmt::Display for Rounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} / {} / {}", self.failed, self.inconclusive, self.runs)
    }
}

/// The targets that were missed. A short run is allowed its sampling error, and a full one nothing.
pub struct Targets {
    pub is_short: bool,
    pub missed: Vec<String>,
}

impl Targets {
    pub fn at_most(&mut self, name: &str, share: Share, percent: f64) {
        if share.percent() > percent + self.slack(share.error(percent)) {
            self.missed.push(format!("{name}: {share}, and not at most {percent}%"));
        }
    }

    pub fn at_least(&mut self, name: &str, share: Share, percent: f64) {
        if share.percent() < percent - self.slack(share.error(percent)) {
            self.missed.push(format!("{name}: {share}, and not at least {percent}%"));
        }
    }

    /// Of rounds in which nothing changed.
    pub fn clean(&mut self, name: &str, rounds: &Rounds, [failed, inconclusive, runs]: [f64; 3]) {
        self.at_most(&format!("{name}, failed"), rounds.failed, failed);
        self.at_most(&format!("{name}, inconclusive"), rounds.inconclusive, inconclusive);
        self.runs(name, rounds.runs, runs);
    }

    pub fn runs(&mut self, name: &str, runs: Mean, most: f64) {
        if runs.value() > most + self.slack(runs.error()) {
            self.missed.push(format!("{name}: {runs} runs, and not at most {most}"));
        }
    }

    /// Two standard errors.
    fn slack(&self, error: f64) -> f64 {
        if self.is_short { 2.0 * error } else { 0.0 }
    }
}
