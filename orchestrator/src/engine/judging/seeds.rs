//! The ingested results that seed a baseline.

use std::collections::{HashMap, HashSet};

use muster_protocol::Outcome;

use super::ByCell;
use crate::{
    model::{config::Scenario, plan::Plan},
    store::imported_results::Past,
};

/// Leaves out the hosts that the plan does not have.
pub(super) fn of_plan(plan: &Plan, history: &[Past]) -> ByCell<Vec<bool>> {
    let hosts: HashMap<&str, &str> = (plan.hosts.iter())
        .flat_map(|(name, host)| {
            host.aliases.iter().chain([name]).map(move |alias| (&**alias, &**name))
        })
        .collect();
    let scenario = |name: &str| Some(&plan.scenarios.get(name)?.scenario);
    first_attempts(history, |written| hosts.get(written).copied(), scenario)
}

/// Of each imported round, each cell's first attempt that passed or failed, unless that was a
/// cascade. `history` and the result are oldest first.
pub fn first_attempts<'a>(
    history: &'a [Past],
    host_called: impl Fn(&'a str) -> Option<&'a str>,
    scenario_called: impl Fn(&str) -> Option<&'a Scenario>,
) -> ByCell<Vec<bool>> {
    let mut seen = HashSet::new();
    let firsts: Vec<(&Past, &str)> = (history.iter())
        .filter(|past| past.outcome != Outcome::Error)
        .filter_map(|past| Some((past, host_called(&past.host)?)))
        .filter(|(past, host)| seen.insert((&past.round, &past.scenario, *host)))
        .collect();
    let troubled: HashSet<(&str, &str, &str)> = (firsts.iter())
        .filter(|(past, _)| matches!(past.outcome, Outcome::Failed | Outcome::Blocked))
        .map(|(past, host)| (&*past.round, &*past.scenario, *host))
        .collect();

    let mut by_cell: ByCell<Vec<bool>> = HashMap::new();
    for (past, host) in firsts {
        let mut prerequisites =
            scenario_called(&past.scenario).into_iter().flat_map(|it| it.prerequisites(host));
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
