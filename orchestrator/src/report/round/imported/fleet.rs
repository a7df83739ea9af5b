//! Lays an imported round's attempts over the config's hosts and chains, so that they can be judged.

use std::collections::HashMap;

use indexmap::IndexSet;
use muster_protocol::{Outcome, RoundNumber, RoundState};
use muster_verdict as verdict;
use muster_verdict::LastPass;

use super::attempts::Attempts;
use crate::{
    model::config::{Config, Scenario},
    report::round::Attempt,
};

/// For a file whose path named no host.
const SOME_HOST: &str = "unknown";

/// What the config, if there is one, knows of the names in imported files.
#[derive(Clone, Copy)]
pub(super) struct Fleet<'a>(pub Option<&'a Config>);

impl Fleet<'_> {
    pub fn host(self, written: Option<&String>) -> String {
        let written = written.map_or(SOME_HOST, String::as_str);
        self.0.and_then(|config| config.host_called(written)).unwrap_or(written).to_owned()
    }

    /// In the config's order, and then in that of the files.
    pub fn hosts(self, mut names: IndexSet<String>) -> Vec<verdict::Host> {
        let known = |name: &String| self.0.and_then(|config| config.hosts.get_full(name));
        names.sort_by_key(|name| known(name).map_or(usize::MAX, |(index, ..)| index));
        let host = |name: String| verdict::Host {
            labels: known(&name).map(|(.., host)| host.labels.clone()).unwrap_or_default(),
            required: known(&name).is_none_or(|(.., host)| host.required),
            name,
            ..verdict::Host::default()
        };
        names.into_iter().map(host).collect()
    }

    pub fn round(
        self,
        hosts: Vec<verdict::Host>,
        attempts: &Attempts,
        mut last_passes: HashMap<(String, String), LastPass>,
    ) -> verdict::Round {
        let configured = self.0.iter().flat_map(|config| config.scenarios.keys());
        let scenarios: IndexSet<&String> =
            configured.chain(attempts.keys().map(|(scenario, _)| scenario)).collect();

        let (mut cells, mut judged) = (Vec::<verdict::Cell>::new(), Vec::new());
        // A scenario with no result here stands for its own prerequisites, so chains stay whole.
        let mut stands_for: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
        for name in scenarios {
            let scenario =
                self.0.and_then(|config| config.scenarios.get(name)).map(|placed| &placed.scenario);
            judged.push(verdict::Scenario {
                name: name.clone(),
                noisy: scenario.is_none_or(Scenario::is_noisy),
                gate: scenario.is_none_or(|scenario| scenario.gate),
                is_final: true,
                ..verdict::Scenario::default()
            });
            for (index, host) in hosts.iter().enumerate() {
                let needed =
                    scenario.into_iter().flat_map(|scenario| scenario.prerequisites(&host.name));
                let prerequisites: IndexSet<usize> =
                    needed.filter_map(|cell| stands_for.get(&cell)).flatten().copied().collect();
                let mut prerequisites = Vec::from_iter(prerequisites);

                let key = (name.clone(), host.name.clone());
                if let Some(attempts) = attempts.get(&key) {
                    let has_passed = |&index: &usize| {
                        cells[index].attempts.iter().any(|one| one.outcome == Outcome::Passed)
                    };
                    let after_failure = !prerequisites.iter().all(has_passed);
                    let seen = |one: &Attempt| {
                        Some(verdict::Attempt {
                            reason: one.grade.reason.clone(),
                            after_failure,
                            ..one.outcome?.into()
                        })
                    };
                    cells.push(verdict::Cell {
                        scenario: judged.len() - 1,
                        host: index,
                        prerequisites,
                        attempts: attempts.iter().filter_map(seen).collect(),
                        last_pass: last_passes.remove(&key),
                        ..verdict::Cell::default()
                    });
                    prerequisites = vec![cells.len() - 1];
                }
                stands_for.insert((name, &host.name), prerequisites);
            }
        }
        verdict::Round {
            hosts,
            scenarios: judged,
            cells,
            ..verdict::Round::new(RoundState::Finished, RoundNumber(0), "")
        }
    }
}
