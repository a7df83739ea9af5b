//! What `/api/v1` gives beyond the round document.

use muster_chat::scripted::{Move, Request};
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

const FLEET: &str = "
    hosts = { laptop.local = true, tower.local = true }
    scenarios = [
        { name = 'unit', run = 'sh unit.sh | tee out.tap', report = 'out.tap' },
        { name = 'create', agent = 'actor', prompt = 'call write; site shop', needs = ['unit'], checks = [{ kind = 'browser', site = 'shop', steps = $REVEAL }] },
        { name = 'edit', continues = 'create', prompt = 'call read failed; call read; call exec failed', checks = [{ kind = 'guard', total = 5 }, { kind = 'tools', uses = ['exec'] }] },
    ]
    $ACTOR
";
const SOUND: (&str, &str) = ("unit.sh", "echo 1..1; echo ok 1 - sum");
const BROKEN_ON_LAPTOP: (&str, &str) =
    ("unit.sh", "echo 1..1; test $MUSTER_HOST = tower || printf 'not '; echo ok 1 - sum");

/// These fields of each item, as in `a/1 b/2`.
fn brief(items: &Value, fields: &[&str]) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let item = |item: &Value| {
        Vec::from_iter(fields.iter().map(|it| text(item.pointer(it).unwrap_or(&Value::Null))))
            .join("/")
    };
    Vec::from_iter(items.as_array().unwrap().iter().map(item)).join(" ")
}

#[test]
fn history_is_told_in_pages_and_as_the_openapi_document_says() {
    let project = project(FLEET);
    let mut commits = Vec::new();
    let rounds = [SOUND, BROKEN_ON_LAPTOP, BROKEN_ON_LAPTOP, SOUND].map(|file| {
        commits.push(project.commit(&[file]));
        project.round(&[])
    });
    project.round(&["--commit", &commits[0]]);
    let server = project.serve();
    let get = |path: &str| server.get(&format!("/api/v1/{path}")).json::<Value>();

    // Round 3 is the control of round 2.
    let branch = get("branch");
    assert_eq!(brief(&branch["standings"], &["/round", "/verdict"]), "5/qualified");
    assert_eq!(
        brief(&branch["commits"], &["/round", "/verdict"]),
        "5/qualified 4/failed 2/failed 6/qualified"
    );
    let tiles = brief(
        &branch["commits"][1]["scenarios"],
        &["/scenario", "/passed", "/failed", "/cascades", "/class"],
    );
    assert_eq!(tiles, "unit/1/1/0/regression create/1/0/1/null edit/1/0/1/null");

    let unit = get("scenarios/unit");
    assert_eq!(
        brief(&unit["change_points"], &["/round", "/mended", "/hosts/0"]),
        "5/true/laptop 2/false/laptop"
    );
    assert_eq!(
        brief(&unit["commits"][3]["points"], &["/host", "/rate/passes", "/rate/runs"]),
        "laptop/2/2 tower/2/2"
    );
    assert_eq!(
        brief(&unit["signatures"], &["/first_round", "/last_round", "/hosts/0"]),
        "2/4/laptop"
    );
    assert_eq!(brief(&get("scenarios/unit?limit=2")["change_points"], &["/round"]), "5");

    let differences = get("rounds/2/differences?with=1");
    let cells =
        brief(&differences["cells"], &["/scenario", "/host", "/theirs/outcome", "/ours/outcome"]);
    assert_eq!(
        cells,
        "unit/laptop/passed/failed create/laptop/passed/blocked edit/laptop/passed/blocked"
    );

    let (failure, edit) =
        (&rounds[2].attempt("unit@laptop")["id"], rounds[0].attempt("edit@tower"));
    let attempt = get(&format!("attempts/{failure}"));
    // Round 6 tested the last good commit again.
    assert_eq!(brief(&attempt["passing"], &["/round", "/host"]), "6/laptop 4/tower");
    let timeline = get(&format!("attempts/{}/timeline", edit["id"]));
    assert_eq!(timeline["budget"], json!({"consecutive": 4, "total": 5, "no_progress": 8}));
    assert_eq!(
        brief(
            &timeline["entries"],
            &["/turn", "/tool", "/arguments", "/spent/consecutive", "/spent/total"]
        ),
        r#"2/null/null/null/null 2/read/{"call":1}/1/1 2/read/{"call":2}/0/1 2/exec/{"call":3}/1/2 2/null/null/null/null"#
    );

    let session = format!("sessions/{}", word(&edit["session"]));
    let timeline = format!("{session}/timeline");
    for (path, list) in [("rounds", "rounds"), ("sessions", "sessions"), (&timeline, "entries")] {
        let (mut page, mut items) = (get(&format!("{path}?limit=1")), Vec::new());
        while let Some(cursor) = page["next"].as_i64() {
            items.push(page[list][0].take());
            page = get(&format!("{path}?limit=1&cursor={cursor}"));
        }
        items.push(page[list][0].take());
        assert!(items.len() > 1 && get(path)[list] == json!(items), "{path}");
    }

    project.write("past.csv", "round,commit,host,scenario,outcome\n7,abcdef1,laptop,unit,fail");
    project.print(&["ingest", "past.csv", "--campaign", "past"]);
    let order = json!({"scenario": "unit", "good": commits[0], "bad": commits[1]});
    let ordered = server.send(server.request(Method::POST, "/api/v1/bisections").json(&order));
    assert_eq!(ordered.status, 201);
    eventually(|| get("bisections/1")["found"].as_object().map(drop));
    let (job, create) = (&attempt["job"], &rounds[0].attempt("create@tower")["id"]);
    let paths = format!(
        "branch branch?cursor=3 rounds rounds/latest rounds/2 rounds/2?sanitize=true rounds/999 bisections bisections/1 \
         rounds/2/progress rounds/2/comparison attempts/{create}/changes rounds/2/differences?with=1 scenarios/unit scenarios/edit attempts/{failure} attempts/{create} \
         attempts/{failure}/tests attempts/{create}/timeline sessions?tool=exec {session} {timeline} \
         hosts hosts/laptop rounds?only=imported jobs/{job} jobs/{job}/output pull-requests rounds/imported?campaign=past&round=7 \
         scenarios/unit?campaign=past scenarios/%00?campaign=past"
    );
    let mut conformance = project.command("node");
    conformance.env("MUSTER_TOKEN", project.persons_token("conformance", "viewer"));
    conformance.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance.mjs"), &server.url]);
    assert_eq!(
        succeed(conformance.args(paths.split(' ').map(|path| format!("/api/v1/{path}")))),
        ""
    );
}

