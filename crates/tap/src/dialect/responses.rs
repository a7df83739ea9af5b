//! OpenAI's Responses.

use serde_json::Value;

use super::{items, text};
use crate::{
    answer::{Answer, Progress, Usage},
    request::{Request, call_text, content_text},
};

pub(super) fn read_request(body: &Value, request: &mut Request) {
    request.is_partial =
        !(body["previous_response_id"].is_null() && body["conversation"].is_null());
    request.prompt.add_to_system(text(&body["instructions"]));
    if let Some(said) = body["input"].as_str() {
        request.prompt.add_message("user", said.to_owned());
    }
    for item in items(&body["input"]) {
        let (role, said) = match text(&item["type"]) {
            "" | "message" => (text(&item["role"]), content_text(&item["content"])),
            kind if kind.ends_with("_call") => {
                ("assistant", call_text(name(item), arguments(item)))
            }
            kind if kind.ends_with("_call_output") => {
                let said = content_text(&item["output"]);
                request.add_result(&item["call_id"], said.clone(), None);
                ("tool", said)
            }
            // Such as reasoning, which most templates leave out.
            kind => (kind, String::new()),
        };
        request.prompt.add_message(role, said);
    }
}

pub(super) fn read_event(event: &Value, answer: &mut Answer) -> Progress {
    let response = &event["response"];
    answer.name_model(&response["model"]);
    match text(&event["type"]) {
        "response.output_item.added" => Progress::tokens_if(is_call(&event["item"])),
        "response.output_item.done" => {
            add_item(&event["item"], answer);
            // Some servers send an item whole, with no deltas before it.
            Progress::tokens_if(!answer.is_blank())
        }
        "response.completed" | "response.incomplete" => {
            read_whole(response, answer);
            answer.is_complete = true;
            Progress::OVER
        }
        "response.failed" => {
            answer.fail(&response["error"]);
            Progress::OVER
        }
        kind => Progress::tokens_if(kind.ends_with(".delta") && !text(&event["delta"]).is_empty()),
    }
}

pub(super) fn read_whole(response: &Value, answer: &mut Answer) {
    answer.name_model(&response["model"]);
    answer.ran_out_of_tokens = response["incomplete_details"]["reason"] == "max_output_tokens";
    let usage = &response["usage"];
    answer.usage = Usage {
        input: usage["input_tokens"].as_u64(),
        cached: usage["input_tokens_details"]["cached_tokens"].as_u64(),
        output: usage["output_tokens"].as_u64(),
    };
    // The end of a stream repeats its items.
    if answer.is_blank() {
        items(&response["output"]).for_each(|item| add_item(item, answer));
    }
}

fn add_item(item: &Value, answer: &mut Answer) {
    if is_call(item) {
        answer.add_call(&item["call_id"], name(item), arguments(item));
    } else if item["type"] == "message" {
        items(&item["content"]).for_each(|part| answer.say(text(&part["text"])));
    }
}

/// A call that the server carries out itself, such as a search, has no `call_id`.
fn is_call(item: &Value) -> bool {
    text(&item["type"]).ends_with("_call") && item["call_id"].is_string()
}

fn name(call: &Value) -> &Value {
    call.get("name").unwrap_or(&call["type"])
}

/// Those of a function, of a custom tool, or of a built-in one such as the local shell.
fn arguments(call: &Value) -> &Value {
    call.get("arguments").or(call.get("input")).unwrap_or(&call["action"])
}
