//! What pages say of the branch, and of one round against another.

use serde_json::{Value, json};

use crate::harness::*;

const FLEET: &str = "
    hosts.here.local = true
    scenarios = [
        { name = 'unit', run = 'test ! -e bug -a ! -e $TMPDIR/outage' },
        { name = 'later', run = 'true', needs = ['unit'] },
        { name = 'docs', run = '! rm $TMPDIR/hiccup' },
    ]
    suites = { code.scenarios = ['unit', 'later'], prose.scenarios = ['docs'] }
";

#[test]
fn a_tip_that_has_not_been_tested_is_not_called_qualified() {
    let project = project(FLEET);
    let tested = project.git(&["rev-parse", "HEAD"]);
    project.round(&[]);
    let server = project.serve();
    let browser = &mut server.browser();
    browser.open("/");
    browser.sees(".hero.passed h1:text('main is qualified')");

    let tip = (0..5).map(|_| project.commit(&[])).last().unwrap();
    browser.open("/");

    browser
        .sees(&format!("#untested:has-text('is untested: {tip:.7}'):has-text('5 commits later')"));
    assert_eq!(browser.text("h1"), format!("main was qualified at {tested:.7}"));
    assert_eq!(browser.count(".hero.passed"), 0);
    browser.audit("home-untested");
    browser.click("text=Test it");
    browser.sees("h1:has-text('Round 2'):has-text('qualified')");
    browser.open("/");
    browser.sees(".hero.passed h1:text('main is qualified')");
}

#[test]
fn the_tip_of_a_repository_that_is_a_url_is_fetched_to_tell() {
    let project = project("");
    let repo = format!("file://{}", project.path("repo").display());
    project
        .write("muster.toml", &format!("project = {{ name = 'shop', repo = '{repo}' }}\n{FLEET}"));
    project.round(&[]);
    let (tip, server) = (project.commit(&[]), project.serve());

    let untested = eventually(|| {
        Some(server.get("/api/v1/branch").json::<Value>()["untested_tip"].take())
            .filter(Value::is_object)
    });

    assert_eq!((&untested["commit"], &untested["ahead"]), (&json!(tip), &json!(1)));

    // The next fetch of its own is a minute away, but a round has fetched.
    project.commit(&[]);
    project.round(&[]);
    let branch: Value = server.get("/api/v1/branch").json();
    assert_eq!(
        json!([branch["tip_is_tested"], branch["commits"][0]["dropped"]]),
        json!([true, false])
    );
}

#[test]
fn a_failure_is_set_beside_the_last_good_commit_whatever_was_rerun_since() {
    let project = project(FLEET);
    project.round(&[]);
    let good = project.commit(&[]);
    project.round(&["--suite", "code"]);
    let server = project.serve();
    server.ended(server.rerun(1));
    project.commit(&[("bug", "")]);
    server.ended(server.queue(&json!({})));
    let browser = &mut server.browser();

    browser.open("/rounds/4");
    assert_eq!(
        browser.text("#compare option"),
        format!("Last good: round 2, {good:.7}, code, qualified")
    );
    browser.click(".tile.failed");
    assert_says(
        &browser.text(".pair > :nth-child(2) .caption"),
        &[&format!("round 2 at {good:.7}")],
    );
    browser.open("/rounds/4/differences");
    assert_eq!(browser.text("h1"), "Round 4 against round 2");

    browser.use_phone();
    assert!(browser.shows_whole(".differences li + li > :last-child"));
    assert_says(&browser.text(".differences li + li > :last-child"), &["Round 4", "failed"]);
}

#[test]
fn a_commit_has_one_verdict_once_its_suites_have_passed_what_had_failed() {
    let project = project(FLEET);
    project.write("tmp/outage", "");
    project.round(&[]);
    let server = project.serve();
    let verdicts = || {
        let branch: Value = server.get("/api/v1/branch").json();
        let rows = branch["commits"].as_array().unwrap().iter().map(|it| word(&it["verdict"]));
        format!("{}: {}", word(&branch["verdict"]), Vec::from_iter(rows).join(" "))
    };
    std::fs::remove_file(project.path("tmp/outage")).unwrap();

    project.round(&["--suite", "prose"]);
    assert_eq!(verdicts(), "failed: failed");
    project.round(&["--suite", "code"]);
    assert_eq!(verdicts(), "qualified: qualified");

    // It keeps that when the branch moves on, and the columns keep their order.
    project.commit(&[]);
    project.round(&["--suite", "prose"]);
    assert_eq!(verdicts(), "qualified: qualified qualified");
    assert_eq!(
        server.get("/api/v1/branch").json::<Value>()["scenarios"],
        json!(["unit", "later", "docs"])
    );
}

