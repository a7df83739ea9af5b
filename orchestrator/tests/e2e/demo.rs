//! The bundled six-host fleet.

use muster_transcript::{WholeCall, read_whole};
use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn the_demo_finds_one_regression_on_the_small_hosts() {
    let project = Project::new();
    let mut demo = Process::start(&mut project.muster(&["demo", "--no-serve"]));

    assert_eq!(demo.wait(), Some(0));
    assert_says(&demo.stderr(), &["Only the models' replies are scripted"]);
    assert_says(
        &String::from_utf8(demo.stdout()).unwrap(),
        &[
            "QUALIFIED: 18 passed\n",
            "                     laptop        strixy        mac-mini      tower1    tower2    tower3\n\
             website_create       ✗ failed 0/3  ✗ failed 0/3  ✗ failed 0/3  ✓ passed  ✓ passed  ✓ passed\n\
             website_edit         ↳ blocked     ↳ blocked     ↳ blocked     ✓ passed  ✓ passed  ✓ passed\n\
             conversation_reload  ↳ blocked     ↳ blocked     ↳ blocked     ✓ passed  ✓ passed  ✓ passed\n",
            "FAILED: 9 passed, 3 root failures, 6 cascades, 1 finding\n",
        ],
    );

    let round = project.report(&[]);
    assert_eq!(
        round.findings(),
        ["regression of website_create on laptop+mac-mini+strixy, \
          taking website_edit+conversation_reload"]
    );
    assert_eq!(round.document["findings"][0]["split"], json!({ "size": "small" }));
    each_small_host_failed_in_its_own_way(&round);
    each_small_model_was_led_to_a_proof(&project, &project.report(&["1"]));
}

fn each_small_host_failed_in_its_own_way(round: &Round) {
    for (host, reason) in [
        ("laptop", "the guard stopped the turn at call 4 after 4 failures in a row"),
        ("strixy", "the guard stopped the turn at call 8 after 8 rounds without progress"),
        ("mac-mini", "it wrote no files"),
    ] {
        round.assert_reason(&format!("website_create@{host}"), reason);
    }
}

fn each_small_model_was_led_to_a_proof(project: &Project, round: &Round) {
    for (host, expected) in [
        (
            "laptop",
            "write, preview, inspect invalid_request → call, inspect no_match → repair, edit, \
             preview, inspect proves",
        ),
        (
            "strixy",
            "tool_search, write, preview, inspect invalid_request → call, tool_describe blocked, \
             inspect proves",
        ),
        (
            "mac-mini",
            "write, preview, inspect visibility_mismatch → repair, edit, preview, inspect proves",
        ),
    ] {
        let attempt = round.attempt(&format!("website_create@{host}"));
        let log = project.print(&["session", "export", word(&attempt["session"])]);
        let calls = read_whole(log.as_bytes()).unwrap().turns.remove(0).calls;

        assert_eq!(calls.iter().map(describe).collect::<Vec<_>>().join(", "), expected);
        let offered =
            calls.iter().rev().find_map(|call| details(call)["next"].get("plan").cloned());
        let sent: Value = serde_json::from_str(calls.last().unwrap().unwrapped()).unwrap();
        assert_eq!(Some(sent), offered, "on {host}");
        assert_says(&log, &[r#""path":"/harbour-lights/"#, "to Playground/harbour-lights/"]);
    }
}

/// As in `inspect no_match → repair`.
fn describe(call: &WholeCall) -> String {
    let details = details(call);
    let mut words = vec![call.call.tool.as_str()];
    words.extend(call.call.facts().code.as_deref());
    words.extend(details["next"]["kind"].as_str().into_iter().flat_map(|kind| ["→", kind]));
    words.extend((details["proves"] == true).then_some("proves"));
    words.join(" ")
}

fn details(call: &WholeCall) -> Value {
    serde_json::from_str(&call.result.as_ref().unwrap().unwrapped().details).unwrap_or_default()
}
