//! The parts of an OpenClaw entry that Muster reads.

use std::borrow::Cow;

use serde::Deserialize;

use crate::json::{Json, Object};

#[derive(Deserialize)]
#[serde(bound = "Content: Default + Deserialize<'de>")]
pub(super) struct Entry<'a, Content = Json<'a>> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
    pub message: Option<Message<'a, Content>>,
    #[serde(default)]
    pub id: Json<'a>,
    #[serde(default)]
    pub cwd: Json<'a>,
    /// Only the export has this and the fields below.
    #[serde(default)]
    pub source: Json<'a>,
    #[serde(default)]
    pub data: Json<'a>,
    #[serde(default, rename = "sessionId")]
    pub session_id: Json<'a>,
    #[serde(default, rename = "workspaceDir")]
    pub workspace_dir: Json<'a>,
}

#[derive(Deserialize)]
pub(super) struct Exported<'a> {
    #[serde(borrow)]
    pub message: Message<'a>,
}

/// Every role has this shape, and so has the inner result of a wrapped call.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "Content: Default + Deserialize<'de>")]
pub(super) struct Message<'a, Content = Json<'a>> {
    #[serde(borrow)]
    pub role: Json<'a>,
    pub api: Json<'a>,
    pub provider: Json<'a>,
    pub content: Content,
    pub usage: Json<'a>,
    pub stop_reason: Json<'a>,
    pub error_message: Json<'a>,
    pub tool_call_id: Json<'a>,
    pub tool_name: Json<'a>,
    pub is_error: Json<'a>,
    pub details: Json<'a>,
}

pub(super) type Blocks<'a> = Vec<Object<Block<'a>>>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Json<'a>,
    pub id: Json<'a>,
    pub name: Json<'a>,
    pub arguments: Json<'a>,
    pub text: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Usage<'a> {
    /// Leaves out what was read from or written to the cache.
    #[serde(borrow)]
    pub input: Json<'a>,
    pub output: Json<'a>,
    pub cache_read: Json<'a>,
    pub cache_write: Json<'a>,
}

/// The arguments of `tool_call`.
#[derive(Deserialize)]
pub(super) struct WrappedCall<'a> {
    #[serde(borrow)]
    pub id: Json<'a>,
    #[serde(default)]
    pub args: Json<'a>,
}
