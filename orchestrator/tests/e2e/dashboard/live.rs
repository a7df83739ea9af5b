//! Pages that follow the work, and buttons that steer it.

use crate::harness::*;

const FLEET: &str = "
    hosts.here.local = true
    scenarios = [
        { name = 'first', run = 'echo warming up; sh hold.sh first; echo warm; sh hold.sh last' },
        { name = 'second', run = 'sh hold.sh second', needs = ['first'] },
    ]
";

#[test]
fn a_round_fills_in_without_a_reload_and_can_be_cancelled_and_rerun() {
    let project = project(FLEET);
    let server = project.serve();
    let (browser, follower) = (&mut server.browser(), &mut server.browser());

    browser.open("/");
    browser.click("text=Start a round");
    browser.sees("#scenario-first .tile.running");
    let loads = browser.loads();
    browser.audit("round-running");

    follower.open("/");
    assert_says(&follower.text("#open"), &["Round 1", "running, 0 of 2 jobs done"]);
    follower.audit("home-running");
    follower.click("#open a");
    follower.click(".tile.running");
    follower.sees(".terminal:has-text('warming up')");
    follower.evaluate("{ const { firstChild: text } = document.querySelector('.terminal'); getSelection().setBaseAndExtent(text, 0, text, 7) }");
    project.release("first");
    follower.sees(".terminal:has-text('warming up warm')");
    assert_eq!(follower.evaluate("String(getSelection())"), "warming");
    follower.audit("job");

    browser.evaluate("document.getElementById('cancel').focus()");
    project.release("last");
    browser.sees("#scenario-first .tile.passed");
    browser.sees("#scenario-second .tile.running");
    follower.sees("#attempts:has-text('passed')");
    project.wait_until_held("second", 1);

    // The focus has outlasted those updates.
    browser.press("Enter");
    browser.sees("h1:has-text('cancelled')");
    assert_eq!(browser.text("#scenario-second .word"), "cancelled");
    assert_eq!(browser.loads(), loads);
    assert_eq!(server.ended(1)["state"], "cancelled");
    Census::of(project.holders("second")).assert_ended();
    browser.audit("round-cancelled");

    project.release("second");
    browser.click("#rerun");
    browser.sees("h1:has-text('Round 2'):has-text('qualified')");
}

#[test]
fn a_host_is_paused_and_resumed_by_keyboard_and_a_lost_server_is_noticed() {
    let project = project(FLEET);
    let server = project.serve();
    let browser = &mut server.browser();
    browser.open("/hosts");

    for key in ["Tab", "Enter", "Tab", "Tab", "Enter"] {
        browser.press(key);
    }
    browser.sees("#pause-here[aria-disabled]:focus");
    assert_eq!(project.host("here")["state"], "paused");
    browser.press("Tab");
    browser.press("Enter");
    browser.sees("#resume-here[aria-disabled]:focus");
    assert_eq!(project.host("here")["state"], "idle");

    browser.click("#theme");
    browser.open("/hosts");
    assert_eq!(browser.evaluate("getComputedStyle(document.documentElement).colorScheme"), "dark");

    server.process.press_ctrl_c();
    browser.sees("#notice:has-text('out of date')");
}

#[test]
fn a_regression_is_bisected_at_the_press_of_a_button_and_its_tests_and_output_are_shown() {
    let project = project(
        "hosts.here.local = true
        deploy.run = 'true'
        scenarios = [{ name = 'unit', run = 'sh unit.sh | tee report.tap', report = 'report.tap' }]",
    );
    let good = project.commit(&[("unit.sh", "echo 1..60; seq 60 | sed 's/.*/ok & - sum &/'")]);
    project.round(&[]);
    let broken = "echo 1..60; seq 59 | sed 's/.*/ok & - sum &/'; echo not ok 60 - carry";
    let commits = [&[][..], &[("unit.sh", broken)], &[]].map(|files| project.commit(files));
    project.round(&[]);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/hosts");
    // The control came last.
    assert_says(&browser.text("#host-here"), &[&format!("Deployed {good:.7}")]);
    browser.open("/rounds/2");
    browser.click("#bisect");
    browser.sees(&format!("#bisections h3:has-text('fell at {:.7}')", commits[1]));
    assert_eq!(browser.count("#bisect"), 0);
    let again = server.request(reqwest::Method::POST, "/api/v1/rounds/2/bisect");
    assert_eq!(server.send(again).refusal(), "409 nothing_to_bisect");

    browser.click(".tile.failed");
    assert_says(&browser.text("#tests li"), &["failed carry"]);
    assert_says(&browser.text("#output .card"), &["not ok 60 - carry"]);
    assert_says(&browser.text("#output .card + .card"), &["round 1", "ok 60 - sum 60"]);
    browser.audit("attempt-tests");
    browser.click("text=More cases");
    browser.sees("text=First cases");
    assert_eq!(browser.text("#tests li"), "passed sum 20");

    // A later round with the same regression has nothing new to search for.
    project.commit(&[]);
    browser.open(&format!("/rounds/{}", project.round(&[]).document["round"]));
    assert_says(&browser.text("#finding-1"), &[&format!("Bisected to {:.7}", commits[1])]);
    assert_eq!(browser.count("#bisect"), 0);
    let markdown = project.print(&["report", "--format", "markdown"]);
    assert_says(&markdown, &[&format!("culprit: {:.7}", commits[1])]);
}

#[test]
fn output_shows_as_in_a_terminal_and_holds_still_for_a_reader_even_in_a_rerun() {
    let project =
        project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'sh unit.sh' }]");
    project.commit(&[(
        "unit.sh",
        r"test -e $TMPDIR/failed || { touch $TMPDIR/failed; exit 1; }
        seq 200; printf '%s%%\r' $(seq 60); printf '\nLoading the model...'; sh hold.sh loading
        echo; seq 100000 120000; sh hold.sh end",
    )]);
    let server = project.serve();
    let round = server.queue(&serde_json::json!({}));
    let browser = &mut server.browser();

    browser.open(&format!("/rounds/{round}"));
    browser.click(".tile:has-text('running again')");
    browser.sees(".terminal:has-text('Loading the model...')");
    assert!(browser.text(".terminal").ends_with("199 200 60% Loading the model..."));

    browser.evaluate("document.querySelector('.terminal').scrollTop = 0");
    project.release("loading");
    let output = format!("/api/v1{}/output", word(&browser.evaluate("location.pathname")));
    eventually(|| server.get(&output).text().contains("120000").then_some(()));
    browser.evaluate("refresh()");
    assert!(browser.text(".terminal").starts_with("1 2 3"));

    browser.evaluate("document.querySelector('.terminal').scrollTop = 1e6");
    browser.sees(".terminal:has-text('120000')");
}
