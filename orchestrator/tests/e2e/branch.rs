//! How the branch stands when its suites run at different times.

use serde_json::Value;

use crate::harness::*;

const FLEET: &str = "
    hosts = { here.local = true, away.required = false }
    scenarios = [
        { name = 'quick', run = 'true' },
        { name = 'slow', run = 'test ! -e bug -a ! -e $TMPDIR/outage' },
        { name = 'later', run = 'true', needs = ['slow'] },
    ]
    suites = { quick.scenarios = ['quick'], nightly.scenarios = ['slow', 'later'], root.scenarios = ['slow'] }
";

#[test]
fn a_failure_stands_until_its_scenario_has_run_again_in_any_suite() {
    let project = project(FLEET);
    let server = project.serve();
    let stands = || {
        let branch: Value = server.get("/api/v1/branch").json();
        let findings = branch["standings"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["findings"].as_array().unwrap());
        let open: Vec<_> = findings.filter_map(|finding| finding["scenario"].as_str()).collect();
        format!(
            "{} by round {}, open: {}",
            word(&branch["verdict"]),
            branch["standings"][0]["round"],
            open.join("+")
        )
    };

    project.round(&["--suite", "nightly"]);
    assert_eq!(stands(), "qualified by round 1, open: ");
    let home = server.get("/");
    assert_eq!(
        (home.text().matches("spot passed").count(), home.text().matches("spot ").count()),
        (2, 2)
    );

    project.commit(&[("bug", "")]);
    project.round(&["--suite", "nightly"]);
    project.round(&["--suite", "quick"]);
    assert_eq!(stands(), "failed by round 2, open: slow");

    project.git(&["rm", "bug"]);
    project.commit(&[]);
    project.round(&["--suite", "quick"]);
    assert_eq!(stands(), "inconclusive by round 2, open: slow");
    assert_says(
        server.get("/").text(),
        &["main is not proven", "slow broke on here, and has not run on the newest commit"],
    );

    project.round(&[]);
    assert_eq!(stands(), "qualified by round 6, open: ");

    // The root is mended, but what it blocked has still not run on this commit.
    project.commit(&[]);
    project.write("tmp/outage", "");
    project.round(&["--suite", "nightly"]);
    std::fs::remove_file(project.path("tmp/outage")).unwrap();
    project.round(&["--suite", "root"]);
    assert_eq!(stands(), "inconclusive by round 7, open: ");
}

#[test]
fn a_deployment_that_breaks_twice_has_two_change_points() {
    let project = project(
        "hosts.here = { local = true, activate = 'true', variants = { big = {}, small = {} } }
        deploy.run = 'test $(cat builds) = yes'
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    for builds in ["yes", "no", "yes", "no"] {
        project.commit(&[("builds", builds)]);
        project.round(&[]);
    }

    assert_eq!(project.serve().get("/scenarios/deploy").text().matches("▼ fell").count(), 2);
}

#[test]
fn what_a_health_check_printed_is_a_link_away() {
    let project = project(
        "hosts = { here.local = true, spare = { local = true, required = false, health = 'echo no GPU; exit 7' } }
        scenarios = [{ name = 'unit', run = 'sh hold.sh unit' }]",
    );
    let server = project.serve();
    let round = project.start_round(&[]);
    let output = eventually(|| {
        Some(project.host("spare")["sickness"]["output"].take()).filter(Value::is_string)
    });
    project.release("unit");

    assert_eq!(Round::printed_by(round).document["hosts"][1]["fault"]["output"], output);
    assert_eq!(project.text(&output), "no GPU\n");
    for page in ["/hosts", "/rounds/1"] {
        assert_says(server.get(page).text(), &[word(&output)]);
    }
}
