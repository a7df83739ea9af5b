//! Where two guards part ways on one session.

pub use muster_protocol::replay::Kind;
use serde::Serialize;

use crate::{Decision, Step, play::Played, recording::Recording, shorten::shortened};

/// How many of a session's other differing calls are listed.
pub const MAX_CHANGES: usize = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub file: String,
    /// The first differing decision or, if there is none, the first change of wording.
    #[serde(flatten)]
    pub first: Change,
    /// In order, up to [`MAX_CHANGES`].
    pub others: Vec<Change>,
    /// Every call at which the two differ, listed or not.
    pub differing_calls: usize,
    /// The calls after the first differing decision, which the model might never have made.
    pub counterfactual_calls: usize,
}

/// A call at which the two differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub turn: usize,
    pub call: usize,
    pub kind: Kind,
    pub tool: String,
    /// Whether it comes after a differing decision.
    pub counterfactual: bool,
    /// None if that guard had stopped the turn.
    pub guard: Option<Step>,
    pub against: Option<Step>,
}

impl Difference {
    pub(crate) fn between(
        file: &str,
        recording: &Recording,
        guard: &Played,
        against: &Played,
    ) -> Option<Self> {
        let (mut decision, mut others) = (None, Vec::new());
        let (mut differing_calls, mut counterfactual_calls) = (0, 0);

        for (turn, (_, calls)) in recording.turns().enumerate() {
            for (index, call) in calls.iter().enumerate() {
                let counterfactual = decision.is_some();
                counterfactual_calls += usize::from(counterfactual);
                let (ours, theirs) = (guard[turn].get(index), against[turn].get(index));
                let Some(kind) = kind_of_difference(ours, theirs) else { continue };

                differing_calls += 1;
                let change = || Change {
                    turn: turn + 1,
                    call: index + 1,
                    kind,
                    tool: call.whole.call.tool.clone(),
                    counterfactual,
                    guard: ours.map(|step| shortened(step, theirs)),
                    against: theirs.map(|step| shortened(step, ours)),
                };
                if kind == Kind::Decision && !counterfactual {
                    decision = Some(change());
                } else if others.len() <= MAX_CHANGES {
                    others.push(change());
                }
            }
        }

        let first = decision.or_else(|| (!others.is_empty()).then(|| others.remove(0)))?;
        others.truncate(MAX_CHANGES);
        Some(Self { file: file.to_owned(), first, others, differing_calls, counterfactual_calls })
    }
}

fn kind_of_difference(ours: Option<&Step>, theirs: Option<&Step>) -> Option<Kind> {
    let (Some(ours), Some(theirs)) = (ours, theirs) else {
        return ours.or(theirs).map(|_| Kind::Decision);
    };
    let decide_alike = match (&ours.decision, &theirs.decision) {
        (Decision::Refuse { .. }, Decision::Refuse { .. }) => true,
        (ours, theirs) => ours == theirs,
    };
    if !decide_alike || ours.stop.is_some() != theirs.stop.is_some() {
        Some(Kind::Decision)
    } else if ours.decision != theirs.decision || ours.stop != theirs.stop {
        Some(Kind::Wording)
    } else {
        None
    }
}
