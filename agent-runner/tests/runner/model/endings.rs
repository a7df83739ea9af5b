//! Turns that are cut short, each of which leaves its log.

use std::time::Duration;

use muster_protocol::evidence::Ending;
use muster_transcript::Stop;

use super::*;
use crate::support::{error, eventually, failure, is_alive};

#[tokio::test]
async fn a_busy_server_is_asked_again() {
    let rig = Rig::start().await;
    let model =
        Actor::playing([Move::refuse(429, "slow down"), Move::refuse(503, "loading")]).await;

    assert_eq!(rig.attempt(model.plain_turn()).await.action.ending, Ending::Completed);
    assert_eq!(model.requests().len(), 3);
}

#[tokio::test]
async fn a_server_that_refuses_or_is_down_is_the_hosts_fault() {
    let rig = Rig::start().await;
    for (status, remedy) in [(401, "token_env"), (404, "the model's name")] {
        let model = Actor::playing([write("a.txt", "A"), Move::refuse(status, "no")]).await;
        let evidence = rig.attempt(model.plain_turn()).await;

        assert!(error(&evidence).contains(remedy), "{evidence:?}");
        assert_eq!(timeline(&logged(&rig, &evidence)), ["write succeeded"]);
    }

    // A port that is bound, so that it is nobody else's, and on which nothing listens.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", closed.local_addr().unwrap());
    let model = Actor::playing([]).await;
    let evidence = rig.attempt(model.turn("Go on.", |turn| turn.url = url.as_str().into())).await;
    assert!(error(&evidence).contains("could not be reached"), "{evidence:?}");
    assert_eq!(logged(&rig, &evidence).prompt, "Go on.");
}

#[tokio::test]
async fn the_steps_timeout_ends_a_silent_model_and_a_slow_command() {
    let rig = Rig::start().await;
    for stall in [Move::Hang, Move::call("exec", json!({"command": "sleep 600", "timeout": 600}))] {
        let model = Actor::playing([stall]).await;
        let turn = model.turn("Go on.", |turn| turn.exec = true);
        let evidence = rig.attempt(Step { timeout: Duration::from_secs(1), ..turn }).await;

        assert_eq!(failure(&evidence), "the turn timed out after 1s");
        assert_eq!(logged(&rig, &evidence).stop, Some(Stop::Aborted));
    }
}

#[tokio::test]
async fn a_cancelled_turn_ends_its_command_and_still_sends_its_log() {
    let rig = Rig::start().await;
    let hold = json!({"command": "sleep 600 & echo $! >$MUSTER_VAR_DIR/pid; wait"});
    let calls = Move::calls([("exec", hold), ("read", json!({"path": "."}))]);
    let model = Actor::playing([write("a.txt", "A"), calls]).await;
    let job = rig.queue(vec![model.turn("Go on.", |turn| turn.exec = true)], |_| {});
    let pid = rig.line_in("pid").await;

    rig.ledger.send_modify(|ledger| _ = ledger.over.insert(job));
    rig.until(|ledger| !ledger.attempts.is_empty()).await;

    let evidence = rig.finished(job).await.remove(0);
    assert_eq!(error(&evidence), "the turn was cancelled");
    assert_eq!(
        timeline(&logged(&rig, &evidence)),
        ["write succeeded", "exec cancelled", "read cancelled"]
    );
    assert!(!is_alive(&pid).await);
}

#[tokio::test]
async fn a_runner_that_stops_hands_its_job_back_before_it_sends_the_log() {
    let mut rig = Rig::start().await;
    let model = Actor::playing([write("a.txt", "A"), Move::Hang]).await;
    let job = rig.queue(vec![model.plain_turn()], |_| {});
    eventually(async || model.requests().len() == 2).await;
    rig.stop_runner().await;
    // What did not get through in time is sent by the next runner.
    rig.start_runner();

    let evidence = rig.finished(job).await.remove(0);
    assert_eq!(timeline(&logged(&rig, &evidence)), ["write succeeded"]);
    let requests = rig.ledger.borrow().requests.clone();
    let first = |route| requests.iter().position(|path| path.ends_with(route)).unwrap();
    assert!(first("/release") < first("/attempts"), "{requests:?}");
}

#[tokio::test]
async fn a_model_that_makes_progress_for_ever_meets_the_cap_on_rounds() {
    let rig = Rig::start().await;
    let model = Actor::new(|request| write("a.txt", &request.messages.len().to_string())).await;
    let evidence = rig.attempt(model.plain_turn()).await;

    assert_eq!(failure(&evidence), "the model had not answered at the limit of 100 rounds");
    assert_eq!(logged(&rig, &evidence).calls.len(), 100);
}

#[tokio::test]
async fn a_call_that_the_server_cannot_parse_is_charged_to_the_guard() {
    let rig = Rig::start().await;
    let garbled = || Move::refuse(500, "error parsing tool call: raw='{]'");

    let once = Actor::playing([garbled(), write("a.txt", "A")]).await;
    assert_eq!(rig.attempt(once.plain_turn()).await.action.ending, Ending::Completed);
    assert!(once.requests()[1].last().contains("could not be parsed"));

    let always = Actor::new(move |_| garbled()).await;
    let evidence = rig.attempt(always.plain_turn()).await;
    assert!(failure(&evidence).starts_with("the guard stopped the turn after 4 failures in a row"));
    assert!(logged(&rig, &evidence).failed_responses.len() >= 4);
}

#[tokio::test]
async fn a_call_that_is_written_as_in_the_built_in_example_is_made() {
    let rig = Rig::start().await;
    let model = Actor::new(|request| match request.messages.len() {
        2 => Move::say(request.messages[0].text().lines().last().unwrap()),
        _ => done(),
    })
    .await;

    let evidence = rig.attempt(model.plain_turn()).await;

    assert_eq!(timeline(&logged(&rig, &evidence)), ["write succeeded"]);
}
