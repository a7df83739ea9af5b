//! Finds the mistakes that the types alone let through.

use std::{collections::HashSet, ops::RangeInclusive, time::Duration};

use indexmap::IndexMap;
use muster_protocol::{
    DEPLOY,
    browser::Plan,
    template::{Template, Variables, environment_name, var},
};

use super::{
    Agent, Check, Deploy, Host, Mistakes, Place, Placed, Scenario, Written,
    mistake::choose_from,
    name_matches,
    schema::{MainFile, Selector},
};

const MAX_NAME_BYTES: usize = 200;
const DURATIONS: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_hours(24 * 7);
const LEASES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(24);

/// Whether `text` can name a project, host, agent or label: these end up in paths and headers.
pub fn is_name(text: &str) -> bool {
    text.len() <= MAX_NAME_BYTES
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl Mistakes {
    fn require(&mut self, holds: bool, place: &Place, message: &str, remedy: &str) {
        if !holds {
            self.add(|| place.mistake(message, remedy));
        }
    }

    fn require_name(&mut self, name: &str, place: &Place) {
        let remedy = "use letters, digits, `.`, `_` and `-`, and start with a letter or digit";
        self.require(is_name(name), place, &format!("`{name}` is not a valid name"), remedy);
    }

    fn require_within(&mut self, range: &RangeInclusive<Duration>, value: Duration, place: &Place) {
        let [least, most] =
            [range.start(), range.end()].map(|end| humantime::format_duration(*end));
        let remedy = format!("give one from {least} to {most}");
        self.require(range.contains(&value), place, "this duration is out of range", &remedy);
    }

    fn unknown<'a>(
        &mut self,
        what: &str,
        name: &str,
        known: impl Iterator<Item = &'a String>,
        place: &Place,
    ) {
        self.add(|| {
            place.mistake(
                format!("unknown {what} `{name}`"),
                choose_from(name, known.map(String::as_str)),
            )
        });
    }
}

pub(super) fn fleet(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    mistakes.require_name(&main.project.name, &file.key("project").key("name"));
    mistakes.require(
        !main.hosts.is_empty(),
        &file.key("project"),
        "the config names no host",
        "to use this machine, add `[hosts.here]` with `local = true`",
    );
    deploy(&main.deploy, &file.key("deploy"), mistakes);
    for (name, one) in &main.hosts {
        let place = file.key("hosts").key(name);
        mistakes.require_name(name, &place);
        host(one, &place, mistakes);
        let merged = one.deploy.or(&main.deploy);
        mistakes.require(
            merged.run.is_some() || merged.verify.is_none(),
            &if one.deploy.verify.is_some() { place.key("deploy") } else { file.key("deploy") },
            &format!("`{name}` has a `deploy.verify` but no `deploy.run`"),
            "add the command that installs the commit as `run`",
        );
    }
    for (name, one) in &main.agents {
        let place = file.key("agents").key(name);
        mistakes.require_name(name, &place);
        agent(one, &place, mistakes);
    }
}

fn host(host: &Host, place: &Place, mistakes: &mut Mistakes) {
    mistakes.require_within(&LEASES, host.lease, &place.key("lease"));
    mistakes.require_within(&DURATIONS, host.max_wait, &place.key("max_wait"));
    deploy(&host.deploy, &place.key("deploy"), mistakes);
    for (key, prefix, values) in
        [("labels", var::LABELS, &host.labels), ("vars", var::VARS, &host.vars)]
    {
        let mut taken = HashSet::new();
        for name in values.keys() {
            let place = place.key(key).key(name);
            let variable = environment_name(&format!("{prefix}{name}"));
            let message = format!("`{name}` and another name here would both become {variable}");
            mistakes.require_name(name, &place);
            mistakes.require(taken.insert(variable), &place, &message, "rename one of them");
        }
    }
}

fn deploy(deploy: &Deploy, place: &Place, mistakes: &mut Mistakes) {
    if let Some(timeout) = deploy.timeout {
        mistakes.require_within(&DURATIONS, timeout, &place.key("timeout"));
    }
}

fn agent(agent: &Agent, place: &Place, mistakes: &mut Mistakes) {
    match agent {
        Agent::Openclaw { agent_id, .. } => mistakes.require_name(agent_id, &place.key("agent_id")),
        Agent::Command { command, resume, .. } => {
            for (key, arguments) in [("command", Some(command)), ("resume", resume.as_ref())] {
                mistakes.require(
                    arguments.is_none_or(|arguments| !arguments.is_empty()),
                    &place.key(key),
                    &format!("`{key}` is empty"),
                    "list the program and then its arguments",
                );
            }
        }
    }
}

