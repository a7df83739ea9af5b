//! Reads the JSONL of OpenClaw and pi, and the `events.jsonl` of OpenClaw's export.

mod entry;
mod result;

use self::entry::{Block, Entry, Exported, Message, Usage, WrappedCall};
use crate::{
    Call, ReadError, Stop, Tokens,
    builder::{self, Builder},
    damage::Line,
    excerpt::reason,
    json,
    outline::Outline,
};

/// The tool through which a model reaches those that it is not shown directly.
const WRAPPER: &str = "tool_call";

pub(crate) fn recognises(line: &Outline) -> bool {
    match line.kind() {
        "session" => line.has("cwd") || line.get("version").count() > 0,
        "message" => line.is_cut_in("message") || line.inside("message").has("role"),
        // The trajectory sidecar has the export's schema, but only events of the runtime.
        _ => {
            line.get("traceSchema").is("openclaw-trajectory") && line.get("source").is("transcript")
        }
    }
}

pub(crate) fn add(line: &str, builder: &mut Builder) -> Result<Line, ReadError> {
    let Some(entry) = json::object::<Entry>(line) else { return Ok(Line::Damaged) };
    let message = match &*entry.kind {
        "message" => entry.message,
        // The export's `tool.call` only repeats a block of the message before it.
        "user.message" | "assistant.message" | "tool.result" if entry.source.is("transcript") => {
            entry.data.object().map(|data: Exported| data.message)
        }
        _ => return Ok(Line::Sound),
    };
    let Some(message) = message else { return Ok(Line::Damaged) };

    match message.role.parse() {
        Some("user") => builder.prompt(&message.content.prose())?,
        Some("assistant") if is_copy(&message, builder) => {}
        Some("assistant") => respond(&message, builder)?,
        Some("toolResult") => {
            let id = message.tool_call_id.text().unwrap_or_default();
            builder.result(&id, result::classify(&message), || {
                call(message.tool_name.text(), "", || result::inner_tool(&message))
            })?;
        }
        // Among the rest is a second record of each wrapped call, which must not count twice.
        Some(_) => {}
        None => return Ok(Line::Damaged),
    }
    Ok(Line::Sound)
}

/// The gateway logs what it delivered as one more response, with the first one's usage. Where a
/// command-line backend is the model, that is the only record.
fn is_copy(message: &Message, builder: &Builder) -> bool {
    (message.api.is("cli") || message.provider.is("openclaw")) && builder.model_has_responded()
}

fn respond(message: &Message, builder: &mut Builder) -> Result<(), ReadError> {
    builder.model_round();
    builder.spend(tokens(&message.usage.object().unwrap_or_default()));
    builder.stop(stop(message));
    builder.say(&message.content.prose());

    for block in message.content.objects().filter(|block: &Block| block.kind.is("toolCall")) {
        let inner_tool = || block.arguments.object::<WrappedCall>()?.id.text();
        let call = call(block.name.text(), block.arguments.source(), inner_tool);
        builder.call(&block.id.text().unwrap_or_default(), call)?;
    }
    Ok(())
}

fn tokens(usage: &Usage) -> Tokens {
    let cached = usage.cache_read.count();
    let fresh = usage.input.count().saturating_add(usage.cache_write.count());
    Tokens { input: fresh.saturating_add(cached), cached, output: usage.output.count() }
}

fn stop(message: &Message) -> Option<Stop> {
    Some(match message.stop_reason.parse()? {
        "stop" => Stop::Answered,
        "toolUse" => Stop::ToolUse,
        "length" => Stop::Length,
        "aborted" => Stop::Aborted,
        "error" => Stop::Error { message: reason(&message.error_message.prose(), None) },
        _ => return None,
    })
}

fn call(tool: Option<String>, arguments: &str, inner: impl FnOnce() -> Option<String>) -> Call {
    if tool.as_deref() == Some(WRAPPER)
        && let Some(id) = inner()
    {
        // A full id is `source:provider:name`.
        return Call { wrapped: true, ..builder::call(id.rsplit(':').next(), arguments) };
    }
    builder::call(tool.as_deref(), arguments)
}

#[cfg(test)]
mod tests;
