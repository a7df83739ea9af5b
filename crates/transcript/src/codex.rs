//! Reads Codex's JSONL: items in an envelope with events between them, or the older bare items.

mod result;

use serde::Deserialize;
use uuid::Uuid;

use crate::{
    ReadError, Stop, Tokens,
    builder::{Builder, LoggedCall, LoggedResult},
    damage::Line,
    json::{self, Json},
    outline::Outline,
};

/// How the texts begin that Codex itself sends under the user's role.
const CONTEXT: [&str; 16] = [
    "# AGENTS.md instructions",
    "<agent_message_board_notification>",
    "<codex_internal_context",
    "<environment_context>",
    "<external_",
    "<goal_context>",
    "<hook_prompt",
    "<recommended_plugins>",
    "<skill>",
    "<subagent_notification>",
    "<turn_aborted>",
    "<user_instructions>",
    "<user_shell_command>",
    "Warning: The maximum number of unified exec processes",
    "Warning: Your account was flagged",
    "Warning: apply_patch was requested via",
];

/// An envelope, an item or an event.
#[derive(Deserialize)]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Json<'a>,
    payload: Json<'a>,
    id: Json<'a>,
    cwd: Json<'a>,
    role: Json<'a>,
    phase: Json<'a>,
    content: Json<'a>,
    call_id: Json<'a>,
    name: Json<'a>,
    arguments: Json<'a>,
    input: Json<'a>,
    action: Json<'a>,
    output: Json<'a>,
    message: Json<'a>,
    turn_id: Json<'a>,
    info: Json<'a>,
    error: Json<'a>,
    model: Json<'a>,
    ordinal: Json<'a>,
    timestamp: Json<'a>,
    source: Json<'a>,
    parent_thread_id: Json<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Record {
    Item,
    Event,
}

pub(crate) fn recognises(line: &Outline) -> bool {
    match line.kind() {
        "session_meta" | "turn_context" | "response_item" | "event_msg" => line.has("payload"),
        "function_call" | "function_call_output" => line.has("call_id"),
        "message" => line
            .get("content")
            .objects()
            .any(|block: Entry| matches!(block.kind.parse(), Some("input_text" | "output_text"))),
        _ => line.get("record_type").is("state"),
    }
}

#[derive(Default)]
pub(crate) struct Reader {
    /// A prompt is logged as an item, an event or both. This is the one still without its twin.
    lone_prompt: Option<Record>,
    /// Nothing marks a response's bounds: it is a run of items that the model wrote.
    in_response: bool,
    total: Tokens,
    /// A rewind or a fork copies the turns that it keeps, under their old ids.
    in_copy: bool,
    /// As JSON. It is named ahead of the turn's prompt.
    model: String,
}

impl Reader {
    pub fn add(&mut self, line: &str, builder: &mut Builder) -> Result<Line, ReadError> {
        let Some(entry) = json::object::<Entry>(line) else { return Ok(Line::Damaged) };
        let payload: Option<Entry> = entry.payload.object();
        // Any other line may come twice by chance.
        let is_unique = entry.ordinal.is_present()
            || entry.timestamp.is_present()
                && payload.as_ref().is_some_and(|it| it.call_id.is_present() || it.id.is_present());
        if is_unique && builder.is_repeat(line) {
            return Ok(Line::Sound);
        }
        match (entry.kind.parse(), payload) {
            (Some("response_item"), Some(item)) => return self.item(&item, builder),
            (Some("event_msg"), Some(event)) => self.event(&event, builder)?,
            (Some("session_meta"), Some(meta)) => {
                builder.identify(meta.id, meta.cwd);
                builder.belongs_to(parent(&meta));
            }
            (Some("turn_context"), Some(context)) => self.model = context.model.source().into(),
            (Some("response_item" | "event_msg"), None) => return Ok(Line::Damaged),
            (Some("world_state" | "compacted") | None, _) => {}
            _ => return self.item(&entry, builder),
        }
        Ok(Line::Sound)
    }

