//! Mistakes in the project, its hosts and its agents.

use std::{collections::HashSet, ops::RangeInclusive, time::Duration};

use muster_protocol::template::{environment_name, var};

use super::{DURATIONS, stays_inside};
use crate::config::{Agent, Deploy, Host, Mistakes, Place, schema::MainFile};

const LEASES: RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(24);

pub(in crate::config) fn fleet(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    mistakes.require_name(&main.project.name, &file.key("project").key("name"));
    for (index, name) in main.project.secrets.iter().enumerate() {
        mistakes.require_variable(name, &file.key("project").key("secrets").index(index));
    }
    let mut names: HashSet<&String> = main.hosts.keys().collect();
    deploy(&main.deploy, &file.key("deploy"), mistakes);
    for (name, one) in &main.hosts {
        let place = file.key("hosts").key(name);
        mistakes.require_name(name, &place);
        host(one, &place, mistakes);
        for (index, alias) in one.aliases.iter().enumerate() {
            let message = format!("`{alias}` already names a host");
            mistakes.require(
                names.insert(alias),
                &place.key("aliases").index(index),
                &message,
                "remove it",
            );
        }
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
        Agent::Model { instructions, guard, .. } => {
            for (key, file) in [("instructions", instructions), ("guard", guard)] {
                mistakes.require(
                    file.as_ref().is_none_or(|file| stays_inside(file.as_str())),
                    &place.key(key),
                    "this is not a file inside the commit's tree",
                    "give a path relative to the top of the repository",
                );
            }
        }
    }
}
