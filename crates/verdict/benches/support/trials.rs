//! Real agents' pass rates, from the trials that their makers submitted to
//! github.com/laude-institute/terminal-bench-leaderboard.

use std::{collections::BTreeMap, error::Error, fs, path::Path};

use fastrand::Rng;

/// Constants were chosen on these set-ups, so no figure is measured on them.
pub const TUNED_ON: [&str; 3] = ["cursor-cli_claude-4-sonnet", "ob1", "openhands_claude-4-sonnet"];

/// A set-up's passes and runs, by task.
type Results = BTreeMap<String, (i32, i32)>;

pub struct Trials {
    setups: BTreeMap<String, Results>,
    /// The beta distribution that fits all cells best.
    prior: (f64, f64),
    pub is_tuning: bool,
}

impl Trials {
    pub fn read(data: &Path, is_tuning: bool) -> Result<Self, Box<dyn Error>> {
        let path = data.join("trials/terminal-bench.csv");
        let table =
            fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let mut setups: BTreeMap<String, Results> = BTreeMap::new();
        for line in table.lines().skip(1) {
            let [setup, task, _, passed, ..] = line.split(',').collect::<Vec<_>>()[..] else {
                return Err(format!("{}: {line:?} has too few columns", path.display()).into());
            };
            let cell = setups.entry(setup.into()).or_default().entry(task.into()).or_default();
            *cell = (cell.0 + i32::from(passed == "1"), cell.1 + 1);
        }
        let prior = fit(&Vec::from_iter(setups.values().flat_map(|it| it.values().copied())));
        Ok(Self { setups, prior, is_tuning })
    }

    pub fn setups(&self) -> Vec<&str> {
        let names = self.setups.keys().map(String::as_str);
        names.filter(|name| TUNED_ON.contains(name) == self.is_tuning).collect()
    }

    /// Five trials only estimate a rate, so each task's is drawn from its posterior.
    pub fn rates(&self, setup: &str, random: &mut Rng) -> Vec<f64> {
        let (a, b) = self.prior;
        let rate = |&(passes, runs): &(i32, i32)| {
            let pass = gamma(a + f64::from(passes), random);
            pass / (pass + gamma(b + f64::from(runs - passes), random))
        };
        self.setups[setup].values().map(rate).collect()
    }

    /// The share of its trials that passed.
    pub fn score(&self, setup: &str) -> f64 {
        let cells = || self.setups[setup].values();
        f64::from(cells().map(|it| it.0).sum::<i32>())
            / f64::from(cells().map(|it| it.1).sum::<i32>())
    }
}

/// By maximum likelihood, over a grid.
fn fit(cells: &[(i32, i32)]) -> (f64, f64) {
    let mut counts: BTreeMap<(i32, i32), f64> = BTreeMap::new();
    cells.iter().for_each(|&cell| *counts.entry(cell).or_default() += 1.0);
    let ln_beta = |a: f64, b: f64| libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    let likelihood = |&(a, b): &(f64, f64)| -> f64 {
        let of = |(&(passes, runs), count): (&(i32, i32), &f64)| {
            count * (ln_beta(a + f64::from(passes), b + f64::from(runs - passes)) - ln_beta(a, b))
        };
        counts.iter().map(of).sum()
    };
    let steps = || (1..=100).map(|step| f64::from(step) / 100.0);
    let grid = steps().flat_map(|a| steps().map(move |b| (a, b)));
    grid.max_by(|a, b| likelihood(a).total_cmp(&likelihood(b))).unwrap_or((1.0, 1.0))
}

/// A gamma variate: a sum of exponentials for the whole part of the shape, and Jöhnk's method for
/// the rest.
fn gamma(shape: f64, random: &mut Rng) -> f64 {
    let mut uniform = || 1.0 - random.f64();
    let whole: f64 = (0..shape as u32).map(|_| -uniform().ln()).sum();
    let part = shape.fract();
    loop {
        let (x, y) = (uniform().powf(1.0 / part), uniform().powf(1.0 / (1.0 - part)));
        if x + y <= 1.0 {
            return whole - x / (x + y) * uniform().ln();
        }
    }
}
