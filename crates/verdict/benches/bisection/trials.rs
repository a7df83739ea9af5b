//! Real agents' pass rates, from the trials that their makers submitted to
//! github.com/laude-institute/terminal-bench-leaderboard.

use std::{collections::BTreeMap, error::Error, fs, path::Path};

use fastrand::Rng;

/// The search was tuned on these, so they measure nothing.
const TUNING: [&str; 3] = ["openhands_claude-4-sonnet", "cursor-cli_claude-4-sonnet", "ob1"];

/// Passes and failures.
type Counts = [f64; 2];

pub struct Trials {
    /// By set-up, then by task.
    setups: BTreeMap<String, Vec<Counts>>,
    /// Of the beta distribution that fits all the cells.
    prior: Counts,
}

impl Trials {
    /// Keeps either the set-ups for tuning, or the others.
    pub fn read(data: &Path, tuning: bool) -> Result<Self, Box<dyn Error>> {
        let path = data.join("trials/terminal-bench.csv");
        let table =
            fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let mut cells: BTreeMap<(&str, &str), Counts> = BTreeMap::new();
        for line in table.lines().skip(1) {
            let [setup, task, _trial, passed, ..] = line.split(',').collect::<Vec<_>>()[..] else {
                return Err(format!("{}: {line:?} has too few columns", path.display()).into());
            };
            cells.entry((setup, task)).or_default()[usize::from(passed != "1")] += 1.0;
        }

        let mut setups: BTreeMap<String, Vec<Counts>> = BTreeMap::new();
        for (&(setup, _), &counts) in &cells {
            if TUNING.contains(&setup) == tuning {
                setups.entry(setup.into()).or_default().push(counts);
            }
        }
        if setups.is_empty() {
            return Err(format!("{}: no set-up to draw from", path.display()).into());
        }
        Ok(Self { setups, prior: fit(&Vec::from_iter(cells.into_values())) })
    }

    /// A rate for each task of one set-up.
    pub fn any(&self, rng: &mut Rng) -> Vec<f64> {
        let setup = rng.choice(self.setups.keys()).expect("there is a set-up");
        self.of(setup, rng).expect("it is one of them")
    }

    pub fn of(&self, setup: &str, rng: &mut Rng) -> Option<Vec<f64>> {
        let [a, b] = self.prior;
        let draw = |[passes, failures]: &Counts| beta(a + passes, b + failures, rng);
        Some(self.setups.get(setup)?.iter().map(draw).collect())
    }
}

/// By the chances that one trial of a cell passes, and that two do.
fn fit(cells: &[Counts]) -> Counts {
    let mean = |of: fn(f64, f64) -> f64| {
        let each = cells.iter().map(|&[passes, failures]| of(passes, passes + failures));
        each.sum::<f64>() / cells.len() as f64
    };
    let one = mean(|passes, runs| passes / runs);
    let two = mean(|passes, runs| passes * (passes - 1.0) / (runs * (runs - 1.0)));
    let weight = (one - two) / (two - one * one);
    [one * weight, (1.0 - one) * weight]
}

/// Jöhnk's method, which is quick for shapes as small as these.
fn beta(a: f64, b: f64, rng: &mut Rng) -> f64 {
    loop {
        let [x, y] = [a, b].map(|shape| rng.f64().powf(shape.recip()));
        if x + y <= 1.0 && x + y > 0.0 {
            return x / (x + y);
        }
    }
}
