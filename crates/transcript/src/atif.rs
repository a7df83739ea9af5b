//! Reads ATIF v1, the Agent Trajectory Interchange Format.

mod steps;

use std::{collections::HashSet, io::BufRead};

use memchr::memmem;
use serde::Deserialize;

use crate::{
    CallResult, ReadError, Tokens,
    builder::{Builder, LoggedCall, LoggedResult},
    damage::{Damage, Line},
    excerpt::reason,
    json::{self, Json},
    outline::Outline,
};

#[derive(Deserialize)]
struct Step<'a> {
    #[serde(borrow)]
    source: Json<'a>,
    message: Json<'a>,
    tool_calls: Json<'a>,
    observation: Json<'a>,
    metrics: Json<'a>,
    is_copied_context: Json<'a>,
    extra: Json<'a>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    #[serde(borrow)]
    tool_call_id: Json<'a>,
    function_name: Json<'a>,
    arguments: Json<'a>,
}

#[derive(Deserialize)]
struct ToolResult<'a> {
    #[serde(borrow)]
    source_call_id: Json<'a>,
    content: Json<'a>,
    extra: Json<'a>,
}

pub(crate) fn recognises(start: &[u8]) -> bool {
    // Zeros may have replaced the version, which leaves the steps to go by.
    if start.starts_with(&[0]) {
        let has = |text: &str| memmem::find(start, text.as_bytes()).is_some();
        return has(r#""step_id":"#) && (has(r#""source":"agent""#) || has(r#""source": "agent""#));
    }
    let version = Outline::of(start).get("schema_version").parse::<&str>();
    version.is_some_and(|version| version.split('.').next() == Some("ATIF-v1"))
}

pub(crate) fn identify(start: &[u8], builder: &mut Builder) {
    builder.identify(Outline::of(start).get("session_id"), Json::default());
}

pub(crate) fn read(document: impl BufRead, builder: &mut Builder) -> Result<Damage, ReadError> {
    steps::for_each(document, |text| {
        let Some(step) = json::object::<Step>(text) else { return Ok(Line::Damaged) };
        match step.source.parse() {
            Some("user") => builder.prompt(&step.message.prose())?,
            Some("agent") => respond(&step, builder)?,
            Some(_) => {}
            None => return Ok(Line::Damaged),
        }
        add_results(&step, builder)?;
        Ok(Line::Sound)
    })
}

fn respond(step: &Step, builder: &mut Builder) -> Result<(), ReadError> {
    builder.model_round();
    builder.say(&step.message.prose());
    // A copied step was paid for in the trajectory that this one continues.
    if !step.is_copied_context.is_true() {
        let counts = step.metrics.fields(["prompt_tokens", "cached_tokens", "completion_tokens"]);
        builder.spend(Tokens::together(counts.unwrap_or_default().map(Json::count)));
    }
    step.tool_calls.objects().try_for_each(|made: ToolCall| {
        let call = LoggedCall::direct(made.function_name.text(), made.arguments.source());
        builder.call(&made.tool_call_id.text().unwrap_or_default(), call)
    })
}

/// A result that names no call goes to the step's next call that none names. With no such call it
/// is the environment speaking, and no tool's result.
fn add_results(step: &Step, builder: &mut Builder) -> Result<(), ReadError> {
    let [results] = step.observation.fields(["results"]).unwrap_or_default();
    let results = || results.objects::<ToolResult>();
    let named: HashSet<_> = results().filter_map(|result| result.source_call_id.text()).collect();
    let mut unnamed = (step.tool_calls.objects())
        .map(|call: ToolCall| call.tool_call_id.text().unwrap_or_default())
        .filter(|id| !named.contains(id));
    // The step's own flag cannot say which of several results it means.
    let step_flag = is_error(step.extra).filter(|_| results().count() == 1);

    for result in results() {
        let Some(id) = result.source_call_id.text().or_else(|| unnamed.next()) else { continue };
        let outcome = match is_error(result.extra).or(step_flag) {
            Some(true) => CallResult::Failed { reason: reason(&result.content.prose(), None) },
            Some(false) => CallResult::Succeeded,
            None => CallResult::Unknown,
        };
        builder.result(&id, LoggedResult::plain(outcome, result.content), LoggedCall::default)?;
    }
    Ok(())
}

/// The format has no field for failure. This is the convention of those who need one.
fn is_error(extra: Json) -> Option<bool> {
    let [flag] = extra.fields(["tool_result_is_error"])?;
    flag.parse()
}
