//! Whose fault each ending is.

use std::time::Instant;

use axum::{Json, http::StatusCode};
use serde_json::json;

use super::*;
use crate::{
    Blame,
    exchange::{Outcome, Timing},
};

fn error(status: u16, words: &str) -> Response {
    let body = Json(json!({"error": {"message": words}}));
    (StatusCode::from_u16(status).unwrap(), body).into_response()
}

#[tokio::test]
async fn the_status_decides_and_for_a_500_the_words() {
    for (status, words, expected) in [
        (400, "invalid tool call arguments", "refused: 400 invalid tool call arguments"),
        (413, "too large", "refused: 413 too large"),
        (422, "no such field", "refused: 422 no such field"),
        (500, "error parsing tool call", "refused: 500 error parsing tool call"),
        (
            500,
            "Context size has been exceeded.",
            "error: answered 500 Internal Server Error (Context",
        ),
        (503, "no context window is free", "error: answered 503 Service Unavailable (no context"),
        (401, "", "error: answered 401 Unauthorized; give the agent the server's key"),
        (404, "no such model", "error: answered 404 Not Found (no such model); check"),
        (429, "slow down", "error: answered 429 Too Many Requests (slow down)"),
        (529, "Overloaded", "error: answered 529 (Overloaded)"),
    ] {
        let verdict = verdict(&observe(CHAT, [error(status, words)]).await.blame, failed(), 60);
        assert!(verdict.starts_with(expected), "{verdict}");
    }
}

#[tokio::test]
async fn an_error_in_a_stream_is_found_in_each_dialect() {
    let overflow = json!({"message": "Your input exceeds the context window"});
    let swallowed =
        json!({"system_fingerprint": "fp_ollama", "choices": [{"delta": {"content": ""}}]});
    for (route, event, expected) in [
        (CHAT, json!({"error": {"code": 500, "message": "oom"}}), "error: answered 500"),
        (CHAT, json!({"error": "Failed to parse input"}), "refused: 200 Failed to parse input"),
        (CHAT, json!("oom\nevent: error"), "error: reported an error (oom)"),
        (CHAT, swallowed, "refused: 200 Ollama ended its answer with an empty chunk"),
        (
            CHAT,
            json!({"choices": [{"delta": {"content": "Hi"}}]}),
            "error: ended its answer before",
        ),
        (RESPONSES, json!({"type": "response.failed", "response": {"error": overflow}}), "refused"),
        (RESPONSES, json!({"type": "error", "message": "oom"}), "error: reported an error (oom)"),
        (MESSAGES, json!({"type": "error", "error": {"message": "Overloaded"}}), "error: reported"),
    ] {
        let verdict =
            verdict(&observe(route, [events([event])]).await.blame, Ending::Completed, 60);
        assert!(verdict.starts_with(expected), "{verdict}");
    }
}

#[tokio::test]
async fn a_refusal_turns_an_error_into_a_failure_and_is_redacted_before_it_is_cut() {
    let words = format!("{} {SECRET}", "x".repeat(285));
    let blame = observe(CHAT, [error(400, &words)]).await.blame;
    let mut action = Execution::default();
    assert!(blame.settle(&mut action).unwrap().ends_with("x [REDACTED]"));
    assert_eq!(action.ending, Ending::Completed);

    action.ending = Ending::Error { reason: "the call to its model failed".to_owned() };
    blame.settle(&mut action);
    assert!(matches!(action.ending, Ending::Failed { reason } if reason.contains("(400 xxx")));
}

/// In seconds: when it began, when tokens came, and when it ended.
type Call = (Outcome, u64, &'static [u64], u64, Kind);

#[derive(PartialEq)]
enum Kind {
    Main,
    Aside,
}

/// For an action that ends with its last call.
fn judge(ending: Ending, calls: impl IntoIterator<Item = Call>) -> String {
    let (start, mut blame, mut seconds) = (Instant::now(), Blame::new("here".to_owned()), 0);
    let at = |seconds| start + Duration::from_secs(seconds);
    for (outcome, began, tokens, ended, kind) in calls {
        let mut timing = Timing { ended: at(ended), ..Timing::begun(at(began)) };
        tokens.iter().for_each(|&token| timing.token(at(token)));
        blame.add(outcome, timing, Some(kind == Kind::Main));
        seconds = ended;
    }
    verdict(&blame, ending, seconds).split(';').next().unwrap().to_owned()
}

fn answered(began: u64, tokens: &'static [u64], ended: u64) -> Call {
    (Outcome::Answered, began, tokens, ended, Kind::Main)
}

fn dropped(began: u64, tokens: &'static [u64], ended: u64) -> Call {
    (Outcome::Dropped, began, tokens, ended, Kind::Main)
}

fn busy(at: u64, kind: Kind) -> Call {
    (Outcome::failed("was busy".to_owned()), at, &[], at, kind)
}

#[test]
fn only_a_long_silence_at_the_end_is_a_stall() {
    let stalled = |time| format!("error: stalled: it was silent for {time}");
    let fails = || "failed".to_owned();
    for (case, calls, expected) in [
        ("no answer", vec![dropped(2, &[], 60)], stalled("58s")),
        ("in mid-stream", vec![dropped(2, &[3, 10], 60)], stalled("50s")),
        (
            "retries",
            vec![dropped(0, &[], 20), dropped(25, &[], 45), dropped(55, &[], 60)],
            stalled("45s"),
        ),
        (
            "late in a long turn",
            vec![answered(0, &[10], 11), dropped(700, &[], 900)],
            stalled("3m 20s"),
        ),
        ("as slow as ever", vec![answered(0, &[100], 101), dropped(700, &[], 900)], fails()),
        ("still writing", vec![dropped(2, &[3, 30, 59], 60)], fails()),
        ("a young request", vec![answered(0, &[1], 2), dropped(55, &[], 60)], fails()),
        ("side by side", vec![dropped(40, &[], 60), dropped(40, &[], 60)], fails()),
        ("recovered", vec![dropped(0, &[], 50), answered(50, &[55], 60)], fails()),
    ] {
        assert_eq!(judge(failed(), calls), expected, "{case}");
    }
    assert_eq!(judge(Ending::Completed, [dropped(0, &[], 60)]), "completed");
}

#[test]
fn the_last_word_of_the_server_counts() {
    let error = || busy(1, Kind::Main);
    assert_eq!(judge(failed(), [error(), answered(2, &[3], 4)]), "failed");
    assert_eq!(judge(failed(), [error(), dropped(2, &[3, 9], 10)]), "failed");
    assert_eq!(judge(failed(), [error(), dropped(9, &[], 10)]), "error: was busy");
}

#[test]
fn an_aside_counts_only_if_the_action_failed_on_it() {
    let main = || answered(0, &[1], 2);
    let title = (Outcome::Answered, 0, &[][..], 5, Kind::Aside);
    assert_eq!(judge(Ending::Completed, [busy(1, Kind::Main), title]), "error: was busy");
    assert_eq!(judge(Ending::Completed, [main(), busy(3, Kind::Aside)]), "completed");
    assert_eq!(judge(failed(), [main(), (Outcome::Dropped, 0, &[], 60, Kind::Aside)]), "failed");
    assert_eq!(judge(failed(), [main(), busy(3, Kind::Aside)]), "error: was busy");
    // An agent that never offers tools has no asides.
    assert_eq!(judge(Ending::Completed, [busy(3, Kind::Aside)]), "error: was busy");
}
