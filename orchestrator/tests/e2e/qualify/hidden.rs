//! What an inherited failure must not hide.

use super::{evidence::TESTS, playing};
use crate::harness::*;

const NODE: &str = "
    hosts.here.local = true
    [[scenarios]]
    name = 'unit'
    run = 'node --test --test-reporter=junit --test-reporter-destination=report.xml'
    report = 'report.xml'";

/// In each suite, a test called `works` that passes or not.
fn suites(results: &[(&str, bool)]) -> String {
    let suite = |(name, passes): &(&str, bool)| {
        format!("describe('{name}', () => {{ it('works', () => ok({passes})); }});\n")
    };
    let imports = "import { describe, it } from 'node:test'; import { ok } from 'node:assert';\n";
    imports.to_owned() + &results.iter().map(suite).collect::<String>()
}

#[test]
fn a_test_does_not_inherit_the_failure_of_another_with_its_name() {
    let project = project(NODE);
    let file = "shop.test.mjs";
    project.commit(&[(file, &suites(&[("cart", false), ("cart", true), ("till", true)]))]);
    project.change("swap", &[(file, &suites(&[("cart", true), ("cart", true), ("till", false)]))]);
    project.change("twin", &[(file, &suites(&[("cart", false), ("cart", false), ("till", true)]))]);

    project.qualify(&["swap"]).assert(FAILED, "unit@here failed");
    project.qualify(&["twin"]).assert(FAILED, "unit@here failed");
}

#[test]
fn failures_are_all_compared_though_only_the_first_are_listed() {
    let project = project(TESTS);
    let names: Vec<String> = (10..35).map(|number| format!("tests/case{number}")).collect();
    let failing = names.iter().map(|name| (name.as_str(), "false"));
    project.commit(&Vec::from_iter(failing.chain([("tests/till", "true")])));
    project.change("better", &[("tests/case10", "true")]);
    project.change("swap", &[("tests/case34", "true"), ("tests/till", "false")]);

    project.qualify(&["better"]).assert(QUALIFIED, "unit@here failed");
    project.qualify(&["swap"]).assert(FAILED, "unit@here failed");
}

#[test]
fn a_package_that_no_longer_gets_to_write_its_report_is_not_green() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'sh cart.sh; sh till.sh', report = '*.tap' }]",
    );
    project.commit(&[
        ("cart.sh", r"printf '1..1\nnot ok - cart\n' >cart.tap"),
        ("till.sh", r"printf '1..1\nok - till\n' >till.tap"),
    ]);
    project.change("crashes", &[("till.sh", "exit 2")]);

    project.qualify(&["crashes"]).assert(INCONCLUSIVE, "unit@here failed");

    assert_says(&project.print(&["report"]), &["may hide another failure", "no longer run: till"]);
}

#[test]
fn allow_blocked_excuses_what_runs_after_the_failure_only_if_the_base_fails_that_too() {
    let config = "
        hosts.here.local = true
        scenarios = [
            { name = 'create', run = 'sh play.sh' },
            { name = 'edit', run = 'sh play.sh', continues = 'create', run_after_failure = true },
        ]
        suites.lenient = { scenarios = ['*'], allow_blocked = true }";
    let project = playing(config, &[("create-here", "x")]);
    let cells = "create@here failed, edit@here failed<create";
    project.change("bad", &[("edit-here", "x")]);

    project.qualify(&["bad", "--suite", "lenient"]).assert(INCONCLUSIVE, cells);

    project.git(&["merge", "bad"]);
    project.change("innocent", &[("README", "")]);
    project.qualify(&["innocent", "--suite", "lenient"]).assert(QUALIFIED, cells);
}

#[test]
fn the_sentence_owns_up_to_an_ungated_break_and_to_a_host_that_holds_the_verdict() {
    let config = "
        hosts.here.local = true
        hosts.sick = { local = true, health = 'false', max_wait = '1s' }
        scenarios = [
            { name = 'create', run = 'sh play.sh' },
            { name = 'edit', run = 'sh play.sh', continues = 'create' },
            { name = 'speed', run = 'sh play.sh', gate = false },
        ]
        suites.lenient = { scenarios = ['*'], allow_blocked = true }";
    let project = playing(config, &[("create-here", "x")]);
    project.change("slow", &[("speed-here", "x")]);
    let markdown = || project.print(&["report", "--format", "markdown"]);

    project.qualify(&["slow", "--suite", "lenient", "--host", "here"]);
    assert_says(&markdown(), &["qualified\n\nThe change breaks nothing that gates it, but"]);
    let junit = project.print(&["report", "--format", "junit"]);
    assert_says(&junit, &[r#"failures="0" errors="0""#, r#"message="does not count: "#]);

    project.qualify(&["slow", "--suite", "lenient"]);
    assert_says(&markdown(), &["inconclusive\n\nsick gave no result"]);
}