#[test]
fn many_rounds_hide_neither_a_fall_nor_part_of_a_commits_count_nor_a_blocked_host() {
    let project = project(FLEET);
    let server = project.serve();
    let run = || server.ended(server.queue(&json!({"suite": "code"})));
    run();
    let broken = project.commit(&[("bug", "")]);
    let attempts = |round: Value| round["cells"][0]["attempts"].as_array().unwrap().len();
    let failures: usize = (0..31).map(|_| attempts(run())).sum();
    let browser = &mut server.browser();

    browser.open("/scenarios/unit");
    assert_eq!(browser.text("#rate tbody tr"), format!("here 1/1 0/{failures} ▼ fell"));
    assert_eq!(browser.count(".pager"), 0);
    browser.open("/");
    assert_eq!(browser.count(".heat tbody tr"), 2);
    browser.open("/scenarios/later");
    assert_eq!(browser.text("#rate tbody tr"), "here 1/1 blocked");
    browser.audit("scenario-blocked");

    // A fall that is still open is told even once its commit has left the page.
    project.commit(&[]);
    run();
    browser.open("/scenarios/unit?limit=1");
    assert_says(
        &browser.text(".callout.open"),
        &["not yet mended", &format!("The culprit is {broken:.7}")],
    );
}

#[test]
fn a_flake_is_a_difference_and_the_page_follows_a_round_that_still_runs() {
    let project = project(&FLEET.replace("! rm", "sh hold.sh docs; ! rm"));
    project.release("docs");
    project.round(&[]);
    std::fs::remove_file(project.path("tmp/docs.released")).unwrap();
    project.write("tmp/hiccup", "");
    let server = project.serve();
    let round = server.queue(&json!({}));
    let browser = &mut server.browser();

    browser.open(&format!("/rounds/{round}/differences?with=1"));
    browser.sees(".differences li:has-text('docs'):has-text('pending')");
    let loads = browser.loads();
    project.release("docs");

    browser.sees(".differences li:has-text('docs'):has-text('flaky')");
    browser.sees("text=1 cell with another outcome, and 2 with the same");
    assert_eq!(browser.loads(), loads);
    project.print(&["host", "pause", "here"]);
    let [one, other] = [(); 2].map(|()| server.queue(&json!({})));
    let unrun: Value = server.get(&format!("/api/v1/rounds/{other}/differences?with={one}")).json();
    assert_eq!((&unrun["alike"], &unrun["unfinished"]), (&json!(0), &json!(3)));

    browser.click(".differences li:has-text('flaky') > :last-child a");
    browser.sees("h1:has-text('docs on here'):has-text('failed')");
}

#[test]
fn a_rewritten_branch_gets_no_innocent_commit_blamed() {
    let project = project(FLEET);
    let dropped = project.commit(&[]);
    project.round(&[]);
    project.git(&["reset", "--hard", "HEAD^"]);
    project.commit(&[("bug", "")]);
    let innocent = project.commit(&[]);
    let server = project.serve();
    let tip = || {
        eventually(|| {
            Some(server.get("/api/v1/branch").json::<Value>()["untested_tip"].take())
                .filter(Value::is_object)
        })
    };
    assert_eq!(tip()["ahead"], Value::Null);

    project.round(&[]);
    let fall = server.get("/api/v1/scenarios/unit").json::<Value>()["change_points"][0].take();
    assert_eq!((&fall["commit"], &fall["culprit"]), (&json!(innocent), &Value::Null));

    let browser = &mut server.browser();
    browser.open("/");
    assert_says(
        &browser.text(".heat th:has(.dropped)"),
        &[&format!("{dropped:.7} off the branch")],
    );
    assert_eq!(browser.count(".dropped"), 1);
    browser.audit("home-rewritten");
    browser.open("/scenarios/unit");
    assert_eq!(browser.text("#rate th:has(.dropped)"), format!("{dropped:.7} off the branch"));
    assert_eq!(browser.count("#rate .dropped"), 1);
    browser.audit("scenario-rewritten");

    project.git(&["reset", "--hard", &dropped]);
    assert_eq!(tip()["earlier_round"], 1);
}

#[test]
fn what_has_not_run_on_the_tip_is_named_even_in_a_checkout_without_the_branch() {
    let project = project(FLEET);
    project.git(&["switch", "--detach"]);
    project.git(&["branch", "--delete", "main"]);
    project.round(&[]);
    project.commit(&[]);
    let server = project.serve();
    eventually(|| server.get("/").text().contains("is untested").then_some(()));

    project.round(&["--suite", "prose"]);

    eventually(|| {
        server.get("/").text().contains("on this commit:</strong> unit and later.").then_some(())
    });
}

#[test]
fn a_fall_stays_open_through_a_round_that_its_host_missed() {
    let project = project(
        "hosts = { here.local = true, spare = { local = true, required = false } }
        scenarios = [{ name = 'unit', run = 'test ! -e bug -o $MUSTER_HOST = here' }]",
    );
    project.round(&[]);
    project.commit(&[("bug", "")]);
    project.round(&[]);
    project.print(&["host", "pause", "spare"]);
    project.commit(&[]);
    project.round(&[]).assert(QUALIFIED, "unit@here passed, unit@spare error");

    let history: Value = project.serve().get("/api/v1/scenarios/unit").json();

    let fall = &history["change_points"][0];
    assert_eq!((&fall["hosts"], &fall["open"]), (&json!(["spare"]), &json!(true)));
}
