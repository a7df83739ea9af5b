//! Every entry's place in a session, and what it cost, without its texts.

use muster_guard::{Budget, Limit, Policy, Spent, audit, itemised_audit};
use muster_transcript::{Part, Session};

use super::{Scope, Trip};
use crate::engine::grading::joined;

pub(super) struct Outline {
    pub budget: Spent,
    pub slots: Vec<Slot>,
}

/// Each `turn` and `index` is counted from 0.
pub(super) enum Slot {
    Prompt {
        turn: usize,
    },
    Call {
        turn: usize,
        index: usize,
        /// How many calls of the agent's own came before it. None for a subagent's.
        after: Option<usize>,
        /// From 1, among the calls that share its budget.
        number: usize,
        spent: Option<Spent>,
        tripped: Option<Limit>,
    },
    Ending {
        turn: usize,
        /// The agent's own.
        calls: usize,
    },
}

impl Outline {
    pub fn of(session: &Session, scope: &Scope) -> Self {
        let first = scope.after.unwrap_or(0);
        let turns = session.turns.get(first..).unwrap_or_default();
        let default = Policy::default();
        let trips = |policy: &&Policy| audit(policy, &joined(turns)).stop.is_some();
        let policy =
            scope.policies.iter().find(trips).or(scope.policies.first()).unwrap_or(&default);

        let sharing_a_budget = if scope.after.is_some() { turns.len().max(1) } else { 1 };
        let mut slots = Vec::new();
        for (group, first) in turns.chunks(sharing_a_budget).zip(first..) {
            let (audit, spending) = itemised_audit(policy, &joined(group));
            let mut number = 0;
            for (turn, made) in (first..).zip(group.iter().map(|turn| &turn.calls)) {
                slots.push(Slot::Prompt { turn });
                let mut calls = 0;
                for (index, call) in made.iter().enumerate() {
                    let after = call.subagent.is_none().then_some(calls);
                    calls += usize::from(after.is_some());
                    let spent = spending.get(number).copied();
                    number += 1;
                    let tripped =
                        audit.stop.filter(|stop| stop.call == number).map(|stop| stop.limit);
                    slots.push(Slot::Call { turn, index, after, number, spent, tripped });
                }
                slots.push(Slot::Ending { turn, calls });
            }
        }
        let Budget { consecutive, total, no_progress, .. } = policy.budget;
        Self { budget: Spent { consecutive, total, no_progress }, slots }
    }
}

impl Slot {
    /// As its turn and its number, both from 1.
    pub fn call(&self) -> Option<(usize, usize)> {
        if let Self::Call { turn, number, .. } = *self { Some((turn + 1, number)) } else { None }
    }

    pub fn trip(&self) -> Option<Trip> {
        let Self::Call { turn, number, tripped: Some(limit), .. } = *self else { return None };
        Some(Trip { turn: turn + 1, call: number, limit })
    }

    pub fn parts(&self) -> Vec<Part> {
        match *self {
            Self::Prompt { turn } => vec![Part::Prompt(turn)],
            Self::Call { turn, index, after, .. } => {
                let said = after.map(|calls| Part::Said(turn, calls));
                said.into_iter()
                    .chain([Part::Arguments(turn, index), Part::Output(turn, index)])
                    .collect()
            }
            Self::Ending { turn, calls } => vec![Part::Said(turn, calls)],
        }
    }
}
