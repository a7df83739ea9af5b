//! One trial's truth, which a method sees only through runs.

use fastrand::Rng;
use muster_verdict::bisect::Subject;

use crate::{
    rows::{Fall, Rates, Row},
    trials::Trials,
};

/// The commits after the good one. Each is as likely to be the culprit.
pub const SUSPECTS: usize = 64;
/// A real task is bisected alone only if half of its rate is as much as the search calls a fall.
const MIN_REAL_RATE: f64 = 0.4;
const SOLID: f64 = 0.9;

pub struct World {
    pub row: Row,
    /// None if nothing fell.
    pub culprit: Option<usize>,
    /// By case.
    pub before: Vec<f64>,
    after: Vec<f64>,
    affected: Vec<bool>,
    pub deploys: Vec<bool>,
    rng: Rng,
}

impl World {
    /// None if the row needs real rates that are not at hand.
    pub fn new(row: Row, trials: Option<&Trials>, mut rng: Rng) -> Option<Self> {
        let before = before(row, trials, &mut rng)?;
        let after = after(row.fall, &before, trials, &mut rng)?;
        let mut affected: Vec<bool> = (0..row.hosts).map(|host| host < row.affected).collect();
        rng.shuffle(&mut affected);
        let deploys = (0..=SUSPECTS)
            .map(|commit| commit == 0 || commit == SUSPECTS || rng.f64() >= row.undeployable)
            .collect();
        let culprit = (before != after).then(|| rng.usize(1..=SUSPECTS));
        Some(Self { row, culprit, before, after, affected, deploys, rng })
    }

    pub fn passes(&mut self, commit: usize, host: usize, case: usize) -> bool {
        let fallen = self.affected[host] && self.culprit.is_some_and(|culprit| commit >= culprit);
        self.rng.f64() < if fallen { self.after[case] } else { self.before[case] }
    }
}

fn before(row: Row, trials: Option<&Trials>, rng: &mut Rng) -> Option<Vec<f64>> {
    let (cases, min_rate) = match row.subject {
        Subject::Set(cases) => (cases, 0.0),
        Subject::Steady | Subject::Noisy => (1, MIN_REAL_RATE),
    };
    match row.rates {
        Rates::All(rate) => Some(vec![rate; cases]),
        Rates::Of(setup) => of_setup(setup, trials?, rng),
        Rates::Real => {
            let mut rates = Vec::new();
            while rates.len() < cases {
                let drawn = trials?.rates(rng.choice(trials?.setups())?, rng);
                rates.extend(drawn.into_iter().filter(|&rate| rate >= min_rate));
            }
            rng.shuffle(&mut rates);
            rates.truncate(cases);
            Some(rates)
        }
    }
}

fn of_setup(setup: &str, trials: &Trials, rng: &mut Rng) -> Option<Vec<f64>> {
    trials.setups().contains(&setup).then(|| trials.rates(setup, rng))
}

fn after(fall: Fall, before: &[f64], trials: Option<&Trials>, rng: &mut Rng) -> Option<Vec<f64>> {
    let each = |lower: &dyn Fn(f64) -> f64| Some(before.iter().copied().map(lower).collect());
    match fall {
        Fall::None => each(&|rate| rate),
        Fall::To(after) => each(&|_| after),
        Fall::Times(factor) => each(&|rate| rate * factor),
        Fall::OddsTimes(factor) => each(&|rate| rate * factor / (rate * factor + 1.0 - rate)),
        Fall::Swap(setup) => of_setup(setup, trials?, rng),
        Fall::Break(count) => {
            let mut after = before.to_vec();
            let solid = (0..before.len()).filter(|&case| before[case] >= SOLID);
            rng.choose_multiple(solid, count).into_iter().for_each(|case| after[case] = 0.0);
            Some(after)
        }
    }
}
