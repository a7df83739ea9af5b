//! Two rounds, cell by cell.

use indexmap::IndexMap;
use muster_protocol::{AttemptId, Digest, Outcome};
use muster_verdict::Rate;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Report,
    round::{Cell, Heading},
};

#[derive(Serialize, JsonSchema)]
pub struct Differences {
    pub ours: Heading,
    pub theirs: Heading,
    /// Those whose outcomes differ, that passed in both but also failed in one, or that only one has.
    pub cells: Vec<Difference>,
    /// How many cells ended alike.
    pub alike: usize,
    /// How many others were cancelled in both, or have yet to end in both.
    pub unfinished: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Difference {
    pub scenario: String,
    pub case: Option<String>,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub ours: Option<Side>,
    pub theirs: Option<Side>,
}

#[derive(Serialize, JsonSchema)]
pub struct Side {
    pub outcome: Option<Outcome>,
    /// Whether it passed, though some of its attempts failed.
    pub flaky: bool,
    pub cascade_of: Option<String>,
    pub reason: Option<String>,
    pub rate: Option<Rate>,
    pub attempt: Option<AttemptId>,
    /// That attempt's, which is all that an imported one has.
    pub session: Option<Digest>,
}

impl Differences {
    pub fn between(ours: Report, theirs: Report) -> Self {
        let mut pairs: IndexMap<_, [Option<&Cell>; 2]> = IndexMap::new();
        for (side, report) in [&ours, &theirs].into_iter().enumerate() {
            for cell in &report.cells {
                pairs.entry((&cell.scenario, &cell.case, &cell.host)).or_default()[side] =
                    Some(cell);
            }
        }
        let all = pairs.len();
        let is_unfinished = |cell: &Cell| matches!(cell.outcome, None | Some(Outcome::Cancelled));
        pairs.retain(|_, sides| !sides.iter().all(|side| side.is_some_and(is_unfinished)));
        let unfinished = all - pairs.len();
        let ending = |cell: &Cell| (cell.outcome, cell.is_mixed());
        pairs.retain(|_, [ours, theirs]| ours.map(ending) != theirs.map(ending));
        // What both rounds ran says more than what only one did.
        pairs.sort_by_cached_key(|_, sides| sides.iter().any(Option::is_none));

        let cells = pairs.into_iter().map(|((scenario, case, host), [ours, theirs])| Difference {
            scenario: scenario.clone(),
            case: case.clone(),
            host: host.clone(),
            ours: ours.map(Side::of),
            theirs: theirs.map(Side::of),
        });
        let cells: Vec<_> = cells.collect();
        Self {
            alike: all - unfinished - cells.len(),
            unfinished,
            cells,
            ours: ours.round,
            theirs: theirs.round,
        }
    }
}

impl Side {
    fn of(cell: &Cell) -> Self {
        let attempt =
            if cell.is_mixed() { cell.troubled_attempt() } else { cell.telling_attempt() };
        Self {
            outcome: cell.outcome,
            flaky: cell.is_mixed(),
            cascade_of: cell.cascade_of.clone(),
            reason: cell.reason.clone().or_else(|| attempt?.grade.reason.clone()),
            rate: cell.rate,
            attempt: attempt.and_then(|attempt| attempt.id),
            session: attempt.and_then(|attempt| attempt.session),
        }
    }
}
