//! OpenAI's chat completions.

use std::time::Duration;

use muster_chat::{OLLAMA_FINGERPRINT, wire::Delta};
use serde::Deserialize;
use serde_json::Value;

use super::{items, text};
use crate::{
    answer::{Answer, Progress, Usage},
    request::{Request, call_text, content_text},
};

pub(super) fn read_request(body: &Value, request: &mut Request) {
    for message in items(&body["messages"]) {
        let (role, mut said) = (text(&message["role"]), content_text(&message["content"]));
        if role == "tool" {
            request.add_result(&message["tool_call_id"], said.clone(), None);
        }
        for call in items(&message["tool_calls"]) {
            said += &call_text(&call["function"]["name"], &call["function"]["arguments"]);
        }
        request.prompt.add_message(role, said);
    }
}

/// One event of a stream, or a whole completion.
pub(super) fn read_chunk(chunk: &Value, answer: &mut Answer) -> Progress {
    answer.name_model(&chunk["model"]);
    answer.usage = usage(&chunk["usage"]).or(timings(&chunk["timings"])).or(answer.usage);
    let generating = chunk["timings"]["predicted_ms"].as_f64();
    let generating = generating.and_then(|ms| Duration::try_from_secs_f64(ms / 1e3).ok());
    answer.generating = generating.or(answer.generating);

    let Some(choice) = chunk["choices"].get(0) else { return Progress::default() };
    answer.is_complete |= !text(&choice["finish_reason"]).is_empty();
    answer.ran_out_of_tokens |= choice["finish_reason"] == "length";
    let said = choice.get("delta").or(choice.get("message"));
    let mut delta = said.and_then(|said| Delta::deserialize(said).ok()).unwrap_or_default();
    delta.tool_calls.take_if(|calls| calls.is_empty());
    let has_tokens = !delta.is_empty();
    answer.may_hide_error = !has_tokens && chunk["system_fingerprint"] == OLLAMA_FINGERPRINT;
    answer.add_delta(delta);
    Progress::tokens_if(has_tokens)
}

fn usage(usage: &Value) -> Usage {
    Usage {
        input: usage["prompt_tokens"].as_u64(),
        cached: usage["prompt_tokens_details"]["cached_tokens"].as_u64(),
        output: usage["completion_tokens"].as_u64(),
    }
}

/// llama.cpp sends these even to an agent that did not ask for usage.
fn timings(timings: &Value) -> Usage {
    let cached = timings["cache_n"].as_u64();
    let input = timings["prompt_n"].as_u64().map(|fresh| fresh.saturating_add(cached.unwrap_or(0)));
    Usage { input, cached, output: timings["predicted_n"].as_u64() }
}