/// Gives the scenarios by name.
pub(super) fn scenarios(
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
    mistakes.require(
        !by_name.is_empty(),
        &file.key("project"),
        "the config has no scenario",
        "add a `[[scenarios]]` table with a `name` and a `run` command",
    );
    for Written { scenario, place } in by_name.values() {
        shape(scenario, place, mistakes);
        references(scenario, place, main, &by_name, mistakes);
        for (index, one) in scenario.checks.iter().enumerate() {
            check(one, &place.key("checks").index(index), mistakes);
        }
    }
    for (name, suite) in &main.suites {
        let place = file.key("suites").key(name).key("scenarios");
        let message = format!("the suite `{name}` lists no scenario");
        mistakes.require(!suite.scenarios.is_empty(), &place, &message, "list names or patterns");
        for (index, pattern) in suite.scenarios.iter().enumerate() {
            if !by_name.keys().any(|scenario| name_matches(pattern, scenario)) {
                let remedy = choose_from(pattern, by_name.keys().map(String::as_str));
                let message = format!("`{pattern}` in the suite `{name}` matches no scenario");
                mistakes.add(|| place.index(index).mistake(message, remedy));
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
        scenario.continues.is_none() || scenario.workspace_from.is_none(),
        &place.key("workspace_from"),
        "a scenario that continues another shares its workspace",
        "move `workspace_from` to the first scenario of the chain",
    );
    mistakes.require_within(&DURATIONS, scenario.timeout, &place.key("timeout"));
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
    let is_no_host = |name: &&String| !main.hosts.contains_key(*name);
    for (index, need) in scenario.needs.iter().enumerate() {
        let place = place.key("needs").index(index);
        if !all.contains_key(&need.scenario) {
            mistakes.unknown("scenario", &need.scenario, all.keys(), &place.key("scenario"));
        }
        if let Some(host) = need.host.as_ref().filter(is_no_host) {
            mistakes.unknown("host", host, main.hosts.keys(), &place.key("host"));
        }
    }

    let place = place.key("hosts");
    match &scenario.hosts {
        Some(Selector::Names(names)) if !names.is_empty() => {
            for (index, name) in names.iter().enumerate().filter(|(_, name)| is_no_host(name)) {
                mistakes.unknown("host", name, main.hosts.keys(), &place.index(index));
            }
        }
        Some(selector) if !main.hosts.iter().any(|(name, host)| selector.matches(name, host)) => {
            let labels = main.hosts.values().flat_map(|host| &host.labels);
            let mut labels: Vec<_> =
                labels.map(|(name, value)| format!("{name} = {value:?}")).collect();
            labels.sort();
            labels.dedup();
            let remedy = if labels.is_empty() {
                "no host has any label: give them `labels`, or list host names here".to_owned()
            } else {
                format!("the hosts' labels are: {}", labels.join(", "))
            };
            mistakes.add(|| place.mistake("this selector matches no host", remedy));
        }
        _ => {}
    }
}

fn check(check: &Check, place: &Place, mistakes: &mut Mistakes) {
    const CANNOT_FAIL: &str = "this check could never fail";

    match check {
        Check::Browser { steps, viewport, .. } => {
            if let Err(cause) = (Plan { viewport: *viewport, steps: steps.clone() }).validate() {
                let message = format!("this browser check is out of bounds: {cause}");
                mistakes
                    .add(|| place.mistake(message, "change it, or split it into several checks"));
            }
        }
        Check::Reply { contains, excludes, matches } => mistakes.require(
            contains.iter().chain(excludes).chain(matches).any(|text| !text.as_str().is_empty()),
            place,
            CANNOT_FAIL,
            "give it `contains`, `excludes` or `matches`",
        ),
        Check::Tools { max_calls, uses, never } => mistakes.require(
            max_calls.is_some() || !uses.is_empty() || !never.is_empty(),
            place,
            CANNOT_FAIL,
            "give it `max_calls`, `uses` or `never`",
        ),
        Check::Command { run } => {
            let given = !run.as_str().trim().is_empty();
            mistakes.require(given, &place.key("run"), CANNOT_FAIL, "give it a command");
        }
        Check::Guard { .. } | Check::File { .. } => {}
    }

    let sample = |template: &Template| {
        let values =
            template.variables().fold(Variables::default(), |all, name| all.with(name, "x"));
        template.render(&values).unwrap_or_default()
    };
    if let Check::Reply { matches: Some(pattern), .. } | Check::File { matches: Some(pattern), .. } =
        check
        && let Err(error) = regex::Regex::new(&sample(pattern))
    {
        let cause = error.to_string();
        let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let message = format!("this is not a regular expression: {cause}");
        mistakes.add(|| place.key("matches").mistake(message, "for plain text, use `contains`"));
    }
    let (key, pattern) = match check {
        Check::Browser { site, .. } => ("site", sample(site)),
        Check::File { path, .. } => ("path", sample(path)),
        _ => return,
    };
    let inside = !pattern.starts_with(['/', '~']) && pattern.split('/').all(|part| part != "..");
    mistakes.require(
        inside && !pattern.is_empty() && globset::Glob::new(&pattern).is_ok(),
        &place.key(key),
        "this is not a pattern for something inside the workspace",
        "give a relative path, in which `*` and `**` are wildcards",
    );
}

/// The mistakes that only show once each scenario's chain, agent and hosts are known.
pub(super) fn in_their_chains(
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
        }

        let has_log = agent.is_some_and(|agent| main.agents[agent].keeps_a_log());
        for (index, check) in scenario.checks.iter().enumerate() {
            mistakes.require(
                has_log || !matches!(check, Check::Guard { .. } | Check::Tools { .. }),
                &place.key("checks").index(index),
                &format!("a `{}` check reads a session log, and `{name}` has none", check.kind()),
                "use it on a prompt, and give a command agent its `logs` pattern",
            );
        }
        for (index, need) in scenario.needs.iter().enumerate() {
            let needed = &placed[&need.scenario];
            if let Some(host) = &need.host {
                mistakes.require(
                    needed.runs_on(host),
                    &place.key("needs").index(index),
                    &format!("`{}` does not run on `{host}`", need.scenario),
                    &format!("name one of its hosts: {}", needed.hosts.join(", ")),
                );
            }
        }
    }
}
