//! The parts of an OpenClaw entry that Muster reads.

use std::borrow::Cow;

use serde::Deserialize;

use crate::json::{Json, Object};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "Content: Default + Deserialize<'de>")]
pub(super) struct Entry<'a, Content = Json<'a>> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
    pub message: Option<Message<'a, Content>>,
    pub id: Json<'a>,
    pub cwd: Json<'a>,
    /// Only the export has this and the fields below.
    pub source: Json<'a>,
    pub data: Json<'a>,
    pub session_id: Json<'a>,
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
    pub model: Json<'a>,
    pub response_model: Json<'a>,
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

#[derive(Deserialize)]
pub(super) struct Block<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Json<'a>,
    pub id: Json<'a>,
    pub name: Json<'a>,
    pub arguments: Json<'a>,
    pub text: Json<'a>,
}