    fn item(&mut self, item: &Entry, builder: &mut Builder) -> Result<Line, ReadError> {
        let call_id = item.call_id.text().unwrap_or_default();
        match item.kind.parse().unwrap_or_default() {
            _ if self.in_copy => {}
            "message" if item.role.is("user") => {
                let mut texts = item.content.texts();
                let is_image = texts.is_empty();
                texts.retain(|text| !CONTEXT.iter().any(|it| text.trim_start().starts_with(it)));
                if is_image || !texts.is_empty() {
                    self.prompt(&texts.join(" "), Record::Item, builder)?;
                }
            }
            "message" if item.role.is("assistant") => {
                self.respond((!item.phase.is("commentary")).then_some(Stop::Answered), builder);
                builder.say(&item.content.prose());
            }
            "reasoning" => self.respond(None, builder),
            "function_call" | "custom_tool_call" => {
                self.respond(Some(Stop::ToolUse), builder);
                let arguments = if item.input.is_present() { item.input } else { item.arguments };
                let arguments = arguments.text().unwrap_or_else(|| arguments.source().to_owned());
                builder.call(&call_id, LoggedCall::direct(item.name.text(), &arguments))?;
            }
            "local_shell_call" => {
                self.respond(Some(Stop::ToolUse), builder);
                let call = LoggedCall::direct(Some("local_shell".into()), item.action.source());
                builder.call(&call_id, call)?;
            }
            "function_call_output" | "custom_tool_call_output" => {
                self.in_response = false;
                let text = item.output.prose();
                let ((result, facts), printed) = (result::classify(&text), result::printed(&text));
                let returned =
                    LoggedResult { facts, printed, ..LoggedResult::plain(result, item.output) };
                builder.result(&call_id, returned, LoggedCall::default)?;
            }
            "message" => {}
            _ => return Ok(Line::Unknown),
        }
        Ok(Line::Sound)
    }

    fn event(&mut self, event: &Entry, builder: &mut Builder) -> Result<(), ReadError> {
        match event.kind.parse().unwrap_or_default() {
            "task_started" => {
                // Ids that are mere counters start again when a session is resumed.
                self.in_copy = event.turn_id.parse().is_some_and(|id: Uuid| builder.is_repeat(id));
            }
            "task_complete" | "turn_aborted" if self.in_copy => self.in_copy = false,
            _ if self.in_copy => {}
            "user_message" => self.prompt(&event.message.prose(), Record::Event, builder)?,
            "token_count" => {
                // A count is repeated whenever the rate limits beside it change.
                if let Some(usages) = event.info.fields(["total_token_usage", "last_token_usage"])
                    && let [Some(total), Some(last)] = usages.map(tokens)
                    && total != self.total
                {
                    self.total = total;
                    builder.spend(last);
                }
            }
            "turn_aborted" => builder.stop(Some(Stop::Aborted)),
            "error" | "stream_error" => builder.fail(&event.message.prose())?,
            "task_complete" if event.error.is_present() => {
                let [message] = event.error.fields(["message"]).unwrap_or([event.error]);
                builder.fail(&message.prose())?;
            }
            _ => {}
        }
        Ok(())
    }

    fn prompt(
        &mut self,
        text: &str,
        record: Record,
        builder: &mut Builder,
    ) -> Result<(), ReadError> {
        if self.lone_prompt.take().is_some_and(|first| first != record) {
            return Ok(());
        }
        (self.lone_prompt, self.in_response) = (Some(record), false);
        builder.prompt(text)
    }

    fn respond(&mut self, stop: Option<Stop>, builder: &mut Builder) {
        if !self.in_response {
            builder.model_round();
            builder.model(Json::of(&self.model), Json::default());
        }
        (self.lone_prompt, self.in_response) = (None, true);
        builder.stop(stop);
    }
}

/// Earlier releases name it only in the session's `source`.
fn parent<'a>(meta: &Entry<'a>) -> Json<'a> {
    let inside = |json: Json<'a>, name| json.fields([name]).unwrap_or_default()[0];
    let nested =
        ["subagent", "thread_spawn", "parent_thread_id"].into_iter().fold(meta.source, inside);
    if nested.is_present() { nested } else { meta.parent_thread_id }
}

fn tokens(usage: Json) -> Option<Tokens> {
    let counts = usage.fields(["input_tokens", "cached_input_tokens", "output_tokens"])?;
    Some(Tokens::together(counts.map(Json::count)))
}
