//! What a change is shown to do: pass rates, tests, the proof and the guard's replay.

use serde_json::{Value, json};

use super::playing;
use crate::harness::*;

/// Each file of tests/ is one test: a script that passes by its exit status.
pub(super) const TESTS: &str = "
    hosts.here.local = true
    [[scenarios]]
    name = 'unit'
    report = 'unit.tap'
    run = '''
        for test in tests/*; do sh $test && echo \"ok - ${test#*/}\" || echo \"not ok - ${test#*/}\"; done >unit.tap
        echo 1..$(ls tests | wc -l) >>unit.tap'''";

#[test]
fn repeats_on_both_refs_show_a_rate_raised_and_a_fall_needs_no_history() {
    let project = playing(
        "hosts.here.local = true
        scenarios = [{ name = 'shaky', run = 'sh play.sh', noisy = true }, { name = 'sound', run = 'sh play.sh', noisy = true }]",
        &[("shaky-here", "xpxxxxxx")],
    );
    project.change("fix", &[("shaky-here", "p")]);
    project.change("harm", &[("sound-here", "pxxxxxxx")]);
    let shifts = |round: &Round| {
        let rates = round.document["comparison"]["rates"].as_array().unwrap().iter();
        json!(Vec::from_iter(rates.map(|it| json!([
            it["base"]["passes"],
            it["head"]["passes"],
            it["shift"]
        ]))))
    };

    let fix = project.qualify(&["fix", "--repeat", "8"]);
    assert_eq!((fix.exit, shifts(&fix)), (QUALIFIED, json!([[1, 8, "raised"], [8, 8, "unclear"]])));
    assert_says(
        &project.print(&["report"]),
        &["shaky: 1 of 8 on the base, 8 of 8 with the change; raised\n"],
    );

    let harm = project.qualify(&["harm", "--repeat", "8", "--scenario", "sound"]);
    assert_eq!(shifts(&harm), json!([[8, 1, "lowered"]]));
    assert_eq!(harm.findings(), ["regression of sound on here"]);
}

#[test]
fn tests_are_counted_for_each_ref_and_fewer_of_the_same_failures_are_inherited() {
    let project = project(TESTS);
    project.commit(&[
        ("tests/cart", "false"),
        ("tests/tax", "false"),
        ("tests/till", "true"),
        ("tests/vat", "true"),
    ]);
    project.change("better", &[("tests/cart", "true")]);
    project.git(&["switch", "--create", "mixed", "better"]);
    project.git(&["rm", "tests/vat"]);
    project.commit(&[("tests/till", "false")]);

    assert_eq!(project.qualify(&["better"]).findings(), ["inherited of unit on here"]);
    project.qualify(&["mixed"]).assert(FAILED, "unit@here failed");

    let markdown = project.print(&["report", "--format", "markdown"]);
    let tests = "### Tests\n\n- unit on here
  - base: 4 tests (2 passed, 2 failed, 0 skipped)
  - change: 3 tests (1 passed, 2 failed, 0 skipped)
  - newly failing: till
  - newly passing: cart
  - no longer run: vat\n";
    assert_says(&markdown, &[": failed\n\n- **failing**: unit fails on here", tests]);
}

