//! `muster inspect`, which needs neither a config nor a database.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use crate::harness::*;

const PAGE: &str = "<!doctype html><title>Ferries</title>
    <button id=show onclick=\"late.hidden = false\">Show sold out</button>
    <article id=late hidden><h2>Midnight ferry</h2></article>";

const REQUEST: &str =
    "Keep the \"Midnight ferry\" event hidden until a button named \"Show sold out\" is clicked.";

fn site(page: &str) -> Project {
    let project = Project::new().with_private_cluster();
    project.write("site/index.html", page);
    project
}

fn plan(steps: Value) -> Value {
    json!({"viewport": {"width": 375, "height": 667}, "steps": steps})
}

fn reveal() -> Value {
    plan(json!([
        {"action": "assert-hidden", "locator": {"selector": "#late"}},
        {"action": "click", "locator": {"selector": "#show"}},
        {"action": "assert-visible", "locator": {"selector": "#late"}},
    ]))
}

#[track_caller]
fn inspect(project: &Project, site: &str, plan: &Value, more: &[&str], exit: i32) -> Value {
    project.write("plan.json", &format!("\u{feff}{plan}\r\n"));
    document(project.muster(&["inspect", site, "--plan", "plan.json"]).args(more), exit)
}

#[test]
fn a_pass_has_no_next_step_and_leaves_only_its_screenshots() {
    let project = site(PAGE);
    let receipt = inspect(&project, "site", &reveal(), &["--screenshots", "shots"], QUALIFIED);

    assert_eq!((word(&receipt["status"]), receipt.get("next")), ("passed", Some(&Value::Null)));
    let [before, after] = ["before", "after"]
        .map(|moment| fs::read(project.path(&format!("shots/step-02-{moment}.png"))).unwrap());
    assert!(before.starts_with(b"\x89PNG") && before != after);
    assert!(!project.path("state").exists());
    assert_eq!(fs::read_dir(project.path("tmp")).unwrap().count(), 0);

    let mut bound = reveal();
    bound["sha256"] = receipt["sha256"].clone();
    inspect(&project, "site", &bound, &[], QUALIFIED);
    project.write("site/more.txt", "another snapshot");
    assert_eq!(inspect(&project, "site", &bound, &[], BAD_INPUT)["errorCode"], "invalid_request");
}

#[test]
fn a_flattened_plan_is_refused_with_one_that_passes_unless_the_budget_ends() {
    let project = site(PAGE);
    let flattened = plan(json!([{"action": "click", "selector": "#show"}]));

    let refused = inspect(&project, "site", &flattened, &["--request", REQUEST], BAD_INPUT);
    assert_eq!([&refused["status"], &refused["next"]["kind"]], ["failed", "call"]);
    let next = &refused["next"]["plan"];
    assert_eq!(inspect(&project, "site", next, &["--request", REQUEST], QUALIFIED)["proves"], true);

    let last = inspect(&project, "site", &flattened, &["--final"], BAD_INPUT);
    assert_eq!((word(&last["next"]["kind"]), last["next"].get("plan")), ("answer", None));
}

#[test]
fn a_broken_page_gets_a_repair_with_or_without_a_plan() {
    let project = site(&PAGE.replace("= false", "= true"));
    let failed = inspect(&project, "site", &reveal(), &["--request", REQUEST], FAILED);
    assert_eq!(failed["steps"][2]["errorCode"], "visibility_mismatch");
    assert_eq!(failed["next"]["kind"], "repair");

    let given = ["inspect", "site", "--item", "Midnight ferry", "--control", "Show sold out"];
    assert_eq!(document(&mut project.muster(&given), FAILED)["next"]["kind"], "repair");
    project.write("site/index.html", PAGE);
    assert_says(&project.print(&given), &["✓ click", "Passed"]);
    document(project.muster(&given).args(["--starts", "visible"]), FAILED);
}

#[test]
fn a_url_is_inspected_and_one_that_is_down_decides_nothing() {
    let (project, server) = (Project::new(), Loopback::site(PAGE));
    inspect(&project, &server.url, &reveal(), &[], QUALIFIED);

    // Bound and not listening, so that no other test can be given the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let down = format!("http://{}", socket.local_addr().unwrap());
    assert_eq!(inspect(&project, &down, &reveal(), &[], INCONCLUSIVE)["errorCode"], "unreachable");
}

#[test]
fn a_page_at_a_url_that_crashes_its_tab_has_failed() {
    let server =
        Loopback::site("<script>for (const all = []; ; ) all.push(Array(1e6).fill(0.5))</script>");
    let receipt = inspect(&Project::new(), &server.url, &reveal(), &[], FAILED);
    assert_eq!(receipt["errorCode"], "unavailable");
}

#[test]
fn what_is_no_site_or_no_plan_is_refused_with_a_remedy() {
    let project = site(PAGE);
    project.write("plan.json", &reveal().to_string());
    fs::create_dir(project.path("linked")).unwrap();
    symlink("../site/index.html", project.path("linked/index.html")).unwrap();

    for (args, parts) in [
        (["absent", "--plan", "plan.json"], ["`absent` is not a site", "give the folder"]),
        (["linked", "--plan", "plan.json"], ["no index.html", "give the folder"]),
        (["file:///site", "--plan", "plan.json"], ["not an HTTP URL", "path of a folder"]),
        (["site", "--plan", "absent.json"], ["cannot read absent.json", "give --plan"]),
        (["site", "--request", "Make it blue."], ["nothing to test", "give --item"]),
    ] {
        assert_refused(project.muster(&["inspect"]).args(args), BAD_INPUT, &parts);
    }
}
