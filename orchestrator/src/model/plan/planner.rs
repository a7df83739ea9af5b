//! Chooses a round's cells from the config and the command line.

use std::{
    collections::{BTreeMap, HashSet},
    num::NonZeroU32,
};

use chrono::Utc;
use indexmap::{IndexMap, IndexSet};

use super::{LeftOut, Plan, Selection, editions::definitions, selection::chosen_cells};
use crate::model::config::{Allowance, Case, Config, Host, Known, Mistake, Placed};

impl Plan {
    pub fn new(config: &Config, selection: &Selection) -> Result<Self, Mistake> {
        if selection.repeat.is_some_and(|repeat| repeat.get() > Selection::MAX_REPEAT) {
            let message = format!("`repeat` is at most {}", Selection::MAX_REPEAT);
            return Err(Mistake::new(message, "ask for fewer"));
        }
        let selection = &selection.spelled_out(config)?;
        let cells = chosen_cells(config, selection)?;
        let (scenarios, hosts) = needed_for(cells, &config.scenarios, &config.hosts);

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
        let mut absent: IndexSet<&str> = config.scenarios.values().map(Placed::name).collect();
        let present: HashSet<&str> = scenarios.values().map(Placed::name).collect();
        absent.retain(|name| !present.contains(name));
        let left_out = LeftOut {
            scenarios: absent.into_iter().map(Into::into).collect(),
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
            local_copies: config.local_copies.iter().map(Into::into).collect(),
            pilot: config.pilot.clone(),
            grader: config.grader.clone(),
            webhook: config.webhook.clone(),
            dashboard_url: config.project.dashboard_url.clone(),
            redeploy: suite.is_some_and(|suite| suite.redeploy),
            allow_blocked: suite.is_some_and(|suite| suite.allow_blocked),
            left_out,
            change: None,
            compare: None,
            from_fork: false,
            replayed_guard: None,
            repeat: selection.repeat.unwrap_or(NonZeroU32::MIN),
            allowance: Allowance {
                max_reruns: suite.and_then(|suite| suite.max_reruns).unwrap_or(max_reruns),
                max_rerun_time: suite
                    .and_then(|suite| suite.max_rerun_time)
                    .unwrap_or(max_rerun_time),
            },
            measures: config.measures.clone(),
            known: known_today(config),
            index: Default::default(),
        })
    }

    /// Keeps what was run, and takes from today's config how it is graded and judged.
    pub fn adopt_checks(&mut self, config: &Config) {
        // Today's answer says nothing of a reply to another question.
        let mut reworded = HashSet::new();
        for (name, placed) in &mut self.scenarios {
            if let Some(today) = config.scenario(placed.name()) {
                let scenario = &mut placed.scenario;
                (scenario.gate, scenario.noisy, scenario.min_score) =
                    (today.gate, today.noisy, today.min_score);
            }
            let Some(today) = config.scenarios.get(name) else { continue };
            if let (Some(case), Some(today)) = (&mut placed.case, &today.case) {
                if reworded.contains(&placed.chain) || !is_same_task(case, today) {
                    reworded.insert(placed.chain.clone());
                    continue;
                }
                case.withheld = today.variables();
            }
            placed.scenario.checks.clone_from(&today.scenario.checks);
            placed.check_files.clone_from(&today.check_files);
        }
        self.secrets = config.secrets();
        self.origins = config.project.origins.clone();
        self.local_copies = config.local_copies.iter().map(Into::into).collect();
        self.pilot = config.pilot.clone().or(self.pilot.take());
        self.grader = config.grader.clone().or(self.grader.take());
        self.measures.clone_from(&config.measures);
        self.known = known_today(config);
        self.allowance.max_reruns = 0;
    }
}

/// Whether all that the host was given for `run` is still so today.
fn is_same_task(run: &Case, today: &Case) -> bool {
    let values = today.variables();
    let is_same = |name| values.get(name).is_none_or(|value| run.sent.get(name) == Some(value));
    run.workspace == today.workspace && run.sent.names().all(is_same)
}

fn known_today(config: &Config) -> Vec<Known> {
    let today = Utc::now().date_naive();
    let holds = |known: &&Known| known.expires.is_none_or(|last| today <= last);
    config.known.iter().filter(holds).cloned().collect()
}

/// The scenarios and hosts, cut down to the `wanted` cells and their prerequisites.
pub(super) fn needed_for<'a>(
    mut wanted: Vec<(&'a str, &'a str)>,
    scenarios: &'a IndexMap<String, Placed>,
    hosts: &IndexMap<String, Host>,
) -> (IndexMap<String, Placed>, IndexMap<String, Host>) {
    let is_cell =
        |&(name, host): &(&str, &str)| scenarios.get(name).is_some_and(|it| it.runs_on(host));
    let mut cells = HashSet::new();
    while let Some((name, host)) = wanted.pop() {
        if cells.insert((name, host)) {
            wanted.extend(scenarios[name].scenario.prerequisites(host).filter(is_cell));
        }
    }
    let (mut scenarios, mut hosts) = (scenarios.clone(), hosts.clone());
    scenarios.retain(|name, placed| {
        placed.hosts.retain(|host| cells.contains(&(name, host)));
        !placed.hosts.is_empty()
    });
    let busy: HashSet<&str> = cells.iter().map(|&(_, host)| host).collect();
    hosts.retain(|name, _| busy.contains(name.as_str()));
    (scenarios, hosts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{config::tests::load, plan::Work};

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
