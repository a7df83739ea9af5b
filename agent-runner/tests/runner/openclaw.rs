//! The `openclaw` agent, against a stand-in that streams and logs as OpenClaw does.

use std::{
    convert::Infallible,
    fs::{self, File},
    io::Write,
    path::PathBuf,
    time::Duration,
};

use axum::{
    Json, Router,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use futures_util::{StreamExt, stream};
use muster_protocol::{
    evidence::{Ending, Log},
    job::{Action, Deploy, OpenclawTurn, Step},
};
use rusqlite::Connection;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    coordinator::TOKEN,
    support::{PATIENCE, Rig, error, failure, serve, step},
};

const DONE: &str = "data: [DONE]\n\n";
const INDEX: &str = "sessions/sessions.json";
const DATABASE: &str = "agent/openclaw-agent.sqlite";

#[derive(Clone)]
struct Gateway {
    folder: PathBuf,
    store: Store,
    hung_up: CancellationToken,
}

#[derive(Clone, Copy)]
enum Store {
    Files,
    Database,
}

impl Gateway {
    fn log(&self, key: &str, message: Value) {
        let name = key.replace(':', "-");
        let entry = json!({"type": "message", "message": message}).to_string();
        match self.store {
            Store::Files => {
                let index = json!({key: {"sessionFile": format!("/elsewhere/{name}.jsonl")}});
                fs::write(self.folder.join(INDEX), index.to_string()).unwrap();
                let path = self.folder.join(format!("sessions/{name}.jsonl"));
                let mut file = File::options().append(true).create(true).open(path).unwrap();
                writeln!(file, "{entry}").unwrap();
            }
            Store::Database => {
                let database = Connection::open(self.folder.join(DATABASE)).unwrap();
                database.execute("replace into session_nodes values (?, ?)", [key, &name]).unwrap();
                let insert = "insert into transcript_events values (null, ?, ?)";
                database.execute(insert, [name, entry]).unwrap();
            }
        }
    }

    /// Both kinds of store, as after an upgrade.
    fn create_stores(&self) {
        for folder in ["sessions", "agent"] {
            fs::create_dir_all(self.folder.join(folder)).unwrap();
        }
        fs::write(self.folder.join(INDEX), "{}").unwrap();
        let tables = "create table session_nodes (session_key primary key, current_session_id);
                      create table transcript_events (seq integer primary key, session_id, event_json)";
        Connection::open(self.folder.join(DATABASE)).unwrap().execute_batch(tables).unwrap();
    }
}

fn say(text: &str) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}))
}

