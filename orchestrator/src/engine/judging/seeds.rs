//! The ingested results that seed a baseline.

use std::collections::{HashMap, HashSet};

use muster_protocol::Outcome;

use super::ByCell;
use crate::{model::plan::Plan, store::imported_results::Past};

/// Of each imported round, each cell's first attempt that passed or failed, unless that was a
/// cascade. `history` and the result are oldest first.
pub(super) fn first_attempts(plan: &Plan, history: &[Past]) -> ByCell<Vec<bool>> {
    let hosts: HashMap<&str, &str> = (plan.hosts.iter())
        .flat_map(|(name, host)| {
            host.aliases.iter().chain([name]).map(move |alias| (&**alias, &**name))
        })
        .collect();
    let mut seen = HashSet::new();
    let firsts: Vec<(&Past, &str)> = (history.iter())
        .filter(|past| past.outcome != Outcome::Error)
        .filter_map(|past| Some((past, *hosts.get(&*past.host)?)))
        .filter(|(past, host)| seen.insert((&past.round, &past.scenario, *host)))
        .collect();
    let troubled: HashSet<(&str, &str, &str)> = (firsts.iter())
        .filter(|(past, _)| matches!(past.outcome, Outcome::Failed | Outcome::Blocked))
        .map(|(past, host)| (&*past.round, &*past.scenario, *host))
        .collect();

    let mut by_cell: ByCell<Vec<bool>> = HashMap::new();
    for (past, host) in firsts {
        let mut prerequisites = plan.scenarios[&past.scenario].scenario.prerequisites(host);
        let follows_trouble =
            prerequisites.any(|(scenario, host)| troubled.contains(&(&past.round, scenario, host)));
        if matches!(past.outcome, Outcome::Passed | Outcome::Failed) && !follows_trouble {
            by_cell
                .entry((past.scenario.clone(), host.into()))
                .or_default()
                .push(past.outcome == Outcome::Passed);
        }
    }
    by_cell
}
