//! Anthropic's Messages.

use serde_json::{Value, json};

use super::{items, text};
use crate::{
    answer::{Answer, Progress, Usage},
    request::{Request, call_text, content_text},
};

pub(super) fn read_request(body: &Value, request: &mut Request) {
    request.prompt.add_to_system(&content_text(&body["system"]));
    for message in items(&body["messages"]) {
        let content = &message["content"];
        let mut said = Vec::from_iter(content.as_str().map(str::to_owned));
        for block in items(content) {
            said.push(match text(&block["type"]) {
                "tool_use" => call_text(&block["name"], &block["input"]),
                "tool_result" => {
                    let (result, is_error) = (content_text(&block["content"]), &block["is_error"]);
                    request.add_result(
                        &block["tool_use_id"],
                        result.clone(),
                        Some(is_error == true),
                    );
                    result
                }
                // Most templates leave it out.
                "thinking" | "redacted_thinking" => continue,
                _ => content_text(block),
            });
        }
        request.prompt.add_message(text(&message["role"]), said.join("\n"));
    }
}

pub(super) fn read_event(event: &Value, answer: &mut Answer) -> Progress {
    let (index, delta) = (event["index"].as_u64().unwrap_or(0), &event["delta"]);
    match text(&event["type"]) {
        "message_start" => {
            answer.name_model(&event["message"]["model"]);
            add_usage(&event["message"]["usage"], answer);
        }
        "content_block_start" => {
            let block = &event["content_block"];
            let is_call = block["type"] == "tool_use";
            if is_call {
                // An empty `input` stands in for what the deltas bring.
                let input = block.get("input").filter(|input| **input != json!({}));
                answer.add_to_call(index, &block["id"], &block["name"], input.unwrap_or_default());
            }
            answer.say(text(&block["text"]));
            return Progress::tokens_if(is_call || !text(&block["text"]).is_empty());
        }
        "content_block_delta" => {
            let [said, thought, arguments] =
                ["text", "thinking", "partial_json"].map(|it| &delta[it]);
            answer.say(text(said));
            if arguments.is_string() {
                answer.add_to_call(index, &Value::Null, &Value::Null, arguments);
            }
            return Progress::tokens_if([said, thought, arguments].map(text) != [""; 3]);
        }
        "message_delta" => {
            answer.is_complete |= delta["stop_reason"].is_string();
            answer.ran_out_of_tokens |= delta["stop_reason"] == "max_tokens";
            add_usage(&event["usage"], answer);
        }
        "message_stop" => {
            answer.is_complete = true;
            return Progress::OVER;
        }
        _ => {}
    }
    Progress::default()
}

pub(super) fn read_whole(message: &Value, answer: &mut Answer) {
    answer.name_model(&message["model"]);
    answer.ran_out_of_tokens = message["stop_reason"] == "max_tokens";
    add_usage(&message["usage"], answer);
    for block in items(&message["content"]) {
        answer.say(text(&block["text"]));
        if block["type"] == "tool_use" {
            answer.add_call(&block["id"], &block["name"], &block["input"]);
        }
    }
}

/// A later count wins, since Ollama's first is only a guess. `input_tokens` leaves out what was read
/// from the cache or written to it.
fn add_usage(usage: &Value, answer: &mut Answer) {
    let counts = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    for (count, name) in answer.input_parts.iter_mut().zip(counts) {
        // Some servers fill the last event with zeros for what they counted in the first.
        *count = usage[name].as_u64().filter(|&new| new > 0 || count.is_none()).or(*count);
    }
    let [fresh, _, cached] = answer.input_parts;
    let input =
        fresh.map(|_| answer.input_parts.into_iter().flatten().fold(0, u64::saturating_add));
    let output = usage["output_tokens"].as_u64().or(answer.usage.output);
    answer.usage = Usage { input, cached, output };
}
