//! The two usual rules, for comparison.

use fastrand::Rng;
use libm::lgamma;

use crate::{
    branch::Rates,
    invented::{HISTORY, HOSTS},
};

const REPEATS: usize = 10;
/// The significance level of a whole round, which its scenarios share.
const LEVEL: f64 = 0.05;

/// Which scenarios a rule calls broken, and how many runs it took.
type Call = (Vec<bool>, usize);
/// Is given the rates before and now.
pub type Rule = fn(&Rates, &Rates, &mut Rng) -> Call;

/// A cell is broken if it fails three times in a row.
pub fn two_retries(_before: &Rates, now: &Rates, random: &mut Rng) -> Call {
    let mut runs = 0;
    let mut is_broken = |rate: f64| {
        (0..3).all(|_| {
            runs += 1;
            random.f64() >= rate
        })
    };
    let cells: Vec<bool> = now.iter().map(|&rate| is_broken(rate)).collect();
    let broken = cells.chunks(HOSTS).map(|hosts| hosts.contains(&true)).collect();
    (broken, runs)
}

/// Each scenario's repeats on all hosts, against its history, by a one-sided Fisher test.
pub fn repeats_and_fisher(before: &Rates, now: &Rates, random: &mut Rng) -> Call {
    let mut failures = |rates: &[f64], runs: usize| -> usize {
        rates.iter().map(|&rate| (0..runs).filter(|_| random.f64() >= rate).count()).sum()
    };
    let (old_runs, new_runs) = (HISTORY * HOSTS, REPEATS * HOSTS);
    let broken = before.chunks(HOSTS).zip(now.chunks(HOSTS)).map(|(before, now_rates)| {
        let (old, new) = (failures(before, HISTORY), failures(now_rates, REPEATS));
        let all = old + new;
        let chance = |k: usize| {
            let ways = ln_choose(new_runs, k) + ln_choose(old_runs, all - k);
            (ways - ln_choose(old_runs + new_runs, all)).exp()
        };
        (new..=all.min(new_runs)).map(chance).sum::<f64>() < LEVEL / (now.len() / HOSTS) as f64
    });
    (broken.collect(), now.len() * REPEATS)
}

fn ln_choose(n: usize, k: usize) -> f64 {
    let ln_factorial = |n: usize| lgamma(n as f64 + 1.0);
    ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
}
