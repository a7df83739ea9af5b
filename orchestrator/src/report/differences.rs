//! Two rounds, cell by cell.

use indexmap::IndexMap;
use muster_protocol::{AttemptId, Outcome};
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
    /// Those whose outcomes differ, or that only one of the rounds has.
    pub cells: Vec<Difference>,
    /// How many cells ended alike.
    pub alike: usize,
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
    pub cascade_of: Option<String>,
    pub reason: Option<String>,
    pub rate: Option<Rate>,
    pub attempt: Option<AttemptId>,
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
        pairs.retain(|_, [ours, theirs]| ours.map(|it| it.outcome) != theirs.map(|it| it.outcome));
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
        Self { alike: all - cells.len(), cells, ours: ours.round, theirs: theirs.round }
    }
}

impl Side {
    fn of(cell: &Cell) -> Self {
        Self {
            outcome: cell.outcome,
            cascade_of: cell.cascade_of.clone(),
            reason: cell.reason.clone(),
            rate: cell.rate,
            attempt: cell.telling_attempt().and_then(|attempt| attempt.id),
        }
    }
}
