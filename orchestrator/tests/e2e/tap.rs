//! The tap, between an agent that keeps no log and a scripted model.

use std::{
    net::TcpListener,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use axum::{
    Json, Router,
    routing::{get, post},
};
use muster_chat::scripted::Move;
use serde_json::json;

use crate::{
    harness::*,
    measures::{costing, counted},
};

const SYSTEM: &str = "You keep notes for one person. Each note is a plain file, named as you are told. \
                      Never change a note that you were not asked about, and answer in one sentence.";

/// Each prompt is a scenario of that name.
pub fn tapped(upstream: &str, keys: &str, prompts: &[&str]) -> Project {
    let scenarios = prompts.iter().map(|prompt| {
        format!(
            "[[scenarios]]\nname = '{prompt}'\nagent = 'plain'\nprompt = '{prompt}'\n{keys}
            checks = [{{ kind = 'reply', contains = 'Done' }}, {{ kind = 'tools', max_calls = 0 }}]\n"
        )
    });
    let project = project(&format!(
        "hosts.here = {{ local = true, slots = 6 }}
        [agents.plain]
        kind = 'command'
        command = ['node', '{{{{ tree }}}}/ask.mjs', '{{{{ prompt }}}}']
        upstream = '{upstream}'
        {}",
        String::from_iter(scenarios)
    ));
    project.commit(&[("ask.mjs", include_str!("scripts/ask.mjs")), ("system.md", SYSTEM)]);
    project
}

pub fn done() -> Move {
    costing(&json!({"content": "Done"}), [50, 20, 5])
}

#[test]
fn an_agent_without_a_log_gets_measures_and_a_session_with_no_credentials() {
    let model = Loopback::model(|request| {
        assert_eq!(request.token.as_deref(), Some("hunter2-of-the-agent"));
        done()
    });
    let project = tapped(&model.url, "", &["note"]);

    let round = project.round(&["--repeat", "2"]);

    let attempts = &round.assert(QUALIFIED, "note@here passed").cell("note@here")["attempts"];
    let mut measures = counted(&attempts[0]["measures"]);
    measures.as_object_mut().unwrap().remove("prefix_reused");
    assert_eq!(
        measures,
        json!({"tokens_in": 50.0, "tokens_cached": 20.0, "tokens_out": 5.0, "model_calls": 1.0, "tool_calls": 0.0, "failed_calls": 0.0})
    );
    assert!(attempts[0]["measures"]["first_token_seconds"].is_f64());
    let log = project.text(&attempts[0]["log"]);
    assert_says(&log, &["note", "Done"]);
    assert!(!log.contains("hunter2"));
}

#[test]
fn the_server_is_blamed_for_its_own_trouble_and_the_agent_for_what_it_sent() {
    let model = Loopback::model(|request| match request.last() {
        "busy" => Move::refuse(429, "slow down"),
        "loading" => Move::refuse(503, "Loading model"),
        "invalid" => Move::refuse(400, "tools must be a list"),
        "long" => Move::refuse(400, "request (5021 tokens) exceeds the available context size"),
        _ => Move::Hang,
    });
    let project =
        tapped(&model.url, "timeout = '8s'", &["busy", "loading", "invalid", "long", "stalled"]);
    let config = std::fs::read_to_string(project.path("muster.toml")).unwrap();
    project.write("muster.toml", &format!("{config}\n[verdict]\nmax_reruns = 0"));

    let round = project.round(&[]);

    round.assert(
        INCONCLUSIVE,
        "busy@here error, loading@here error, stalled@here error, invalid@here failed, long@here failed",
    );
    round.assert_reason("busy@here", "slow down");
    round.assert_reason("invalid@here", "tools must be a list");
    let codes =
        ["invalid@here", "long@here"].map(|cell| word(&round.attempt(cell)["signature"]["code"]));
    assert_eq!(codes, ["invalid_request", "context_overflow"]);
}

#[test]
fn a_turn_that_the_guard_stopped_has_failed_whatever_the_server_does_next() {
    let model = Loopback::model(|request| match request.tools.is_empty() {
        true => Move::refuse(404, "the model was unloaded"),
        false => Move::call("read", json!({"path": format!("absent-{}", request.messages.len())})),
    });
    let project = project(&format!(
        "hosts.here.local = true
        verdict.max_reruns = 0
        agents.bare = {{ kind = 'model', upstream = '{}', model = 'any' }}
        scenarios = [{{ name = 'note', agent = 'bare', prompt = 'Hi', checks = [{{ kind = 'reply', contains = 'Done' }}] }}]",
        model.url
    ));

    project
        .round(&[])
        .assert(INCONCLUSIVE, "note@here failed")
        .assert_reason("note@here", "the guard stopped");
}

#[test]
fn a_server_that_is_down_is_an_error_and_the_doctor_says_so() {
    let unused = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let project = tapped(&format!("http://{unused}/v1"), "", &["note"]);

    project
        .round(&[])
        .assert(INCONCLUSIVE, "note@here error")
        .assert_reason("note@here", "model server");
    assert_says(&project.faults(), &["its model server is not ready", "`upstream`"]);
}

#[test]
fn an_edit_of_the_prompt_is_no_finding_and_a_timestamp_is_one_that_shows_where() {
    let model = Loopback::model(|_| done());
    let project = tapped(&model.url, "", &["note"]);
    for _ in 0..3 {
        project.round(&[]).assert(QUALIFIED, "note@here passed");
    }

    project.commit(&[("system.md", &format!("Be kind. {SYSTEM}"))]);
    let edited = project.round(&[]);
    assert!(edited.attempt("note@here")["measures"]["prefix_reused"].as_f64() < Some(0.1));
    assert_eq!(edited.findings(), [""; 0]);

    project.change("stamped", &[("system.md", &format!("It is NOW. {SYSTEM}"))]);
    let stamped = project.qualify(&["stamped"]);
    let finding = stamped.finding_on("prefix_reused");
    assert_eq!(finding["class"], "costlier");
    assert!(finding["high"].as_f64() < Some(0.2), "{finding:#}");
    let place =
        regex::Regex::new(r"the system prompt differs from character \d+: `It is \d").unwrap();
    assert!(place.is_match(word(&finding["summary"])), "{finding:#}");
}

#[test]
fn a_finding_says_what_changed_on_the_host_since_the_last_good_round() {
    let context = Arc::new(AtomicU64::new(8192));
    let (told, used) = (Arc::clone(&context), Arc::clone(&context));
    let props = async move || {
        let settings = json!({"n_ctx": told.load(Relaxed)});
        Json(
            json!({"build_info": "b9222", "chat_template": "chatml", "default_generation_settings": settings}),
        )
    };
    let chat = async move || {
        let content = if used.load(Relaxed) < 8192 { "What?" } else { "Done" };
        Json(json!({"model": "smol.gguf", "choices": [{"message": {"content": content}}]}))
    };
    let server = Loopback::serve(
        Router::new().route("/props", get(props)).route("/v1/chat/completions", post(chat)),
    );
    let project = tapped(&format!("{}/v1", server.url), "noisy = false", &["note"]);

    let good = project.round(&[]);
    let told = &good.assert(QUALIFIED, "note@here passed").document["hosts"][0]["environment"]["servers"]
        ["plain"];
    assert_eq!(json!([told["model"], told["context_size"]]), json!(["smol.gguf", 8192]));
    assert_says(word(&told["build"]), &["b9222"]);

    context.store(2048, Relaxed);
    let fallen = project.round(&[]);
    assert_eq!(fallen.findings(), ["drift of note on here"]);
    assert_eq!(
        fallen.document["findings"][0]["changes"],
        json!([{"host": "here", "variant": null, "what": "context_size", "from": "8192", "to": "2048"}])
    );
    let mut report = Process::start(&mut project.muster(&["report"]));
    report.wait();
    assert_says(
        &String::from_utf8(report.stdout()).unwrap(),
        &["context_size on here, from 8192 to 2048"],
    );
}
