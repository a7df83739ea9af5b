//! Mistakes in `[agents]`.

use super::stays_inside;
use crate::config::{Agent, Mistakes, Place, schema::MainFile};

pub(in crate::config) fn agents(main: &MainFile, file: &Place, mistakes: &mut Mistakes) {
    for (name, one) in &main.agents {
        let place = file.key("agents").key(name);
        mistakes.require_name(name, &place);
        agent(one, &place, mistakes);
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
