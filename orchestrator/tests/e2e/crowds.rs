//! What keeps a crowd of runners quick: claims and tokens in batches, and wake-ups for one host.

use std::{collections::HashSet, thread, time::Duration};

use muster_protocol::wire::{self, Identity, route};
use reqwest::Method;
use serde_json::json;

use crate::harness::{Simulated, project};

#[test]
fn each_job_goes_once_and_to_its_own_host_though_two_runners_ask_two_coordinators_for_it() {
    let hosts = Vec::from_iter((0..30).map(|number| format!("host-{number}")));
    let config: String = hosts.iter().map(|host| format!("hosts.{host}.slots = 2\n")).collect();
    let project = project(&format!(
        "{config}scenarios = [
            {{ name = 'build', run = 'true' }},
            {{ name = 'lint', run = 'true' }},
            {{ name = 'test', run = 'true', needs = [{{ scenario = 'build', host = 'host-0' }}] }},
        ]"
    ));
    let servers = [project.serve(), project.serve()];
    // Some hosts' two runners start at the same coordinator, and some at one each.
    let twice = [&hosts[..], &hosts[..15], &hosts[16..]].concat();
    let runners = Simulated::start(&project, &twice, &servers, Duration::from_millis(20));

    for round in servers.each_ref().map(|server| server.queue(&json!({}))) {
        assert_eq!(servers[0].ended(round)["verdict"], "qualified");
    }

    let deliveries = runners.deliveries();
    let given = HashSet::from_iter(deliveries.iter().map(|(job, host, _)| format!("{job} {host}")));
    let jobs: HashSet<String> =
        project.sql("select id || ' ' || host from jobs").into_iter().collect();
    assert_eq!((deliveries.len(), given), (2 * 3 * hosts.len(), jobs));
}

#[test]
fn requests_that_come_together_are_each_known_by_their_own_token() {
    let project = project(
        "hosts = { laptop = {}, tower = {} }\nscenarios = [{ name = 'unit', run = 'true' }]",
    );
    let server = project.serve();
    let holders = [
        (project.token("laptop"), "laptop"),
        (project.token("tower"), "tower"),
        (project.persons_token("tower", "operator"), "401 unauthorized"),
        ("made-up".into(), "401 unauthorized"),
    ];
    let known_as = |token: &str| {
        let request = server.request(Method::GET, route::IDENTITY).bearer_auth(token);
        let answer = server.send(request.header(wire::VERSION_HEADER, wire::VERSION));
        if answer.status == 200 { answer.json::<Identity>().host } else { answer.refusal() }
    };

    thread::scope(|scope| {
        for (token, name) in holders.iter().cycle().take(32) {
            scope.spawn(|| (0..10).for_each(|_| assert_eq!(known_as(token), *name)));
        }
    });
}

/// Without it a runner would still find its next job, but only by polling.
#[test]
fn the_end_of_a_job_wakes_its_own_host() {
    let project = project(
        "hosts = { laptop.local = true, tower.local = true }
        scenarios = [
            { name = 'build', run = 'true' },
            { name = 'lint', run = 'true', hosts = ['tower'] },
        ]",
    );
    let server = project.serve();

    let mut wakes = project.wakes_during(|| drop(server.ended(server.queue(&json!({})))));

    wakes.retain(|wake| wake != r#""all""#);
    wakes.sort();
    assert_eq!(wakes, ["laptop", "tower", "tower"].map(|host| json!({ "host": host }).to_string()));
}
