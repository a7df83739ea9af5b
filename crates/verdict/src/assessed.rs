//! Sorts each cell's attempts into evidence and the rest, and holds what is made of them.

use muster_protocol::{Class, Outcome};

use crate::{
    finding::Basis,
    history::{CellHistory, Open},
    model::Sample,
    rate::Tally,
    round::{Attempt, Cell, Host, LastPass, Round, Scenario},
};

/// A cell whose latest attempts are this many errors is not asked for again.
pub(crate) const MAX_ERRORS: usize = 3;
/// A cell may have this many controls beyond its first attempts.
const MAX_CONTROLS: u32 = 40;
/// A host borrows at most this many of its peers' runs.
pub(crate) const MAX_BORROWED: u32 = 60;
/// How many an open regression remembers.
const MAX_SIGNATURES: usize = 64;

/// One cell under judgement.
pub(crate) struct Assessed<'a> {
    pub index: usize,
    pub round: &'a Round,
    pub cell: &'a Cell,
    pub scenario: &'a Scenario,
    pub host: &'a Host,
    pub past: CellHistory<'a>,
    /// A prerequisite never passed, so every failure here is a cascade.
    pub starved: bool,
    /// Whether something that gates the verdict can run only after it has passed.
    pub is_needed: bool,
    /// Its baseline, unless a control has shown that this no longer holds for the base.
    pub history: Tally,
    /// What it may borrow of the other hosts' histories.
    peers: Tally,
    /// The evidence: passes, and failures that are neither cascades nor known.
    pub seen: Tally,
    /// Its first attempts: the part of that which nothing but the plan asked for.
    pub first: Tally,
    pub control: Tally,
    /// The first failure that the config excuses.
    pub known: Option<&'a Attempt>,
    /// Where a control is run, unless the round has a base.
    pub last_good: Option<&'a LastPass>,

    /// The class of the finding that it belongs to, if any.
    pub class: Option<Class>,
    pub basis: Basis,
    /// Whether its class is that of its whole pool on this host.
    pub is_pooled: bool,
    /// Results since an open regression that point to a recovery.
    pub hopeful: Tally,
    /// Whether those have mended it.
    pub is_mended: bool,
    /// Whether a test would like more runs of it, and may yet call it a regression.
    pub is_suspected: bool,
    /// Whether its failures are established, so that only a control can change its class.
    pub is_settled: bool,
    /// What a rerun would tell, if one is wanted.
    pub wish: Option<RerunReason>,
    pub wants_control: bool,
}

/// Why a rerun is wanted, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RerunReason {
    Pass,
    Evidence,
    Recovery,
}

/// Whether a cell can have a control, or another one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Controls {
    Available,
    /// The last good commit is this one, so no commit can be at fault.
    SameCommit,
    /// They were tried, and there can be no more.
    Spent,
    /// There is no commit that can run it, so a failure stands as it is.
    Impossible,
}

impl<'a> Assessed<'a> {
    pub fn all_of(round: &'a Round) -> Vec<Self> {
        let mut cells: Vec<Self> = (0..round.cells.len()).map(|at| Self::new(round, at)).collect();
        for index in (0..cells.len()).rev() {
            let Self { cell, scenario, is_needed, .. } = cells[index];
            if cell.skipped.is_none() && (scenario.gate || is_needed) {
                cell.prerequisites.iter().for_each(|&before| cells[before].is_needed = true);
            }
        }
        let mut fleet = vec![Tally::default(); round.scenarios.len()];
        for Self { cell, history, .. } in &cells {
            fleet[cell.scenario] = fleet[cell.scenario] + *history;
        }
        for this in &mut cells {
            this.peers = (fleet[this.cell.scenario] - this.history).at_most(MAX_BORROWED);
        }
        cells
    }

