//! Mistakes in `[agents]`, and in what a scenario asks of its agent.

use muster_protocol::{job::PortalTurn, template::var};

use super::{filled, plain_path, stays_inside};
use crate::model::config::{Agent, Mistakes, Place, Scenario, keys::MainFile};

/// Of a request to a model.
const OWN_FIELDS: [&str; 5] = ["model", "messages", "tools", "stream", "stream_options"];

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
    tap(agent, place, mistakes);
    match agent {
        Agent::OdsPortal { .. } => {}
        Agent::Openclaw { agent_id, .. } => mistakes.require_name(agent_id, &place.key("agent_id")),
        Agent::Command { command, resume, env, scratch, .. } => {
            for name in env.keys() {
                mistakes.require(
                    !name.is_empty() && !name.contains(['=', '\0']),
                    &place.key("env").key(name),
                    "this is not the name of an environment variable",
                    "use letters, digits and `_`",
                );
            }
            for name in scratch.keys() {
                mistakes.require(
                    plain_path(name).is_some(),
                    &place.key("scratch").key(name),
                    "this is not a file inside the scratch folder",
                    "give a relative path, with no `..`",
                );
            }
            for (key, arguments) in [("command", Some(command)), ("resume", resume.as_ref())] {
                mistakes.require(
                    arguments.is_none_or(|arguments| !arguments.is_empty()),
                    &place.key(key),
                    &format!("`{key}` is empty"),
                    "list the program and then its arguments",
                );
            }
        }
        Agent::Model {
            instructions,
            guard,
            temperature,
            top_p,
            request,
            tools,
            exec,
            wrapped,
            ..
        } => {
            mistakes.require(
                *tools || !(*exec || *wrapped),
                &place.key("tools"),
                "`exec` and `wrapped` are about tools, and this agent has none",
                "remove them, or `tools = false`",
            );
            for (key, number, most) in [("temperature", temperature, 10.0), ("top_p", top_p, 1.0)] {
                mistakes.require(
                    number.is_none_or(|number| (0.0..=most).contains(&number)),
                    &place.key(key),
                    &format!("`{key}` is out of range"),
                    &format!("give a number from 0 to {most}"),
                );
            }
            for key in OWN_FIELDS.iter().filter(|key| request.contains_key(**key)) {
                let message = format!("Muster sets `{key}` itself");
                mistakes.add_at(&place.key("request").key(key), message, "remove it");
            }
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

fn tap(agent: &Agent, place: &Place, mistakes: &mut Mistakes) {
    match (agent.tap_keys(), agent) {
        ((None, Some(_)), _) => mistakes.add_at(
            &place.key("tap"),
            "the tap has no model server to pass requests to",
            "give the server's address as `upstream`",
        ),
        ((Some(_), None), _) if agent.is_server() => mistakes.add_at(
            &place.key("upstream"),
            "this agent outlives jobs, so it could not find a tap that moves",
            "set `tap` to an address such as \"127.0.0.1:18080\", and point the agent at it",
        ),
        ((Some(_), None), Agent::Model { url, .. }) => mistakes.require(
            url.variables().any(|name| name == var::MODEL_URL),
            &place.key("url"),
            "requests to this `url` would not pass through the tap",
            "remove `url`, since `upstream` names the server",
        ),
        _ => {}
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