/// The prompt names the behaviour.
async fn complete(State(gateway): State<Gateway>, head: HeaderMap, body: Json<Value>) -> Response {
    assert_eq!((&body["model"], &body["stream"]), (&json!("openclaw/main"), &json!(true)));
    let key = head["x-openclaw-session-key"].to_str().unwrap();
    let prompt = body["messages"][0]["content"].as_str().unwrap();
    let log = |message| gateway.log(key, message);
    if prompt == "refuse" {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    log(json!({"role": "user", "content": prompt}));
    let stopped = |reason| json!({"role": "assistant", "stopReason": reason, "content": "Done."});

    let events = match prompt {
        "answer" => {
            log(stopped("stop"));
            [say("Writing."), say("Do"), say("ne."), DONE.to_owned()].concat()
        }
        "abandon" => {
            log(stopped("toolUse"));
            log(json!({"role": "assistant", "stopReason": "stop", "api": "cli"}));
            say("Writing.") + DONE
        }
        "fail" => {
            log(json!({"role": "assistant", "stopReason": "error", "errorMessage": "500 boom"}));
            format!(
                "data: {}\n\n{DONE}",
                json!({"error": {"message": "upstream provider timeout"}})
            )
        }
        "leak" => {
            let padding = "word ".repeat(46);
            log(
                json!({"role": "assistant", "stopReason": "error", "errorMessage": padding + TOKEN}),
            );
            say(&TOKEN[..5]) + &say(&TOKEN[5..]) + DONE
        }
        "cut" => {
            log(stopped("aborted"));
            say("Half")
        }
        _ => {
            log(stopped("aborted"));
            let guard = gateway.hung_up.drop_guard();
            let silence = stream::pending::<Result<String, Infallible>>();
            return Body::from_stream(silence.inspect(move |_| _ = &guard)).into_response();
        }
    };
    events.into_response()
}

async fn start() -> (Rig, String, CancellationToken) {
    start_with(Store::Files).await
}

async fn start_with(store: Store) -> (Rig, String, CancellationToken) {
    let (rig, hung_up) = (Rig::start().await, CancellationToken::new());
    let gateway = Gateway { folder: rig.path("agents/main"), store, hung_up: hung_up.clone() };
    gateway.create_stores();
    let router = Router::new().route("/v1/chat/completions", post(complete)).with_state(gateway);
    (rig, serve(router).await, hung_up)
}

fn turn(url: &str, prompt: &str) -> Step {
    step(Action::Openclaw(OpenclawTurn {
        prompt: prompt.into(),
        url: url.into(),
        token_env: None,
        agent_id: "main".to_owned(),
        state_dir: "{{ host.vars.dir }}".into(),
    }))
}

#[tokio::test]
async fn the_turns_of_a_job_share_a_conversation_and_no_other_job_does() {
    for store in [Store::Files, Store::Database] {
        let (rig, url, _) = start_with(store).await;
        let mut turns = rig.job(vec![turn(&url, "answer"); 2], |_| {}).await;
        turns.push(rig.attempt(turn(&url, "answer")).await);

        for (evidence, expected) in turns.into_iter().zip([0, 1, 0]) {
            assert_eq!(evidence.action.ending, Ending::Completed);
            assert_eq!(rig.text(evidence.reply), "Done.");
            let Some(Log::Collected { content, earlier_turns, .. }) = evidence.log else {
                panic!()
            };
            assert_eq!(earlier_turns, expected);
            assert_eq!(rig.text(Some(content)).lines().count(), 2 * (expected + 1));
        }
    }
}

#[tokio::test]
async fn a_secret_is_redacted_before_a_text_is_cut_short() {
    let (rig, url, _) = start_with(Store::Database).await;
    let evidence = rig.attempt(turn(&url, "leak")).await;

    assert!(error(&evidence).contains("word [REDACTED])"), "{evidence:?}");
    assert_eq!(rig.text(evidence.reply), "[REDACTED]");
    assert!(rig.text(evidence.log.unwrap().content()).contains("word [REDACTED]"));
}

#[tokio::test]
async fn trouble_inside_a_good_status_is_noticed() {
    let (rig, url, _) = start().await;
    let steps = ["abandon", "fail", "cut"].map(|prompt| turn(&url, prompt));
    let evidence = rig.job(steps.into(), |_| {}).await;

    assert!(failure(&evidence[0]).starts_with("the agent abandoned the turn"));
    assert!(error(&evidence[1]).starts_with("OpenClaw's call to its model failed (500 boom)"));
    assert!(error(&evidence[2]).contains("it ended before [DONE]"));
    assert_eq!(rig.text(evidence[2].reply), "Half");
}

#[tokio::test]
async fn a_gateway_that_takes_no_prompt_is_an_error_with_a_remedy() {
    let (rig, url, _) = start().await;
    let refused = rig.attempt(turn(&url, "refuse")).await;
    assert!(error(&refused).contains("401 Unauthorized; give the agent a token_env"));
    assert!(matches!(refused.log, Some(Log::Missing { .. })));

    // A socket that is bound and not listening keeps its port closed.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let absent = rig.attempt(turn(&format!("http://{}", closed.local_addr().unwrap()), "")).await;
    assert!(error(&absent).ends_with("start it, or correct the agent's url"));
}

#[tokio::test]
async fn a_turn_that_outlasts_its_timeout_fails() {
    let (rig, url, _) = start().await;
    let evidence = rig.attempt(Step { timeout: Duration::from_millis(50), ..turn(&url, "") }).await;
    assert_eq!(failure(&evidence), "the turn timed out after 50ms");
}

#[tokio::test]
async fn a_job_that_is_over_hangs_up() {
    let (rig, url, hung_up) = start().await;
    let job = rig.queue(vec![turn(&url, "hang")], |_| {});
    rig.line_in("agents/main/sessions/agent-main-muster-s1.jsonl").await;
    assert!(!hung_up.is_cancelled());

    rig.ledger.send_modify(|ledger| ledger.over.extend([job]));
    tokio::time::timeout(PATIENCE / 2, hung_up.cancelled()).await.unwrap();
}

#[tokio::test]
async fn a_missing_token_is_found_before_deploying() {
    let (rig, url, _) = start().await;
    let mut step = turn(&url, "answer");
    let Action::Openclaw(openclaw) = &mut step.action else { unreachable!() };
    openclaw.token_env = Some("A_TOKEN_THAT_IS_NOT_SET".to_owned());
    let deploy = Deploy {
        run: "true".into(),
        verify: None,
        teardown: None,
        again: false,
        timeout: PATIENCE,
    };

    assert_eq!(rig.job(vec![step], |job| job.deploy = Some(deploy)).await, []);
    assert!(rig.ledger.borrow().faults[0].reason.starts_with("A_TOKEN_THAT_IS_NOT_SET, which"));
}
