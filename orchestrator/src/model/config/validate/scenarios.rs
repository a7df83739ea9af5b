//! Mistakes in scenarios and suites.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use muster_protocol::DEPLOY;

use super::{DURATIONS, MAX_NAME_BYTES, agents::turn, checks::check, stays_inside};
use crate::model::config::{
    Check, Mistakes, Place, Placed, Scenario, Written,
    keys::{MainFile, Selector},
    mistake::choose_from,
    patterns::name_matches,
};

/// Gives the scenarios by name.
pub(in crate::model::config) fn scenarios(
    all: Vec<Written>,
    main: &MainFile,
    file: &Place,
    mistakes: &mut Mistakes,
) -> IndexMap<String, Written> {
    let mut by_name = IndexMap::new();
    for written in all {
        let name = written.scenario.name.clone();
        let place = written.place.key("name");
        let message = format!("a second scenario is named `{name}`");
        mistakes.require(!by_name.contains_key(&name), &place, &message, "rename one of them");
        by_name.entry(name).or_insert(written);
    }
    for Written { scenario, place } in by_name.values() {
        shape(scenario, place, mistakes);
        references(scenario, place, main, &by_name, mistakes);
        for (index, one) in scenario.checks.iter().enumerate() {
            check(one, main, &place.key("checks").index(index), mistakes);
        }
    }
    for (name, suite) in &main.suites {
        let place = file.key("suites").key(name).key("scenarios");
        let message = format!("the suite `{name}` lists no scenario");
        mistakes.require(!suite.scenarios.is_empty(), &place, &message, "list names or patterns");
        for (index, pattern) in suite.scenarios.iter().enumerate() {
            if !by_name.keys().any(|scenario| name_matches(pattern, scenario)) {
                let remedy = choose_from(pattern, by_name.keys());
                let message = format!("`{pattern}` in the suite `{name}` matches no scenario");
                mistakes.add_at(&place.index(index), message, remedy);
            }
        }
    }
    by_name
}

fn shape(scenario: &Scenario, place: &Place, mistakes: &mut Mistakes) {
    let name = &scenario.name;
    mistakes.require(
        !name.trim().is_empty()
            && name.len() <= MAX_NAME_BYTES * 4
            && !name.contains(char::is_control),
        &place.key("name"),
        "this cannot be a scenario's name",
        "give a short name on one line",
    );
    mistakes.require(
        name != DEPLOY,
        &place.key("name"),
        "the name `deploy` is reserved for the `[deploy]` commands",
        "choose another name",
    );
    let given = [&scenario.run, &scenario.prompt].into_iter().flatten();
    mistakes.require(
        matches!(given.collect::<Vec<_>>()[..], [only] if !only.as_str().trim().is_empty()),
        &place.key("name"),
        &format!("`{name}` must have exactly one of `run` and `prompt`, and not an empty one"),
        "give a command as `run`, or a `prompt` for an agent",
    );
    mistakes.require(
        scenario.run.is_none() || scenario.agent.is_none(),
        &place.key("agent"),
        "a `run` scenario has no use for an agent",
        "remove `agent`, or give a `prompt` in place of `run`",
    );
    mistakes.require(
        scenario.run.is_none() || !scenario.reload,
        &place.key("reload"),
        "a `run` scenario has no agent to reload",
        "move `reload` to the prompt that is to follow the break",
    );
    mistakes.require(
        scenario.continues.is_none() || scenario.workspace_from.is_none(),
        &place.key("workspace_from"),
        "a scenario that continues another shares its workspace",
        "move `workspace_from` to the first scenario of the chain",
    );
    mistakes.require(
        scenario.workspace_from.as_ref().is_none_or(|folder| stays_inside(folder.as_str())),
        &place.key("workspace_from"),
        "this is not a folder inside the commit's tree",
        "give a path relative to the top of the repository",
    );
    mistakes.require_cache(&scenario.cache, place);
    mistakes.require_within(&DURATIONS, scenario.timeout(), &place.key("timeout"));
}

