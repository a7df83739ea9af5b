//! Task sets, costs and comparisons.

use serde_json::{Value, json};

use crate::{
    compare::{SKILLED, with_cases},
    costs::{PRICED, with_history},
    harness::*,
};

/// The file `solved` lists the cases that pass, and `tokens` what each costs.
const SET: &str = "
    hosts.here = { local = true, slots = 4 }
    [[scenarios]]
    name = 'sums'
    cases = 'sums.csv'
    run = '''
        echo \"{\\\"tokens_in\\\": $(cat tokens)}\" >$MUSTER_MEASURES
        grep -qx $MUSTER_CASE solved'''
";

#[test]
fn a_set_leads_with_its_score_and_opens_into_the_cases_that_changed() {
    let project = with_cases(SET, 10);
    project.commit(&[("solved", "1\n2\n3\n4\n5\n6\n7\n8\n"), ("tokens", "100")]);
    project.round(&[]);
    project.commit(&[("solved", "1\n2\n3\n4\n5\n6\n8\n10\n"), ("tokens", "104")]);
    // A few cases give no score of the set's, and are not what the next round is set against.
    project.round(&["--case", "1"]);
    project.round(&[]);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/");
    assert_eq!(browser.text("#scores .score strong"), "80%");
    assert_says(&browser.text("#scores .score"), &["here", "8/10", "49% to 94%", "baseline 80%"]);
    assert_says(&browser.text(".heat tbody tr:last-child"), &["80%"]);
    browser.audit("home-scores");

    browser.open("/rounds/3");
    assert_eq!(
        (browser.text("main section h2").starts_with("Scores"), browser.count(".matrix tbody tr")),
        (true, 1)
    );
    browser.click("text=10 cases >> nth=-1");
    assert_says(&browser.text("#cases h2"), &["Since round 1, 1 stopped passing and 1 began to"]);
    let order =
        "[...document.querySelectorAll('#cases tbody th')].map((it) => it.innerText).join()";
    assert_eq!(browser.evaluate(order), "7,10,9,1,2,3,4,5,6,8");
    assert_says(&browser.text("#cases tbody td"), &["failed", "passed before"]);
    browser.audit("round-cases");
    browser.open("/rounds/3?set=sums&limit=2");
    browser.click("text=More cases");
    browser.sees("text=First cases");
    assert_eq!(browser.evaluate(order), "9,1");

    let history: Value = server.get("/api/v1/scenarios/sums").json();
    let point = &history["commits"][0]["points"][0];
    assert_eq!(json!([point["rate"]["runs"], point["baseline"]["level"]]), json!([10, 0.8]));
    let tokens =
        json!([point["measures"]["tokens_in"], point["measure_baselines"]["tokens_in"]["level"]]);
    // The baseline of the case that ran alone has that run too.
    assert_eq!(tokens, json!([104.0, 100.2]));
    browser.open("/scenarios/sums");
    assert_eq!(browser.text("#rate tbody tr"), "here 80% 80% ▼ fell");
    assert_eq!(browser.text("#measure-tokens_in + div tbody tr"), "here 100 104");
    assert_eq!(
        ["#rate .band", "#measure-tokens_in + div .band"].map(|css| browser.count(css)),
        [1, 1]
    );
    browser.audit("scenario-set");
}

#[test]
fn a_scenario_that_costs_more_is_marked_in_its_round_and_in_the_heat_map() {
    let project = with_history(PRICED);
    project.commit(&[("price", "200")]);
    assert_eq!(project.round(&[]).findings(), ["costlier of unit on here"]);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/");
    assert_says(&browser.text(".heat tbody tr:first-child td"), &["costlier"]);
    browser.open("/rounds/4");
    assert_says(&browser.text(".tile[data-finding='1']"), &["costlier"]);
    browser.audit("round-costlier");
}

#[test]
fn a_comparison_has_a_page_with_score_against_time_and_no_verdict() {
    let project = with_cases(SKILLED, 12);
    let compared = document(&mut project.muster(&["compare", "laptop/q2", "laptop/q4"]), QUALIFIED);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/rounds");
    assert_says(&browser.text(".rows .status"), &["compared"]);
    browser.click(".rows a");

    assert_eq!(browser.text("#sentence"), word(&compared["sentence"]));
    assert_says(&browser.text("#contenders"), &["laptop/q2 33%", "laptop/q4 92%"]);
    let heights = "[...document.querySelectorAll('.dot')].map((it) => it.lastElementChild.textContent + it.querySelector('circle').getAttribute('cy')).join()";
    assert_eq!(browser.evaluate(heights), "laptop/q48.3%,laptop/q266.7%");
    browser.audit("comparison");
    browser.click("text=See every run");
    browser.sees("h1:has-text('Round 1'):has-text('compared')");
    assert_eq!(browser.count("#findings"), 0);
}
