//! The `Runtime` domain: JavaScript, the worlds that it runs in, and what it throws.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{command::command, page::FrameId};

#[derive(Serialize)]
pub(crate) struct Enable {}
command!(Enable, "Runtime.enable");

#[derive(Serialize)]
pub(crate) struct RunIfWaitingForDebugger {}
command!(RunIfWaitingForDebugger, "Runtime.runIfWaitingForDebugger");

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Evaluate {
    pub expression: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unique_context_id: Option<String>,
    pub await_promise: bool,
}
command!(Evaluate, "Runtime.evaluate" -> Evaluation);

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
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct World {
    pub unique_id: String,
    pub name: String,
    pub aux_data: WorldPlace,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorldPlace {
    pub frame_id: FrameId,
}
