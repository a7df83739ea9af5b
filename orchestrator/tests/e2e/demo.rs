//! The bundled six-host fleet.

use muster_transcript::{WholeCall, read_whole};
use serde_json::{Value, json};

use crate::{dashboard::tour, harness::*};

#[test]
fn the_demo_finds_one_regression_on_the_small_hosts() {
    let project = Project::new().with_private_cluster();
    let mut demo = Process::start(&mut project.muster(&["demo", "--no-serve"]));

    assert_eq!(demo.wait(), Some(0));
    assert_says(&demo.stderr(), &["Only the models' replies are scripted"]);
    let printed = String::from_utf8(demo.stdout()).unwrap();
    assert!(printed.trim_end().ends_with(
        "FAILED: 56 of 72 cases passed, 9 passed, 3 root failures, 6 cascades, 1 finding"
    ));
    // How many reruns each host gets depends on the order in which they report.
    let runs = regex::Regex::new("failed 0/[2-9]").unwrap();
    assert_says(
        &runs.replace_all(&printed, "failed 0/3"),
        &[
            "website_create       ✗ failed 0/3   ✗ failed 0/3    ✗ failed 0/3   ✓ passed        ✓ passed        ✓ passed\n\
             website_edit         ↳ blocked      ↳ blocked       ↳ blocked      ✓ passed        ✓ passed        ✓ passed\n\
             conversation_reload  ↳ blocked      ↳ blocked       ↳ blocked      ✓ passed        ✓ passed        ✓ passed\n\
             ticket_prices        ✓ scored 5/12  ✓ scored 10/12  ✓ scored 8/12  ✓ scored 11/12  ✓ scored 11/12  ✓ scored 11/12\n",
            "Ship tower1: it scores 25 points more than mac-mini",
        ],
    );

    // It keeps the cluster running between the commands that follow.
    let config = ["--config", "state/muster-demo/muster.toml"];
    let server = Server::start(project.serving("127.0.0.1:0").args(config));
    let round = project.report(&[]);
    assert_eq!(
        round.findings(),
        ["regression of website_create on laptop+mac-mini+strixy, \
          taking website_edit+conversation_reload"]
    );
    assert_eq!(round.document["findings"][0]["split"], json!({ "size": "small" }));
    each_small_host_failed_in_its_own_way(&round);
    each_small_model_was_led_to_a_proof(&project, &project.report(&["2"]));
    each_round_has_its_line(&printed);
    the_history_is_stored(&project);
    the_bisection_found_the_policy_change(&project, &round);
    the_failures_were_ingested(&project, &round);
    tour::two_clicks_lead_to_the_tripping_call_and_every_page_is_sound(&server, &round);
    a_second_play_starts_afresh_and_leaves_the_first(&project, &round);
}

#[test]
fn the_demo_stays_out_of_a_database_that_has_rounds() {
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    project.round(&[]);

    let advice = ["mix its rounds with earlier ones of shop", "give a new --state"];
    assert_refused(&mut project.muster(&["demo", "--no-serve"]), BAD_INPUT, &advice);
}

fn a_second_play_starts_afresh_and_leaves_the_first(project: &Project, last: &Round) {
    let demo = Process::start(&mut project.muster(&["demo", "--no-serve"]));
    let printed = eventually(|| Some(demo.stdout()).filter(|it| it.ends_with(b"\n")));

    assert_says(&String::from_utf8(printed).unwrap(), &["  1  quick", "QUALIFIED: 24 passed"]);
    assert_eq!(project.report(&[]).document["round"], last.document["round"]);
}

fn each_round_has_its_line(printed: &str) {
    let is_hash = |word: &&str| word.len() == 7 && word.chars().all(|c| c.is_ascii_hexdigit());
    let without_hashes = |line: &str| {
        line.split_whitespace().filter(|word| !is_hash(word)).collect::<Vec<_>>().join(" ")
    };
    let lines: Vec<String> = printed
        .lines()
        .filter(|line| !line.contains("Ship"))
        .take(16)
        .map(without_hashes)
        .collect();
    assert_eq!(
        lines.join("\n"),
        "1 quick Give each new project a folder QUALIFIED: 24 passed\n\
         2 website Give each new project a folder QUALIFIED: 45 of 72 cases passed, 18 passed\n\
         3 quick Teach the agent to inspect its pages QUALIFIED: 24 passed\n\
         4 quick Simplify the naming of folders FAILED: 18 passed, 6 root failures, 1 finding (regression)\n\
         5 control Teach the agent to inspect its pages 6 passed\n\
         6 change Squeeze the hyphens in folder names QUALIFIED: 24 passed (mended)\n\
         7 proof The tests of on 12 passed, 6 root failures, 1 finding\n\
         8 quick Squeeze the hyphens in folder names QUALIFIED: 24 passed (mended)\n\
         9 quick Cache the prompt on macOS QUALIFIED: 23 passed, 1 flaky\n\
         10 quick Print the prompt while filling its cache QUALIFIED: 24 passed\n\
         11 website Have the box office check its sums QUALIFIED: 56 of 72 cases passed, 18 passed\n\
         12 compare Have the box office check its sums laptop, mac-mini and tower1\n\
         13 change Spell out the house style FAILED: 24 passed, 1 finding (costlier: 2.0 times the tokens_in)\n\
         14 base Have the box office check its sums 12 passed\n\
         15 quick Say how to run the tests QUALIFIED: 24 passed\n\
         16 website Say how to run the tests FAILED: 56 of 72 cases passed, 9 passed, 3 root failures, 6 cascades, 1 finding (regression)"
    );
}

fn the_history_is_stored(project: &Project) {
    let [broken, change, flaky] = ["4", "6", "9"].map(|number| project.report(&[number]));

    broken.assert_reason("folder_names@tower1", "punctuation and a space become one hyphen");
    assert_eq!(change.document["change"]["base"]["commit"], broken.document["commit"]);
    assert_eq!(change.document["comparison"]["proof"]["holds"], true);
    assert_eq!(flaky.findings(), ["flaky of system_prompt on mac-mini"]);
    assert_eq!(flaky.attempts("system_prompt@mac-mini"), ["failed", "passed"]);
}

fn the_bisection_found_the_policy_change(project: &Project, round: &Round) {
    let culprit = word(&round.document["bisections"][0]["culprit"]);
    let show = ["-C", "state/muster-demo/agent", "show", culprit];
    assert_says(&succeed(project.command("git").args(show)), &["+rooted_paths = false"]);
}

fn the_failures_were_ingested(project: &Project, round: &Round) {
    let imported = project.report(&[&format!("exported/{}", round.document["round"])]);
    let hosts = imported.document["hosts"].as_array().unwrap();
    let laptop = hosts.iter().find(|host| host["name"] == "laptop").unwrap();
    let session = word(&round.attempt("website_create@laptop")["session"]);
    assert_eq!(laptop["sessions"], json!([session]));

    let shown = document(&mut project.muster(&["session", "show", session]), 0);
    let tokens = &shown["turns"][0]["tokens"];
    assert!(tokens["input"].as_u64() > Some(0) && tokens["output"].as_u64() > Some(0), "{tokens}");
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
