//! What the judge makes of a round, by the names of its scenarios and hosts.

use muster_verdict as verdict;
use muster_verdict::LastPass;

use super::CellKey;
use crate::model::judged::{Judged, JudgedCell};

/// What a round should run next.
pub struct Wanted {
    pub reruns: Vec<CellKey>,
    /// Each on the commit of that pass, or else on the base.
    pub controls: Vec<(CellKey, Option<LastPass>)>,
    /// The hosts that were given up, and should get their jobs again.
    pub retries: Vec<String>,
}

impl Judged {
    pub fn of(round: &verdict::Round) -> Self {
        let verdict::Judgement { cells, findings, mends, scores, rates, verdict, histories } =
            verdict::judge(round);
        let cells = cells.into_iter().enumerate().map(|(index, standing)| {
            let (scenario, host) = key(round, index);
            let case = &round.scenarios[round.cells[index].scenario].case;
            JudgedCell {
                scenario,
                case: case.as_ref().map(|case| case.id.clone()),
                host,
                outcome: standing.outcome,
                cascade_of: standing.root.map(|root| key(round, root).0),
                reason: standing.reason,
            }
        });
        let histories = (round.scenarios.iter().zip(histories))
            .filter(|(scenario, history)| !scenario.is_final && scenario.history != *history)
            .map(|(scenario, history)| (scenario.name.clone(), history));
        let (cells, histories) = (cells.collect(), histories.collect());
        Self { cells, findings, mends, scores, rates, verdict, histories }
    }
}

impl Wanted {
    pub(super) fn of(round: &verdict::Round) -> Self {
        let verdict::Wanted { reruns, controls, retries } = verdict::wanted(round);
        Self {
            reruns: reruns.into_iter().map(|cell| key(round, cell)).collect(),
            controls: controls.into_iter().map(|(cell, good)| (key(round, cell), good)).collect(),
            retries: retries.into_iter().map(|host| round.hosts[host].name.clone()).collect(),
        }
    }
}

fn key(round: &verdict::Round, cell: usize) -> CellKey {
    let cell = &round.cells[cell];
    (round.scenarios[cell.scenario].name.clone(), round.hosts[cell.host].name.clone())
}
