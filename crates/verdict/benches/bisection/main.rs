//! Measures bisection on simulated commits, and fails if a stated probability does not hold.
//!
//! Arguments pick the rows whose names contain one of them. `--tuning` plays a fifth of the trials,
//! on another seed and on other set-ups: use it while changing the search.

mod rows;
mod score;
#[expect(dead_code, reason = "the other benchmark uses the rest")]
#[path = "../support/trials.rs"]
mod trials;
mod world;

use std::{env, error::Error, path::Path, process::ExitCode, time::Instant};

use fastrand::Rng;
use muster_verdict::bisect::{Probe, Search, Subject};

use crate::{
    rows::{Row, SCENARIOS, SETS, TYPICAL},
    score::{Answer, HEADER, Score},
    trials::Trials,
    world::{SUSPECTS, World},
};

const SEED: u64 = 2_718;
const TUNING_SEED: u64 = 1;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (flags, wanted): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|argument| argument.starts_with("--"));
    let tuning = flags.iter().any(|flag| flag == "--tuning");
    let data = env::var_os("MUSTER_TEST_DATA");
    let trials = data.map(|data| Trials::read(Path::new(&data), tuning)).transpose()?;
    let is_wanted =
        |row: &&Row| wanted.is_empty() || wanted.iter().any(|part| row.name.contains(part));

    let mut status = ExitCode::SUCCESS;
    for (title, rows) in [("One scenario", SCENARIOS), ("A task set", SETS)] {
        println!("\n| {title} {HEADER}");
        for row in rows.iter().filter(is_wanted) {
            let Some(score) = measure(*row, trials.as_ref(), tuning) else {
                eprintln!("Skipped, as its rates are not in MUSTER_TEST_DATA: {}", row.name);
                continue;
            };
            println!("| {} {score}", row.name);
            if !score.is_calibrated() {
                eprintln!("Wrong more often than it stated: {}", row.name);
                status = ExitCode::FAILURE;
            }
            if score.mean_runs() > row.max_runs {
                eprintln!("More than {} runs: {}", row.max_runs, row.name);
                status = ExitCode::FAILURE;
            }
        }
    }
    if wanted.is_empty() {
        println!();
        halve("Plain `git bisect`", 1, 1);
        halve("Five runs a step, good if four pass", 5, 4);
        time_a_probe(10_000, 6, Subject::Noisy);
        time_a_probe(1_000, 6, Subject::Set(5_000));
    }
    Ok(status)
}

fn measure(row: Row, trials: Option<&Trials>, tuning: bool) -> Option<Score> {
    let (seed, count) = if tuning { (TUNING_SEED, row.trials / 5) } else { (SEED, row.trials) };
    let (mut seeds, mut score) = (Rng::with_seed(seed), Score::default());
    for _ in 0..count {
        let mut world = World::new(row, trials, seeds.fork())?;
        score.add(bisect(&mut world), world.culprit);
    }
    Some(score)
}

fn bisect(world: &mut World) -> Answer {
    let Row { hosts, subject, stored: (good, bad), .. } = world.row;
    let mut search = Search::new(SUSPECTS + 1, hosts, subject);
    for host in 0..hosts {
        for case in 0..world.before.len() {
            for commit in (0..good).map(|_| 0).chain((0..bad).map(|_| SUSPECTS)) {
                search.observe(commit, host, case, world.passes(commit, host, case));
            }
        }
    }
    let (mut runs, mut probes) = (0, 0);
    while let Some(Probe { commit, host, cases }) = search.next() {
        (runs, probes) = (runs + cases.len(), probes + 1);
        if !world.deploys[commit] {
            search.exclude(commit);
            continue;
        }
        for case in cases {
            search.observe(commit, host, case, world.passes(commit, host, case));
        }
    }
    Answer { conclusion: search.conclusion(), runs, probes }
}

/// Halves the range at each step, and calls a commit good if `needed` of `repeats` runs pass.
fn halve(name: &str, repeats: u32, needed: usize) {
    let mut seeds = Rng::with_seed(SEED);
    let worlds = (0..TYPICAL.trials).filter_map(|_| World::new(TYPICAL, None, seeds.fork()));
    let errs = |mut world: World| {
        let (mut good, mut bad) = (0, SUSPECTS);
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            if (0..repeats).filter(|_| world.passes(middle, 0, 0)).count() >= needed {
                good = middle;
            } else {
                bad = middle;
            }
        }
        f64::from(world.culprit != Some(bad))
    };
    let wrong = 100.0 * worlds.map(errs).sum::<f64>() / f64::from(TYPICAL.trials);
    println!("{name}, {}: {wrong:.1}% wrong in {} runs", TYPICAL.name, repeats * SUSPECTS.ilog2());
}

/// The slowest case for choosing a probe: results all along the line. A scenario has one on every
/// commit, and each case of a set on ten.
fn time_a_probe(commits: usize, hosts: usize, subject: Subject) {
    let (cases, step) =
        if let Subject::Set(cases) = subject { (cases, commits / 10) } else { (1, 1) };
    let mut rng = Rng::with_seed(SEED);
    let mut search = Search::new(commits, hosts, subject);
    for commit in (0..commits).step_by(step) {
        let rate = if commit < commits / 3 { 0.8 } else { 0.6 };
        for host in 0..hosts {
            (0..cases).for_each(|case| search.observe(commit, host, case, rng.f64() < rate));
        }
    }
    let start = Instant::now();
    let probe = search.next();
    assert!(probe.is_some(), "the search must still be open");
    println!(
        "Choosing a probe for {subject:?}, {commits} commits, {hosts} hosts: {:.0?}",
        start.elapsed()
    );
}
