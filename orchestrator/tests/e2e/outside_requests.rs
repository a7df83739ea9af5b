//! Pages that need something from outside their site, or that Muster cannot see all of.

use muster_chat::scripted::{Move, Request};
use serde_json::json;

use crate::harness::*;

const ON_A_CDN: &str =
    "<!doctype html><body><script src='https://cdn.invalid/ui@2/ui.js'></script>";
const LIBRARY: &str = "document.body.innerHTML =
    `<button onclick='offer.hidden = false'>Show</button><h2 id=offer hidden>Offer</h2>`";
const CHECK: &str =
    "kind = 'browser', site = 'site', requirement = { item = 'Offer', control = 'Show' }";

/// The config ends in its `[project]`.
fn name_the_copy(project: &Project) {
    let config = std::fs::read_to_string(project.path("muster.toml")).unwrap();
    project.write(
        "muster.toml",
        &(config + "local_copies = { 'https://cdn.invalid/ui@*/ui.js' = 'ui.js' }"),
    );
}

#[test]
fn a_page_on_a_cdn_fails_for_its_blocked_script_until_the_config_has_a_copy() {
    let config = format!(
        "hosts.here.local = true
        verdict.max_reruns = 0
        scenarios = [
            {{ name = 'any', run = 'cp -r cdn $MUSTER_WORKSPACE/site', checks = [{{ {CHECK} }}] }},
            {{ name = 'alone', run = 'cp -r cdn $MUSTER_WORKSPACE/site', checks = [{{ {CHECK}, self_contained = true }}] }},
            {{ name = 'drawn', run = 'cp -r canvas $MUSTER_WORKSPACE/site', checks = [{{ {CHECK} }}] }},
        ]"
    );
    let project = project(&config);
    project.commit(&[("cdn/index.html", ON_A_CDN), ("canvas/index.html", "<canvas></canvas>")]);
    let inspect = ["inspect", "repo/cdn", "--item", "Offer", "--control", "Show"];

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "any@here failed, alone@here failed, drawn@here error");
    let reason = word(&round.attempt("any@here")["reason"]).to_owned();
    assert!(
        reason.starts_with("the script https://cdn.invalid/ui@2/ui.js was blocked"),
        "{reason}"
    );
    round.assert_reason("drawn@here", "cannot look into the canvas");
    document(project.muster(&["inspect", "repo/canvas"]).args(&inspect[2..]), INCONCLUSIVE);

    name_the_copy(&project);
    assert_refused(
        &mut project.muster(&["round"]),
        BAD_INPUT,
        &["cannot use", "ui.js", "downloaded copy"],
    );
    project.write("ui.js", LIBRARY);

    let regraded = document(&mut project.muster(&["regrade", "1"]), INCONCLUSIVE);
    let outcomes = regraded["cells"].as_array().unwrap().iter().map(|cell| word(&cell["outcome"]));
    assert_eq!(outcomes.collect::<Vec<_>>(), ["passed", "failed", "error"]);
    let receipt = document(&mut project.muster(&inspect), QUALIFIED);
    assert_eq!(receipt["localCopies"], json!(["https://cdn.invalid/ui@2/ui.js"]));
    document(project.muster(&inspect).arg("--self-contained"), FAILED);
}

#[test]
fn a_models_own_inspections_get_the_copies_unless_its_check_forbids_them() {
    let model = Loopback::model(|request: &Request| {
        let plan = json!({"viewport": {"width": 375.0, "height": 667.0}, "steps": [
            {"action": "click", "locator": {"selector": "button"}},
        ]});
        match request.messages.iter().flat_map(|said| said.calls()).count() {
            0 => Move::call("write", json!({"path": "site/index.html", "content": ON_A_CDN})),
            1 => Move::call("preview", json!({"relativeDirectory": "site"})),
            2 => Move::call("inspect", plan),
            _ => Move::say(request.last()),
        }
    });
    let project = project(&format!(
        "hosts.here.local = true
        verdict.max_reruns = 0
        agents.bare = {{ kind = 'model', url = '{}', model = 'm' }}
        scenarios = [
            {{ name = 'any', agent = 'bare', prompt = 'Fill site/.', checks = [{{ {CHECK} }}] }},
            {{ name = 'alone', agent = 'bare', prompt = 'Fill site/.', checks = [{{ {CHECK}, self_contained = true }}] }},
        ]",
        model.url
    ));
    name_the_copy(&project);
    project.write("ui.js", LIBRARY);

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "any@here passed, alone@here failed");
    assert_says(&project.text(&round.attempt("any@here")["reply"]), &["Passed"]);
    assert_says(&project.text(&round.attempt("alone@here")["reply"]), &["was blocked"]);
}
