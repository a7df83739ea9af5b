//! Whether each agent can work on each of its hosts.
//!
//! An agent on this machine is asked. One elsewhere is out of reach, so its last turn speaks for it.

use std::env;

use indexmap::IndexMap;
use muster_protocol::{Outcome, prose::excerpt, template::Template};
use muster_runner::ServerKind;

use crate::{
    model::config::{Agent, Config, host_variables},
    store::{
        self, Db,
        branch::{self, LastTry},
    },
};

const QUOTED_CHARS: usize = 200;

/// An agent on a host.
pub(super) struct Post<'a> {
    pub agent: &'a str,
    pub host: &'a str,
    last: Option<LastTry>,
}

pub(super) async fn posts<'a>(db: &mut Db, config: &'a Config) -> store::Result<Vec<Post<'a>>> {
    let mut scenarios: IndexMap<(&str, &str), Vec<&str>> = IndexMap::new();
    for (name, placed) in &config.scenarios {
        let Some(agent) = placed.agent.as_deref().filter(|_| placed.scenario.prompt.is_some())
        else {
            continue;
        };
        for host in &placed.hosts {
            scenarios.entry((agent, host)).or_default().push(name);
        }
    }
    let mut posts = Vec::new();
    for ((agent, host), scenarios) in scenarios {
        posts.push(Post { agent, host, last: branch::last_try(db, &scenarios, host).await? });
    }
    Ok(posts)
}

impl Post<'_> {
    /// What was found, or a fault and its remedy.
    pub async fn check(&self, config: &Config) -> Result<String, String> {
        let host = &config.hosts[self.host];
        // A deployment or an activation may be what brings the agent up.
        let is_permanent = host.local && host.deploy.run.is_none() && host.activate.is_none();
        let asked = if is_permanent { self.ask(config).await } else { None };
        match asked.unwrap_or_else(|| self.recall(config)) {
            Err(trouble) if !host.required => Ok(format!("optional, and {trouble}")),
            found => found,
        }
    }

    /// None if only a job could tell where the agent is.
    async fn ask(&self, config: &Config) -> Option<Result<String, String>> {
        let variables = host_variables(self.host, &config.hosts[self.host]);
        let render = |template: &Template| template.render(&variables).ok();
        let agent = &config.agents[self.agent];
        let upstream = agent.tap().and_then(|tap| render(&tap.upstream));
        if let Some(upstream) = upstream.clone()
            && let Err(cause) = ServerKind::Model.probe_at(upstream, None).await
        {
            let cause = excerpt(&cause, QUOTED_CHARS);
            return Some(Err(format!(
                "its model server is not ready ({cause}); start it, or correct `upstream`"
            )));
        }
        let (kind, url) = match agent {
            Agent::Model { .. } if upstream.is_some() => return Some(Ok("it answers".to_owned())),
            Agent::Openclaw { url, .. } => (ServerKind::Openclaw, url),
            Agent::OdsPortal { url, .. } => (ServerKind::Portal, url),
            Agent::Model { url, .. } => (ServerKind::Model, url),
            Agent::Command { command, .. } => {
                let program = render(command.first()?)
                    .filter(|it| it.starts_with('/') || !it.contains('/'))?;
                return Some(match which::which(&program) {
                    Ok(path) => Ok(format!("it runs {}", path.display())),
                    Err(_) => Err(format!(
                        "there is no program `{program}`; install it, or correct `command`"
                    )),
                });
            }
        };
        let token = agent.token_env().and_then(|name| Some(env::var(name).ok()?.trim().to_owned()));
        Some(match kind.probe_at(render(url)?, token).await {
            Ok(()) => Ok("it answers".to_owned()),
            Err(cause) => Err(format!(
                "it is not ready ({}); start it, or correct its `url`",
                excerpt(&cause, QUOTED_CHARS)
            )),
        })
    }

    fn recall(&self, config: &Config) -> Result<String, String> {
        let Some(LastTry { round, scenario, outcome, reason }) = &self.last else {
            return Ok(format!("not tried yet; `muster round --host {}` tries it", self.host));
        };
        match (outcome, reason) {
            (Outcome::Error, Some(reason)) => Err(format!(
                "in round {round}, {reason}; once that is mended, run `muster round --host {} --scenario {}`",
                self.host,
                config.scenario(scenario).map_or(scenario, |written| &written.name),
            )),
            _ => Ok(format!("it took a turn in round {round}")),
        }
    }
}
