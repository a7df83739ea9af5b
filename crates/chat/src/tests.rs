//! The client against a scripted server.

use std::time::Duration;

use axum::{
    Json, Router,
    routing::{get, post},
};
use muster_transcript::{CallResult, Format, Stop};
use serde_json::{Value, json};
use tokio::{net::TcpListener, time::Instant};
use uuid::Uuid;

use crate::{
    CutDetector, Error, Finish, Message, Model, Reply, ToolCall,
    log::Log,
    scripted::{Move, Request, ScriptedModel},
};

fn model(url: &str) -> Model {
    Model::new(url, "small", Some("key")).unwrap().with_first_pause(Duration::ZERO)
}

async fn ask(
    messages: &[Message],
    script: impl FnMut(&Request) -> Move + Send + 'static,
) -> Result<Reply, Error> {
    let server = ScriptedModel::start(script).await.unwrap();
    model(server.url()).complete(messages, &[]).await
}

/// Each request gets the next of `moves`, and one too many is an error.
async fn play(moves: impl IntoIterator<Item = Move>) -> Result<Reply, Error> {
    let mut moves = Vec::from_iter(moves).into_iter();
    let script = move |_: &Request| moves.next().unwrap_or(Move::refuse(418, "asked too often"));
    ask(&[Message::User("Hello".into())], script).await
}

fn stream_of(calls: &[Value]) -> Move {
    let chunks = calls.iter().map(|call| json!({"choices": [{"delta": {"tool_calls": [call]}}]}));
    Move::Raw(
        chunks.map(|chunk| format!("data: {chunk}\n\n")).collect::<String>() + "data: [DONE]\n\n",
    )
}

fn named_arguments(reply: &Reply) -> Vec<(&str, &str)> {
    reply.calls.iter().map(|call| (&*call.name, &*call.arguments)).collect()
}

#[tokio::test]
async fn long_calls_arrive_whole() {
    let page = json!({"content": "<p>ünïcödé 🌙</p>\n".repeat(40)}).to_string();
    let reply = play([Move::calls([("write", &*page), ("read", "{}")])]).await.unwrap();
    assert_eq!(named_arguments(&reply), [("write", &*page), ("read", "{}")]);
    assert_eq!(reply.finish, Finish::ToolCalls);
    assert!(reply.tokens.output > 100);
}

#[tokio::test]
async fn calls_are_told_apart_however_a_server_streams_them() {
    let interleaved = [
        json!({"index": 0, "id": "a", "function": {"name": "wr", "arguments": null}}),
        json!({"index": 1, "id": "b", "function": {"name": "read", "arguments": "{"}}),
        json!({"index": 0, "function": {"name": "ite", "arguments": "{\"x\":1}"}}),
        json!({"index": 1, "id": "", "function": {"name": "read", "arguments": "}"}}),
    ];
    let one_index = [
        json!({"index": 0, "id": "a", "function": {"name": "write", "arguments": {"x": 1}}}),
        json!({"index": 0, "id": "b", "function": {"name": "read", "arguments": "{}"}}),
    ];
    let bare = [
        json!({"function": {"name": "write", "arguments": "{\"x\""}}),
        json!({"function": {"arguments": ":1}"}}),
        json!({"function": {"name": "read", "arguments": "{}"}}),
    ];
    for fragments in [&interleaved[..], &one_index, &bare] {
        let reply = play([stream_of(fragments)]).await.unwrap();
        assert_eq!(named_arguments(&reply), [("write", "{\"x\":1}"), ("read", "{}")]);
        assert_ne!(reply.calls[0].id, reply.calls[1].id);
    }
}

#[tokio::test]
async fn a_malformed_call_in_the_history_is_not_sent_back_and_its_id_is_not_reused() {
    let call = ToolCall { id: "call_0".into(), name: "write".into(), arguments: "{\"pa".into() };
    let history =
        [Message::Assistant { text: String::new(), calls: vec![call.clone()] }, call.result("No")];
    let echo = |request: &Request| Move::call("echo", &request.messages[0].calls()[0].arguments);
    let reply = ask(&history, echo).await.unwrap();
    assert_eq!(reply.calls[0].arguments, "{}");
    assert_ne!(reply.calls[0].id, call.id);
}

#[tokio::test]
async fn a_busy_server_and_a_broken_stream_are_tried_again() {
    let half = Move::Raw("data: {\"choices\":[{\"delta\":{\"content\":\"Half\"}}]}\n\n".into());
    let error = Move::Raw("data: {\"error\":\"slot lost\"}\n\n".into());
    let moves = [Move::refuse(429, "slow"), Move::refuse(503, ""), half, error, Move::say("Whole")];
    assert_eq!(play(moves).await.unwrap().text, "Whole");
}

#[tokio::test]
async fn a_model_that_is_loading_is_waited_for_beyond_the_tries_and_the_deadline() {
    let mut refusals = 0..8;
    let script = move |_: &Request| match refusals.next() {
        Some(_) => Move::refuse(503, "Loading model"),
        None => Move::say("Ready."),
    };
    let server = ScriptedModel::start(script).await.unwrap();
    let mut deadline = Instant::now() + Duration::from_secs(3);
    let reply = model(server.url()).complete_by(&[], &[], &mut deadline).await;
    assert_eq!(reply.unwrap().text, "Ready.");

    let server = ScriptedModel::start(|_| Move::refuse(503, "Loading model")).await.unwrap();
    let impatient = model(server.url()).with_max_loading(Duration::ZERO);
    assert!(matches!(impatient.complete(&[], &[]).await, Err(Error::Unavailable(_))));
}

