//! Reads Qwen Code's JSONL. Its envelope is Claude Code's, and its messages are Gemini's.

use serde::Deserialize;

use crate::{
    CallResult, Facts, ReadError, Stop, Tokens,
    builder::{Builder, LoggedCall, LoggedResult},
    damage::Line,
    excerpt::reason,
    json::{self, Json},
    outline::Outline,
};

/// A command that fails is logged as a success, with this among the last lines of its result.
const EXIT_CODE_LABEL: &str = "\nExit Code: ";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(rename = "type", borrow)]
    kind: Json<'a>,
    uuid: Json<'a>,
    session_id: Json<'a>,
    cwd: Json<'a>,
    is_sidechain: Json<'a>,
    model: Json<'a>,
    message: Json<'a>,
    usage_metadata: Json<'a>,
    tool_call_result: Json<'a>,
    system_payload: Json<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    #[serde(borrow)]
    text: Json<'a>,
    thought: Json<'a>,
    function_call: Json<'a>,
    function_response: Json<'a>,
}

/// Telemetry, which is the only record of a failed request and of what a subagent did.
#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "event.name", borrow)]
    name: Json<'a>,
    /// For a subagent, `SESSION#NAME#ROUND`.
    prompt_id: Json<'a>,
    function_name: Json<'a>,
    function_args: Json<'a>,
    status: Json<'a>,
    error: Json<'a>,
    error_type: Json<'a>,
    error_message: Json<'a>,
    input_token_count: Json<'a>,
    cached_content_token_count: Json<'a>,
    output_token_count: Json<'a>,
}

pub(crate) fn recognises(line: &Outline) -> bool {
    line.has("parentUuid") && line.has("systemPayload")
        || matches!(line.kind(), "user" | "assistant" | "tool_result")
            && line.inside("message").has("parts")
}

pub(crate) fn add(line: &str, builder: &mut Builder) -> Result<Line, ReadError> {
    let Some(entry) = json::object::<Entry>(line) else { return Ok(Line::Damaged) };
    // The pieces of one message share its id.
    if entry.uuid.is_present() && builder.is_repeat((entry.uuid.source(), entry.message.source())) {
        return Ok(Line::Sound);
    }
    builder.identify(entry.session_id, entry.cwd);
    if entry.is_sidechain.is_true() {
        builder.belongs_to(entry.session_id);
    }

    let [parts] = entry.message.fields(["parts"]).unwrap_or_default();
    match entry.kind.parse() {
        Some("user" | "assistant" | "tool_result") if !parts.is_present() => {
            return Ok(Line::Damaged);
        }
        Some("user") => builder.prompt(&prose(parts))?,
        Some("assistant") => respond(&entry, parts, builder)?,
        Some("tool_result") => add_results(&entry, parts, builder)?,
        Some("system") => {
            let [event] = entry.system_payload.fields(["uiEvent"]).unwrap_or_default();
            event.object().map_or(Ok(()), |event| observe(&event, builder))?;
        }
        _ => return Ok(Line::Unknown),
    }
    Ok(Line::Sound)
}

fn prose(parts: Json) -> String {
    let said = parts.objects().filter(|part: &Part| !part.thought.is_true());
    Vec::from_iter(said.filter_map(|part| part.text.text())).join("\n")
}

fn respond(entry: &Entry, parts: Json, builder: &mut Builder) -> Result<(), ReadError> {
    builder.model_round();
    builder.model(entry.model, Json::default());
    let usage = ["promptTokenCount", "cachedContentTokenCount", "candidatesTokenCount"];
    let counts = entry.usage_metadata.fields(usage).unwrap_or_default();
    builder.spend(Tokens::together(counts.map(Json::count)));
    builder.say(&prose(parts));
    builder.stop(Some(Stop::Answered));

    let calls =
        parts.objects().filter_map(|it: Part| it.function_call.fields(["id", "name", "args"]));
    for [id, name, arguments] in calls {
        builder.stop(Some(Stop::ToolUse));
        let call = LoggedCall::direct(name.text(), arguments.source());
        builder.call(&id.text().unwrap_or_default(), call)?;
    }
    Ok(())
}

fn add_results(entry: &Entry, parts: Json, builder: &mut Builder) -> Result<(), ReadError> {
    let [status, error_type] =
        entry.tool_call_result.fields(["status", "errorType"]).unwrap_or_default();
    for part in parts.objects::<Part>() {
        let Some([id, name, response]) = part.function_response.fields(["id", "name", "response"])
        else {
            continue;
        };
        let [output, error] = response.fields(["output", "error"]).unwrap_or_default();
        let returned = if error.is_present() || status.is("error") || status.is("cancelled") {
            let words = if error.is_present() { error } else { output };
            LoggedResult::plain(failure(status, error_type, words), words)
        } else {
            finished(output)
        };
        let missing_call = || LoggedCall::direct(name.text(), "");
        builder.result(&id.text().unwrap_or_default(), returned, missing_call)?;
    }
    Ok(())
}

fn failure(status: Json, error_type: Json, words: Json) -> CallResult {
    let reason = reason(&words.prose(), None);
    if error_type.is("execution_denied") {
        CallResult::Refused { reason }
    } else if status.is("cancelled") {
        CallResult::Cancelled { reason }
    } else {
        CallResult::Failed { reason }
    }
}

fn finished(output: Json) -> LoggedResult {
    let text = output.prose();
    let exit = text.rsplit_once(EXIT_CODE_LABEL).filter(|_| text.starts_with("Command: "));
    let exit = exit.and_then(|(head, tail)| Some((head, tail.lines().next()?.parse().ok()?)));
    let Some((head, code)) = exit.filter(|&(_, code)| code != 0) else {
        return LoggedResult::plain(CallResult::Succeeded, output);
    };
    let printed = head.split_once("\nOutput: ").map_or(head, |(_, printed)| printed);
    let reason = reason(printed.trim_end_matches("\nError: (none)"), Some(code));
    let failed = LoggedResult::plain(CallResult::Failed { reason }, output);
    LoggedResult { facts: Facts::exited(code), ..failed }
}

fn observe(event: &Event, builder: &mut Builder) -> Result<(), ReadError> {
    let prompt_id = event.prompt_id.text().unwrap_or_default();
    match prompt_id.split('#').collect::<Vec<_>>()[..] {
        [_, name, _] if !name.is_empty() => builder.as_subagent(name, |it| of_subagent(event, it)),
        _ => failed_request(event, builder),
    }
}

fn of_subagent(event: &Event, builder: &mut Builder) -> Result<(), ReadError> {
    if event.name.is("qwen-code.api_response") {
        builder.model_round();
        builder.stop(None);
        let counts =
            [event.input_token_count, event.cached_content_token_count, event.output_token_count];
        builder.spend(Tokens::together(counts.map(Json::count)));
    } else if event.name.is("qwen-code.tool_call") {
        let result = match event.status.parse() {
            Some("success") => CallResult::Succeeded,
            _ => failure(event.status, event.error_type, event.error),
        };
        let call = || LoggedCall::direct(event.function_name.text(), event.function_args.source());
        builder.result("", LoggedResult::plain(result, event.error), call)?;
    }
    failed_request(event, builder)
}

/// One that was called off says nothing, and must not hide why those before it failed.
fn failed_request(event: &Event, builder: &mut Builder) -> Result<(), ReadError> {
    if event.name.is("qwen-code.api_error") && !event.error_type.is("APIUserAbortError") {
        builder.fail(&event.error_message.prose())?;
    }
    Ok(())
}
