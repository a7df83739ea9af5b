//! A simulated fleet, whose rounds go through `judge` as the coordinator's do.

use std::ops::Range;

use fastrand::Rng;
use muster_protocol::{Class, Outcome, RoundNumber, RoundState};
use muster_verdict::{
    Case, Cell, Control, Finding, Host, Judgement, LastPass, Round, Scenario, Set, Wanted, judge,
    wanted,
};

/// The default of `verdict.max_reruns`.
pub const MAX_RERUNS: u32 = 40;
/// The coordinator allows more rounds of controls, but may need several for one deployment.
const MAX_CONTROL_ROUNDS: u32 = 8;

/// True pass rates, by cell: a scenario's hosts, and then the next one's.
pub type Rates = Vec<f64>;

pub struct Branch {
    pub round: Round,
    /// How many scenarios in a row make a chain.
    chain: usize,
    /// Whether each host reports only when the hosts before it have done all that they were asked.
    /// Otherwise they report together.
    pub is_staggered: bool,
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
        Self { round, chain: 1, is_staggered: false }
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
        self.round.hosts.iter_mut().for_each(|host| host.is_busy = true);
        let hosts = self.round.hosts.len();
        let (together, mut early_control_rounds) = (if self.is_staggered { 1 } else { hosts }, 0);
        for reported in (together..hosts).step_by(together) {
            self.report(reported - together..reported, &mut passes);
            let allowed = takes_controls.then(|| MAX_CONTROL_ROUNDS - early_control_rounds);
            early_control_rounds += self.run_wanted(allowed, &mut passes);
        }
        self.report(hosts - together..hosts, &mut passes);
        let allowed = takes_controls.then_some(MAX_CONTROL_ROUNDS);
        let control_rounds = early_control_rounds + self.run_wanted(allowed, &mut passes);

        self.round.state = RoundState::Finished;
        let cells = &self.round.cells;
        let runs: usize =
            cells.iter().map(|it| it.attempts.len() + it.control.attempts.len()).sum();
        let runs = runs as f64 / cells.len() as f64;
        Played { judgement: judge(&self.round), runs, control_rounds }
    }

    /// Runs the first attempts of these hosts.
    fn report(
        &mut self,
        hosts: Range<usize>,
        passes: &mut impl FnMut(usize, Option<usize>) -> bool,
    ) {
        for _ in 0..self.round.repeat {
            for index in 0..self.round.cells.len() {
                let cell = &self.round.cells[index];
                if cell.prerequisites.is_empty() && hosts.contains(&cell.host) {
                    self.run_job(index, None, true, passes);
                }
            }
        }
        self.round.hosts[hosts].iter_mut().for_each(|host| host.is_busy = false);
    }

    /// Runs reruns, and up to `allowed` rounds of controls, until the judge wants no more. Gives how
    /// many of those rounds there were.
    fn run_wanted(
        &mut self,
        allowed: Option<u32>,
        passes: &mut impl FnMut(usize, Option<usize>) -> bool,
    ) -> u32 {
        let is_early = self.round.hosts.iter().any(|host| host.is_busy);
        let (mut is_on_control, mut control_rounds) = (false, 0);
        while allowed.is_some() || self.round.scenarios.iter().any(|it| it.reruns_left > 0) {
            let may_control = allowed.is_some_and(|most| is_on_control || control_rounds < most);
            // A control that must wait for the other hosts is not out of reach.
            let can_control = may_control || is_early && allowed.is_some();
            self.round.hosts.iter_mut().for_each(|host| host.can_control = can_control);
            let Wanted { reruns, controls, .. } = wanted(&self.round);
            if may_control && !controls.is_empty() && (is_on_control || reruns.is_empty()) {
                let times = if control_rounds == 0 { self.round.repeat } else { 1 };
                control_rounds += u32::from(!is_on_control);
                is_on_control = true;
                for (index, good) in controls {
                    let control = Some(good.map_or(0, |good| good.round.0 as usize));
                    (0..times).for_each(|_| self.run_job(index, control, false, passes));
                }
            } else if !reruns.is_empty() {
                is_on_control = false;
                for index in reruns {
                    self.round.scenarios[self.round.cells[index].scenario].reruns_left -= 1;
                    self.run_job(index, None, false, passes);
                }
            } else {
                break;
            }
        }
        control_rounds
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
        for (scenario, history) in self.round.scenarios.iter_mut().zip(played.judgement.histories) {
            scenario.history = history;
        }
        self.round.cells.iter_mut().for_each(|cell| cell.last_pass = None);
    }
}
