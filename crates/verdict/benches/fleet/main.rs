//! Measures the judge on simulated fleets, and fails if it misses a target.
//!
//! Arguments choose parts by name. `MUSTER_TEST_DATA` names the folder of the real data,
//! `MUSTER_BENCH_SEED` picks another seed, and `MUSTER_BENCH_TRIALS` makes a short run. With
//! `MUSTER_BENCH_TUNING`, the real rates are those that constants may be chosen on.

mod branch;
mod compare;
mod costs;
mod figures;
mod invented;
mod measured;
mod real;
mod recorded;
mod rivals;
#[path = "../support/trials.rs"]
mod trials;

use std::{
    env,
    error::Error,
    path::{Path, PathBuf},
};

use fastrand::Rng;

use crate::{figures::Targets, trials::Trials};

/// The constants were chosen on other seeds.
const SEED: u64 = 20_270_102;
const TRIALS: usize = 2000;

pub struct Run {
    pub trials: usize,
    pub random: Rng,
    pub targets: Targets,
}

type RealPart = fn(&mut Run, &Trials);
type MeasuredPart = fn(&mut Run, &Path, bool) -> Result<(), Box<dyn Error>>;
type InventedPart = fn(&mut Run);

const REAL: [(&str, RealPart); 6] = [
    ("real", real::falls),
    ("promises", real::promises),
    ("pairs", real::pairs),
    ("nights", real::nights),
    ("hosts", real::fleet),
    ("compare", compare::report),
];
const MEASURED: [(&str, MeasuredPart); 3] =
    [("costs", costs::report), ("early", costs::early), ("creep", costs::creep)];
const INVENTED: [(&str, InventedPart); 5] = [
    ("invented", invented::falls),
    ("harder", invented::harder),
    ("repeats", invented::repeats),
    ("decay", invented::decay),
    ("large", invented::large_set),
];

fn main() -> Result<(), Box<dyn Error>> {
    let seed = env::var("MUSTER_BENCH_SEED").map_or(Ok(SEED), |seed| seed.parse())?;
    let trials = env::var("MUSTER_BENCH_TRIALS").map_or(Ok(TRIALS), |trials| trials.parse())?;
    let chosen: Vec<String> = env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|it| it == name);
    let targets = Targets { is_short: trials < TRIALS, missed: Vec::new() };
    let mut run = Run { trials, random: Rng::new(), targets };
    // Each part starts from the seed, so that it gives the same figures alone as among the others.
    let start = |run: &mut Run| {
        run.random.seed(seed);
        println!();
    };
    println!("Seed {seed}, {trials} trials a row");

    if let Some(data) = env::var_os("MUSTER_TEST_DATA").map(PathBuf::from) {
        let is_tuning = env::var_os("MUSTER_BENCH_TUNING").is_some();
        let real = Trials::read(&data, is_tuning)?;
        for (_, part) in REAL.into_iter().filter(|(name, _)| is_chosen(name)) {
            start(&mut run);
            part(&mut run, &real);
        }
        for (_, part) in MEASURED.into_iter().filter(|(name, _)| is_chosen(name)) {
            start(&mut run);
            part(&mut run, &data, is_tuning)?;
        }
        if is_chosen("recorded") {
            start(&mut run);
            recorded::report(&data)?;
        }
    } else {
        println!("Real rates and history are left out, because MUSTER_TEST_DATA is not set");
    }
    for (_, part) in INVENTED.into_iter().filter(|(name, _)| is_chosen(name)) {
        start(&mut run);
        part(&mut run);
    }

    run.targets.missed.iter().for_each(|missed| eprintln!("Missed: {missed}"));
    if run.targets.missed.is_empty() { Ok(()) } else { Err("a target was missed".into()) }
}