#[tokio::test]
async fn a_full_shared_cache_is_no_overflow_and_a_garbled_call_is_no_outage() {
    let full = Move::refuse(500, "Context size has been exceeded.");
    assert_eq!(play([full.clone(), full, Move::say("Fine.")]).await.unwrap().text, "Fine.");

    let quota = Move::refuse(429, "over the quota for this context window");
    assert!(play([quota, Move::say("Fine.")]).await.is_ok());

    let garbled = Move::refuse(500, "error parsing tool call: raw='{]'");
    let swallowed =
        Move::Raw(format!("data: {}\n\n", json!({"choices": [{"delta": {"content": ""}}]})));
    for moves in [vec![garbled.clone()], vec![swallowed, garbled]] {
        assert!(matches!(play(moves).await, Err(Error::UnparsableCall(_))));
    }
}

#[tokio::test]
async fn a_prompt_that_ollama_has_cut_is_an_overflow() {
    let loaded =
        async || Json(json!({"models": [{"name": "small:latest", "context_length": 256}]}));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let model = model(&format!("http://{}/v1", listener.local_addr().unwrap()));
    tokio::spawn(axum::serve(listener, Router::new().route("/api/ps", get(loaded))).into_future());

    // Each prompt of a conversation as its words, and the tokens that the server counted.
    for (fingerprint, prompts, is_cut) in [
        ("fp_ollama", &[(20, 100), (60, 160)][..], false),
        ("fp_ollama", &[(200, 256)], true),
        ("fp_ollama", &[(600, 28)], true),
        ("fp_ollama", &[(20, 200), (90, 210)], true),
        ("b1-3c585b3", &[(600, 28)], false),
    ] {
        let (mut detector, mut checked) = (CutDetector::default(), Ok(()));
        for &(words, counted) in prompts {
            let mut reply = Reply { fingerprint: Some(fingerprint.into()), ..Reply::default() };
            reply.tokens.input = counted;
            checked =
                detector.check(&model, &[Message::User("word ".repeat(words))], &[], &reply).await;
        }
        assert_eq!(matches!(checked, Err(Error::ContextOverflow(_))), is_cut, "{prompts:?}");
    }
}

#[tokio::test]
async fn a_server_that_stays_broken_or_is_off_is_unavailable() {
    let broken = ask(&[], |_| Move::refuse(500, "no weights\x1b")).await.unwrap_err();
    assert!(matches!(&broken, Error::Unavailable(what) if what.contains("(no weights\u{fffd})")));

    // Bound and not listening, so that no other test can be given the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://me:hunter2@{}", socket.local_addr().unwrap());
    let off = model(&url).complete(&[], &[]).await.unwrap_err().to_string();
    assert!(off.contains("could not be reached") && !off.contains("hunter2"), "{off}");
}

#[tokio::test]
async fn a_refusal_an_overflow_and_nonsense_are_not_tried_again() {
    let refused = play([Move::refuse(401, "bad key")]).await.unwrap_err().to_string();
    assert!(refused.contains("bad key") && refused.contains("token_env"), "{refused}");

    for status in [400, 500] {
        let full = Move::refuse(status, "the request exceeds the available context size");
        assert!(matches!(play([full]).await, Err(Error::ContextOverflow(_))));
    }
    for events in ["data: <html>\n\n", "data: {}\n\ndata: [DONE]\n\n"] {
        assert!(matches!(play([Move::Raw(events.into())]).await, Err(Error::Garbled(_))));
    }
}

#[tokio::test]
async fn a_server_that_does_not_stream_is_understood_under_each_spelling_of_its_url() {
    let choice = json!({"message": {"content": "Cut sh"}, "finish_reason": "length"});
    let answer = Json(json!({"choices": [choice]}));
    let routes = Router::new().route("/v1/chat/completions", post(async || answer));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, routes).into_future());

    for path in ["", "/v1/", "/v1/chat/completions"] {
        let reply = model(&format!("http://{address}{path}")).complete(&[], &[]).await.unwrap();
        assert_eq!((&*reply.text, reply.finish), ("Cut sh", Finish::Length));
    }
}

#[test]
fn a_log_reads_back_as_a_session() {
    let Move::Reply(calls) = Move::calls([("write", "{\n\"path\": \"a\"}"), ("read", "{oops")])
    else {
        unreachable!()
    };
    let mut log = Log::new(Uuid::nil(), "/workspace", "small");
    log.prompt("Build it");
    log.reply(&calls);
    log.result(&calls.calls[0], "Saved", false, &json!({}));
    log.result(&calls.calls[1], "Not JSON", true, &json!({"status": "blocked"}));
    log.reply(&Reply { text: "Done".into(), ..Reply::default() });
    log.prompt("Again");
    log.failure("down");

    let session = muster_transcript::read(log.bytes()).unwrap();
    assert_eq!((session.format, session.damaged_lines), (Format::OpenClaw, 0));
    let [first, second] = &session.turns[..] else { panic!("{session:?}") };
    assert_eq!((&*first.prompt, &*first.answer), ("Build it", "Done"));
    assert_eq!(first.calls[0].result, Some(CallResult::Succeeded));
    assert_eq!(first.calls[1].result, Some(CallResult::Refused { reason: "Not JSON".into() }));
    assert!(first.calls[1].arguments.contains("{oops"));
    assert_eq!(second.stop, Some(Stop::Error { message: "down".into() }));
}
