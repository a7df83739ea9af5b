//! `muster bisect` on a real repository.

use serde_json::{Value, json};

use crate::harness::*;

/// After the commit that adds `worn`, three runs in four fail.
const WEARING: &str = "
    hosts.here.local = true
    deploy.run = 'test ! -e unbuildable'
    [[scenarios]]
    name = 'unit'
    noisy = true
    run = 'test ! -e worn || { echo >>$TMPDIR/runs; test $(($(wc -l <$TMPDIR/runs) % 4)) = 0; }'
";

/// Eight commits after the good one. Gives all nine.
fn history(project: &Project, worn: usize, unbuildable: usize) -> Vec<String> {
    let commit = |index| {
        std::fs::remove_file(project.path("repo/unbuildable")).ok();
        let files = [(worn, "worn"), (unbuildable, "unbuildable")];
        project.commit(&Vec::from_iter(
            files.iter().filter(|(at, _)| *at == index).map(|(_, name)| (*name, "")),
        ))
    };
    (0..9).map(commit).collect()
}

fn bisect(project: &Project, exit: i32, good: &str) -> Value {
    let mut command =
        project.muster(&["bisect", "unit", "--json", "--good", good, "--bad", "HEAD"]);
    let found = Round::printed_by(Process::start(&mut command));
    assert_eq!(found.exit, exit, "{:#}", found.document);
    found.document
}

#[test]
fn a_rate_that_falls_short_of_zero_is_traced_to_its_commit_and_the_runs_are_kept() {
    let project = project(WEARING);
    let commits = history(&project, 6, 3);

    let found = bisect(&project, FAILED, &commits[0]);
    assert_eq!(found["culprit"], commits[6]);
    assert!(found["probability"].as_f64() > Some(0.9));

    let again = bisect(&project, FAILED, &commits[0]);
    assert_eq!(
        json!([again["culprit"], again["runs"], again["reused"]]),
        json!([commits[6], 0, found["runs"]])
    );
    assert_refused(&mut project.muster(&["accept", "unit"]), BAD_INPUT, &["no history"]);
}

#[test]
fn a_commit_that_will_not_deploy_beside_the_fall_leaves_a_range() {
    let project = project(WEARING);
    let commits = history(&project, 5, 5);

    let found = bisect(&project, INCONCLUSIVE, &commits[0]);

    assert_eq!(found["culprit"], Value::Null);
    let candidates = found["candidates"].as_array().unwrap();
    let candidates: Value =
        candidates.iter().map(|one| json!([one["commit"], one["testable"]])).collect();
    assert_eq!(candidates, json!([[commits[5], false], [commits[6], true]]));
}

#[test]
fn the_good_commit_must_come_first() {
    let project = project(WEARING);
    let mut backwards = project.muster(&["bisect", "unit", "--good", "HEAD", "--bad", "HEAD~"]);
    assert_refused(&mut backwards, BAD_INPUT, &["`HEAD` does not come before `HEAD~`"]);
}

#[test]
fn a_host_that_can_deploy_nothing_rules_out_no_commit() {
    let project =
        project(&format!("hosts.broken = {{ local = true, deploy.run = 'false' }}\n{WEARING}"));
    let commits = history(&project, 6, usize::MAX);

    assert_eq!(bisect(&project, FAILED, &commits[0])["culprit"], commits[6]);
}

/// Of its cases, `never` fails, and `stuck` cannot run. The others pass, except that after the
/// commit that adds `worn` they run `worn`.
fn task_set(worn: &str) -> Project {
    let project = project(&format!(
        "hosts.here.local = true
        [[scenarios]]
        name = 'before'
        cases = 'cases.csv'
        run = 'test $MUSTER_CASE != stuck'
        [[scenarios]]
        name = 'unit'
        continues = 'before'
        run = '''
            echo $MUSTER_CASE >>$TMPDIR/cases; echo $MUSTER_ROUND >>$TMPDIR/rounds
            test $MUSTER_CASE != never && {{ test ! -e worn || {worn}; }}
        '''"
    ));
    project.write("cases.csv", "id\nnever\nstuck\na\nb\nc\nd\n");
    project
}

#[test]
fn a_fall_in_the_score_of_a_set_is_traced_with_several_cases_in_a_round() {
    // Each case fails every other time.
    let project = task_set("test $(($(grep -cx $MUSTER_CASE $TMPDIR/cases) % 2)) = 0");
    let commits = history(&project, 6, usize::MAX);

    let found = bisect(&project, FAILED, &commits[0]);

    assert_eq!(json!([found["culprit"], found["cases"]]), json!([commits[6], 6]));
    let runs = project.notes("rounds");
    assert_eq!(found["runs"], runs.len());
    assert!(runs.len() > 2 * runs.chunk_by(PartialEq::eq).count(), "{runs:?}");

    let mut again = project.muster(&["bisect", "unit", "--good", &commits[0], "--bad", "HEAD"]);
    let printed = String::from_utf8(again.output().unwrap().stdout).unwrap();
    let culprit = &commits[6][..7];
    assert_says(&printed, &[&format!("The score of unit fell at {culprit}, after 0 runs")]);
}

#[test]
fn one_broken_case_is_traced_from_stored_rounds_without_running_one_that_never_passes() {
    let project = task_set("test $MUSTER_CASE != c");
    let good = project.commit(&[]);
    project.round(&["--repeat", "5"]);
    let commits = history(&project, 3, usize::MAX);
    project.round(&[]);
    let stored = project.notes("cases").len();

    let found = bisect(&project, FAILED, &good);

    assert_eq!(json!([found["culprit"], found["reused"]]), json!([commits[3], stored]));
    let probed = project.notes("cases").split_off(stored);
    assert!(!probed.iter().any(|case| case == "never"), "{probed:?}");
    assert!(2 * probed.iter().filter(|case| *case == "c").count() > probed.len(), "{probed:?}");
}
