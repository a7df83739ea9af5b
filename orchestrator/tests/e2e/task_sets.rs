//! Task sets, judged by their scores.

use serde_json::{Value, json};

use crate::harness::*;

/// A case passes unless the commit's file `fails` or the host's lists it.
pub const SUMS: &str = "
    hosts.here = { local = true, slots = 2 }
    [[scenarios]]
    name = 'sums'
    cases = 'sums.csv'
    run = '! grep -sqx $MUSTER_CASE fails $TMPDIR/fails'
";

/// Of its ten cases, `i` and `j` never pass.
pub fn sums(config: &str, nights: usize) -> Project {
    let project = project(config);
    project.write("sums.csv", &format!("id\n{}", lines("abcdefghij")));
    project.commit(&[("fails", &lines("ij"))]);
    for _ in 0..nights {
        assert_eq!(project.round(&[]).exit, QUALIFIED);
    }
    project
}

pub fn lines(letters: &str) -> String {
    letters.chars().map(|letter| format!("{letter}\n")).collect()
}

fn score(round: &Round) -> Value {
    let score = &round.document["scores"][0];
    json!(["scenario", "passes", "runs", "baseline"].map(|field| &score[field]))
}

/// How many attempts the case has had.
fn runs(round: &Round, case: &str) -> usize {
    let mut cells = round.document["cells"].as_array().unwrap().iter();
    cells.find(|cell| cell["case"] == case).unwrap()["attempts"].as_array().unwrap().len()
}

#[test]
fn a_set_qualifies_with_cases_that_never_pass_and_keeps_its_history_through_an_edit() {
    let project = sums(SUMS, 0);

    let first = project.round(&[]);
    assert_eq!((first.exit, first.findings()), (QUALIFIED, vec![]));
    assert_eq!((score(&first), runs(&first, "i")), (json!(["sums", 8, 10, null]), 1));

    assert_says(
        &project.print(&["report"]),
        &["no baseline yet", "QUALIFIED: 8 of 10 cases passed"],
    );

    project.write("sums.csv", &format!("id\n{}", lines("kjihgfe")));
    project.commit(&[("fails", &lines("j"))]);
    let second = project.round(&[]);

    assert_eq!((second.exit, score(&second)), (QUALIFIED, json!(["sums", 6, 7, 4.0 / 6.0])));
    let score = &second.document["scores"][0];
    assert_eq!(json!([score["started_passing"], score["without_baseline"]]), json!([["i"], 1]));
    assert_says(&project.print(&["report"]), &["Started to pass in sums on here: i."]);
}

#[test]
fn cases_that_break_are_one_regression_until_a_person_accepts_it() {
    let project = sums(SUMS, 3);
    project.commit(&[("fails", &lines("abcdefij"))]);

    let fall = project.round(&[]);

    assert_eq!((fall.exit, fall.findings()), (FAILED, vec!["regression of sums on here".into()]));
    assert_eq!((score(&fall), runs(&fall, "i")), (json!(["sums", 2, 10, 0.8]), 1));
    assert_eq!(fall.document["findings"][0]["cases"], json!(["a", "b", "c", "d", "e", "f"]));
    assert_eq!(project.of_each_round("purpose")[3..5], ["qualification", "control"]);

    assert_eq!(project.round(&[]).exit, FAILED);
    project.print(&["accept", "sums"]);
    let accepted = project.round(&[]);
    assert_eq!((accepted.exit, score(&accepted)), (QUALIFIED, json!(["sums", 2, 10, null])));
}

#[test]
fn with_no_history_a_change_is_compared_with_its_base_case_by_case() {
    let project = sums(SUMS, 0);
    project.change("innocent", &[("README", "")]);
    project.change("bad", &[("fails", &lines("cij"))]);

    let innocent = project.qualify(&["innocent"]);
    assert_eq!((innocent.exit, score(&innocent)), (QUALIFIED, json!(["sums", 8, 10, 0.8])));

    let bad = project.qualify(&["bad"]);
    assert_eq!((bad.exit, bad.findings()), (FAILED, vec!["regression of sums on here".into()]));
    assert_eq!(bad.document["findings"][0]["cases"], json!(["c"]));
}

#[test]
fn a_score_below_its_minimum_fails_unless_cases_were_left_out() {
    let project = sums(&format!("{SUMS}min_score = 0.9"), 0);

    let low = project.round(&[]);

    assert_eq!((low.exit, low.findings()), (FAILED, vec!["failing of sums on here".into()]));
    assert_says(word(&low.document["findings"][0]["summary"]), &["8 of 10", "90%"]);
    assert_eq!(project.round(&["--case", "a", "--case", "i"]).exit, QUALIFIED);
    assert_eq!(project.round(&["--scenario", "sums[a]", "--scenario", "sums[i]"]).exit, QUALIFIED);
}

#[test]
fn the_dashboard_shows_a_set_as_one_row_that_opens_into_its_cases() {
    let project = sums(SUMS, 3);
    project.commit(&[("fails", &lines("cij"))]);
    assert_eq!(project.round(&[]).exit, FAILED);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/");
    assert_says(&browser.text(".hero"), &["main is failing", "sums broke on here"]);
    assert_eq!([".spot.failed", ".spot.scored"].map(|css| browser.count(css)), [1, 1]);
    browser.click(".hero .button");
    assert_says(&browser.text("#scores"), &["sums", "here 70% 7/10", "baseline 80%", "regression"]);
    assert_eq!(browser.text("#cells .tile"), "failed finding 1 7 of 10 passed");

    browser.click("#cells .tile");
    browser.sees("#cases");
    assert_eq!(["#cases .tile", "#cases [data-finding]"].map(|css| browser.count(css)), [10, 1]);
    browser.audit("cases");
    browser.click("#cases [data-finding]");
    browser.sees("h1:has-text('sums[c] on here')");

    browser.click(".crumbs .name");
    browser.sees("#rate");
    assert_says(&browser.text("#rate"), &["80%", "70%", "fell"]);
}
