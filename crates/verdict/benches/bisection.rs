//! Measures bisection on simulated commits, beside plain `git bisect` and five runs a step.

use std::{process::ExitCode, time::Instant};

use fastrand::Rng;
use muster_verdict::bisect::Search;

/// The priors were tuned on seed 1, so this is another.
const SEED: u64 = 2_718;
/// The commits after the good one. Each is as likely to be the culprit.
const SUSPECTS: usize = 64;

const MIN_RIGHT_PERCENT: f64 = 95.0;
const MAX_MEAN_RUNS: f64 = 22.0;

#[derive(Clone, Copy)]
struct Case {
    before: f64,
    after: f64,
    noisy: bool,
    hosts: usize,
    affected: usize,
    /// The attempts stored for each host, at the good commit and at the bad one.
    stored: (u32, u32),
    /// The share of the commits between the ends that will not deploy.
    undeployable: f64,
    trials: u32,
}

const PLAIN: Case = Case {
    before: 0.95,
    after: 0.25,
    noisy: true,
    hosts: 1,
    affected: 1,
    stored: (0, 0),
    undeployable: 0.0,
    trials: 2_000,
};

const TARGET: Case = Case { trials: 10_000, ..PLAIN };

const TARGETS: [(&str, Case); 2] = [
    ("0.95 to 0.25, nothing stored", TARGET),
    ("0.95 to 0.25, 30 + 5 attempts stored", Case { stored: (30, 5), ..TARGET }),
];

const OTHERS: [(&str, Case); 12] = [
    ("1 to 0, not `noisy`", Case { before: 1.0, after: 0.0, noisy: false, ..PLAIN }),
    ("0.98 to 0, not `noisy`", Case { before: 0.98, after: 0.0, noisy: false, ..PLAIN }),
    ("0.95 to 0.25, not `noisy`", Case { noisy: false, ..PLAIN }),
    ("1 to 0", Case { before: 1.0, after: 0.0, ..PLAIN }),
    ("0.75 to 0.25", Case { before: 0.75, ..PLAIN }),
    ("0.75 to 0.25, 30 + 5 attempts stored", Case { before: 0.75, stored: (30, 5), ..PLAIN }),
    ("0.95 to 0.6", Case { after: 0.6, ..PLAIN }),
    ("0.95 to 0.25 on three of six hosts", Case { hosts: 6, affected: 3, ..PLAIN }),
    ("0.95 to 0.25, a fifth will not deploy", Case { undeployable: 0.2, ..PLAIN }),
    ("No fall, 0.95", Case { affected: 0, ..PLAIN }),
    ("No fall, 0.75", Case { before: 0.75, affected: 0, ..PLAIN }),
    (
        "No fall, 0.75, 30 + 5 attempts stored",
        Case { before: 0.75, affected: 0, stored: (30, 5), ..PLAIN },
    ),
];

/// One trial's truth, which a method sees only through runs.
struct World {
    case: Case,
    culprit: usize,
    affected: Vec<bool>,
    deploys: Vec<bool>,
    rng: Rng,
    runs: u32,
}

impl World {
    fn new(case: Case, mut rng: Rng) -> Self {
        let mut affected: Vec<bool> = (0..case.hosts).map(|host| host < case.affected).collect();
        rng.shuffle(&mut affected);
        let deploys = (0..=SUSPECTS)
            .map(|commit| commit == 0 || commit == SUSPECTS || rng.f64() >= case.undeployable)
            .collect();
        Self { case, culprit: rng.usize(1..=SUSPECTS), affected, deploys, rng, runs: 0 }
    }

    fn passes(&mut self, commit: usize, host: usize) -> bool {
        let fallen = self.affected[host] && commit >= self.culprit;
        self.rng.f64() < if fallen { self.case.after } else { self.case.before }
    }

    /// A failed deploy costs a run too.
    fn run(&mut self, commit: usize, host: usize) -> Option<bool> {
        self.runs += 1;
        self.deploys[commit].then(|| self.passes(commit, host))
    }

    /// The culprit, with the commits that cannot be told from it. Empty if nothing fell.
    fn best_answer(&self) -> Vec<usize> {
        if self.case.affected == 0 {
            return Vec::new();
        }
        let hidden = |commit: &usize| !self.deploys[*commit];
        let first = self.culprit - (0..self.culprit).rev().take_while(hidden).count();
        let last = self.culprit + (self.culprit..).take_while(hidden).count();
        (first..=last).collect()
    }
}

enum Answer {
    Commit(usize),
    Range(Vec<usize>),
    NoFall,
}