    fn new(round: &'a Round, index: usize) -> Self {
        let cell = &round.cells[index];
        let (scenario, host) = (&round.scenarios[cell.scenario], &round.hosts[cell.host]);
        let never_passed = |cell: &Cell| {
            cell.skipped.is_none() && cell.attempts.iter().all(|of| of.outcome != Outcome::Passed)
        };
        let past = scenario.history.past(&host.name, cell);
        let mut this = Self {
            index,
            round,
            cell,
            scenario,
            host,
            starved: cell.prerequisites.iter().any(|&before| never_passed(&round.cells[before])),
            is_needed: false,
            history: past.open.map_or_else(|| past.baseline(), |open| open.before),
            peers: Tally::default(),
            seen: Tally::default(),
            first: Tally::default(),
            control: Tally::default(),
            known: None,
            last_good: past.last_good(),
            past,
            class: None,
            basis: Basis::Results,
            is_pooled: false,
            hopeful: Tally::default(),
            is_mended: false,
            is_suspected: false,
            is_settled: false,
            wish: None,
            wants_control: false,
        };
        if cell.skipped.is_none() {
            this.seen = this.evidence().collect();
            this.first = this.evidence().take(round.repeat as usize).collect();
            this.control = this.control_results().collect();
            this.known = (cell.attempts.iter())
                .find(|attempt| this.is_own_failure(attempt) && attempt.known.is_some());
        }
        this
    }

    pub fn is_own_failure(&self, attempt: &Attempt) -> bool {
        attempt.outcome == Outcome::Failed && !attempt.after_failure && !self.starved
    }

    /// Whether each passed, oldest first.
    pub fn evidence(&self) -> impl Iterator<Item = bool> {
        self.results().map(|(passed, _)| passed)
    }

    /// The same, with the attempts.
    pub fn results(&self) -> impl Iterator<Item = (bool, &'a Attempt)> {
        self.cell.attempts.iter().filter_map(|attempt| {
            let passed = attempt.outcome == Outcome::Passed;
            (passed || self.is_own_failure(attempt) && attempt.known.is_none())
                .then_some((passed, attempt))
        })
    }