#[test]
fn every_refusal_has_one_shape() {
    let project = project(FLEET);
    let server = project.serve();

    for (refusal, paths) in [
        (
            "404 not_found",
            "nothing sessions/ab rounds/1/progress rounds/1 bisections/1 attempts/1 attempts/-1/timeline jobs/1 scenarios/%00 rounds/1/differences?with=2 \
             rounds/imported?campaign=%00&round=1 scenarios/unit?campaign=%00",
        ),
        (
            "400 bad_request",
            "rounds/one rounds?limit=201 rounds?cursor=x rounds?only=mine rounds/1/differences",
        ),
        ("405 method_not_allowed", "qualifications rounds/1/cancel"),
    ] {
        for path in paths.split(' ') {
            assert_eq!(server.get(&format!("/api/v1/{path}")).refusal(), refusal, "{path}");
        }
    }
    let garbled = server.request(Method::POST, "/api/v1/rounds").json(&json!({"suit": "smoke"}));
    assert_eq!(server.send(garbled).refusal(), "400 bad_request");
}

#[test]
fn a_timeline_has_the_budget_of_the_commits_own_guard_until_its_log_is_pruned() {
    let model = Loopback::model(|request: &Request| match request.tools.is_empty() {
        true => Move::say("I could not read it."),
        false => Move::call("read", json!({"path": "missing.txt"})),
    });
    let project = project(&format!(
        "hosts.here.local = true
        verdict.max_reruns = 0
        agents.bare = {{ kind = 'model', url = '{}', model = 'stuck', guard = 'guard.toml' }}
        scenarios = [{{ name = 'read', agent = 'bare', prompt = 'Read it.', checks = [{{ kind = 'guard' }}, {{ kind = 'reply', excludes = 'Sorry' }}] }}]",
        model.url
    ));
    project.commit(&[("guard.toml", "budget.consecutive = 2")]);
    let round = project.round(&[]);
    round.assert_reason("read@here", "stopped the turn at call 2");
    let server = project.serve();
    let attempt = format!("/attempts/{}", round.attempt("read@here")["id"]);

    let timeline: Value = server.get(&format!("/api/v1{attempt}/timeline")).json();
    assert_eq!(timeline["trip"], json!({"turn": 1, "call": 2, "limit": "consecutive"}));
    assert_eq!(json!([timeline["budget"]["consecutive"], timeline["enforced"]]), json!([2, true]));
    let session = word(&round.attempt("read@here")["session"]);
    assert_eq!(
        server.get(&format!("/api/v1/sessions/{session}/timeline")).json::<Value>(),
        timeline
    );

    project.sql("update blobs set pruned_at = now(); delete from blob_chunks");
    assert_eq!(server.get(&format!("/api/v1{attempt}/timeline")).refusal(), "404 not_found");
    assert_says(
        server.get(&attempt).text(),
        &["its log has been pruned", "log (pruned)", "stopped the turn at call 2"],
    );
}
