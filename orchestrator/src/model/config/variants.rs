//! Variants: the set-ups of one host, which take turns.
//!
//! Once the config is loaded, each variant stands as a host of its own, named `laptop/big`, and so
//! has its own cells and baselines. Only the queue and the deployment know that they share a runner.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use muster_protocol::template::Template;
use muster_verdict::Labels;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Host;

pub use muster_protocol::host::{runner_of, variant_of};

/// One set-up of a host, with its own cells and baselines.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Variant {
    /// Added to the host's labels, replacing any of the same name.
    pub labels: Labels,
    /// Added to the host's vars, replacing any of the same name.
    pub vars: BTreeMap<String, String>,
    /// Its names in ingested history.
    pub aliases: Vec<String>,
    /// Replaces the host's `activate`.
    pub activate: Option<Template>,
}

/// A host's name stands for all of its variants.
pub fn is_named(host: &str, name: &str) -> bool {
    host == name || runner_of(host) == name
}

pub(super) fn expand(hosts: &IndexMap<String, Host>) -> IndexMap<String, Host> {
    let mut expanded = IndexMap::new();
    for (name, host) in hosts {
        if host.variants.is_empty() {
            expanded.insert(name.clone(), host.clone());
        }
        for (suffix, variant) in &host.variants {
            expanded.insert(format!("{name}/{suffix}"), variant.of(host));
        }
    }
    expanded
}

impl Variant {
    pub(super) fn of(&self, host: &Host) -> Host {
        let Self { labels, vars, aliases, activate } = self.clone();
        let mut host = Host { aliases, variants: IndexMap::new(), ..host.clone() };
        host.labels.extend(labels);
        host.vars.extend(vars);
        host.activate = activate.or(host.activate);
        host
    }
}
