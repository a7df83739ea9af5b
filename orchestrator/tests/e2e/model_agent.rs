//! A bare model in a round: the runner's tools, the live guard and the coordinator's browser.

use axum::{Json, Router, routing::post};
use muster_chat::scripted::{Move, Request};
use serde_json::{Value, json};

use crate::harness::*;

const PAGE: &str = "<!doctype html><title>Offers</title>
    <button onclick=\"offer.hidden = false\">Show</button>
    <section id=offer hidden><h2>Offer</h2></section>";

/// Each host's model is named after what it does.
fn play(request: &Request) -> Move {
    let habit = request.model.as_str();
    let page = if habit == "breaks" { PAGE.replace("false", "true") } else { PAGE.to_owned() };
    let offered = request.last().lines().last().and_then(|it| serde_json::from_str(it).ok());
    let blunder = json!({"steps": [{"action": "click", "selector": "#nothing"}]});

    match request.messages.iter().flat_map(|said| said.calls()).count() {
        _ if habit == "talks" || request.tools.is_empty() => {
            Move::say("I have built the site, and all of it is in order.")
        }
        0 => Move::call("write", json!({"path": "shop/index.html", "content": page})),
        1 => Move::call("preview", json!({"relativeDirectory": "shop"})),
        2 => Move::call("inspect", blunder),
        _ if habit != "listens" => Move::call("inspect", blunder),
        3 => Move::call("inspect", offered.unwrap_or(Value::Null)),
        _ => Move::say("The site is ready."),
    }
}

#[test]
fn a_failure_says_whether_the_page_or_its_inspection_was_at_fault() {
    let model = Loopback::model(play);
    let hosts = ["listens", "blunders", "breaks", "talks"];
    let hosts: String = hosts.map(|name| format!("hosts.{name}.local = true\n")).concat();
    let project = project(&format!(
        "{hosts}
        verdict.max_reruns = 0
        agents.bare = {{ kind = 'model', url = '{}', model = '{{{{ host.name }}}}' }}

        [[scenarios]]
        name = 'create'
        agent = 'bare'
        prompt = 'Keep the \"Offer\" card hidden until a button named \"Show\" is clicked.'
        checks = [
            {{ kind = 'guard' }},
            {{ kind = 'browser', site = '@new', requirement = {{ item = 'Offer', control = 'Show', starts = 'hidden' }} }},
        ]",
        model.url
    ));

    let round = project.round(&[]);

    round.assert(
        INCONCLUSIVE,
        "create@listens passed, create@blunders failed, create@breaks failed, create@talks failed",
    );
    round.assert_reason("create@blunders", "the page works, but the agent inspected it badly");
    round.assert_reason("create@breaks", "the page is broken");
    round.assert_reason("create@talks", "the model made no tool calls");
    let log = project.text(&round.attempt("create@listens")["log"]);
    assert_says(&log, &["invalid_request", "\"proves\":true"]);
}

#[test]
fn each_request_has_the_agents_settings() {
    let echo = async |Json(mut request): Json<Value>| {
        let settings = ["temperature", "seed", "top_k"].map(|key| request[key].take());
        Json(json!({"choices": [{"message": {"content": json!(settings).to_string()}}]}))
    };
    let model = Loopback::serve(Router::new().route("/v1/chat/completions", post(echo)));
    let project = project(&format!(
        "hosts.here.local = true
        agents.bare = {{ kind = 'model', url = '{}/v1', model = 'm', temperature = 0, seed = 7, request.top_k = 20 }}
        scenarios = [{{ name = 'a', agent = 'bare', prompt = 'Go.', checks = [{{ kind = 'reply', contains = '[0.0,7,20]' }}] }}]",
        model.url
    ));

    project.round(&[]).assert(QUALIFIED, "a@here passed");
}
