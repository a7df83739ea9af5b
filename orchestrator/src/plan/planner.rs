//! Chooses a round's cells from the config and the command line.

use std::{
    collections::{BTreeMap, HashSet},
    num::NonZeroU32,
    time::SystemTime,
};

use chrono::{DateTime, Utc};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{LeftOut, Plan, editions::definitions};
use crate::config::{Allowance, Config, Known, Mistake, Placed, is_named};

/// What a round is asked to run. An empty list narrows nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub suite: Option<String>,
    pub hosts: Vec<String>,
    pub scenarios: Vec<String>,
    pub repeat: Option<NonZeroU32>,
}

impl Selection {
    pub const MAX_REPEAT: u32 = 1000;

    pub fn is_partial(&self) -> bool {
        !self.hosts.is_empty() || !self.scenarios.is_empty()
    }

    fn includes_host(&self, host: &str) -> bool {
        self.hosts.is_empty() || self.hosts.iter().any(|name| is_named(host, name))
    }
}

impl Plan {
    pub fn new(config: &Config, selection: &Selection) -> Result<Self, Mistake> {
        if selection.repeat.is_some_and(|repeat| repeat.get() > Selection::MAX_REPEAT) {
            let message = format!("`repeat` is at most {}", Selection::MAX_REPEAT);
            return Err(Mistake::new(message, "ask for fewer"));
        }
        let cells = with_prerequisites(config, chosen_cells(config, selection)?);
        let has_cell = |scenario: &str, host: &str| cells.contains(&(scenario, host));

        let scenarios: IndexMap<String, Placed> = (config.scenarios.iter())
            .filter_map(|(name, placed)| {
                let hosts: Vec<_> =
                    placed.hosts.iter().filter(|host| has_cell(name, host)).cloned().collect();
                (!hosts.is_empty()).then(|| (name.clone(), Placed { hosts, ..placed.clone() }))
            })
            .collect();

        let busy: HashSet<&str> = cells.iter().map(|(_, host)| *host).collect();
        let mut hosts = config.hosts.clone();
        hosts.retain(|name, _| busy.contains(name.as_str()));

        let mut skipped: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for name in scenarios.keys() {
            for host in hosts.keys().filter(|host| !config.scenarios[name].runs_on(host)) {
                skipped.entry(name.clone()).or_default().push(host.clone());
            }
        }

        let mut agents = config.agents.clone();
        agents
            .retain(|name, _| scenarios.values().any(|placed| placed.agent.as_ref() == Some(name)));

        let suite = selection.suite.as_ref().map(|suite| &config.suites[suite]);
        let Allowance { max_reruns, max_rerun_time } = config.allowance;
        let left_out = LeftOut {
            scenarios: config
                .scenarios
                .keys()
                .filter(|name| !scenarios.contains_key(*name))
                .cloned()
                .collect(),
            hosts: (config.hosts.iter().filter(|(name, _)| !hosts.contains_key(*name)))
                .map(|(name, host)| (name.clone(), host.labels.clone()))
                .collect(),
        };
        Ok(Self {
            selection: selection.clone(),
            definitions: definitions(&scenarios),
            hosts,
            scenarios,
            skipped,
            agents,
            secrets: config.secrets(),
            withheld: config.own_secrets().map(Into::into).collect(),
            origins: config.project.origins.clone(),
            pilot: config.pilot.clone(),
            webhook: config.webhook.clone(),
            dashboard_url: config.project.dashboard_url.clone(),
            redeploy: suite.is_some_and(|suite| suite.redeploy),
            allow_blocked: suite.is_some_and(|suite| suite.allow_blocked),
            left_out,
            change: None,
            replayed_guard: None,
            repeat: selection.repeat.unwrap_or(NonZeroU32::MIN),
            allowance: Allowance {
                max_reruns: suite.and_then(|suite| suite.max_reruns).unwrap_or(max_reruns),
                max_rerun_time: suite
                    .and_then(|suite| suite.max_rerun_time)
                    .unwrap_or(max_rerun_time),
            },
            known: known_today(config),
            index: Default::default(),
        })
    }

    /// Keeps what was run, and takes from today's config how it is graded and judged.
    pub fn adopt_checks(&mut self, config: &Config) {
        for (name, Placed { scenario, .. }) in &mut self.scenarios {
            if let Some(Placed { scenario: today, .. }) = config.scenarios.get(name) {
                (scenario.checks, scenario.gate, scenario.noisy) =
                    (today.checks.clone(), today.gate, today.noisy);
            }
        }
        self.secrets = config.secrets();
        self.origins = config.project.origins.clone();
        self.pilot = config.pilot.clone().or(self.pilot.take());
        self.known = known_today(config);
        self.allowance.max_reruns = 0;
    }
}

fn known_today(config: &Config) -> Vec<Known> {
    let today = DateTime::<Utc>::from(SystemTime::now()).date_naive();
    config
        .known
        .iter()
        .filter(|known| known.expires.is_none_or(|last| today <= last))
        .cloned()
        .collect()
}

