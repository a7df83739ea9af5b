//! A config that changes under `muster serve`.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::*;

const IN_FORCE: &str = "the changed config is in force";

fn start(server: &Server) {
    assert_eq!(
        server.send(server.request(Method::POST, "/api/v1/rounds").json(&json!({}))).status,
        201
    );
}

fn cells(round: &Value) -> Vec<String> {
    let cell =
        |cell: &Value| ["scenario", "host", "outcome"].map(|field| word(&cell[field])).join(" ");
    round["cells"].as_array().unwrap().iter().map(cell).collect()
}

#[test]
fn a_change_holds_for_later_rounds_and_an_open_one_keeps_its_config() {
    let project = project(
        "hosts.old.local = true
        scenarios = [{ name = 'long', run = 'sh hold.sh long' }, { name = 'next', run = 'true' }]",
    );
    let server = project.serve();
    start(&server);
    project.wait_until_held("long", 1);

    project.config("hosts.new.local = true\nscenarios = [{ name = 'next', run = 'false' }]");
    server.process.wait_until_it_says(IN_FORCE);
    start(&server);
    assert_eq!(cells(&server.ended(2)), ["next new failed"]);
    project.release("long");

    assert_eq!(cells(&server.ended(1)), ["long old passed", "next old passed"]);
}

#[test]
fn a_bad_config_leaves_the_old_in_force_until_it_is_mended() {
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'old', run = 'true' }]");
    let server = project.serve();

    let main = "hosts.here.local = true\n[project]\nname = 'shop'\nrepo = 'repo'\nscenarios = ['more/*.toml']";
    project.write("more/a.toml", "scenarios = [{ name = 'new', rnu = 'true' }]");
    project.write("muster.toml", main);
    server.process.wait_until_it_says("unknown key `rnu`");
    assert_says(&server.process.stderr(), &["the old stays in force", "a.toml:1"]);
    start(&server);
    assert_eq!(cells(&server.ended(1)), ["old here passed"]);

    project.write("more/a.toml", "scenarios = [{ name = 'new', run = 'true' }]");
    server.process.wait_until_it_says(IN_FORCE);
    project.write("more/b.toml", "scenarios = [{ name = 'newer', run = 'true' }]");
    eventually(|| (server.process.stderr().matches(IN_FORCE).count() == 2).then_some(()));
    start(&server);
    assert_eq!(cells(&server.ended(2)), ["new here passed", "newer here passed"]);
}

#[test]
fn a_host_that_stops_being_local_is_left_to_its_own_runner() {
    let config = |local| {
        format!("hosts.tower.local = {local}\nscenarios = [{{ name = 'unit', run = 'pwd' }}]")
    };
    let project = project(&config(true));
    let server = project.serve();
    server.process.wait_until_it_says("ready for jobs");

    project.config(&config(false));
    server.process.wait_until_it_says(IN_FORCE);
    start(&server);
    let _runner = project.runner("tower", &server);

    let folder = project.text(&server.ended(1)["cells"][0]["attempts"][0]["output"]);
    assert!(folder.starts_with(project.path("tower").to_str().unwrap()), "{folder}");
}
