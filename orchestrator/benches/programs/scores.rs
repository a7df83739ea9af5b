//! Figures against their targets.

use std::{fmt::Display, process::ExitCode, time::Duration};

#[derive(Default)]
pub struct Scores {
    has_missed: bool,
}

impl Scores {
    pub fn at_most(&mut self, what: impl Display, figure: f64, most: f64) {
        let holds = figure <= most;
        self.has_missed |= !holds;
        println!("  {what}: {figure:.2} (at most {most}){}", if holds { "" } else { "  MISSED" });
    }

    pub fn ratio(&mut self, what: impl Display, time: Duration, baseline: Duration, most: f64) {
        let what = format_args!("{what}: {time:.2?} over {baseline:.2?}");
        self.at_most(what, time.div_duration_f64(baseline), most);
    }

    pub fn exit_code(&self) -> ExitCode {
        if self.has_missed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}

pub fn percentile(percent: usize, mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1]
}

/// The median time of each contender. They take turns, so that a slow spell of the machine falls on
/// all of them alike.
pub fn race<const N: usize>(turns: usize, contenders: [&dyn Fn() -> Duration; N]) -> [Duration; N] {
    let turns: Vec<[Duration; N]> = (0..turns).map(|_| contenders.map(|time| time())).collect();
    std::array::from_fn(|contender| percentile(50, turns.iter().map(|it| it[contender]).collect()))
}
