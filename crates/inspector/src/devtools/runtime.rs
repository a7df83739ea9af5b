//! The `Runtime` domain: JavaScript, the worlds that it runs in, and what it throws.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Command, page::FrameId};

/// Lets go a tab that is held at its start.
pub(crate) fn resume() -> Command {
    Command::new("Runtime.runIfWaitingForDebugger", json!({}))
}

/// A promise is awaited.
pub(crate) fn evaluate(expression: &str, world: &str) -> Command<Evaluation> {
    let params = json!({"expression": expression, "uniqueContextId": world, "awaitPromise": true});
    Command::new("Runtime.evaluate", params)
}

/// With `object` as the function's one argument.
pub(crate) fn call_with(function: &str, object: &str, world: &str) -> Command {
    let params = json!({
        "functionDeclaration": function,
        "arguments": [{"objectId": object}],
        "uniqueContextId": world,
    });
    Command::new("Runtime.callFunctionOn", params)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Evaluation {
    pub result: RemoteObject,
    pub exception_details: Option<ExceptionDetails>,
}

#[derive(Deserialize)]
pub(crate) struct RemoteObject {
    /// For an `Error`, its message and then its stack.
    pub description: Option<String>,
    /// Of a primitive.
    pub value: Option<Value>,
}

#[derive(Deserialize)]
pub(crate) struct ExceptionDetails {
    pub text: String,
    pub exception: Option<RemoteObject>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Thrown {
    exception_details: ExceptionDetails,
}

impl Thrown {
    pub fn text(self) -> Option<String> {
        let RemoteObject { description, value } = self.exception_details.exception?;
        description.or_else(|| value.map(|value| value.to_string()))
    }
}

#[derive(Deserialize)]
pub(super) struct Created {
    pub context: World,
}

/// A JavaScript context.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct World {
    /// Another process may use it again.
    pub id: u64,
    pub unique_id: String,
    pub name: String,
    pub aux_data: WorldPlace,
}

#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorldPlace {
    pub frame_id: FrameId,
}
