//! What an attempt changed and cost, and what its host was made of.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use axum::{
    Json, Router,
    routing::{get, post},
};
use muster_chat::scripted::Move;
use serde_json::json;

use crate::{harness::*, tap::tapped};

#[test]
fn an_attempt_shows_its_diff_and_the_rubrics_answers() {
    let grader = Loopback::model(|request| {
        let met = request.last().contains("The criterion: Names a bread");
        let (quote, reason) = if met { ("Rye", "It has rye.") } else { ("", "It has no hours.") };
        Move::say(json!({ "quote": quote, "reason": reason, "met": met }).to_string())
    });
    let project = project(&format!(
        "hosts.here.local = true
        verdict.max_reruns = 0
        agents.sh = {{ kind = 'command', command = ['sh'] }}
        grader = {{ url = '{}', model = 'judge' }}
        [[scenarios]]
        name = 'menu'
        agent = 'sh'
        workspace_from = 'shop'
        prompt = '''echo 'Rye <b>bread</b>' >menu.txt; rm old.txt; echo Done.'''
        checks = [{{ kind = 'rubric', criteria = ['Names a bread', 'Gives the hours'] }}]",
        grader.url
    ));
    project.commit(&[("shop/menu.txt", "Buns\n"), ("shop/old.txt", "Stale\n")]);
    let attempt = project.round(&[]).attempt("menu@here")["id"].clone();
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open(&format!("/attempts/{attempt}"));

    assert_eq!(
        browser.text(".answers"),
        "1 met Names a bread It has rye. Rye 2 not met Gives the hours It has no hours."
    );
    assert_says(&browser.text("#changes"), &["Changed menu.txt and removed old.txt."]);
    let parts = [".diff .file", ".diff .removed", ".diff .added"].map(|css| browser.text(css));
    assert_eq!(parts, ["menu.txt", "-Buns", "+Rye <b>bread</b>"]);
    browser.audit("attempt-rubric");
}

#[test]
fn an_attempt_shows_its_measures_and_a_host_when_its_server_changed() {
    let context = Arc::new(AtomicU64::new(8192));
    let told = Arc::clone(&context);
    let props = async move || {
        Json(
            json!({"build_info": "b9222", "default_generation_settings": {"n_ctx": told.load(Relaxed)}}),
        )
    };
    let usage = json!({"prompt_tokens": 1234, "completion_tokens": 5});
    let answer = json!({"model": "smol.gguf", "choices": [{"message": {"content": "Done"}}], "usage": usage});
    let chat = async move || Json(answer);
    let model = Loopback::serve(
        Router::new().route("/props", get(props)).route("/v1/chat/completions", post(chat)),
    );
    let project = tapped(&format!("{}/v1", model.url), "noisy = false", &["note"]);
    project.commit(&[("system.md", "It is NOW. Keep notes for one person.")]);
    project.round(&[]);
    context.store(2048, Relaxed);
    let attempt = project.round(&[]).attempt("note@here")["id"].clone();
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open(&format!("/attempts/{attempt}"));
    assert_says(
        &browser.text("#measures dl"),
        &["tokens_in 1,234", "tokens_out 5", "prefix_reused"],
    );
    assert_says(
        &browser.text("#divergence"),
        &["only up to character", "of the system prompt", "It is"],
    );
    browser.audit("attempt-measures");

    browser.open("/hosts");
    browser.click("#host-here h2 a");
    assert_says(
        &browser.text("#environment"),
        &["model smol.gguf", "context_size 2048", "muster-runner"],
    );
    assert_says(&browser.text("#changes li"), &["context_size from 8192 to 2048", "round 2"]);
    assert_eq!(browser.count("#changes li"), 1);
    browser.audit("host");
}
