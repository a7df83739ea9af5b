//! Lays an imported round's attempts over the config's hosts and chains, so that they can be judged.

use std::collections::HashMap;

use indexmap::IndexSet;
use muster_protocol::{Outcome, RoundNumber, RoundState};
use muster_verdict as verdict;

use super::{attempts::Attempts, past::Past};
use crate::{
    model::{
        config::{Case, Config, Scenario},
        place::Place,
    },
    report::round::Attempt,
};

/// For a file whose path named no host.
const SOME_HOST: &str = "unknown";

/// What the config, if there is one, knows of the names in imported files.
#[derive(Clone, Copy)]
pub(super) struct Fleet<'a>(pub Option<&'a Config>);

impl<'a> Fleet<'a> {
    pub fn host(self, written: &'a str) -> &'a str {
        self.0.and_then(|config| config.host_called(written)).unwrap_or(written)
    }

    pub fn host_of(self, file: &'a Place) -> &'a str {
        self.host(file.host.as_deref().unwrap_or(SOME_HOST))
    }

    /// A set and an id, even one that the set no longer has. Any other name with brackets, such
    /// as a parametrised test's, is a scenario that has to pass.
    pub fn case(self, name: &str) -> Option<(&str, &str)> {
        let (set, id) = Case::split_name(name);
        self.0?.is_set(set).then_some((set, id?))
    }

    /// For a case that its set no longer has, the set.
    pub fn scenario(self, name: &str) -> Option<&'a Scenario> {
        let config = self.0?;
        let placed = config.scenarios.get(name).map(|placed| &placed.scenario);
        placed.or_else(|| config.scenario(self.case(name)?.0))
    }

    /// That of the scenario, or of the case's set.
    pub fn written_name(self, name: &str) -> String {
        self.case(name).map_or(name, |(set, _)| set).to_owned()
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
        mut past: Past,
    ) -> verdict::Round {
        let configured = self.0.iter().flat_map(|config| config.scenarios.keys());
        let scenarios: IndexSet<&String> =
            configured.chain(attempts.keys().map(|(scenario, _)| scenario)).collect();

        let (mut cells, mut judged) = (Vec::<verdict::Cell>::new(), Vec::new());
        let mut sets = IndexSet::new();
        // A scenario with no result here stands for its own prerequisites, so chains stay whole.
        let mut stands_for: HashMap<(&str, &str), Vec<usize>> = HashMap::new();
        for name in scenarios {
            let scenario = self.scenario(name);
            let case = (self.case(name))
                .map(|(set, id)| verdict::Case { set: sets.insert_full(set).0, id: id.into() });
            judged.push(verdict::Scenario {
                name: name.clone(),
                noisy: scenario
                    .is_none_or(|it| it.noisy.unwrap_or(case.is_some() || it.is_noisy())),
                case,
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
                        last_pass: past.last_passes.remove(&key),
                        imported: past.baselines.remove(&key).unwrap_or_default(),
                        ..verdict::Cell::default()
                    });
                    prerequisites = vec![cells.len() - 1];
                }
                stands_for.insert((name, &host.name), prerequisites);
            }
        }
        let set = |name: &str| verdict::Set {
            name: name.into(),
            min_score: self.0.and_then(|config| config.scenario(name)?.min_score),
            is_narrowed: false,
        };
        verdict::Round {
            hosts,
            sets: sets.into_iter().map(set).collect(),
            scenarios: judged,
            cells,
            ..verdict::Round::new(RoundState::Finished, RoundNumber(0), "")
        }
    }
}
