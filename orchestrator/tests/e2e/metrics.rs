//! `/metrics`.

use std::collections::BTreeMap;

use reqwest::Method;

use crate::harness::*;

/// The values by their series.
fn scrape(server: &Server) -> BTreeMap<String, f64> {
    let sample = |line: &str| {
        let (series, value) = line.rsplit_once(' ').unwrap();
        (series.to_owned(), value.parse().unwrap())
    };
    server
        .get("/metrics")
        .text()
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(sample)
        .collect()
}

#[track_caller]
fn assert_values(metrics: &BTreeMap<String, f64>, expected: &[(&str, f64)]) {
    for (series, value) in expected {
        assert_eq!(metrics.get(&format!("muster_{series}")), Some(value), "{series}: {metrics:#?}");
    }
}

#[test]
fn metrics_show_the_hosts_and_the_work_that_waits_for_them() {
    let project = project(
        "hosts = { tower = {}, laptop = {} }
        scenarios = [{ name = 'slow', run = 'sh hold.sh slow' }, { name = 'next', run = 'true' }]",
    );
    let server = project.serve();
    let _runner = project.runner("tower", &server);
    let _round = project.start_round(&[]);
    project.wait_until_held("slow", 1);
    project.sql("update jobs set queued_at = now() - interval '1 day' where host = 'laptop'");

    let metrics = scrape(&server);

    assert_values(
        &metrics,
        &[
            (r#"host_state{host="tower",state="busy"}"#, 1.0),
            (r#"host_state{host="tower",state="away"}"#, 0.0),
            (r#"host_state{host="laptop",state="away"}"#, 1.0),
            (r#"jobs{host="tower",state="running"}"#, 1.0),
            (r#"jobs{host="tower",state="queued"}"#, 1.0),
            (r#"jobs{host="laptop",state="queued"}"#, 2.0),
            (r#"oldest_job_age_seconds{host="laptop",state="running"}"#, 0.0),
            (r#"rounds{state="running"}"#, 1.0),
            (r#"rounds{state="queued"}"#, 0.0),
            ("ungraded_attempts", 0.0),
        ],
    );
    assert!(metrics[r#"muster_oldest_job_age_seconds{host="laptop",state="queued"}"#] >= 86_400.0);
    let seen: Vec<_> = metrics.keys().filter(|series| series.contains("last_seen")).collect();
    assert_eq!(seen, [r#"muster_host_last_seen_timestamp_seconds{host="tower"}"#]);
}

#[test]
fn every_coordinator_gives_each_suites_verdict_at_the_tip_of_the_branch() {
    let project = project(
        r#"hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'sh test.sh' }]
        suites."a\"} 1\n\\b".scenarios = ['unit']
        suites.unused.scenarios = ['unit']"#,
    );
    let servers = [(); 2].map(|()| project.serve());
    project.commit(&[("test.sh", "true")]);
    project.round(&["--suite", "a\"} 1\n\\b"]);
    project.commit(&[("test.sh", "false")]);
    let failed = project.round(&[]);
    assert_eq!(project.round(&["--commit", "HEAD~1"]).exit, QUALIFIED);

    let [metrics, other] = servers.each_ref().map(|server| {
        let mut metrics = scrape(server);
        metrics.retain(|series, _| series.starts_with("muster_branch"));
        metrics
    });

    assert_eq!(metrics, other);
    let class = word(&failed.document["findings"][0]["class"]);
    assert_values(
        &metrics,
        &[
            (r#"branch_round{suite=""}"#, 2.0),
            (r#"branch_verdict{suite="",verdict="failed"}"#, 1.0),
            (r#"branch_verdict{suite="",verdict="qualified"}"#, 0.0),
            (&format!(r#"branch_findings{{suite="",class="{class}"}}"#), 1.0),
            (r#"branch_verdict{suite="a\"} 1\n\\b",verdict="qualified"}"#, 1.0),
        ],
    );
    let ended = chrono::DateTime::parse_from_rfc3339(word(&failed.document["ended_at"])).unwrap();
    let timestamp = metrics[r#"muster_branch_verdict_timestamp_seconds{suite=""}"#];
    assert_eq!(timestamp as i64, ended.timestamp());
    assert!(!metrics.keys().any(|series| series.contains("unused")));
}

#[test]
fn metrics_take_a_viewers_token_like_any_other_read() {
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    let server = Server::start(project.serving("127.0.0.1:0").arg("--require-token"));
    let token = project.print(&["token", "issue", "prometheus"]);

    let answer = server.send(server.request(Method::GET, "/metrics").bearer_auth(token.trim()));

    assert_says(answer.text(), &["# TYPE muster_jobs gauge"]);
    assert_eq!(answer.headers["content-type"], "text/plain; version=0.0.4; charset=utf-8");
    assert_eq!(server.get("/metrics").status, 401);
}

#[test]
fn every_metric_that_the_alert_rules_name_is_served() {
    const RULES: &str = include_str!("../../../dashboards/alerts.yml");
    let project = project("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    assert_eq!(project.round(&[]).exit, QUALIFIED);

    let metrics = scrape(&project.serve());

    let words = RULES.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let named: Vec<&str> = words.filter(|word| word.starts_with("muster_")).collect();
    assert!(!named.is_empty());
    for name in named {
        let is_served = metrics.keys().any(|series| series.split('{').next() == Some(name));
        assert!(is_served, "{name} is not among {metrics:#?}");
    }
}
