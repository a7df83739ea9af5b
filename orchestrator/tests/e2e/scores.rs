//! Plain noisy scenarios, judged and reported together.

use quick_junit::TestCaseStatus;
use serde_json::json;

use crate::harness::*;

const PROMPTS: usize = 20;

/// Each prompt has passed in ten rounds. It fails on the attempts of which `fails` holds, where
/// `n` is the attempt's number and `i` the prompt's.
fn prompts(fails: &str) -> Project {
    let scenario = |i| format!("{{ name = 'p{i}', noisy = true, run = 'sh prompt.sh {i}' }}");
    let scenarios = Vec::from_iter((0..PROMPTS).map(scenario)).join(", ");
    let project =
        project(&format!("hosts.here = {{ local = true, slots = 2 }}\nscenarios = [{scenarios}]"));
    let row = |at| format!("{},abc1234,here,p{},pass\n", 1 + at / PROMPTS, at % PROMPTS);
    let rows = String::from_iter((0..10 * PROMPTS).map(row));
    project.write("past.csv", &format!("round,commit,host,scenario,outcome\n{rows}"));
    project.print(&["ingest", "past.csv"]);
    project.commit(&[("prompt.sh", "true")]);
    let script = format!("i=$1 n=$MUSTER_ATTEMPT; exit $(({fails}))");
    project.change("change", &[("prompt.sh", &script)]);
    project
}

fn junit(project: &Project) -> quick_junit::Report {
    quick_junit::Report::deserialize_from_str(&project.print(&["report", "--format", "junit"]))
        .unwrap()
}

#[test]
fn a_fall_that_retries_would_hide_is_one_finding_in_every_format() {
    let project = prompts("(i + n) % 2");

    let round = project.qualify(&["change"]);

    let [finding] = &round.document["findings"].as_array().unwrap()[..] else {
        panic!("{:?}", round.findings())
    };
    assert_eq!(
        (round.exit, json!(["class", "scenario", "pooled"].map(|field| &finding[field]))),
        (FAILED, json!(["regression", null, true]))
    );
    let fallen = finding["scenarios"].as_array().unwrap().len();
    assert!(fallen >= PROMPTS / 2, "{finding}");

    let headline = format!("{fallen} scenarios fell on here");
    assert_says(
        &project.print(&["report"]),
        &[
            "noisy scenarios on here  50% (10/20)  30% to 70%    100%\n",
            &format!("regression: {headline}\n"),
            "  passed     10 of 20 first attempts\n  baseline   200 of 200\n  control    ",
        ],
    );
    assert_says(
        &project.print(&["report", "--format", "markdown"]),
        &[": failed\n\n| First attempts |", &format!("- **regression**: {headline}\n  - ")],
    );
    let junit = junit(&project);
    let score = &junit.test_suites[0].test_cases[0];
    assert_eq!((junit.failures, junit.errors, &*score.name), (1, 0, "score of noisy scenarios"));
    let TestCaseStatus::NonSuccess { message, .. } = &score.status else { panic!("{score:?}") };
    assert_eq!(message.as_deref(), Some(&*headline));
}

#[test]
fn on_the_branch_accepting_one_of_the_scenarios_that_fell_together_accepts_them_all() {
    let project = prompts("(i + n) % 2");
    assert_eq!(project.round(&[]).exit, QUALIFIED);
    project.git(&["merge", "change"]);
    assert_eq!(project.round(&[]).findings(), ["regression on here"]);

    project.print(&["accept", "p0"]);

    assert_eq!(project.round(&[]).exit, QUALIFIED);
}

#[test]
fn so_does_accepting_one_of_those_that_drifted_together() {
    let project = prompts("$(test -e $TMPDIR/weak; echo $?) == 0 && (i + n) % 2");
    project.git(&["merge", "change"]);
    assert_eq!(project.round(&[]).exit, QUALIFIED);
    project.write("tmp/weak", "");
    assert_eq!(project.round(&[]).findings(), ["drift on here"]);

    project.print(&["accept", "p0"]);

    assert_eq!(project.round(&[]).exit, QUALIFIED);
}

#[test]
fn flakes_share_a_line_and_a_qualified_round_says_what_it_would_have_caught() {
    let project = prompts("i < 2 && n == 1");

    assert_eq!(project.qualify(&["change"]).exit, QUALIFIED);

    let [text, markdown] =
        ["text", "markdown"].map(|it| project.print(&["report", "--format", it]));
    for report in [&text, &markdown] {
        assert_says(report, &["90% (18/20)", "a fall by ", "~ flaky", "18 passed, 2 flaky"]);
        let lines = report.lines().filter(|line| line.contains("p0 (") && line.contains("p1 ("));
        assert_eq!((lines.count(), report.matches("✓ passed").count()), (1, 18), "{report}");
    }
    let junit = junit(&project);
    let [score, flaky, ..] = &junit.test_suites[0].test_cases[..] else { panic!("{junit:?}") };
    assert_says(score.system_out.as_deref().unwrap(), &["Score: 90%", "Would have caught: a fall"]);
    assert!(
        matches!(&flaky.status, TestCaseStatus::Success { flaky_runs } if flaky_runs.len() == 1)
    );
}
