//! Reads OpenClaw's JSONL transcripts.

mod entry;
mod result;

use std::io::Read;

use self::entry::{Block, Entry, Message, WrappedCall};
use crate::{
    Call, Format, ReadError, Session, Stop,
    builder::Builder,
    excerpt::excerpt,
    json,
    lines::{self, Line},
};

/// The tool through which a model reaches those that it is not shown directly.
const WRAPPER: &str = "tool_call";

pub(crate) fn read(log: impl Read) -> Result<Session, ReadError> {
    let mut builder = Builder::default();
    // Any message will do as well as the header, which a crash may have torn.
    let mut recognised = false;

    let damaged_lines = lines::for_each(log, |line| {
        let Some(entry) = json::object::<Entry>(line) else { return Ok(Line::Damaged) };
        match (&*entry.kind, entry.message) {
            ("session", _) => recognised = true,
            ("message", Some(message)) => {
                recognised = true;
                add(&mut builder, &message)?;
            }
            ("message", None) => return Ok(Line::Damaged),
            _ => {}
        }
        Ok(Line::Sound)
    })?;

    if !recognised {
        return Err(ReadError::UnknownFormat);
    }
    Ok(Session { format: Format::OpenClaw, turns: builder.finish(), damaged_lines })
}

fn add(builder: &mut Builder, message: &Message) -> Result<(), ReadError> {
    match message.role.text().as_deref() {
        Some("user") => builder.prompt(excerpt(&entry::text(message.content))),
        // The gateway's copy of what it delivered, which is not the model's response.
        Some("assistant") if message.api.text().as_deref() == Some("cli") => Ok(()),
        Some("assistant") => {
            builder.response(stop(message));
            entry::blocks(message.content, "toolCall").try_for_each(|block| {
                builder.call(&block.id.text().unwrap_or_default(), call(&block))
            })
        }
        Some("toolResult") => {
            let id = message.tool_call_id.text().unwrap_or_default();
            builder.result(&id, result::classify(message), || {
                named(message.tool_name.text(), || result::inner_tool(message))
            })
        }
        // Among the rest is a second record of each wrapped call, which must not count twice.
        _ => Ok(()),
    }
}

fn stop(message: &Message) -> Option<Stop> {
    Some(match message.stop_reason.text()?.as_str() {
        "stop" => Stop::Answered,
        "toolUse" => Stop::ToolUse,
        "length" => Stop::Length,
        "aborted" => Stop::Aborted,
        "error" => {
            let message = message.error_message.text();
            Stop::Error { message: excerpt(message.as_deref().unwrap_or("no reason was logged")) }
        }
        _ => return None,
    })
}

fn call(block: &Block) -> Call {
    let inner_tool = || block.arguments.object::<WrappedCall>()?.id.text();
    Call { arguments: excerpt(block.arguments.source()), ..named(block.name.text(), inner_tool) }
}

fn named(tool: Option<String>, inner_tool: impl FnOnce() -> Option<String>) -> Call {
    let tool = tool.as_deref().unwrap_or("unknown");
    if tool == WRAPPER
        && let Some(id) = inner_tool()
    {
        // A full id is `source:provider:name`.
        let name = id.rsplit_once(':').map_or(&*id, |(_, name)| name);
        return Call { tool: excerpt(name), wrapped: true, ..Call::default() };
    }
    Call { tool: excerpt(tool), ..Call::default() }
}

#[cfg(test)]
mod tests;
