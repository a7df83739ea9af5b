//! The templates of an agent, and the addresses that they give on a host.

use muster_chat::http;
use muster_protocol::template::{Template, var};

use super::{ARGUMENTS, FOLDERS, NO_FOLDERS, ON_RUNNER, Scope, WITH_SCRATCH};
use crate::model::config::{Agent, Place};

impl Scope<'_> {
    pub(super) fn agent(&mut self, agent: &Agent, place: &Place) {
        self.each(agent.workspace(), &[var::TREE], place, "workspace");
        self.each(agent.restart(), ON_RUNNER, place, "restart");
        self.tap(agent, place);
        match agent {
            Agent::Openclaw { url, state_dir, .. } => {
                self.url(url, place, "give the gateway's address, such as http://127.0.0.1:18789");
                self.each([state_dir], FOLDERS, place, "state_dir");
            }
            Agent::OdsPortal { url, state_dir, .. } => {
                self.url(url, place, "give the dashboard's API, such as http://127.0.0.1:3002");
                self.each([state_dir], FOLDERS, place, "state_dir");
            }
            Agent::Command { .. } => {}
            Agent::Model { url, model, instructions, guard, .. } => {
                self.url(url, place, "give the server's address, such as http://127.0.0.1:8080/v1");
                self.each([model], NO_FOLDERS, place, "model");
                self.each(instructions, NO_FOLDERS, place, "instructions");
                self.each(guard, NO_FOLDERS, place, "guard");
            }
        }
    }

    /// The only templates of an agent that may differ from case to case.
    pub(super) fn command(&mut self, agent: &Agent, place: &Place) {
        if let Agent::Command { command, resume, logs, env, scratch, .. } = agent {
            self.each(command, ARGUMENTS, place, "command");
            self.each(resume.iter().flatten(), ARGUMENTS, place, "resume");
            self.each(logs, WITH_SCRATCH, place, "logs");
            self.each(env.values(), WITH_SCRATCH, place, "env");
            self.each(scratch.values(), WITH_SCRATCH, place, "scratch");
        }
    }

    fn tap(&mut self, agent: &Agent, place: &Place) {
        let (upstream, address) = agent.tap_keys();
        self.each(upstream, NO_FOLDERS, place, "upstream");
        self.each(address, NO_FOLDERS, place, "tap");
        let [upstream, address] = [upstream, address].map(|it| it?.render(&self.values).ok());
        let problem = match upstream.as_deref().map(http::base_url) {
            Some(Ok(url)) if url.authority().contains('@') => {
                Some("it has a user or a password".into())
            }
            parsed => parsed.and_then(Result::err),
        };
        if let Some(problem) = problem {
            let remedy = "give the model server's address, such as http://127.0.0.1:8080/v1";
            self.report(
                place,
                "upstream",
                format!("this cannot be an `upstream`: {problem}"),
                remedy.into(),
            );
        }
        if let Some(address) = address.filter(|it| muster_tap::loopback_address(it).is_err()) {
            let message = format!("`{address}` is not a loopback address with a port");
            self.report(place, "tap", message, "give one such as 127.0.0.1:18080".into());
        }
    }

    fn url(&mut self, url: &Template, table: &Place, remedy: &str) {
        self.each([url], &[var::MODEL_URL], table, "url");
        if let Ok(url) = url.render(&self.values)
            && !["http://", "https://"].iter().any(|scheme| url.starts_with(scheme))
        {
            self.report(table, "url", format!("`{url}` is not an HTTP URL"), remedy.into());
        }
    }
}