    pub fn control_results(&self) -> impl Iterator<Item = bool> + use<'a> {
        self.cell.control.attempts.iter().filter_map(|attempt| match attempt.outcome {
            Outcome::Passed => Some(true),
            Outcome::Failed if !attempt.after_failure => Some(false),
            _ => None,
        })
    }

    /// The control's first attempts.
    pub fn first_control(&self) -> Tally {
        self.control_results().take(self.round.repeat as usize).collect()
    }

    /// The attempts that its class speaks of.
    pub fn failures(&self) -> impl Iterator<Item = &'a Attempt> {
        let known = self.class == Some(Class::Known);
        self.cell.attempts.iter().filter(move |attempt| match self.basis {
            Basis::Errors => attempt.outcome == Outcome::Error,
            _ => self.is_own_failure(attempt) && attempt.known.is_some() == known,
        })
    }

    pub fn sample(&self) -> Sample {
        let Self { history, control, seen, .. } = *self;
        let peers = if history.is_empty() { history } else { self.peers };
        Sample { history, peers, control, seen }
    }

    /// All that it can be measured against.
    pub fn baseline(&self) -> Tally {
        self.history + self.control
    }

    pub fn is_case(&self) -> bool {
        self.scenario.case.is_some()
    }

    /// Whether it is one of a few cases that were chosen from their set.
    pub fn is_chosen(&self) -> bool {
        self.scenario.case.as_ref().is_some_and(|case| self.round.sets[case.set].is_narrowed)
    }

    pub fn has_failed(&self) -> bool {
        self.seen.failures > 0
    }

    pub fn has_only_failed(&self) -> bool {
        self.has_failed() && self.seen.passes == 0
    }

    pub fn has_passed_before(&self) -> bool {
        self.baseline().passes > 0 || self.past.last_good().is_some()
    }

    /// Whether it failed, and its baseline holds a pass.
    pub fn has_fallen(&self) -> bool {
        self.has_failed() && self.baseline().passes > 0
    }

    /// Whether the config excuses every failure of this round, and any regression that is open.
    pub fn is_excused(&self) -> bool {
        let Some(known) = self.known.filter(|_| !self.has_failed()) else { return false };
        let others = |open: &Open| {
            !open.signatures.is_empty()
                && known.signature.iter().all(|one| !open.signatures.contains(one))
        };
        !self.past.open.is_some_and(others)
    }

    /// Its class if the control fails too. A noisy scenario fails in many ways, but any other
    /// must fail as its base does.
    pub fn class_beside_failing_control(&self) -> Class {
        if !self.round.is_change {
            Class::Drift
        } else if self.scenario.noisy || self.failures().all(|failure| failure.is_as_on_base) {
            Class::Inherited
        } else {
            Class::Failing
        }
    }

    /// How many errors its attempts end with.
    pub fn errors(&self) -> usize {
        trailing_errors(&self.cell.attempts)
    }

    pub fn control_errors(&self) -> usize {
        trailing_errors(&self.cell.control.attempts)
    }

    pub fn can_rerun(&self) -> bool {
        self.scenario.reruns_left > 0
            && !self.scenario.is_final
            && self.host.can_rerun
            && self.host.fault.is_none()
            && (self.errors() < MAX_ERRORS || self.basis == Basis::Errors)
    }

    pub fn controls(&self) -> Controls {
        let Self { round, cell, .. } = self;
        if !round.is_change {
            match self.last_good {
                // Unless it is only the checks that are new.
                Some(good) if good.commit == round.commit && !self.scenario.is_final => {
                    return Controls::SameCommit;
                }
                Some(good) if !round.pruned.contains(&good.round) => {}
                _ => return Controls::Impossible,
            }
        }
        let errors = self.control_errors();
        let misses = cell.control.asked.saturating_sub(self.control.runs());
        let is_available = self.host.can_control
            && errors < MAX_ERRORS
            && misses < MAX_ERRORS as u32 + self.control.runs()
            && cell.control.asked < round.repeat + MAX_CONTROLS;
        match (is_available, errors > 0 || !self.control.is_empty()) {
            (true, _) => Controls::Available,
            (false, true) => Controls::Spent,
            (false, false) => Controls::Impossible,
        }
    }

    /// Asks for a control if there can be one, and says whether there can.
    pub fn ask_for_control(&mut self) -> bool {
        let is_available = self.controls() == Controls::Available;
        self.wants_control |= is_available;
        is_available
    }

    /// The same, but only if none was asked for before.
    pub fn ask_for_first_control(&mut self) -> bool {
        self.cell.control.asked == 0 && self.ask_for_control()
    }

    /// The results that its class rests on, and what they were measured against.
    pub fn comparison(&self) -> (Tally, Tally) {
        match self.basis {
            Basis::Decay => (self.recent(), self.past.reference().0),
            _ if self.is_pooled => (self.first, self.history),
            _ if self.class == Some(Class::Known) => {
                (self.seen + self.failures().map(|_| false).collect(), self.history)
            }
            _ => (self.seen, self.history),
        }
    }

    /// The latest first attempts, this round's included, in which slow decay is looked for.
    pub fn recent(&self) -> Tally {
        const RECENT: usize = 20;
        self.past.latest(RECENT - 1) + self.evidence().take(1).collect()
    }

    /// The regression that it is part of, as the next round must know it.
    pub fn regression(&self) -> Open {
        let signatures = self.failures().filter_map(|failure| failure.signature.clone());
        if let (Basis::Open, Some(open)) = (self.basis, self.past.open) {
            let signatures =
                open.signatures.iter().cloned().chain(signatures).take(MAX_SIGNATURES).collect();
            return Open { hopeful: self.hopeful, signatures, ..open.clone() };
        }
        let (fallen, before) = self.comparison();
        Open {
            before: before + self.control,
            fallen,
            hopeful: Tally::default(),
            slow: self.basis == Basis::Decay,
            pooled: self.is_pooled,
            signatures: signatures.take(MAX_SIGNATURES).collect(),
            last_pass: self.last_good.cloned(),
        }
    }
}

fn trailing_errors(attempts: &[Attempt]) -> usize {
    attempts.iter().rev().take_while(|attempt| attempt.outcome == Outcome::Error).count()
}
