//! Reads Claude Code's JSONL.

use std::{collections::HashMap, mem};

use serde::Deserialize;

use crate::{
    CallResult, ReadError, Stop, Tokens,
    builder::{Builder, LoggedCall, LoggedResult},
    damage::Line,
    excerpt::reason,
    json::{self, Json},
    outline::Outline,
};

const INTERRUPTED: &str = "[Request interrupted by user";

/// How the echo of a command that Claude Code handled by itself begins.
const ECHOES: [&str; 4] = ["<local-command-", "<bash-input>", "<bash-stdout>", "<bash-stderr>"];

/// Every one of these is logged as an error, so only its first words tell them apart.
const REFUSALS: [&str; 5] = [
    "The user doesn't want to",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions to ",
    "PreToolUse:",
];
const CANCELLATIONS: [&str; 3] = ["Sibling tool call errored", "Cancelled: ", INTERRUPTED];

const USAGE: [&str; 4] =
    ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Json<'a>,
    uuid: Json<'a>,
    message: Json<'a>,
    requested_model: Json<'a>,
    subtype: Json<'a>,
    error: Json<'a>,
    session_id: Json<'a>,
    agent_id: Json<'a>,
    cwd: Json<'a>,
    is_meta: Json<'a>,
    is_compact_summary: Json<'a>,
    is_sidechain: Json<'a>,
    is_api_error_message: Json<'a>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    id: Json<'a>,
    model: Json<'a>,
    content: Json<'a>,
    stop_reason: Json<'a>,
    usage: Json<'a>,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(rename = "type", borrow)]
    kind: Json<'a>,
    id: Json<'a>,
    name: Json<'a>,
    input: Json<'a>,
    tool_use_id: Json<'a>,
    content: Json<'a>,
    is_error: Json<'a>,
}

pub(crate) fn recognises(line: &Outline) -> bool {
    line.has("parentUuid") && line.has("isSidechain")
        || matches!(line.kind(), "user" | "assistant")
            && line.inside("message").get("role").is(line.kind())
}

#[derive(Default)]
pub(crate) struct Reader {
    own: Chain,
    /// Older releases log a subagent amid its parent's entries.
    subagents: HashMap<String, Chain>,
    has_main_chain: bool,
}

/// One agent's entries.
#[derive(Default)]
struct Chain {
    /// One response is logged a block to a line, and each line has its usage so far.
    response_id: Option<String>,
    response_tokens: Tokens,
    /// A slash command is a prompt only if the model goes on to answer it.
    command: Option<String>,
}

impl Reader {
    pub fn add(&mut self, line: &str, builder: &mut Builder) -> Result<Line, ReadError> {
        let Some(entry) = json::object::<Entry>(line) else { return Ok(Line::Damaged) };
        let message = match entry.kind.parse() {
            Some("user" | "assistant") => {
                let message = entry.message.object().filter(|it: &Message| it.content.is_present());
                let Some(message) = message else { return Ok(Line::Damaged) };
                Some(message)
            }
            Some("system") if entry.subtype.is("api_error") => None,
            Some("system" | "attachment" | "progress") => return Ok(Line::Sound),
            _ if self.has_main_chain && !entry.message.is_present() => return Ok(Line::Sound),
            _ => return Ok(Line::Unknown),
        };
        let content = message.as_ref().map(|message| message.content.source());
        if entry.uuid.is_present() && builder.is_repeat((entry.uuid.source(), content)) {
            return Ok(Line::Sound);
        }

        builder.identify(entry.session_id, entry.cwd);
        let is_subagent = entry.is_sidechain.is_true();
        self.has_main_chain |= !is_subagent;
        if is_subagent && self.has_main_chain {
            let name = entry.agent_id.text().unwrap_or_else(|| "subagent".to_owned());
            let chain = self.subagents.entry(name.clone()).or_default();
            builder.as_subagent(&name, |builder| chain.add(&entry, message, builder))?;
        } else {
            builder.belongs_to(if is_subagent { entry.session_id } else { Json::default() });
            self.own.add(&entry, message, builder)?;
        }
        Ok(Line::Sound)
    }
}

