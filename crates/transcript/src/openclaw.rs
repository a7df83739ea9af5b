//! Reads the JSONL of OpenClaw and pi, and the `events.jsonl` of OpenClaw's export.

mod entry;
mod result;

use std::{borrow::Cow, collections::BTreeMap, sync::LazyLock};

use memchr::memmem::Finder;
use serde_json::value::RawValue;

use self::entry::{Blocks, Entry, Exported, Message};
use crate::{
    ReadError, Stop, Tokens,
    builder::{Builder, Inner, LoggedCall},
    damage::Line,
    json::{self, Json, Object},
    outline::Outline,
};

/// The tool through which a model reaches those that it is not shown directly.
pub const WRAPPER: &str = "tool_call";

/// The kinds of entry that say nothing of a turn.
const HOUSEKEEPING: [&str; 9] = [
    "branch_summary",
    "compaction",
    "custom",
    "custom_message",
    "label",
    "leaf",
    "model_change",
    "session_info",
    "thinking_level_change",
];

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
    if let Some((id, message)) = usual_response(line) {
        if !(id.is_present() && builder.is_repeat(line)) {
            respond(&message, &message.content, String::new, builder)?;
        }
        return Ok(Line::Sound);
    }
    let Some(entry) = json::object::<Entry>(line) else { return Ok(Line::Damaged) };
    let message = match &*entry.kind {
        "message" if entry.id.is_present() && builder.is_repeat(line) => return Ok(Line::Sound),
        "message" => entry.message,
        "session" => {
            builder.identify(entry.id, entry.cwd);
            return Ok(Line::Sound);
        }
        // The export's `tool.call` only repeats a block of the message before it.
        "user.message" | "assistant.message" | "tool.result" if entry.source.is("transcript") => {
            builder.identify(entry.session_id, entry.workspace_dir);
            entry.data.object().map(|data: Exported| data.message)
        }
        kind if HOUSEKEEPING.contains(&kind) || entry.source.is_present() => {
            return Ok(Line::Sound);
        }
        _ => return Ok(Line::Unknown),
    };
    let Some(message) = message else { return Ok(Line::Damaged) };

    match message.role.parse() {
        Some("user") => builder.prompt(&message.content.prose())?,
        Some("assistant") => {
            let blocks = message.content.objects().map(Object).collect();
            respond(&message, &blocks, || message.content.prose(), builder)?;
        }
        Some("toolResult") => {
            let id = message.tool_call_id.text().unwrap_or_default();
            let inner = || Some((result::inner_tool(&message)?, Cow::Borrowed("")));
            builder.result(&id, result::read(&message), || call(message.tool_name, "", inner))?;
        }
        Some("bashExecution") => {}
        // Among the rest is a second record of each wrapped call, which must not count twice.
        Some(_) => return Ok(Line::Unknown),
        None => return Ok(Line::Damaged),
    }
    Ok(Line::Sound)
}

/// Responses are most of a log, so one in the usual form is read with its blocks in one pass.
fn usual_response(line: &str) -> Option<(Json<'_>, Message<'_, Blocks<'_>>)> {
    static ROLE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""role":"assistant""#));
    ROLE.find(line.as_bytes())?;
    let entry = json::object::<Entry<Blocks>>(line).filter(|entry| entry.kind == "message")?;
    Some((entry.id, entry.message.filter(|message| message.role.is("assistant"))?))
}

/// The gateway logs what it delivered as one more response, with the first one's usage. Where a
/// command-line backend is the model, that is the only record.
fn is_copy<C>(message: &Message<C>, builder: &Builder) -> bool {
    (message.api.is("cli") || message.provider.is("openclaw")) && builder.model_has_responded()
}

/// `prose` gives the content where it has no blocks.
fn respond<C>(
    message: &Message<C>,
    blocks: &Blocks,
    prose: impl FnOnce() -> String,
    builder: &mut Builder,
) -> Result<(), ReadError> {
    if is_copy(message, builder) {
        return Ok(());
    }
    builder.model_round();
    let usage = message.usage.fields(["input", "cacheWrite", "cacheRead", "output"]);
    builder.spend(Tokens::apart(usage.unwrap_or_default().map(Json::count)));
    if message.stop_reason.is("error") {
        builder.fail(&message.error_message.prose())?;
    } else {
        builder.model(message.model, message.response_model);
        builder.stop(stop(message));
    }

    let texts: Vec<_> = blocks.iter().filter_map(|Object(block)| block.text.text()).collect();
    builder.say(&if blocks.is_empty() { prose() } else { texts.join("\n") });

    for Object(block) in blocks.iter().filter(|Object(block)| block.kind.is("toolCall")) {
        let call = call(block.name, block.arguments.source(), || inner_call(block.arguments));
        builder.call(&block.id.text().unwrap_or_default(), call)?;
    }
    Ok(())
}

fn stop<C>(message: &Message<C>) -> Option<Stop> {
    Some(match message.stop_reason.parse()? {
        "stop" => Stop::Answered,
        "toolUse" => Stop::ToolUse,
        "length" => Stop::Length,
        "aborted" => Stop::Aborted,
        _ => return None,
    })
}

fn call<'a>(
    name: Json,
    arguments: &'a str,
    inner: impl FnOnce() -> Option<(String, Cow<'a, str>)>,
) -> LoggedCall<'a> {
    let inner = name.is(WRAPPER).then(inner).flatten().map(|(id, arguments)| {
        // A full id is `source:provider:name`.
        Inner { tool: id.rsplit(':').next().unwrap_or_default().to_owned(), arguments }
    });
    LoggedCall { name: name.text(), arguments, inner }
}

/// The id of the tool that a call of `tool_call` asks for, and that tool's arguments.
fn inner_call(arguments: Json<'_>) -> Option<(String, Cow<'_, str>)> {
    let [id, args] = arguments.fields(["id", "args"])?;
    if args.is_present() {
        return Some((id.text()?, args.source().into()));
    }
    // From 2026.9, the arguments may stand beside the id.
    let mut beside: BTreeMap<String, &RawValue> = arguments.object().unwrap_or_default();
    beside.remove("id");
    Some((id.text()?, serde_json::to_string(&beside).ok()?.into()))
}

#[cfg(test)]
mod tests;
