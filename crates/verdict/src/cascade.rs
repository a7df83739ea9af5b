//! Gives each cell its outcome, and ties what followed to what broke first.

use muster_protocol::{Outcome, RoundState};

use crate::round::{Attempt, Cell, Round};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
    /// None while the cell has yet to run.
    pub outcome: Option<Outcome>,
    /// The index of the cell that this one is a cascade of, however long the way there.
    pub root: Option<usize>,
    /// Why it did not pass.
    pub reason: Option<String>,
}

impl Standing {
    fn new(outcome: Outcome, reason: &str) -> Self {
        Self { outcome: Some(outcome), root: None, reason: Some(reason.to_owned()) }
    }

    pub fn is_root_failure(&self) -> bool {
        self.outcome == Some(Outcome::Failed) && self.root.is_none()
    }

    /// Whether it says anything about the commit.
    pub(crate) fn ran(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Passed | Outcome::Failed))
    }
}

pub(crate) fn standings(round: &Round) -> Vec<Standing> {
    let mut standings = Vec::with_capacity(round.cells.len());
    for cell in &round.cells {
        let standing = match (&cell.skipped, telling_attempt(&cell.attempts)) {
            (Some(reason), _) => Standing::new(Outcome::Skipped, reason),
            (None, Some(attempt)) => Standing {
                outcome: Some(attempt.outcome),
                root: root_among(&cell.prerequisites, &standings)
                    .filter(|_| matches!(attempt.outcome, Outcome::Failed | Outcome::Blocked)),
                reason: attempt.reason.clone(),
            },
            (None, None) => unattempted(round, cell, &standings),
        };
        standings.push(standing);
    }
    standings
}

/// A retry never erases the failure before it, while an error yields to any real result.
fn telling_attempt(attempts: &[Attempt]) -> Option<&Attempt> {
    let first = |outcome| attempts.iter().find(|attempt| attempt.outcome == outcome);
    first(Outcome::Failed).or_else(|| first(Outcome::Passed)).or(attempts.last())
}

fn unattempted(round: &Round, cell: &Cell, earlier: &[Standing]) -> Standing {
    let host = &round.hosts[cell.host];
    let holding = if cell.run_after_failure { &[] } else { cell.prerequisites.as_slice() };
    let root =
        root_among(holding, earlier).or_else(|| root_among(host.deployment.as_slice(), earlier));

    match (root, &host.fault, round.state) {
        (Some(root), ..) => {
            let root_cell = &round.cells[root];
            let root_host = &round.hosts[root_cell.host].name;
            let reason = format!("{} did not pass on {root_host}", root_cell.scenario);
            Standing { root: Some(root), ..Standing::new(Outcome::Blocked, &reason) }
        }
        (None, Some(fault), _) => Standing::new(Outcome::Error, fault),
        (None, None, RoundState::Queued | RoundState::Running) => Standing::default(),
        (None, None, RoundState::Cancelled) => {
            Standing::new(Outcome::Cancelled, "the round was cancelled")
        }
        (None, None, RoundState::Finished) => {
            Standing::new(Outcome::Error, "its job ended before it could run")
        }
    }
}

/// The root of the trouble among `cells`. A failure explains more than an error, so it wins.
fn root_among(cells: &[usize], standings: &[Standing]) -> Option<usize> {
    cells
        .iter()
        .filter_map(|&index| match standings.get(index)? {
            Standing { root: Some(root), .. } => Some(*root),
            Standing { outcome: Some(Outcome::Failed | Outcome::Error), .. } => Some(index),
            _ => None,
        })
        .min_by_key(|&root| standings[root].outcome != Some(Outcome::Failed))
}
