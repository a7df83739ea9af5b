//! The rows of the benchmark's tables.

use muster_verdict::bisect::Subject;

/// The pass rates of a scenario, or of a set's cases, before the culprit.
#[derive(Clone, Copy)]
pub enum Rates {
    All(f64),
    /// Those of any one set-up, or of several if it has too few tasks.
    Real,
    Of(&'static str),
}

/// What the culprit does to them.
#[derive(Clone, Copy)]
pub enum Fall {
    None,
    To(f64),
    Times(f64),
    OddsTimes(f64),
    /// So many of the cases with a rate of 0.9 or more never pass again.
    Break(usize),
    Swap(&'static str),
}

#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    pub subject: Subject,
    pub rates: Rates,
    pub fall: Fall,
    pub hosts: usize,
    pub affected: usize,
    /// The attempts stored for each case and host, at the good commit and at the bad one.
    pub stored: (u32, u32),
    /// The share of the commits between the ends that will not deploy.
    pub undeployable: f64,
    pub trials: u32,
    /// The benchmark fails if the mean number of runs is higher.
    pub max_runs: f64,
}

impl Row {
    const fn stored(self, good: u32, bad: u32) -> Self {
        Self { stored: (good, bad), ..self }
    }

    const fn steady(self) -> Self {
        Self { subject: Subject::Steady, ..self }
    }

    const fn within(self, max_runs: f64) -> Self {
        Self { max_runs, ..self }
    }
}

const fn one(name: &'static str, rates: Rates, fall: Fall) -> Row {
    Row {
        name,
        subject: Subject::Noisy,
        rates,
        fall,
        hosts: 1,
        affected: 1,
        stored: (0, 0),
        undeployable: 0.0,
        trials: 2_000,
        max_runs: f64::INFINITY,
    }
}

const fn fall(name: &'static str, before: f64, after: f64) -> Row {
    one(name, Rates::All(before), Fall::To(after))
}

const fn level(name: &'static str, rate: f64) -> Row {
    one(name, Rates::All(rate), Fall::None)
}

const fn set(name: &'static str, fall: Fall) -> Row {
    Row { subject: Subject::Set(80), trials: 400, ..one(name, Rates::Real, fall) }.stored(10, 1)
}

const fn large(name: &'static str, fall: Fall) -> Row {
    Row { subject: Subject::Set(5_000), trials: 100, ..set(name, fall) }
}

pub const TYPICAL: Row = fall("0.95 to 0.25", 0.95, 0.25).within(50.0);

pub const SCENARIOS: &[Row] = &[
    TYPICAL,
    fall("0.95 to 0.25, stored", 0.95, 0.25).stored(30, 5).within(36.0),
    Row { hosts: 6, affected: 3, ..fall("0.95 to 0.25 on three of six hosts", 0.95, 0.25) },
    Row { undeployable: 0.2, ..fall("0.95 to 0.25, a fifth will not deploy", 0.95, 0.25) },
    fall("1 to 0", 1.0, 0.0),
    fall("0.75 to 0.25", 0.75, 0.25),
    fall("0.75 to 0.25, stored", 0.75, 0.25).stored(30, 5),
    fall("0.5 to 0.1", 0.5, 0.1),
    fall("0.3 to 0", 0.3, 0.0),
    fall("0.95 to 0.6", 0.95, 0.6),
    fall("0.95 to 0.75", 0.95, 0.75),
    fall("0.65 to 0.35", 0.65, 0.35),
    fall("0.6 to 0.4", 0.6, 0.4),
    fall("0.6 to 0.4, stored", 0.6, 0.4).stored(30, 5),
    level("No fall, 0.95", 0.95),
    level("No fall, 0.75", 0.75),
    level("No fall, 0.75, stored", 0.75).stored(30, 5),
    level("No fall, 0.5", 0.5),
    level("No fall, 0.2", 0.2),
    fall("1 to 0, not `noisy`", 1.0, 0.0).steady().within(14.0),
    fall("0.98 to 0, not `noisy`", 0.98, 0.0).steady(),
    fall("0.95 to 0.25, not `noisy`", 0.95, 0.25).steady(),
    fall("0.75 to 0.25, not `noisy`", 0.75, 0.25).steady(),
    one("Real task, to 0", Rates::Real, Fall::To(0.0)),
    one("Real task, halved", Rates::Real, Fall::Times(0.5)),
    one("Real task, halved, stored", Rates::Real, Fall::Times(0.5)).stored(30, 5),
    one("Real task, no fall", Rates::Real, Fall::None),
];

pub const SETS: &[Row] = &[
    set("All fall by a half", Fall::Times(0.5)),
    set("All fall by a fifth", Fall::Times(0.8)),
    set("All fall by a fifth, nothing stored", Fall::Times(0.8)).stored(0, 0),
    Row { hosts: 3, ..set("All fall by a fifth on one of three hosts", Fall::Times(0.8)) },
    set("All fall by a tenth", Fall::Times(0.9)),
    set("All odds fall to a third", Fall::OddsTimes(1.0 / 3.0)),
    Row {
        rates: Rates::Of("orchestrator_claude-4.1-opus"),
        ..set("Claude 4.1 Opus to Qwen 3 Coder", Fall::Swap("orchestrator_qwen-3-coder-480B"))
    },
    set("One case breaks", Fall::Break(1)),
    set("One case breaks, nothing stored", Fall::Break(1)).stored(0, 0),
    set("Three cases break, 3 rounds stored", Fall::Break(3)).stored(3, 1),
    set("No fall", Fall::None),
    set("No fall, nothing stored", Fall::None).stored(0, 0),
    Row { rates: Rates::All(0.6), ..set("All from 0.6 to 0.3, 1 round stored", Fall::To(0.3)) }
        .stored(1, 1),
    Row { rates: Rates::All(0.6), ..set("No fall, all 0.6, 1 round stored", Fall::None) }
        .stored(1, 1),
    large("5,000 cases, all fall by a fifth", Fall::Times(0.8)),
    large("5,000 cases, all fall by 30%", Fall::Times(0.7)),
    large("5,000 cases, 200 break", Fall::Break(200)),
    large("5,000 cases, three break", Fall::Break(3)),
    Row { trials: 20, ..large("5,000 cases, no fall", Fall::None) },
];
