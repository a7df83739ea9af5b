//! Gives each cell its outcome, and ties what followed to what broke first.

use muster_protocol::{Class, Outcome, RoundState};

use crate::{assessed::Assessed, errors::error_of, finding::Basis};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CellStatus {
    /// None while the cell has yet to run.
    pub outcome: Option<Outcome>,
    /// The index of the cell that this one is a cascade of, however long the way there.
    pub root: Option<usize>,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// The class of the finding whose root it is, unless that is a host's.
    pub class: Option<Class>,
}

impl CellStatus {
    fn new(outcome: Outcome, reason: &str) -> Self {
        Self { outcome: Some(outcome), reason: Some(reason.to_owned()), ..Self::default() }
    }

    pub(crate) fn is_root_failure(&self) -> bool {
        self.outcome == Some(Outcome::Failed) && self.root.is_none()
    }

    /// Whether it says anything about the commit.
    pub(crate) fn ran(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Passed | Outcome::Failed))
    }

    /// Whether the config excuses it, and so its cascades.
    pub(crate) fn is_excused(&self) -> bool {
        self.is_root_failure() && self.class == Some(Class::Known)
    }

    pub(crate) fn is_inherited(&self) -> bool {
        self.is_root_failure() && self.class == Some(Class::Inherited)
    }
}

pub(crate) fn statuses(cells: &[Assessed]) -> Vec<CellStatus> {
    let mut statuses = Vec::with_capacity(cells.len());
    // For each cell, the nearest one at or before it that failed on the way to passing.
    let mut stumbles: Vec<Option<usize>> = Vec::with_capacity(cells.len());
    for assessed in cells {
        let stumble =
            assessed.cell.prerequisites.iter().find_map(|&before| *stumbles.get(before)?);
        let status = match &assessed.cell.skipped {
            Some(reason) => CellStatus::new(Outcome::Skipped, reason),
            None => settled(assessed).unwrap_or_else(|| unproven(assessed, &statuses, stumble)),
        };
        let stumbled = status.outcome == Some(Outcome::Passed) && assessed.has_failed();
        stumbles.push(stumbled.then_some(assessed.index).or(stumble));
        statuses.push(CellStatus { class: assessed.class, ..status });
    }
    statuses
}

/// The status of a cell with results of its own. A pass outweighs only a failure that is no fault.
fn settled(assessed: &Assessed) -> Option<CellStatus> {
    if assessed.basis == Basis::Errors {
        let error = assessed.class.and(error_of(assessed))?;
        return Some(CellStatus::new(Outcome::Failed, error));
    }
    let forgiven = assessed.seen.passes > 0
        && matches!(assessed.class, None | Some(Class::Flaky | Class::Known | Class::Inherited));
    let (outcome, reason) = match assessed.failures().next() {
        Some(failure) if !forgiven => (Outcome::Failed, failure.reason.clone()),
        _ if assessed.seen.passes > 0 => (Outcome::Passed, None),
        _ => return None,
    };
    Some(CellStatus { outcome: Some(outcome), reason, ..CellStatus::default() })
}

/// The status of a cell with no result of its own.
fn unproven(assessed: &Assessed, earlier: &[CellStatus], stumble: Option<usize>) -> CellStatus {
    let Assessed { round, cell, host, .. } = assessed;
    let cascade = cell.attempts.iter().find(|attempt| attempt.outcome == Outcome::Failed);
    let Some(attempt) = cascade.or(cell.attempts.last()) else {
        return unattempted(assessed, earlier, stumble);
    };
    let mut status = CellStatus {
        outcome: Some(attempt.outcome),
        reason: attempt.reason.clone(),
        ..CellStatus::default()
    };
    if matches!(attempt.outcome, Outcome::Failed | Outcome::Blocked) {
        status.root = root_among(&cell.prerequisites, earlier);
        if status.root.is_none() {
            // What held it back has passed since, so it is owed another turn.
            if !round.state.is_over() && host.fault.is_none() {
                return CellStatus::default();
            }
            status.root = stumble.or(cell.prerequisites.first().copied());
        }
    }
    status
}

fn unattempted(
    Assessed { round, cell, host, .. }: &Assessed,
    earlier: &[CellStatus],
    stumble: Option<usize>,
) -> CellStatus {
    let holding = if cell.run_after_failure { &[] } else { cell.prerequisites.as_slice() };
    let root =
        root_among(holding, earlier).or_else(|| root_among(host.deployment.as_slice(), earlier));
    let blocked = |root: usize, what: &str| {
        let root_cell = &round.cells[root];
        let scenario = &round.scenarios[root_cell.scenario].name;
        let reason = format!("{scenario} {what} on {}", round.hosts[root_cell.host].name);
        CellStatus { root: Some(root), ..CellStatus::new(Outcome::Blocked, &reason) }
    };

    match (root, &host.fault, round.state) {
        (Some(root), ..) => blocked(root, "did not pass"),
        (None, Some(fault), _) => CellStatus::new(Outcome::Error, fault),
        (None, None, RoundState::Queued | RoundState::Running) => CellStatus::default(),
        (None, None, RoundState::Cancelled) => {
            CellStatus::new(Outcome::Cancelled, "the round was cancelled")
        }
        (None, None, RoundState::Finished) => match stumble {
            Some(root) => blocked(root, "left it no turn by failing at first"),
            None => CellStatus::new(Outcome::Error, "its job ended before it could run"),
        },
    }
}

/// The root of the trouble among `cells`. A failure explains more than an error, so it wins, but a
/// known or inherited one must not excuse what something else would have blocked anyway.
fn root_among(cells: &[usize], statuses: &[CellStatus]) -> Option<usize> {
    cells
        .iter()
        .filter_map(|&index| match statuses.get(index)? {
            CellStatus { root: Some(root), .. } => Some(*root),
            CellStatus { outcome: Some(Outcome::Failed | Outcome::Error), .. } => Some(index),
            _ => None,
        })
        .min_by_key(|&root| {
            let root = &statuses[root];
            (root.is_excused(), root.is_inherited(), root.outcome != Some(Outcome::Failed))
        })
}