impl Chain {
    /// With no message, the entry is of a request that failed and will be tried again.
    fn add(
        &mut self,
        entry: &Entry,
        message: Option<Message>,
        builder: &mut Builder,
    ) -> Result<(), ReadError> {
        let Some(message) = message else {
            let words = entry.error.fields(["formatted", "message"]).into_iter().flatten();
            let words = words.filter_map(Json::text).next();
            return builder.fail(words.as_deref().unwrap_or(entry.error.source()));
        };
        if entry.kind.is("assistant") {
            self.respond(entry, &message, builder)?;
        } else if !add_results(&message, builder)?
            && !entry.is_meta.is_true()
            && !entry.is_compact_summary.is_true()
        {
            self.hear(&message.content.prose(), builder)?;
        }
        Ok(())
    }

    fn hear(&mut self, text: &str, builder: &mut Builder) -> Result<(), ReadError> {
        self.command = slash_command(text);
        if text.starts_with(INTERRUPTED) {
            builder.stop(Some(Stop::Aborted));
        } else if self.command.is_none() && !starts_with_any(text, &ECHOES) {
            self.response_id = None;
            builder.prompt(text)?;
        }
        Ok(())
    }

    fn respond(
        &mut self,
        entry: &Entry,
        message: &Message,
        builder: &mut Builder,
    ) -> Result<(), ReadError> {
        let is_error = entry.is_api_error_message.is_true();
        if message.model.is("<synthetic>") && !is_error {
            return Ok(());
        }
        if let Some(command) = self.command.take() {
            builder.prompt(&command)?;
        }

        let id = message.id.text();
        if id.is_none() || id != self.response_id {
            (self.response_id, self.response_tokens) = (id, Tokens::default());
            builder.model_round();
        }
        let so_far =
            Tokens::apart(message.usage.fields(USAGE).unwrap_or_default().map(Json::count));
        builder.spend(self.not_yet_counted(so_far));

        if is_error {
            return builder.fail(&message.content.prose());
        }
        builder.model(entry.requested_model, message.model);
        builder.stop(stop(message));
        builder.say(&message.content.prose());
        for block in message.content.objects().filter(|block: &Block| block.kind.is("tool_use")) {
            let call = LoggedCall::direct(block.name.text(), block.input.source());
            builder.call(&block.id.text().unwrap_or_default(), call)?;
        }
        Ok(())
    }

    fn not_yet_counted(&mut self, so_far: Tokens) -> Tokens {
        let rise = |counted: &mut u64, now: u64| {
            now.saturating_sub(mem::replace(counted, now.max(*counted)))
        };
        Tokens {
            input: rise(&mut self.response_tokens.input, so_far.input),
            cached: rise(&mut self.response_tokens.cached, so_far.cached),
            output: rise(&mut self.response_tokens.output, so_far.output),
        }
    }
}

/// Returns whether there were any: results are logged as the user's messages.
fn add_results(message: &Message, builder: &mut Builder) -> Result<bool, ReadError> {
    let mut found = false;
    for block in message.content.objects().filter(|block: &Block| block.kind.is("tool_result")) {
        let id = block.tool_use_id.text().unwrap_or_default();
        let returned = LoggedResult::plain(classify(&block), block.content);
        builder.result(&id, returned, LoggedCall::default)?;
        found = true;
    }
    Ok(found)
}

fn classify(result: &Block) -> CallResult {
    if !result.is_error.is_true() {
        return CallResult::Succeeded;
    }
    let text = result.content.prose();
    let words = text.trim_start_matches("<tool_use_error>").trim_end_matches("</tool_use_error>");
    let reason = reason(words, None);
    if starts_with_any(words, &REFUSALS) {
        CallResult::Refused { reason }
    } else if starts_with_any(words, &CANCELLATIONS) {
        CallResult::Cancelled { reason }
    } else {
        CallResult::Failed { reason }
    }
}

/// The command as it was typed.
fn slash_command(text: &str) -> Option<String> {
    let tagged = |tag| {
        let (_, rest) = text.split_once(&format!("<{tag}>"))?;
        Some(rest.split_once(&format!("</{tag}>"))?.0)
    };
    if !text.starts_with("<command-") {
        return None;
    }
    let name = tagged("command-name")?;
    Some(format!("{name} {}", tagged("command-args").unwrap_or_default()))
}

fn starts_with_any(text: &str, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| text.starts_with(beginning))
}

fn stop(message: &Message) -> Option<Stop> {
    Some(match message.stop_reason.parse()? {
        "end_turn" | "stop_sequence" | "refusal" => Stop::Answered,
        "tool_use" => Stop::ToolUse,
        "max_tokens" | "model_context_window_exceeded" => Stop::Length,
        _ => return None,
    })
}
