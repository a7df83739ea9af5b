//! Buttons on a link that is slow or down, pauses, and stopping a bisection.

use reqwest::Method;
use serde_json::json;

use crate::harness::*;

const FLEET: &str = "
    hosts = { here.local = true, spare = { local = true, required = false } }
    scenarios = [{ name = 'unit', run = 'test ! -e bug || { sh hold.sh $MUSTER_HOST; false; }' }]
";

#[test]
fn a_round_says_that_it_waits_for_a_paused_host_and_where_its_job_went() {
    let project = project(FLEET);
    project.round(&[]);
    project.commit(&[("bug", "")]);
    project.release("here");
    project.release("spare");
    project.round(&[]);
    for host in ["here", "spare"] {
        std::fs::remove_file(project.path(&format!("tmp/{host}.released"))).unwrap();
    }
    let server = project.serve();
    let round = server.queue(&json!({}));
    let running = |host| eventually(|| project.host(host)["jobs"][0]["job"].as_u64());
    let browser = &mut server.browser();

    running("here");
    running("spare");
    browser.open("/hosts");
    let question = |browser: &mut Browser, host| {
        browser.evaluate(&format!("document.getElementById('pause-{host}').dataset.confirm"))
    };
    assert_says(word(&question(browser, "here")), &["They start again if it resumes within 15m"]);
    assert_says(word(&question(browser, "spare")), &["It is optional, so rounds end without it"]);
    let mut stopped = 0;
    for command in ["pause", "resume", "pause"] {
        stopped = if command == "pause" { running("here") } else { stopped };
        server.send(server.request(Method::POST, &format!("/api/v1/hosts/here/{command}"))).text();
    }

    browser.open(&format!("/rounds/{round}"));
    assert_says(&browser.text(".outage"), &["Waiting for here, since it is paused."]);
    assert_eq!(browser.text("#scenario-unit td"), "waiting since it is paused");
    assert_eq!(browser.count("#findings"), 0);
    browser.audit("round-waiting");
    browser.open("/rounds");
    assert_says(&browser.text(".rows li"), &["running, 0 of 2 jobs done"]);
    browser.open(&format!("/jobs/{stopped}"));
    assert_says(
        &browser.text("main"),
        &["stopped", "It did not finish, since its host was paused"],
    );
    browser.audit("job-stopped");
    browser.click("#ending a");
    browser.sees(".callout:has-text('Waiting for here, since it is paused')");

    // What the other host shows is not said of this one.
    project.release("spare");
    browser.open(&format!("/rounds/{round}"));
    browser.sees("#findings:has-text('unit still fails on spare (no result on here)')");
}

#[test]
fn a_second_click_does_nothing_and_a_failed_action_is_told() {
    let project = project(FLEET);
    project.commit(&[("bug", "")]);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/hosts");
    browser.click("#pause-spare");
    browser.sees("#host-spare .badge:text('paused')");
    browser.click_again();
    assert_eq!(browser.count("[aria-busy]"), 0);
    assert_eq!(project.host("spare")["state"], "paused");

    // The round's page never comes, as if the link were very slow.
    browser.open("/");
    browser.evaluate("navigation.onnavigate = (event) => { event.preventDefault(); document.body.id = 'leaving' }; 0");
    browser.click("#start");
    browser.sees("#leaving");
    browser.click_again();
    browser.evaluate("refresh()");
    assert_eq!(project.sql("select number::text from rounds"), ["1"]);

    browser.open("/rounds/1");
    browser.set_connected(false);
    browser.click("#cancel");
    browser.sees("#connection-notice:has-text('out of date')");
    browser.set_connected(true);
    browser.sees("#connection-notice:empty");
    assert_says(&browser.text("#notice"), &["“Cancel” did not work: Muster does not answer"]);
}

#[test]
fn a_bisection_has_a_stop_of_its_own_and_its_probes_lead_back() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'test ! -e $TMPDIR/slow || sh hold.sh probe; test ! -e bug' }]",
    );
    project.round(&[]);
    for files in [&[][..], &[("bug", "")], &[]] {
        project.commit(files);
    }
    project.round(&[]);
    project.write("tmp/slow", "");
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/scenarios/unit");
    assert_eq!(
        (browser.text("#rate .event"), browser.count(".role.culprit")),
        ("0/3 found at".into(), 0)
    );
    browser.open("/rounds/2");
    browser.click("#bisect");
    project.wait_until_held("probe", 1);
    browser.click("#sub-rounds a:has-text('bisection')");
    browser.sees("h1:has-text('Round 4')");
    browser.audit("round-probe");
    browser.click("text=a probe for >> a");
    browser.click("#bisections #stop");

    browser.sees("#bisect");
    assert_eq!(server.ended(4)["state"], "cancelled");
    assert_eq!(server.ended(2)["verdict"], "failed");
    Census::of(project.holders("probe")).assert_ended();
    assert_eq!(project.sql("select count(*)::text from rounds"), ["4"]);
}
