//! Tells whether a cell is still the same experiment as in an earlier round.

use std::collections::HashMap;

use indexmap::IndexMap;
use muster_protocol::Digest;
use serde_json::{Value, json};

use super::Plan;
use crate::model::config::{Case, Placed};

impl Plan {
    /// Changes with what the scenario or those that it continues do and check, with what
    /// they use of their case, and with the host's labels. Where and when it runs, how it is
    /// judged, and the other cases of its set leave it alone.
    pub fn edition(&self, scenario: &str, host: &str) -> String {
        let edition = json!([self.definitions[scenario], self.hosts[host].labels]);
        format!("{:.16}", Digest::of(edition.to_string()))
    }
}

pub(super) fn definitions(scenarios: &IndexMap<String, Placed>) -> HashMap<String, Digest> {
    let mut definitions: HashMap<String, Digest> = HashMap::new();
    for (name, Placed { scenario, agent, case, check_files, .. }) in scenarios {
        let definition = json!({
            "continues": scenario.continues.as_ref().and_then(|parent| definitions.get(parent)),
            "run": scenario.run,
            "prompt": scenario.prompt,
            "agent": agent,
            "workspace_from": scenario.workspace_from,
            "report": scenario.report,
            "timeout": scenario.timeout().as_secs_f64(),
            "reload": scenario.reload.then_some(true),
            "checks": scenario.checks,
            "check_files": Vec::from_iter(check_files.values()),
            "case": case.as_ref().map(Case::variables),
            "case_workspace": case.as_ref().map(|case| case.workspace),
        });
        definitions.insert(name.clone(), Digest::of(without_blanks(definition).to_string()));
    }
    definitions
}

/// So that a release which adds an optional key does not start every baseline anew.
fn without_blanks(value: Value) -> Value {
    let is_blank = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    match value {
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        Value::Object(mut fields) => {
            fields.sort_keys();
            let given = fields.into_iter().filter(|(_, value)| !is_blank(value));
            given.map(|(key, value)| (key, without_blanks(value))).collect()
        }
        other => other,
    }
}
