//! The two usual rules, for comparison.

use fastrand::Rng;
use libm::lgamma;

use crate::branch::{HOSTS, Rates};

const REPEATS: usize = 10;
/// The significance level of a whole round, which its scenarios share.
const LEVEL: f64 = 0.05;

/// Which scenarios a rule calls broken, and how many runs it took.
pub type Call = (Vec<bool>, usize);

/// A cell is broken if it fails three times in a row.
pub fn two_retries(_before: &Rates, now: &Rates, random: &mut Rng) -> Call {
    let mut runs = 0;
    let mut is_broken = |rate: f64| {
        (0..3).all(|_| {
            runs += 1;
            random.f64() >= rate
        })
    };
    let broken = now.iter().map(|rates| rates.map(&mut is_broken).contains(&true)).collect();
    (broken, runs)
}

/// Each scenario's repeats on all hosts, against its history, by a one-sided Fisher test.
pub fn repeats_and_fisher(before: &Rates, now: &Rates, random: &mut Rng) -> Call {
    let mut failures = |rates: &[f64; HOSTS], runs: usize| -> usize {
        rates.iter().map(|&rate| (0..runs).filter(|_| random.f64() >= rate).count()).sum()
    };
    let (old_runs, new_runs) = (crate::HISTORY * HOSTS, REPEATS * HOSTS);
    let broken = before.iter().zip(now).map(|(before, now_rates)| {
        let (old, new) = (failures(before, crate::HISTORY), failures(now_rates, REPEATS));
        let all = old + new;
        let chance = |k: usize| {
            let ways = ln_choose(new_runs, k) + ln_choose(old_runs, all - k);
            (ways - ln_choose(old_runs + new_runs, all)).exp()
        };
        (new..=all.min(new_runs)).map(chance).sum::<f64>() < LEVEL / now.len() as f64
    });
    (broken.collect(), now.len() * new_runs)
}

fn ln_choose(n: usize, k: usize) -> f64 {
    let ln_factorial = |n: usize| lgamma(n as f64 + 1.0);
    ln_factorial(n) - ln_factorial(k) - ln_factorial(n - k)
}
