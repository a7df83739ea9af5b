//! The answers of llama.cpp and Ollama in each dialect, and what is measured of them.

use std::time::Instant;

use axum::{Json, http::header::CONTENT_ENCODING};
use muster_protocol::measure::*;
use serde_json::json;

use super::*;
use crate::{
    Session,
    answer::{Answer, Usage},
    dialect::Dialect,
    exchange::{Outcome, Timing},
    meter::Meter,
};

/// Checks that each answer says "Hi" and reads `a`, and gives its tokens in, cached and out.
async fn tokens(route: &str, answer: Response) -> [Option<f64>; 3] {
    let mut observer = observer();
    observer.session.insert(Session::new(uuid::Uuid::nil(), "/")).begin_turn("Go.");
    let (observer, observed) = play(observer, route, [("{}", answer)]).await;
    let session = muster_transcript::read(observer.session.unwrap().bytes().unwrap()).unwrap();
    let turn = &session.turns[0];
    let calls = Vec::from_iter(turn.calls.iter().map(|call| (&*call.tool, &*call.arguments)));
    assert_eq!((&*turn.answer, calls), ("Hi", vec![("read", r#"{"path":"a"}"#)]));
    assert_eq!(turn.model.as_deref(), Some("smol"));

    let measures = observed.unwrap().tapped.measures;
    assert_eq!(measures[MODEL_CALLS], 1.0);
    [TOKENS_IN, TOKENS_CACHED, TOKENS_OUT].map(|name| measures.get(name).copied())
}

const ALL: [Option<f64>; 3] = [Some(21.0), Some(15.0), Some(7.0)];
const NO_CACHE: [Option<f64>; 3] = [Some(21.0), None, Some(7.0)];

fn chat_stream(last: Value) -> Response {
    let chunk = |delta| json!({"model": "smol", "choices": [{"index": 0, "delta": delta}]});
    let call = json!({"index": 0, "id": "c", "function": {"name": "read", "arguments": "{\"pa"}});
    events([
        chunk(json!({"role": "assistant", "content": null})),
        chunk(json!({"reasoning_content": "Hm"})),
        chunk(json!({"content": "Hi"})),
        chunk(json!({"tool_calls": [call]})),
        chunk(json!({"tool_calls": [{"index": 0, "function": {"arguments": "th\":\"a\"}"}}]})),
        json!({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}),
        last,
        json!("[DONE]"),
    ])
}

fn chat_usage() -> Value {
    json!({"prompt_tokens": 21, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 15}})
}

fn completion() -> Value {
    let call = json!({"id": "c", "function": {"name": "read", "arguments": r#"{"path":"a"}"#}});
    let message = json!({"content": "Hi", "tool_calls": [call]});
    json!({"model": "smol", "choices": [{"message": message}], "usage": chat_usage()})
}

#[tokio::test]
async fn chat_completions_are_counted_by_their_usage_or_their_timings() {
    let timings = json!({"cache_n": 15, "prompt_n": 6, "predicted_n": 7, "predicted_ms": 700.0});
    let ollama = json!({"prompt_tokens": 21, "completion_tokens": 7, "total_tokens": 28});
    for (answer, expected) in [
        (chat_stream(json!({"choices": [], "usage": chat_usage(), "timings": timings})), ALL),
        (chat_stream(json!({"choices": [], "timings": timings})), ALL),
        (chat_stream(json!({"choices": [], "usage": ollama})), NO_CACHE),
        (chat_stream(json!({"choices": [], "usage": null})), [None; 3]),
        (Json(completion()).into_response(), ALL),
    ] {
        assert_eq!(tokens(CHAT, answer).await, expected);
    }
}

#[tokio::test]
async fn responses_are_counted_by_their_last_event() {
    let said = json!({"type": "message", "content": [{"type": "output_text", "text": "Hi"}]});
    let call = json!({"type": "function_call", "call_id": "c", "name": "read", "arguments": r#"{"path":"a"}"#});
    let usage = json!({"input_tokens": 21, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 15}});
    let output = json!([{"type": "reasoning", "content": [{"text": "Hm"}]}, said, call]);
    let response = json!({"model": "smol", "error": null, "output": output, "usage": usage});
    let completed = json!({"type": "response.completed", "response": response});
    let stream = events([
        json!({"type": "response.created", "response": {"model": "smol"}}),
        json!({"type": "response.output_text.delta", "delta": "Hi"}),
        json!({"type": "response.output_item.done", "item": said}),
        json!({"type": "response.output_item.done", "item": call}),
        completed.clone(),
    ]);
    for answer in [stream, events([completed]), Json(response).into_response()] {
        assert_eq!(tokens(RESPONSES, answer).await, ALL);
    }
}

#[tokio::test]
async fn messages_are_counted_with_their_cache_and_by_their_latest_usage() {
    let call = |input| json!({"type": "tool_use", "id": "c", "name": "read", "input": input});
    let stream = |first: Value, last: Value| {
        let delta =
            |index, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events([
            json!({"type": "message_start", "message": {"model": "smol", "usage": first}}),
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
            delta(0, json!({"type": "text_delta", "text": "Hi"})),
            json!({"type": "content_block_start", "index": 1, "content_block": call(json!({}))}),
            delta(1, json!({"type": "input_json_delta", "partial_json": "{\"path\":"})),
            delta(1, json!({"type": "input_json_delta", "partial_json": "\"a\"}"})),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": last}),
            json!({"type": "message_stop"}),
        ])
    };
    let llama = json!({"input_tokens": 6, "cache_read_input_tokens": 15, "output_tokens": 0});
    let usage = json!({"input_tokens": 2, "cache_creation_input_tokens": 4, "cache_read_input_tokens": 15, "output_tokens": 7});
    let content = json!([{"type": "text", "text": "Hi"}, call(json!({"path": "a"}))]);
    for (answer, expected) in [
        (stream(llama.clone(), json!({"output_tokens": 7})), ALL),
        (stream(llama, json!({"input_tokens": 0, "output_tokens": 7})), ALL),
        (
            stream(json!({"input_tokens": 1}), json!({"input_tokens": 21, "output_tokens": 7})),
            NO_CACHE,
        ),
        (Json(json!({"model": "smol", "content": content, "usage": usage})).into_response(), ALL),
    ] {
        assert_eq!(tokens(MESSAGES, answer).await, expected);
    }
}

#[tokio::test]
async fn compressed_bodies_are_read_from_a_copy() {
    let packed = |body: Value| zstd::encode_all(body.to_string().as_bytes(), 0).unwrap();
    let call = || {
        let request = packed(json!({"messages": [{"role": "user", "content": "Go."}]}));
        (request, ([(CONTENT_ENCODING, "zstd")], packed(completion())).into_response())
    };
    let measures = play(observer(), CHAT, [call(), call()]).await.1.unwrap().tapped.measures;
    assert_eq!((measures[TOKENS_IN], measures[PREFIX_REUSED]), (42.0, 1.0));
}

#[tokio::test]
async fn a_sum_that_lacks_a_call_is_left_out() {
    let answers = [Json(completion()).into_response(), chat_stream(json!({}))];
    let measures = observe(CHAT, answers).await.tapped.measures;
    assert_eq!((measures[MODEL_CALLS], measures.get(TOKENS_OUT)), (2.0, None));
}

#[tokio::test]
async fn counting_tokens_is_no_model_call() {
    let call = ("{}", Json(json!({"input_tokens": 21})).into_response());
    assert!(play(observer(), "/v1/messages/count_tokens", [call]).await.1.is_none());
}

#[test]
fn only_text_reasoning_or_a_call_is_a_token() {
    use Dialect::*;
    let delta = |delta| json!({"choices": [{"delta": delta}]});
    for (dialect, event, is_token) in [
        (Chat, delta(json!({"role": "assistant", "content": "", "tool_calls": []})), false),
        (Chat, delta(json!({"reasoning": "Hm"})), true),
        (Chat, delta(json!({"tool_calls": [{"function": {"name": "read"}}]})), true),
        (Responses, json!({"type": "response.in_progress"}), false),
        (
            Responses,
            json!({"type": "response.output_item.added", "item": {"type": "message"}}),
            false,
        ),
        (Responses, json!({"type": "response.reasoning_text.delta", "delta": "Hm"}), true),
        (Messages, json!({"type": "ping"}), false),
        (Messages, json!({"type": "content_block_start", "content_block": {"text": ""}}), false),
        (Messages, json!({"type": "content_block_delta", "delta": {"thinking": "Hm"}}), true),
    ] {
        let sent = sse_stream::Sse::default().data(event.to_string());
        assert_eq!(
            dialect.read_event(&sent, &mut Answer::default()).has_tokens,
            is_token,
            "{event}"
        );
    }
}

#[test]
fn speed_is_told_by_the_stream_or_else_by_the_server() {
    let read = |tokens_at: &[u64], generating: Option<u64>| {
        let (began, mut meter) = (Instant::now(), Meter::default());
        let mut timing = Timing::begun(began);
        tokens_at.iter().for_each(|&at| timing.token(began + Duration::from_secs(at)));
        let mut answer = Answer::default();
        answer.usage = Usage { output: Some(21), ..Usage::default() };
        answer.generating = generating.map(Duration::from_secs);
        meter.add_call(&Outcome::Answered, &timing, Some(&answer));
        let measures = meter.read().measures;
        [FIRST_TOKEN_SECONDS, TOKENS_PER_SECOND].map(|name| measures.get(name).copied())
    };
    assert_eq!(read(&[3, 4, 5], Some(7)), [Some(3.0), Some(10.0)]);
    assert_eq!(read(&[], Some(7)), [None, Some(3.0)]);
    assert_eq!(read(&[3], None), [Some(3.0), None]);
    assert_eq!(read(&[], Some(0)), [None, None]);
}
