//! A simulated fleet, whose rounds go through `judge` as the coordinator's do.

use fastrand::Rng;
use muster_protocol::{Outcome, RoundNumber, RoundState};
use muster_verdict::{Cell, Host, Judgement, Memory, Round, Scenario, judge};

pub const HOSTS: usize = 6;
/// The default of `verdict.max_reruns`.
pub const MAX_RERUNS: u32 = 40;

/// True pass rates, by scenario and host.
pub type Rates = Vec<[f64; HOSTS]>;

pub struct Branch {
    pub round: Round,
    /// How many scenarios in a row make a chain.
    chain: usize,
}

impl Branch {
    pub fn new(scenarios: usize, hosts: usize, chain: usize) -> Self {
        let host = |index| Host {
            name: format!("host{index}"),
            required: true,
            can_rerun: true,
            ..Host::default()
        };
        let scenario = |index| Scenario {
            name: format!("scenario{index}"),
            noisy: true,
            gate: true,
            ..Scenario::default()
        };
        let cell = |index: usize| Cell {
            scenario: index / hosts,
            host: index % hosts,
            prerequisites: (!(index / hosts).is_multiple_of(chain))
                .then(|| index - hosts)
                .into_iter()
                .collect(),
            ..Cell::default()
        };
        let round = Round {
            state: RoundState::Queued,
            number: RoundNumber(0),
            commit: String::new(),
            hosts: (0..hosts).map(host).collect(),
            scenarios: (0..scenarios).map(scenario).collect(),
            cells: (0..scenarios * hosts).map(cell).collect(),
        };
        Self { round, chain }
    }

    /// Plays a round at these rates, and remembers nothing of it.
    pub fn play(&mut self, rates: &Rates, max_reruns: u32, random: &mut Rng) -> Judgement {
        self.round.scenarios.iter_mut().for_each(|scenario| scenario.reruns_left = max_reruns);
        self.play_with(|cell| random.f64() < rates[cell.scenario][cell.host])
    }

    /// Plays a round in which `passes` decides each attempt.
    pub fn play_with(&mut self, mut passes: impl FnMut(&Cell) -> bool) -> Judgement {
        self.round.number.0 += 1;
        self.round.state = RoundState::Running;
        self.round.cells.iter_mut().for_each(|cell| cell.attempts.clear());
        for index in 0..self.round.cells.len() {
            if self.round.cells[index].prerequisites.is_empty() {
                self.run_job(index, &mut passes);
            }
        }
        while self.round.scenarios.iter().any(|scenario| scenario.reruns_left > 0) {
            let wave = judge(&self.round).reruns;
            if wave.is_empty() {
                break;
            }
            for index in wave {
                self.round.scenarios[self.round.cells[index].scenario].reruns_left -= 1;
                self.run_job(index, &mut passes);
            }
        }
        self.round.state = RoundState::Finished;
        judge(&self.round)
    }

    /// Replays a chain up to `target`, and goes on to the cells that have no result yet.
    fn run_job(&mut self, target: usize, passes: &mut impl FnMut(&Cell) -> bool) {
        let hosts = self.round.hosts.len();
        let start = target - self.round.cells[target].scenario % self.chain * hosts;
        let cells = self.round.cells.iter_mut().enumerate();
        for (index, cell) in cells.skip(start).step_by(hosts).take(self.chain) {
            if index > target && !cell.attempts.is_empty() {
                break;
            }
            let passed = passes(cell);
            cell.attempts.push(if passed { Outcome::Passed } else { Outcome::Failed }.into());
            if !passed {
                break;
            }
        }
    }

    pub fn remember(&mut self, memories: Vec<Memory>) {
        for (scenario, memory) in self.round.scenarios.iter_mut().zip(memories) {
            scenario.memory = memory;
        }
    }

    /// Only first attempts reach a baseline, so history is played without reruns.
    pub fn with_history(mut self, rates: &Rates, rounds: usize, random: &mut Rng) -> Self {
        for _ in 0..rounds {
            let judgement = self.play(rates, 0, random);
            self.remember(judgement.memories);
        }
        self
    }

    pub fn runs_per_cell(&self) -> f64 {
        let cells = &self.round.cells;
        cells.iter().map(|cell| cell.attempts.len()).sum::<usize>() as f64 / cells.len() as f64
    }
}
