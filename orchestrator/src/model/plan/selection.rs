//! What a round is asked to run, and the cells that this means.

use std::{collections::HashSet, num::NonZeroU32};

use clap::{Args, builder::TypedValueParser, value_parser};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::model::config::{Config, Mistake, Placed, choose_from, is_named, wildcards};

/// What a round is asked to run. An empty list narrows nothing.
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    /// Run this suite [default: every scenario]
    #[arg(long, value_name = "NAME")]
    pub suite: Option<String>,
    /// Run only on this host; may be repeated
    #[arg(long = "host", value_name = "NAME")]
    pub hosts: Vec<String>,
    /// Run only the scenarios that match, with `*` and `?`, and their prerequisites; may be repeated
    // Written names, or that of one case, as `SET[ID]`.
    #[arg(long = "scenario", value_name = "PATTERN")]
    pub scenarios: Vec<String>,
    /// Run only the cases of task sets whose ids match, with `*` and `?`; may be repeated
    // With any, a scenario that is no set runs only if it is named or needed.
    #[arg(long = "case", value_name = "PATTERN", allow_hyphen_values = true)]
    pub cases: Vec<String>,
    /// Run everything this many times, and show pass rates with their intervals
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Selection::MAX_REPEAT)).try_map(NonZeroU32::try_from))]
    pub repeat: Option<NonZeroU32>,
}

impl Selection {
    pub const MAX_REPEAT: u32 = 1000;

    pub fn is_partial(&self) -> bool {
        !self.hosts.is_empty() || !self.scenarios.is_empty() || !self.cases.is_empty()
    }

    /// Each as its scenario and its host, without their prerequisites.
    pub fn cells<'a>(&self, config: &'a Config) -> Result<Vec<(&'a str, &'a str)>, Mistake> {
        chosen_cells(config, &self.spelled_out(config)?)
    }

    /// With names in place of the patterns for scenarios. A pattern means only those that the suite
    /// and the hosts leave, and means single cases only if it has a bracket.
    pub(super) fn spelled_out(&self, config: &Config) -> Result<Self, Mistake> {
        let suite = self.suite.as_ref().and_then(|name| config.suites.get(name));
        let mut names = IndexSet::new();
        for text in &self.scenarios {
            let Some(pattern) = wildcards(text).filter(|_| !config.scenarios.contains_key(text))
            else {
                names.insert(text.as_str());
                continue;
            };
            let left = config.scenarios.values().filter(|placed| {
                suite.is_none_or(|suite| suite.includes(placed.name()))
                    && placed.hosts.iter().any(|host| self.includes_host(host))
            });
            let left =
                left.map(|it| if text.contains('[') { &it.scenario.name } else { it.name() });
            let matching = Vec::from_iter(left.filter(|name| pattern.is_match(name)));
            if matching.is_empty() {
                let message = format!("`{text}` matches no scenario of the chosen suite and hosts");
                return Err(Mistake::new(message, choose_from(text, config.names())));
            }
            names.extend(matching);
        }
        Ok(Self { scenarios: names.into_iter().map(Into::into).collect(), ..self.clone() })
    }

    fn includes_host(&self, host: &str) -> bool {
        self.hosts.is_empty() || self.hosts.iter().any(|name| is_named(host, name))
    }
}

/// The `selection` must be spelled out.
pub(super) fn chosen_cells<'a>(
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
    let is_on_a_host =
        |placed: &Placed| placed.hosts.iter().any(|host| selection.includes_host(host));
    for name in &selection.scenarios {
        let of_set = || config.scenarios.values().find(|placed| placed.name() == name);
        let Some(placed) = config.scenarios.get(name).or_else(of_set) else {
            return Err(Mistake::unknown("scenario", name, config.names()));
        };
        if !in_suite(placed.name()) {
            let message = format!("`{name}` is not in the chosen suite");
            return Err(Mistake::new(message, "leave out --suite"));
        }
        if !is_on_a_host(placed) {
            let message = format!("`{name}` runs on none of the chosen hosts");
            return Err(Mistake::new(message, format!("it runs on {}", placed.hosts.join(", "))));
        }
    }

    let named: HashSet<&str> = selection.scenarios.iter().map(String::as_str).collect();
    let is_asked_for =
        |placed: &Placed| named.contains(placed.name()) || named.contains(&*placed.scenario.name);
    let of_suite: HashSet<&str> =
        config.names().map(String::as_str).filter(|name| in_suite(name)).collect();
    let mut chosen: Vec<&Placed> = (config.scenarios.values())
        .filter(|placed| of_suite.contains(placed.name()) && is_on_a_host(placed))
        .filter(|placed| named.is_empty() || is_asked_for(placed))
        .collect();
    if !selection.cases.is_empty() {
        let ids = matching_ids(&selection.cases, &chosen)?;
        chosen.retain(|placed| match &placed.case {
            Some(case) => ids.contains(&case.id),
            None => is_asked_for(placed),
        });
    }

    let cells: Vec<_> = (chosen.into_iter())
        .flat_map(|placed| placed.hosts.iter().map(|host| (&*placed.scenario.name, &**host)))
        .filter(|(_, host)| selection.includes_host(host))
        .collect();
    if cells.is_empty() {
        return Err(Mistake::new("no scenario runs on the chosen hosts", "choose other hosts"));
    }
    Ok(cells)
}

/// The ids among `candidates` that match one of `patterns`, each of which must match some.
fn matching_ids<'a>(
    patterns: &[String],
    candidates: &[&'a Placed],
) -> Result<HashSet<&'a String>, Mistake> {
    let ids: IndexSet<&String> =
        candidates.iter().filter_map(|placed| Some(&placed.case.as_ref()?.id)).collect();
    let mut matching = HashSet::new();
    for pattern in patterns {
        let found = match wildcards(pattern) {
            Some(pattern) => ids.iter().copied().filter(|id| pattern.is_match(id)).collect(),
            None => Vec::from_iter(ids.get(pattern).copied()),
        };
        if ids.is_empty() {
            let message = format!("`{pattern}` matches no case: no chosen scenario has any");
            return Err(Mistake::new(message, "choose a task set, or leave out --case"));
        }
        if found.is_empty() {
            return Err(Mistake::unknown("case", pattern, ids));
        }
        matching.extend(found);
    }
    Ok(matching)
}
