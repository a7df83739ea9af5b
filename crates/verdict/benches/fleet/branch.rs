//! A simulated fleet, whose rounds go through `judge` as the coordinator's do.

use fastrand::Rng;
use muster_protocol::{Class, Outcome, RoundNumber, RoundState};
use muster_verdict::{
    Case, Cell, Control, Finding, Host, Judgement, LastPass, Round, Scenario, Set, Wanted, judge,
    wanted,
};

/// The default of `verdict.max_reruns`.
const MAX_RERUNS: u32 = 40;
/// The coordinator allows more rounds of controls, but may need several for one deployment.
const MAX_CONTROL_ROUNDS: u32 = 8;

/// True pass rates, by cell: a scenario's hosts, and then the next one's.
pub type Rates = Vec<f64>;

pub struct Branch {
    pub round: Round,
    /// How many scenarios in a row make a chain.
    chain: usize,
}

pub struct Played {
    pub judgement: Judgement,
    /// For each cell, with controls.
    pub runs: f64,
    /// How often the hosts went over to a control's commit.
    pub control_rounds: u32,
}

impl Played {
    /// The findings that fail the round.
    pub fn blames(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.judgement.findings.iter();
        findings.filter(|finding| matches!(finding.class, Class::Regression | Class::Failing))
    }
}

impl Branch {
    pub fn new(scenarios: usize, hosts: usize) -> Self {
        let host = |index| Host {
            name: format!("host{index}"),
            required: true,
            can_rerun: true,
            ..Host::default()
        };
        let scenario = |index: usize| Scenario {
            name: index.to_string(),
            noisy: true,
            gate: true,
            ..Scenario::default()
        };
        let cell = |index| Cell { scenario: index / hosts, host: index % hosts, ..Cell::default() };
        let round = Round {
            hosts: (0..hosts).map(host).collect(),
            scenarios: (0..scenarios).map(scenario).collect(),
            cells: (0..scenarios * hosts).map(cell).collect(),
            ..Round::new(RoundState::Queued, RoundNumber(0), "")
        };
        Self { round, chain: 1 }
    }

    pub fn in_chains(mut self, chain: usize) -> Self {
        let hosts = self.round.hosts.len();
        for (index, cell) in self.round.cells.iter_mut().enumerate() {
            cell.prerequisites.extend((cell.scenario % chain > 0).then(|| index - hosts));
        }
        Self { chain, ..self }
    }

    pub fn in_a_set(mut self) -> Self {
        self.round.sets.push(Set { name: "set".into(), ..Set::default() });
        for scenario in &mut self.round.scenarios {
            scenario.case = Some(Case { set: 0, id: scenario.name.clone() });
        }
        self
    }

    /// Only first attempts reach a baseline, so they are all that is drawn of the history.
    pub fn with_history(mut self, rates: &Rates, rounds: usize, random: &mut Rng) -> Self {
        self.round.number = RoundNumber(rounds as i64);
        for (cell, &rate) in self.round.cells.iter_mut().zip(rates) {
            cell.imported = (0..rounds).map(|_| random.f64() < rate).collect();
            cell.last_pass = cell.imported.iter().rposition(|&passed| passed).map(|at| LastPass {
                round: RoundNumber(at as i64 + 1),
                commit: (at + 1).to_string(),
            });
        }
        self
    }

    /// Plays a round of a commit with these rates, and remembers nothing of it. A control runs at
    /// the rates of `base`.
    pub fn play(&mut self, head: &Rates, base: &Rates, random: &mut Rng) -> Played {
        self.play_on(random, |cell, control| control.map_or(head[cell], |_| base[cell]))
    }

    /// The same, where `rate` is given a cell and, for a control, the round whose commit it runs.
    pub fn play_on(
        &mut self,
        random: &mut Rng,
        rate: impl Fn(usize, Option<usize>) -> f64,
    ) -> Played {
        self.round.scenarios.iter_mut().for_each(|scenario| scenario.reruns_left = MAX_RERUNS);
        self.play_with(true, |cell, control| random.f64() < rate(cell, control))
    }

    /// Plays a round in which `passes` decides each attempt.
    pub fn play_with(
        &mut self,
        takes_controls: bool,
        mut passes: impl FnMut(usize, Option<usize>) -> bool,
    ) -> Played {
        self.round.number.0 += 1;
        self.round.commit = self.round.number.to_string();
        self.round.state = RoundState::Running;
        for cell in &mut self.round.cells {
            (cell.attempts, cell.control) = (Vec::new(), Control::default());
        }
        for _ in 0..self.round.repeat {
            for index in 0..self.round.cells.len() {
                if self.round.cells[index].prerequisites.is_empty() {
                    self.run_job(index, None, true, &mut passes);
                }
            }
        }

        let (mut is_on_control, mut control_rounds) = (false, 0);
        while takes_controls || self.round.scenarios.iter().any(|it| it.reruns_left > 0) {
            let can_control =
                takes_controls && (is_on_control || control_rounds < MAX_CONTROL_ROUNDS);
            self.round.hosts.iter_mut().for_each(|host| host.can_control = can_control);
            let Wanted { reruns, controls, .. } = wanted(&self.round);
            if !controls.is_empty() && (is_on_control || reruns.is_empty()) {
                let times = if control_rounds == 0 { self.round.repeat } else { 1 };
                control_rounds += u32::from(!is_on_control);
                is_on_control = true;
                for (index, good) in controls {
                    let control = Some(good.map_or(0, |good| good.round.0 as usize));
                    (0..times).for_each(|_| self.run_job(index, control, false, &mut passes));
                }
            } else if !reruns.is_empty() {
                is_on_control = false;
                for index in reruns {
                    self.round.scenarios[self.round.cells[index].scenario].reruns_left -= 1;
                    self.run_job(index, None, false, &mut passes);
                }
            } else {
                break;
            }
        }

        self.round.state = RoundState::Finished;
        let cells = &self.round.cells;
        let runs: usize =
            cells.iter().map(|it| it.attempts.len() + it.control.attempts.len()).sum();
        let runs = runs as f64 / cells.len() as f64;
        Played { judgement: judge(&self.round), runs, control_rounds }
    }

    /// Runs a chain up to `target`. The commit's own goes on to the cells that have no result yet.
    fn run_job(
        &mut self,
        target: usize,
        control: Option<usize>,
        is_whole: bool,
        passes: &mut impl FnMut(usize, Option<usize>) -> bool,
    ) {
        let (hosts, is_control) = (self.round.hosts.len(), control.is_some());
        let start = target - self.round.cells[target].scenario % self.chain * hosts;
        self.round.cells[target].control.asked += u32::from(is_control);
        for index in (start..self.round.cells.len()).step_by(hosts).take(self.chain) {
            let cell = &mut self.round.cells[index];
            if index > target && !is_whole && (is_control || !cell.attempts.is_empty()) {
                break;
            }
            let passed = passes(index, control);
            let attempts = if is_control { &mut cell.control.attempts } else { &mut cell.attempts };
            attempts.push(if passed { Outcome::Passed } else { Outcome::Failed }.into());
            if !passed {
                break;
            }
        }
    }

    pub fn remember(&mut self, played: Played) {
        for (scenario, memory) in self.round.scenarios.iter_mut().zip(played.judgement.memories) {
            scenario.memory = memory;
        }
        self.round.cells.iter_mut().for_each(|cell| cell.last_pass = None);
    }
}
