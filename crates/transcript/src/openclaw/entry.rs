//! The parts of an OpenClaw entry that Muster reads.

use std::borrow::Cow;

use serde::Deserialize;

use crate::json::Json;

#[derive(Deserialize)]
pub(super) struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    pub kind: Cow<'a, str>,
    pub message: Option<Message<'a>>,
}

/// Every role has this shape, and so has the inner result of a wrapped call.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Message<'a> {
    #[serde(borrow)]
    pub role: Json<'a>,
    pub api: Json<'a>,
    pub content: Json<'a>,
    pub stop_reason: Json<'a>,
    pub error_message: Json<'a>,
    pub tool_call_id: Json<'a>,
    pub tool_name: Json<'a>,
    pub is_error: Json<'a>,
    pub details: Json<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block<'a> {
    #[serde(rename = "type", borrow)]
    kind: Json<'a>,
    text: Json<'a>,
    pub id: Json<'a>,
    pub name: Json<'a>,
    pub arguments: Json<'a>,
}

/// The arguments of `tool_call`.
#[derive(Deserialize)]
pub(super) struct WrappedCall<'a> {
    #[serde(borrow)]
    pub id: Json<'a>,
}

pub(super) fn blocks<'a>(content: Json<'a>, kind: &str) -> impl Iterator<Item = Block<'a>> {
    let blocks = content.parse::<Vec<Json>>().unwrap_or_default();
    blocks
        .into_iter()
        .filter_map(Json::object::<Block>)
        .filter(move |block| block.kind.parse() == Some(kind))
}

/// Content is a plain string in some versions, and a list of blocks in others.
pub(super) fn text(content: Json) -> String {
    content.text().unwrap_or_else(|| {
        let texts: Vec<_> = blocks(content, "text").filter_map(|block| block.text.text()).collect();
        texts.join(" ")
    })
}
