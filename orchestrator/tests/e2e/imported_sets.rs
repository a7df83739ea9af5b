//! Task sets in ingested tables, which are judged by their scores as any others are.

use serde_json::{Value, json};

use crate::{compare::with_cases, harness::*};

pub const FLEET: &str = "
    hosts.laptop.aliases = ['wsl']
    [[scenarios]]
    name = 'sums'
    cases = 'sums.csv'
    run = 'true'
";

/// A round of 20 cases for each of `solved`, in which that many of the first pass.
pub fn campaign(config: &str, solved: &[u32]) -> Project {
    let rows = (1..).zip(solved).flat_map(|(round, &solved)| {
        (1..=20)
            .map(move |case| format!("{round},abcdef{round},wsl,sums[{case}],{}\n", case <= solved))
    });
    ingested(config, &String::from_iter(rows))
}

fn ingested(config: &str, rows: &str) -> Project {
    let project = with_cases(config, 20);
    project.write("past.csv", &format!("round,commit,host,scenario,outcome\n{rows}"));
    project.print(&["ingest", "past.csv", "--campaign", "autumn"]);
    project
}

#[test]
fn a_set_fails_an_imported_round_only_if_its_score_falls() {
    let project = campaign(FLEET, &[16, 16, 16, 16, 4]);

    for (round, verdict, passes, baseline) in
        [(1, "qualified", 16, None), (4, "qualified", 16, Some(0.8)), (5, "failed", 4, Some(0.8))]
    {
        let report = project.report(&[&format!("autumn/{round}")]).document;
        let score = &report["scores"][0];
        assert_eq!(
            json!([report["verdict"], score["scenario"], score["passes"], score["baseline"]]),
            json!([verdict, "sums", passes, baseline]),
        );
    }
    assert_eq!(project.report(&["autumn/5"]).findings(), ["regression of sums on laptop"]);
    assert_says(
        &project.print(&["report", "autumn/5"]),
        &["the score of sums fell on laptop", "abcdef4"],
    );
}

#[test]
fn an_imported_set_is_held_to_its_floor() {
    let project = campaign(&format!("{FLEET}min_score = 0.5"), &[9, 10]);
    let verdict = |round| project.report(&[round]).document["verdict"].take();
    assert_eq!(["autumn/1", "autumn/2"].map(verdict), ["failed", "qualified"]);
}

#[test]
fn a_later_step_of_a_case_follows_its_first_and_a_dropped_case_still_counts() {
    let config = format!("{FLEET}[[scenarios]]\nname = 'check'\ncontinues = 'sums'\nrun = 'true'");
    let rows =
        "sums[1],pass check[1],pass sums[2],fail check[2],blocked sums[old],pass check[old],fail";
    let rows = rows.split(' ').map(|row| format!("1,abcdef1,wsl,{row}\n"));
    let project = ingested(&config, &String::from_iter(rows));

    let report = project.report(&["autumn/1"]).document;

    let scores = report["scores"].as_array().unwrap().iter();
    let scores = Vec::from_iter(scores.map(|it| json!([it["scenario"], it["passes"], it["runs"]])));
    assert_eq!(scores, [json!(["sums", 2, 3]), json!(["check", 1, 3])]);
    let cells = report["cells"].as_array().unwrap();
    let blocked = cells.iter().find(|cell| cell["outcome"] == "blocked").unwrap();
    assert_eq!(
        json!([blocked["scenario"], blocked["case"], blocked["cascade_of"], report["verdict"]]),
        json!(["check", "2", "sums", "qualified"])
    );
}

#[test]
fn pages_of_large_rounds_are_shorter_and_leave_none_out() {
    let cells = (1..=5).flat_map(|round| (0..10_000).map(move |case| (round, case)));
    let rows = cells.map(|(round, case)| format!("{round},abcdef1,wsl,sums[{case}],pass\n"));
    let project = ingested(FLEET, &String::from_iter(rows));
    let server = project.serve();

    for (path, list, expected) in [
        ("rounds?only=imported", "rounds", json!([[5, 4, 3, 2], [1]])),
        ("scenarios/sums?campaign=autumn", "commits", json!([[5, 4, 3], [2, 1]])),
    ] {
        let first: Value = server.get(&format!("/api/v1/{path}")).json();
        let last: Value = server.get(&format!("/api/v1/{path}&cursor={}", first["next"])).json();
        let rounds = [&first, &last].map(|page| {
            Value::from_iter(page[list].as_array().unwrap().iter().map(|it| it["round"].clone()))
        });
        assert_eq!((json!(rounds), &last["next"]), (expected, &Value::Null), "{path}");
    }
}

#[test]
fn a_parametrised_test_is_no_case_and_has_to_pass() {
    let project = ingested(FLEET, "1,abcdef1,wsl,adds[1],pass\n1,abcdef1,wsl,adds[2],fail\n");
    assert_eq!(project.report(&["autumn/1"]).findings(), ["failing of adds[2] on laptop"]);
}