fn references(
    scenario: &Scenario,
    place: &Place,
    main: &MainFile,
    all: &IndexMap<String, Written>,
    mistakes: &mut Mistakes,
) {
    if let Some(agent) = scenario.agent.as_ref().filter(|name| !main.agents.contains_key(*name)) {
        mistakes.unknown("agent", agent, main.agents.keys(), &place.key("agent"));
    }
    if let Some(parent) = scenario.continues.as_ref().filter(|name| !all.contains_key(*name)) {
        mistakes.unknown("scenario", parent, all.keys(), &place.key("continues"));
    }
    for (index, need) in scenario.needs.iter().enumerate() {
        let place = place.key("needs").index(index);
        if !all.contains_key(&need.scenario) {
            mistakes.unknown("scenario", &need.scenario, all.keys(), &place.key("scenario"));
        }
        if let Some(host) = &need.host {
            mistakes.require_host(host, main, &place.key("host"));
        }
    }

    let place = place.key("hosts");
    match &scenario.hosts {
        Some(Selector::Names(names)) if !names.is_empty() => {
            for (index, name) in names.iter().enumerate() {
                mistakes.require_host(name, main, &place.index(index));
            }
        }
        Some(selector) if !main.hosts.iter().any(|(name, host)| selector.matches(name, host)) => {
            let labels = main.hosts.values().flat_map(|host| &host.labels);
            let labels: BTreeSet<_> =
                labels.map(|(name, value)| format!("{name} = {value:?}")).collect();
            let remedy = if labels.is_empty() {
                "no host has any label: give them `labels`, or list host names here".to_owned()
            } else {
                format!("the hosts' labels are: {}", Vec::from_iter(labels).join(", "))
            };
            mistakes.add_at(&place, "this selector matches no host", remedy);
        }
        _ => {}
    }
}

/// The mistakes that only show once each scenario's chain, agent and hosts are known.
pub(in crate::model::config) fn in_their_chains(
    placed: &IndexMap<String, Placed>,
    written: &IndexMap<String, Written>,
    main: &MainFile,
    mistakes: &mut Mistakes,
) {
    let mut chain_agents = IndexMap::new();
    for (name, Placed { scenario, chain, agent, .. }) in placed {
        let place = &written[name].place;
        let agent = agent.as_ref().filter(|_| scenario.prompt.is_some());
        mistakes.require(
            scenario.prompt.is_none() || agent.is_some(),
            &place.key("prompt"),
            &format!("`{name}` has a prompt but no agent to send it to"),
            "add `agent`, naming one of the `[agents]`",
        );
        if let Some(agent) = agent {
            let first = *chain_agents.entry(chain).or_insert(agent);
            mistakes.require(
                first == agent,
                &place.key("agent"),
                &format!("this chain is a conversation with `{first}`, not `{agent}`"),
                "remove `agent`, or start another chain with `needs` in place of `continues`",
            );
            turn(scenario, &main.agents[agent], place, mistakes);
        }

        let has_log = agent.is_some_and(|agent| main.agents[agent].keeps_a_log());
        for (index, check) in scenario.checks.iter().enumerate() {
            mistakes.require(
                has_log || !matches!(check, Check::Guard { .. } | Check::Tools { .. }),
                &place.key("checks").index(index),
                &format!("a `{}` check reads a session log, and `{name}` has none", check.kind()),
                "use it on a prompt, and give a command agent its `logs` pattern or an `upstream`",
            );
        }
        for (index, need) in scenario.needs.iter().enumerate() {
            let needed = &placed[&need.scenario];
            if let Some(host) = &need.host {
                mistakes.require(
                    needed.runs_on(host),
                    &place.key("needs").index(index),
                    &if main.hosts.contains_key(host) {
                        format!("`{}` does not run on `{host}`", need.scenario)
                    } else {
                        format!("`{host}` has variants, and a need is on one of them")
                    },
                    &format!("name one of its hosts: {}", needed.hosts.join(", ")),
                );
            }
        }
    }
}
