//! Sorts each cell's attempts into evidence and the rest, and holds what is made of them.

use muster_protocol::{Class, Outcome};

use crate::{
    memory::{Open, Past},
    rate::Tally,
    round::{Attempt, Cell, Host, Round},
};

/// A cell whose latest attempts are this many errors is not asked for again.
const MAX_ERRORS: usize = 3;
/// How many an open regression remembers.
const MAX_SIGNATURES: usize = 64;

/// One cell under judgement.
pub(crate) struct Case<'a> {
    pub index: usize,
    pub cell: &'a Cell,
    pub host: &'a Host,
    pub past: Past<'a>,
    /// A prerequisite never passed, so every failure here is a cascade.
    starved: bool,
    /// The evidence: passes, and failures that are neither cascades nor known.
    pub seen: Tally,
    /// Whether the first of those passed.
    pub first: Option<bool>,
    /// The first failure that the config excuses.
    pub known: Option<&'a Attempt>,

    /// The class of the finding that it belongs to, if any.
    pub class: Option<Class>,
    pub basis: Basis,
    /// What a rerun would tell, if one is wanted.
    pub wish: Option<Wish>,
}

/// What a cell's class rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// This round's results alone.
    Results,
    /// This round's results against the baseline.
    Baseline,
    /// These recent first attempts against the reference.
    Decay { recent: Tally },
    /// An earlier regression, with the results that count towards mending it.
    Open { hopeful: Tally },
    /// An earlier regression that these results have mended.
    Mended { by: Tally },
}

/// Why a rerun is wanted, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wish {
    Pass,
    Evidence,
    Recovery,
}

/// The round's cells, in their order, for each of its scenarios.
pub(crate) fn by_scenario(round: &Round) -> Vec<Vec<Case<'_>>> {
    let mut cases: Vec<Vec<Case>> = round.scenarios.iter().map(|_| Vec::new()).collect();
    for (index, cell) in round.cells.iter().enumerate() {
        cases[cell.scenario].push(Case::new(round, index));
    }
    cases
}

impl<'a> Case<'a> {
    fn new(round: &'a Round, index: usize) -> Self {
        let cell = &round.cells[index];
        let host = &round.hosts[cell.host];
        let never_passed = |cell: &Cell| {
            cell.skipped.is_none() && cell.attempts.iter().all(|of| of.outcome != Outcome::Passed)
        };
        let mut case = Self {
            index,
            cell,
            host,
            past: round.scenarios[cell.scenario].memory.past(&host.name, cell),
            starved: cell.prerequisites.iter().any(|&before| never_passed(&round.cells[before])),
            seen: Tally::default(),
            first: None,
            known: None,
            class: None,
            basis: Basis::Results,
            wish: None,
        };
        if cell.skipped.is_none() {
            case.seen = case.evidence().collect();
            let first = case.evidence().next();
            case.first = first;
            case.known = (cell.attempts.iter())
                .find(|attempt| case.is_own_failure(attempt) && attempt.known.is_some());
        }
        case
    }

    fn is_own_failure(&self, attempt: &Attempt) -> bool {
        attempt.outcome == Outcome::Failed && !attempt.after_failure && !self.starved
    }

    fn evidence(&self) -> impl Iterator<Item = bool> {
        self.cell.attempts.iter().filter_map(|attempt| {
            let passed = attempt.outcome == Outcome::Passed;
            (passed || self.is_own_failure(attempt) && attempt.known.is_none()).then_some(passed)
        })
    }

    /// The failures that its class speaks of.
    pub fn failures(&self) -> impl Iterator<Item = &'a Attempt> {
        let known = self.class == Some(Class::Known);
        (self.cell.attempts.iter())
            .filter(move |attempt| self.is_own_failure(attempt) && attempt.known.is_some() == known)
    }

    pub fn has_failed(&self) -> bool {
        self.seen.failures > 0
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

    /// A noisy scenario fails in many ways, and a few runs of the base cannot have shown them all.
    pub fn is_inherited(&self, noisy: bool) -> bool {
        let alike = self.failures().filter(|failure| failure.is_as_on_base).count();
        self.cell.base_fails && alike > 0 && (noisy || alike == self.failures().count())
    }

    pub fn has_only_failed(&self) -> bool {
        self.has_failed() && self.seen.passes == 0
    }

    pub fn has_passed_before(&self) -> bool {
        self.past.baseline().passes > 0 || self.cell.last_pass.is_some()
    }

    pub fn can_rerun(&self) -> bool {
        let latest = self.cell.attempts.iter().rev();
        let errors = latest.take_while(|attempt| attempt.outcome == Outcome::Error).count();
        self.host.can_rerun && self.host.fault.is_none() && errors < MAX_ERRORS
    }

    /// The results that its class rests on, and what they were measured against.
    pub fn comparison(&self) -> (Tally, Tally) {
        match (self.basis, self.past.open) {
            (Basis::Decay { recent }, _) => (recent, self.past.reference()),
            (Basis::Open { .. } | Basis::Mended { .. }, Some(open)) => (self.seen, open.before),
            _ if self.class == Some(Class::Known) => {
                let failures = self.failures().map(|_| false).collect();
                (self.seen + failures, self.past.baseline())
            }
            _ => (self.seen, self.past.baseline()),
        }
    }

    /// The regression that it is part of, as the next round must know it.
    pub fn regression(&self) -> Open {
        let signatures = self.failures().filter_map(|failure| failure.signature.clone());
        if let (Basis::Open { hopeful }, Some(open)) = (self.basis, self.past.open) {
            let signatures =
                open.signatures.iter().cloned().chain(signatures).take(MAX_SIGNATURES).collect();
            return Open { hopeful, signatures, ..open.clone() };
        }
        let (fallen, before) = self.comparison();
        Open {
            before,
            fallen,
            hopeful: Tally::default(),
            slow: matches!(self.basis, Basis::Decay { .. }),
            signatures: signatures.take(MAX_SIGNATURES).collect(),
            last_pass: self.past.last_pass.cloned(),
        }
    }
}
