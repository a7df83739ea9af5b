//! What real agents' trials cost: on Terminal-Bench, and on local models in
//! github.com/Light-Heart-Labs/MMBT-Messy-Model-Bench-Tests.

use std::{collections::BTreeMap, error::Error, fs, path::Path};

use fastrand::Rng;
use muster_protocol::{
    Outcome,
    measure::{BUILT_IN, Measures, SECONDS, TOKENS_OUT, TOKENS_PER_SECOND},
};
use muster_verdict::Attempt;

use crate::trials::TUNED_ON;

/// Constants were chosen on this local set-up, and on those of [`TUNED_ON`].
const TUNED_ON_LOCAL: &str = "27b";
/// A task with fewer trials shows too little of its noise.
const MIN_TRIALS: usize = 3;
/// So that no value ever comes twice, each draw is off by up to this share.
const JITTER: f64 = 0.05;

#[derive(Clone)]
struct Trial {
    passed: bool,
    measures: Measures,
}

#[derive(Clone)]
pub struct Task(Vec<Trial>);

/// The tasks of each set-up.
pub struct Measured(BTreeMap<String, Vec<Task>>);

impl Measured {
    pub fn read(data: &Path, file: &str, is_tuning: bool) -> Result<Self, Box<dyn Error>> {
        let path = data.join("trials").join(file);
        let table =
            fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
        let mut lines = table.lines().map(|line| Vec::from_iter(line.split(',')));
        let columns = lines.next().unwrap_or_default();
        let mut setups: BTreeMap<String, BTreeMap<&str, Vec<Trial>>> = BTreeMap::new();
        for fields in lines {
            let [setup, task, _, verdict, ..] = fields[..] else {
                return Err(format!("{}: {fields:?} has too few columns", path.display()).into());
            };
            let numbers = columns.iter().zip(&fields).skip(4);
            let mut measures: Measures = (numbers
                .filter_map(|(name, it)| Some((name.to_string(), it.parse().ok()?))))
            .filter(|&(_, value)| value > 0.0)
            .collect();
            if let (Some(tokens), Some(time)) =
                (measures.get(TOKENS_OUT), measures.get("model_seconds"))
            {
                measures.insert(TOKENS_PER_SECOND.into(), tokens / time);
            }
            // As the coordinator does, leave out a time that only tells the limit.
            let is_a_limit = |seconds: f64| seconds >= 400.0 && seconds % 20.0 < 0.35;
            measures.retain(|name, it| {
                BUILT_IN.contains(&&**name) && !(name == SECONDS && is_a_limit(*it))
            });
            let is_tuned_on = TUNED_ON.contains(&setup) || setup == TUNED_ON_LOCAL;
            if is_tuned_on == is_tuning && !verdict.is_empty() && !measures.is_empty() {
                let trial = Trial { passed: verdict == "1" || verdict.ends_with("PASS"), measures };
                setups.entry(setup.into()).or_default().entry(task).or_default().push(trial);
            }
        }
        let tasks = |tasks: BTreeMap<_, Vec<_>>| {
            tasks.into_values().filter(|trials| trials.len() >= MIN_TRIALS).map(Task).collect()
        };
        Ok(Self(setups.into_iter().map(|(setup, trials)| (setup, tasks(trials))).collect()))
    }

    /// Tasks of one set-up that has this measure. None if no set-up has.
    pub fn draw(&self, measure: &str, cells: usize, random: &mut Rng) -> Option<Vec<Task>> {
        let has_it =
            |tasks: &&Vec<Task>| tasks[0].0.iter().any(|it| it.measures.contains_key(measure));
        let tasks = random.choice(Vec::from_iter(self.0.values().filter(has_it)))?;
        Some((0..cells).map(|_| tasks[random.usize(..tasks.len())].clone()).collect())
    }
}

impl Task {
    /// One of its trials, in which `measure` is multiplied by `factor`.
    pub fn attempt(&self, measure: &str, factor: f64, random: &mut Rng) -> Attempt {
        let Trial { passed, mut measures } = self.0[random.usize(..self.0.len())].clone();
        for (name, value) in &mut measures {
            if name == measure {
                *value *= factor;
            }
            *value *= 1.0 + JITTER * (2.0 * random.f64() - 1.0);
        }
        Attempt { measures, ..if passed { Outcome::Passed } else { Outcome::Failed }.into() }
    }
}
