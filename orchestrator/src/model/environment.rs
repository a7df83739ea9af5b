//! What each host was made of during a round. This is a stored format: add fields with defaults.

use std::collections::BTreeMap;

use muster_protocol::environment::{Environment, ModelServer};
use muster_verdict::Change;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// By host.
pub type Environments = BTreeMap<String, HostEnvironment>;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "Environment")]
pub struct HostEnvironment {
    pub system: Option<String>,
    pub runner: Option<String>,
    /// By the name of the agent that uses it.
    pub servers: BTreeMap<String, ModelServer>,
}

impl HostEnvironment {
    /// Takes in what one more attempt found. `logged` is the model that its log says answered.
    pub fn update(&mut self, found: &Environment, agent: Option<&String>, logged: Option<&String>) {
        (self.system, self.runner) = (Some(found.system.clone()), Some(found.runner.clone()));
        let Some(agent) = agent.filter(|_| found.server.is_some() || logged.is_some()) else {
            return;
        };
        let new = found.server.clone().unwrap_or_default();
        let old = self.servers.remove(agent).unwrap_or_default();
        let server = ModelServer {
            build: new.build.or(old.build),
            model: new.model.or(old.model).or(logged.cloned()),
            digest: new.digest.or(old.digest),
            quantisation: new.quantisation.or(old.quantisation),
            template: new.template.or(old.template),
            context_size: new.context_size.or(old.context_size),
        };
        self.servers.insert(agent.clone(), server);
    }

    /// What is known of both, and differs.
    pub fn changes_since(&self, earlier: &Self, host: &str) -> Vec<Change> {
        let earlier = BTreeMap::from_iter(earlier.facts());
        let changes = self.facts().filter_map(|(key, to)| {
            let from = earlier.get(&key).filter(|from| **from != to)?.clone();
            Some(Change { host: host.to_owned(), what: self.name_of(key), from, to })
        });
        changes.collect()
    }

    /// Keeps what `later` says nothing of, as of an agent that its round did not run.
    pub fn advance_to(&mut self, later: Self) {
        self.system = later.system.or(self.system.take());
        self.runner = later.runner.or(self.runner.take());
        self.servers.extend(later.servers);
    }

    /// All that is known, each by its name.
    pub fn named_facts(&self) -> Vec<(String, String)> {
        self.facts().map(|(key, value)| (self.name_of(key), value)).collect()
    }

    fn name_of(&self, (agent, what): (Option<&String>, &str)) -> String {
        let agent = agent.filter(|_| self.servers.len() > 1);
        agent.map_or_else(|| what.to_owned(), |agent| format!("{agent}.{what}"))
    }

    /// Each by its agent, if it has one, and its name.
    fn facts(&self) -> impl Iterator<Item = ((Option<&String>, &'static str), String)> {
        let own = [("system", self.system.clone()), ("runner", self.runner.clone())];
        let of_servers = self.servers.iter().flat_map(|(agent, server)| {
            let ModelServer { build, model, digest, quantisation, template, context_size } =
                server.clone();
            let facts = [
                ("build", build),
                ("model", model),
                ("digest", digest),
                ("quantisation", quantisation),
                ("template", template),
                ("context_size", context_size.map(|size| size.to_string())),
            ];
            facts.map(|fact| (Some(agent), fact))
        });
        let facts = own.map(|fact| (None, fact)).into_iter().chain(of_servers);
        facts.filter_map(|(agent, (what, value))| Some(((agent, what), value?)))
    }
}