fn muster(world: &mut World) -> Answer {
    let Case { hosts, noisy, stored: (good, bad), .. } = world.case;
    let mut search = Search::new(SUSPECTS + 1, hosts, noisy);
    for host in 0..hosts {
        for (commit, attempts) in [(0, good), (SUSPECTS, bad)] {
            (0..attempts).for_each(|_| search.observe(commit, host, world.passes(commit, host)));
        }
    }
    while let Some(probe) = search.next() {
        match world.run(probe.commit, probe.host) {
            Some(passed) => search.observe(probe.commit, probe.host, passed),
            None => search.exclude(probe.commit),
        }
    }
    let conclusion = search.conclusion();
    match conclusion.culprit {
        Some(commit) => Answer::Commit(commit),
        None if conclusion.candidates.is_empty() => Answer::NoFall,
        None => Answer::Range(conclusion.candidates.iter().map(|&(commit, _)| commit).collect()),
    }
}

/// Halves the range at each step, and calls a commit good if `needed` of `repeats` runs pass.
fn halve(world: &mut World, repeats: usize, needed: usize) -> Answer {
    let (mut good, mut bad) = (0, SUSPECTS);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        let passes = (0..repeats).filter(|_| world.run(middle, 0) == Some(true)).count();
        if passes >= needed {
            good = middle;
        } else {
            bad = middle;
        }
    }
    Answer::Commit(bad)
}

/// The shares are percentages of the trials.
struct Score {
    right: f64,
    mean_runs: f64,
}

/// Prints one row of the table.
fn measure(name: &str, case: Case, method: impl Fn(&mut World) -> Answer) -> Score {
    let mut seeds = Rng::with_seed(SEED);
    let [mut right, mut wrong_commit, mut other_range, mut missed] = [0_u32; 4];
    let mut runs = Vec::new();
    for _ in 0..case.trials {
        let mut world = World::new(case, seeds.fork());
        let best = world.best_answer();
        match method(&mut world) {
            Answer::Commit(commit) if best == [commit] => right += 1,
            Answer::Range(range) if range.len() > 1 && best == range => right += 1,
            Answer::NoFall if best.is_empty() => right += 1,
            Answer::Commit(_) => wrong_commit += 1,
            Answer::Range(_) => other_range += 1,
            Answer::NoFall => missed += 1,
        }
        runs.push(world.runs);
    }
    runs.sort_unstable();
    let mean_runs = f64::from(runs.iter().sum::<u32>()) / f64::from(case.trials);
    let runs_p95 = runs[runs.len() * 95 / 100];
    let [right, wrong_commit, other_range, missed] = [right, wrong_commit, other_range, missed]
        .map(|count| 100.0 * f64::from(count) / f64::from(case.trials));
    println!(
        "| {name} | {right:.1}% | {wrong_commit:.1}% | {other_range:.1}% | {missed:.1}% \
         | {mean_runs:.1} | {runs_p95} |"
    );
    Score { right, mean_runs }
}

/// The slowest case for choosing a probe: every commit has a result on every host.
fn time_a_long_history() {
    let (commits, hosts) = (10_000, 6);
    let mut rng = Rng::with_seed(SEED);
    let mut search = Search::new(commits, hosts, true);
    for commit in 0..commits {
        let rate = if commit < commits / 3 { 0.8 } else { 0.6 };
        (0..hosts).for_each(|host| search.observe(commit, host, rng.f64() < rate));
    }
    let start = Instant::now();
    let probes = std::iter::from_fn(|| search.next()).take(10).count().max(1);
    let each = start.elapsed().div_f64(probes as f64);
    println!(
        "\nChoosing a probe among {commits} commits with results on {hosts} hosts: {each:.0?}"
    );
}

fn main() -> ExitCode {
    println!("Bisection over {SUSPECTS} commits\n");
    println!("| Case | Right | Wrong commit | Other range | Fall missed | Mean runs | 95th pct |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    measure("Plain `git bisect`, 0.95 to 0.25", TARGET, |world| halve(world, 1, 1));
    measure("Five runs a step, good if 3 pass", TARGET, |world| halve(world, 5, 3));
    measure("Five runs a step, good if 4 pass", TARGET, |world| halve(world, 5, 4));
    let scores = TARGETS.map(|(name, case)| (name, measure(name, case, muster)));
    for (name, case) in OTHERS {
        measure(name, case, muster);
    }
    time_a_long_history();

    let mut status = ExitCode::SUCCESS;
    for (name, score) in scores {
        if score.right < MIN_RIGHT_PERCENT || score.mean_runs > MAX_MEAN_RUNS {
            eprintln!("Missed {MIN_RIGHT_PERCENT}% right in {MAX_MEAN_RUNS} runs: {name}");
            status = ExitCode::FAILURE;
        }
    }
    status
}