fn chosen_cells<'a>(
    config: &'a Config,
    selection: &Selection,
) -> Result<Vec<(&'a str, &'a str)>, Mistake> {
    let project = config.place.key("project");
    if config.hosts.is_empty() {
        let remedy = "to use this machine, add `[hosts.here]` with `local = true`";
        return Err(project.mistake("the config names no host", remedy));
    }
    if config.scenarios.is_empty() {
        let remedy = "add a `[[scenarios]]` table with a `name` and a `run` command";
        return Err(project.mistake("the config has no scenario", remedy));
    }

    let suite = selection.suite.as_ref().map(|name| {
        config.suites.get(name).ok_or_else(|| Mistake::unknown("suite", name, config.suites.keys()))
    });
    let suite = suite.transpose()?;
    let in_suite = |name: &str| suite.is_none_or(|suite| suite.includes(name));

    let is_unknown = |name: &&String| !config.hosts.keys().any(|host| is_named(host, name));
    if let Some(name) = selection.hosts.iter().find(is_unknown) {
        return Err(Mistake::unknown("host", name, config.hosts.keys()));
    }
    for name in &selection.scenarios {
        let Some(placed) = config.scenarios.get(name) else {
            return Err(Mistake::unknown("scenario", name, config.scenarios.keys()));
        };
        if !in_suite(name) {
            let message = format!("`{name}` is not in the chosen suite");
            return Err(Mistake::new(message, "leave out --suite"));
        }
        if !placed.hosts.iter().any(|host| selection.includes_host(host)) {
            let message = format!("`{name}` runs on none of the chosen hosts");
            return Err(Mistake::new(message, format!("it runs on {}", placed.hosts.join(", "))));
        }
    }

    let cells: Vec<_> = (config.scenarios.iter())
        .filter(|(name, _)| in_suite(name))
        .filter(|(name, _)| selection.scenarios.is_empty() || selection.scenarios.contains(name))
        .flat_map(|(name, placed)| placed.hosts.iter().map(move |host| (name, host)))
        .filter(|(_, host)| selection.includes_host(host))
        .map(|(name, host)| (name.as_str(), host.as_str()))
        .collect();
    if cells.is_empty() {
        return Err(Mistake::new("no scenario runs on the chosen hosts", "choose other hosts"));
    }
    Ok(cells)
}

fn with_prerequisites<'a>(
    config: &'a Config,
    mut wanted: Vec<(&'a str, &'a str)>,
) -> HashSet<(&'a str, &'a str)> {
    let mut cells = HashSet::new();
    while let Some((name, host)) = wanted.pop() {
        let placed = &config.scenarios[name];
        if placed.runs_on(host) && cells.insert((name, host)) {
            wanted.extend(placed.scenario.prerequisites(host));
        }
    }
    cells
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{config::tests::load, plan::Work};

    fn config() -> Config {
        load(&[
            "name = 'smoke'\nrun = 'true'",
            "name = 'unit'\nrun = 'true'\nhosts = { os = 'linux' }",
            "name = 'create'\nrun = 'true'\nneeds = [{ scenario = 'smoke', host = 'tower' }]",
            "name = 'edit'\nrun = 'true'\ncontinues = 'create'\nneeds = ['unit']\n\
             [suites.site]\nscenarios = ['ed*']",
        ])
        .unwrap()
    }

    fn cells(plan: &Plan) -> Vec<String> {
        plan.scenarios.iter().map(|(name, one)| format!("{name}@{}", one.hosts.join("+"))).collect()
    }

    #[test]
    fn a_narrowed_round_brings_its_prerequisites_even_from_another_host() {
        let selection = Selection {
            hosts: vec!["laptop".into()],
            scenarios: vec!["edit".into()],
            ..Selection::default()
        };
        let plan = Plan::new(&config(), &selection).unwrap();

        assert_eq!(cells(&plan), ["smoke@tower", "create@laptop", "edit@laptop"]);
    }

    #[test]
    fn a_need_that_does_not_apply_on_a_host_holds_nothing_up_there() {
        let selection = Selection { suite: Some("site".into()), ..Selection::default() };
        let plan = Plan::new(&config(), &selection).unwrap();
        let on_tower = |chain| Work { chain, host: "tower" };

        assert_eq!(plan.skipped["unit"], ["laptop"]);
        assert_eq!(
            plan.awaited_by(Work { chain: "create", host: "laptop" }),
            [on_tower("smoke")].into()
        );
        assert_eq!(
            plan.awaited_by(on_tower("create")),
            [on_tower("smoke"), on_tower("unit")].into()
        );
    }

    #[test]
    fn a_plan_survives_storage() {
        let plan = Plan::new(&config(), &Selection::default()).unwrap();
        let stored = serde_json::to_value(&plan).unwrap();
        let read: Plan = serde_json::from_value(stored.clone()).unwrap();

        assert_eq!(serde_json::to_value(&read).unwrap(), stored);
        assert_eq!(cells(&read), cells(&plan));
    }
}
