//! Works out which tool a call means, and with which arguments.

use std::collections::BTreeMap;

use muster_chat::ToolCall;
use muster_guard::unwrapped;
use muster_transcript::WRAPPER;
use serde_json::{Value, json, value::RawValue};

use super::Outcome;
use crate::agents::model::catalog::{Catalog, Kind};

pub struct Request<'a> {
    pub call: &'a ToolCall,
    /// What the guard is shown. Of a call that cannot run it sees only which tool was meant, or it
    /// might bind a project, or refuse it for a lesser reason.
    pub arguments: Value,
    /// Or why the call cannot run.
    pub kind: Result<Kind, String>,
}

impl<'a> Request<'a> {
    /// `may_be_cut` is for the last call of a reply that ran out of tokens.
    pub fn read(call: &'a ToolCall, may_be_cut: bool, catalog: Catalog) -> Self {
        let arguments = match call.object() {
            Ok(fields) if !(may_be_cut && fields.is_empty()) => Ok(Value::Object(fields)),
            Err(error) if !may_be_cut => Err(format!(
                "the arguments are not one JSON object ({error}); send the call again, with quotes \
                 and line breaks inside texts escaped"
            )),
            _ => {
                Err("the reply reached its token limit inside this call; send less at once, such \
                      as a short file and then edits that add to it"
                    .to_owned())
            }
        };
        let kind = match &arguments {
            Ok(arguments) => kind(&call.name, arguments, catalog),
            Err(problem) => Err(problem.clone()),
        };
        let arguments = arguments.unwrap_or_default();
        let arguments = if kind.is_ok() { arguments } else { json!({"id": arguments["id"]}) };
        Self { call, arguments, kind }
    }

    /// The name of the tool that was meant, through the wrapper or not.
    pub fn tool(&self) -> &str {
        unwrapped(&self.call.name, &self.arguments).0
    }

    /// That tool's arguments as the model wrote them, with any key that it repeated.
    pub fn as_written(&self) -> String {
        let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(&self.call.arguments);
        match fields {
            Ok(mut fields) if self.is_wrapped() => {
                fields.remove("id");
                fields.get("args").map_or_else(|| json!(fields).to_string(), ToString::to_string)
            }
            Ok(_) => self.call.arguments.clone(),
            Err(_) => self.arguments.to_string(),
        }
    }

    /// Gives a wrapped call's result the shape that OpenClaw logs. The model reads the same words.
    pub fn wrap(&self, outcome: Outcome) -> Outcome {
        if !self.is_wrapped() {
            return outcome;
        }
        let result = json!({
            "content": [{"type": "text", "text": outcome.text}],
            "details": outcome.details,
            "isError": outcome.is_error(),
        });
        let tool = json!({"id": self.arguments["id"], "name": self.tool()});
        Outcome { details: json!({"tool": tool, "result": result}), ..outcome }
    }

    fn is_wrapped(&self) -> bool {
        self.call.name == WRAPPER && self.arguments["id"].is_string()
    }
}

fn kind(name: &str, arguments: &Value, catalog: Catalog) -> Result<Kind, String> {
    let direct = catalog.working().find(|kind| kind.name() == name);
    if !catalog.wrapped {
        return direct.ok_or_else(|| catalog.lacks(name));
    }
    let usage = |kind: Kind| format!(r#"{{"id": "{}", "args": {}}}"#, kind.name(), kind.example());
    match (name, arguments["id"].as_str(), direct) {
        (WRAPPER, Some(id), _) => catalog.find(id).ok_or_else(|| catalog.lacks(id)),
        (WRAPPER, None, _) => Err(format!("it needs a tool's id, as in {}", usage(Kind::Read))),
        (.., Some(kind)) => Err(format!("call {WRAPPER} instead, as in {}", usage(kind))),
        _ => [Kind::Search, Kind::Describe]
            .into_iter()
            .find(|kind| kind.name() == name)
            .ok_or_else(|| format!("{}, each through {WRAPPER}", catalog.lacks(name))),
    }
}
