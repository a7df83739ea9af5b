//! Mistakes in `[agents]`, and in what a scenario asks of its agent.

use muster_protocol::job::PortalTurn;

use super::{filled, stays_inside};
use crate::model::config::{Agent, Mistakes, Place, Scenario, keys::MainFile};

pub(in crate::model::config) fn agents(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    for (name, one) in &main.agents {
        let place = file.key("agents").key(name);
        mistakes.require_name(name, &place);
        agent(one, &place, mistakes);
    }
}

fn agent(agent: &Agent, place: &Place, mistakes: &mut Mistakes) {
    mistakes.require(
        agent.restart().is_none_or(|line| !line.as_str().trim().is_empty()),
        &place.key("restart"),
        "`restart` is empty",
        "give the command that restarts the agent, or remove `restart`",
    );
    match agent {
        Agent::OdsPortal { .. } => {}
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

pub(super) fn turn(scenario: &Scenario, agent: &Agent, place: &Place, mistakes: &mut Mistakes) {
    mistakes.require(
        !scenario.reload || scenario.continues.is_some() || agent.restart().is_some(),
        &place.key("reload"),
        &format!("`{}` begins a conversation, so there is none to reload", scenario.name),
        "add `continues`, or give the agent a `restart` to run before this turn",
    );
    if let (Agent::OdsPortal { .. }, Some(prompt)) = (agent, &scenario.prompt) {
        // The runner checks again when it has the values of the placeholders.
        let (length, limit) = (filled(prompt, "").chars().count(), PortalTurn::MAX_PROMPT_CHARS);
        mistakes.require(
            length <= limit,
            &place.key("prompt"),
            &format!("this prompt has {length} characters, and the Portal takes at most {limit}"),
            "shorten it, or put the bulk in a file with `workspace_from`",
        );
    }
}
