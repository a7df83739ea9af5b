//! Tells whether a cell is still the same experiment as in an earlier round.

use std::collections::HashMap;

use muster_protocol::Digest;
use serde_json::{Value, json};

use super::Plan;

impl Plan {
    /// Changes with what the scenario or those that it continues do and check, and with the
    /// host's labels. Where and when it runs, and how it is judged, leave it alone.
    pub fn edition(&self, scenario: &str, host: &str) -> String {
        let definitions = self.definitions.get_or_init(|| {
            let mut definitions: HashMap<String, Digest> = HashMap::new();
            for (name, placed) in &self.scenarios {
                let one = &placed.scenario;
                let definition = json!({
                    "continues": one.continues.as_ref().and_then(|parent| definitions.get(parent)),
                    "run": one.run,
                    "prompt": one.prompt,
                    "agent": placed.agent,
                    "workspace_from": one.workspace_from,
                    "report": one.report,
                    "timeout": one.timeout.as_secs_f64(),
                    "checks": one.checks,
                });
                definitions
                    .insert(name.clone(), Digest::of(without_blanks(definition).to_string()));
            }
            definitions
        });
        format!(
            "{:.16}",
            Digest::of(json!([definitions[scenario], self.hosts[host].labels]).to_string())
        )
    }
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