#[test]
fn a_proof_holds_only_for_a_test_that_fails_without_the_change() {
    let project = project(TESTS);
    project.commit(&[("price", "9"), ("tests/old", "true")]);
    project.change("tested", &[("price", "10"), ("tests/price", "grep -x 10 price")]);
    project.change("untested", &[("price", "10"), ("tests/price", "test -e price")]);
    let prove = |head| project.qualify(&[head, "--prove", "tests/**"]);

    let tested = prove("tested");
    let proof = &tested.assert(QUALIFIED, "unit@here passed").document["comparison"]["proof"];
    assert_eq!(
        json!([proof["holds"], proof["files"], proof["failures"][0]["tests"]]),
        json!([true, ["tests/price"], ["price"]])
    );
    assert_eq!(project.of_each_round("purpose"), ["qualification", "proof", "base"]);

    prove("untested").assert(INCONCLUSIVE, "unit@here passed");
    assert_says(&project.print(&["report"]), &["tests were not shown to fail without it"]);
    assert_says(&project.print(&["report", "--format", "junit"]), &[r#"errors="1""#]);

    let refused = |pattern, part| {
        assert_refused(
            &mut project.muster(&["qualify", "tested", "--prove", pattern]),
            BAD_INPUT,
            &[part],
        );
    };
    refused("spec/**", "no file that matches spec/**");
    refused("[", "unclosed character class");
}

#[test]
fn a_failure_that_the_base_has_anyway_proves_no_new_test() {
    let project = project(TESTS);
    project.commit(&[("price", "9"), ("tests/old", "grep -x 10 price")]);
    project.change("fix", &[("price", "10"), ("tests/idle", "true")]);

    project.qualify(&["fix", "--prove", "tests/*"]).assert(INCONCLUSIVE, "unit@here passed");
}

#[test]
fn a_proof_holds_beside_an_inherited_failure() {
    let project = project(TESTS);
    project.commit(&[("price", "9"), ("tests/old", "false")]);
    project.change("fix", &[("price", "10"), ("tests/price", "grep -x 10 price")]);

    let round = project.qualify(&["fix", "--prove", "tests/*"]);

    let proof = &round.assert(QUALIFIED, "unit@here failed").document["comparison"]["proof"];
    assert_eq!(proof["failures"][0]["tests"], json!(["price"]));
}

#[test]
fn a_renamed_test_proves_nothing_by_clashing_with_its_old_self() {
    let project = project(TESTS);
    project.commit(&[("tests/old", "test $(ls tests | wc -l) = 1")]);
    project.git(&["switch", "--create", "renamed"]);
    project.git(&["mv", "tests/old", "tests/new"]);
    project.commit(&[("README", "")]);

    project.qualify(&["renamed", "--prove", "tests/*"]).assert(INCONCLUSIVE, "unit@here passed");
}

/// Refuses what `$REFUSES` holds for, and names its host in its reason.
const PLUGIN: &str = "export default { id: 'guard', register(api) {
    api.on('before_tool_call', ({ params }) => {
        const where = `${process.env.MUSTER_HOST}, token: ${process.env.MUSTER_TOKEN}`;
        if ($REFUSES) return { block: true, blockReason: `not on ${where}` };
    });
} };";

fn log(command: &str) -> String {
    let call =
        json!({"type": "toolCall", "id": "c", "name": "exec", "arguments": {"command": command}});
    let messages = [
        json!({"role": "user", "content": "tidy up"}),
        json!({"role": "assistant", "content": [call]}),
        json!({"role": "toolResult", "toolCallId": "c", "content": "done"}),
    ];
    messages.map(|message| format!("{}\n", json!({"type": "message", "message": message}))).concat()
}

#[test]
fn the_corpus_is_replayed_through_both_guards_on_a_host_and_a_broken_one_is_no_agreement() {
    let project = project(
        "hosts = { here.local = true, tower.deploy.run = 'false' }
        scenarios = [{ name = 'unit', run = 'true', hosts = ['here'] }]
        replay = { guard = 'guard/guard.toml', corpus = 'traces', host = 'tower' }",
    );
    project.write("traces/list.jsonl", &log("ls"));
    project.write("traces/old/remove.jsonl", &log("rm a"));
    let plugin = |refuses| PLUGIN.replace("$REFUSES", refuses);
    project.commit(&[
        ("guard/guard.toml", "command = ['node', '{{ adapter }}', 'index.mjs']"),
        ("guard/index.mjs", &plugin("false")),
    ]);
    project.change("strict", &[("guard/index.mjs", &plugin("params.command.startsWith('rm')"))]);
    project.change("crashes", &[("guard/index.mjs", "process.exit(3)")]);
    project.change("misspelt", &[("guard/guard.toml", "[budgte]")]);
    let server = project.serve();
    let _runner = project.runner("tower", &server);
    let replay = |head| -> Value {
        project.qualify(&[head]).assert(QUALIFIED, "unit@here passed").document["comparison"]["replay"].clone()
    };

    replay("strict");
    let difference = "old/remove.jsonl, turn 1, call 1 (exec): the base allows it; the change refuses it: not on tower, token: undefined";
    assert_says(
        &project.print(&["report"]),
        &["2 sessions replayed: 1 with another decision", difference],
    );

    let crashed = &replay("crashes")["result"];
    assert_eq!(json!([crashed["sessions"], crashed["unreplayed"]]), json!([0, 2]));
    assert_says(
        word(&replay("misspelt")["reason"]),
        &["guard/guard.toml of the head is wrong at line 1"],
    );
}
