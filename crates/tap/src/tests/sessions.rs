//! The log that the tap writes for an agent.

use axum::Json;
use muster_transcript::CallResult;
use serde_json::json;

use super::*;
use crate::Session;

async fn log(route: &str, calls: Vec<(Value, Value)>) -> Result<String, String> {
    let mut observer = observer();
    observer.session.insert(Session::new(uuid::Uuid::nil(), "/")).begin_turn("Go.");
    let calls =
        calls.into_iter().map(|(asked, said)| (asked.to_string(), Json(said).into_response()));
    let session = play(observer, route, calls).await.0.session.unwrap();
    session.bytes().map(|log| String::from_utf8_lossy(log).into_owned())
}

fn results(log: &str) -> Vec<Option<CallResult>> {
    let turn = muster_transcript::read(log.as_bytes()).unwrap().turns.remove(0);
    turn.calls.into_iter().map(|call| call.result).collect()
}

#[tokio::test]
async fn each_call_gets_its_own_result_though_the_server_gives_all_one_id() {
    let call = json!({"content": [{"type": "tool_use", "id": "0", "name": "ls", "input": {}}]});
    let result = |text: &str, is_error: bool| {
        let block = json!({"type": "tool_result", "tool_use_id": "0", "content": text, "is_error": is_error});
        json!({"role": "user", "content": [block]})
    };
    let calls = vec![
        (json!({}), call.clone()),
        (json!({"messages": [result(SECRET, true)]}), call.clone()),
        (json!({"messages": [result(SECRET, true), result("a.txt", false)]}), call),
    ];
    let failed = CallResult::Failed { reason: "[REDACTED]".to_owned() };
    let expected = [Some(failed), Some(CallResult::Succeeded), None];
    assert_eq!(results(&log(MESSAGES, calls).await.unwrap()), expected);
}

#[tokio::test]
async fn a_result_that_is_only_text_is_no_success_and_a_long_one_is_cut() {
    let call = json!({"type": "custom_tool_call", "call_id": "c", "name": "patch", "input": "+a"});
    let result =
        json!({"type": "custom_tool_call_output", "call_id": "c", "output": "x".repeat(70_000)});
    let calls = vec![
        (json!({}), json!({"output": [call]})),
        (json!({"input": [result]}), json!({"output": []})),
    ];
    let log = log(RESPONSES, calls).await.unwrap();
    assert_eq!(results(&log), [Some(CallResult::Unknown)]);
    assert!(log.contains("x…") && log.len() < 70_000);
}

#[tokio::test]
async fn a_turn_with_an_answer_that_could_not_be_read_has_no_log() {
    let gap = log(CHAT, vec![(json!({}), json!({"unheard": "of"}))]).await;
    assert_eq!(gap.unwrap_err(), "the tap could not read one of the model's answers");
}
