//! The many shapes of a model's reply, sound or not.

use muster_chat::{Finish, Message, Reply};
use muster_protocol::evidence::{Ending, Log};
use muster_transcript::Trouble;

use super::*;
use crate::support::failure;

fn cut(reply: Move) -> Move {
    let Move::Reply(reply) = reply else { unreachable!() };
    Move::Reply(Reply { finish: Finish::Length, ..reply })
}

#[tokio::test]
async fn an_unsound_call_is_a_failure_that_says_what_was_wrong() {
    let rig = Rig::start().await;
    let model = Actor::playing([
        Move::call("write", r#"{"path": "a.txt", "content": "one"two"}"#),
        Move::call("read", "[1]"),
        Move::call("write", json!({"path": "a.txt"})),
        Move::call("read", json!({"path": 7})),
        Move::call("web.browse", "{}"),
        wrapped("read", json!({"path": "."})),
        cut(Move::call("write", r#"{"path": "a.txt", "content": "one"#)),
        cut(write("whole.txt", "whole")),
    ]);
    let model = model.await;
    let evidence = &rig.job(vec![lenient(), model.turn("Go on.", under_policy)], |_| {}).await[1];

    model.assert_results(&[
        "Not written: the arguments are not one JSON object (expected `,` or `}` at line 1",
        "Failed: the arguments are not one JSON object",
        r#"(missing field `content`); they should be like {"path": "my-site/index.html", "content""#,
        "expected a string",
        "there is no tool `web.browse`; the tools are write, read, edit, preview and inspect",
        "there is no tool `tool_call`",
        "Not written: the reply reached its token limit inside this call",
        "Wrote 5 bytes",
    ]);
    assert_eq!(evidence.action.ending, Ending::Completed);
    let calls = logged(&rig, evidence).calls;
    let sent_back = model.requests()[5].messages[10].calls()[0].name.clone();
    assert_eq!((&*calls[4].tool, &*sent_back), ("web.browse", "unknown"));
    assert_eq!(calls.iter().filter(|call| call.failure().is_some()).count(), 7);
    assert!(calls[0].arguments.contains("one\\\"two"), "{}", calls[0].arguments);
}

#[tokio::test]
async fn calls_that_are_made_together_run_in_their_order() {
    let rig = Rig::start().await;
    let file = json!({"path": "a.txt"});
    let calls = [
        ("read", file.clone()),
        ("write", json!({"path": "a.txt", "content": "A"})),
        ("read", file),
    ];
    let model = Actor::playing([Move::calls(calls)]).await;
    let turn = logged(&rig, &rig.attempt(model.plain_turn()).await);

    model.assert_results(&["a.txt does not exist", "Wrote 1 byte", "A"]);
    assert_eq!(timeline(&turn), ["read failed", "write succeeded", "read succeeded"]);
    assert_eq!(turn.model_rounds, 2);
}

#[tokio::test]
async fn a_wrapped_model_finds_its_tools_and_calls_them_through_one() {
    let rig = Rig::start().await;
    let model = Actor::playing([
        Move::call("tool_search", json!({"query": "publish a website"})),
        Move::call("tool_describe", json!({"id": "write"})),
        write("a.txt", "direct"),
        wrapped("openclaw:core:write", json!({"path": "a.txt", "content": "wrapped"})),
        wrapped("tool_describe", json!({"id": "read"})),
        Move::call("tool_call", json!({"path": "a.txt"})),
        Move::call("tool_call", json!({"id": "read", "path": "a.txt"})),
        wrapped("read", json!({"path": "b.txt"})),
    ]);
    let model = model.await;
    let turn = logged(&rig, &rig.attempt(model.turn("Go on.", |turn| turn.wrapped = true)).await);

    assert_eq!(model.requests()[0].tools, ["tool_search", "tool_describe", "tool_call"]);
    assert!(model.results()[0].starts_with("preview: "));
    model.assert_results(&[
        "write: Create or replace a file",
        r#""required":["path","content"]"#,
        r#"Not written: call tool_call instead, as in {"id": "write", "args": {"path""#,
        "Wrote 7 bytes",
        "cannot be reached through tool_call",
        "it needs a tool's id",
        "wrapped",
        "b.txt does not exist",
    ]);
    assert_eq!(
        timeline(&turn)[2..],
        [
            "write failed",
            "write succeeded",
            "tool_describe refused",
            "tool_call failed",
            "read succeeded",
            "read failed"
        ]
    );
    assert_eq!(turn.calls[7].failure(), Some("Failed: b.txt does not exist."));
}

#[tokio::test]
async fn an_empty_answer_is_asked_for_once_more_and_a_cut_one_fails() {
    let rig = Rig::start().await;
    let once = Actor::playing([Move::say(" ")]).await;
    assert_eq!(rig.text(rig.attempt(once.plain_turn()).await.reply), DONE);

    let twice = Actor::playing([read("."), Move::say(""), Move::say("\n")]).await;
    assert_eq!(
        failure(&rig.attempt(twice.plain_turn()).await),
        "the model's answer was empty, twice"
    );

    let long = Actor::playing([cut(Move::say("And then"))]).await;
    let evidence = rig.attempt(long.plain_turn()).await;
    assert_eq!(
        failure(&evidence),
        "the model's answer was cut off at its token limit, and it made no tool calls"
    );
    assert_eq!(rig.text(evidence.reply), "And then");
}

#[tokio::test]
async fn a_later_turn_carries_on_the_conversation_even_after_a_failure() {
    let rig = Rig::start().await;
    let model = Actor::playing([write("a.txt", "A"), Move::refuse(400, "no"), read("a.txt")]).await;
    let turns = ["First {{ marker }}.", "Second."].map(|prompt| model.turn(prompt, |_| {}));
    let evidence = rig.job(turns.into(), |_| {}).await;

    let messages = model.requests().pop().unwrap().messages;
    let said: Vec<_> = messages.iter().skip(1).map(Message::text).collect();
    let ended = "(This turn ended without an answer.)";
    assert_eq!(said, ["First m1.", "", "Wrote 1 byte to a.txt.", ended, "Second.", "", "A"]);
    assert!(matches!(evidence[1].log, Some(Log::Collected { earlier_turns: 1, .. })));
    assert_eq!(timeline(&logged(&rig, &evidence[1])), ["read succeeded"]);
}

/// A model that writes this many long files, on a server that takes only so many bytes.
async fn cramped(files: usize, room: usize) -> Actor {
    let mut written = 0;
    Actor::new(move |request| {
        let size = |message: &Message| {
            let calls = message.calls().iter().map(|call| call.arguments.len());
            message.text().len() + calls.sum::<usize>()
        };
        if request.messages.iter().skip(1).map(size).sum::<usize>() > room {
            return Move::refuse(400, "the request exceeds the available context size");
        }
        written += 1;
        if written > files { done() } else { write(&format!("{written}.txt"), &"x".repeat(5000)) }
    })
    .await
}

#[tokio::test]
async fn a_conversation_that_outgrows_the_context_is_shortened_but_its_log_is_not() {
    let rig = Rig::start().await;
    for room in [8000, 3000] {
        let model = cramped(4, room).await;
        let evidence = rig.attempt(model.plain_turn()).await;

        assert_eq!(evidence.action.ending, Ending::Completed, "in {room} bytes");
        assert!(model.requests().len() > 5);
        let log = rig.text(evidence.log.unwrap().content());
        assert_eq!(log.matches(&"x".repeat(5000)).count(), 4);
    }
}

#[tokio::test]
async fn a_conversation_that_cannot_be_made_to_fit_is_the_products_failure() {
    let rig = Rig::start().await;
    let model = cramped(4, 1000).await;
    let evidence = rig.attempt(model.plain_turn()).await;

    assert!(failure(&evidence).starts_with("the conversation no longer fits the model's context"));
    assert_eq!(model.requests().len(), 3);
    let Some(muster_transcript::Stop::Error { message }) = logged(&rig, &evidence).stop else {
        panic!("the log should end in the server's error")
    };
    assert_eq!(Trouble::of(&message), Trouble::Overflow);
}
