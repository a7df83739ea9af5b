//! `muster export`.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use crate::harness::*;

const CONFIG: &str = r#"
    hosts.laptop = { local = true, labels.os = 'linux', variants.q4.labels.note = '=HYPERLINK("x"), é' }
    verdict.max_reruns = 0
    scenarios = [{ name = 'sums', cases = 'sums.csv', run = '''
        echo '{"round": 9, "gain": -1.5}' >$MUSTER_MEASURES
        sleep 0.01; test $MUSTER_CASE = 007''' }]
"#;

pub fn with_a_round() -> (Project, Round) {
    let project = project(CONFIG);
    project.write("sums.csv", "id\n007\n@a[b]\n");
    let round = project.round(&[]);
    (project, round)
}

fn json_lines(project: &Project, args: &[&str]) -> Vec<Value> {
    let printed = succeed(project.muster(&["export"]).args(args));
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_attempt_is_a_flat_row() {
    let began = Utc::now();
    let (project, round) = with_a_round();

    let mut rows = json_lines(&project, &[]);

    assert_eq!(Vec::from_iter(rows.iter().map(|row| word(&row["case"]))), ["007", "@a[b]"]);
    let (row, attempt) =
        (rows[1].as_object_mut().unwrap(), &round.document["cells"][1]["attempts"][0]);
    let started: DateTime<Utc> = word(&row.remove("started_at").unwrap()).parse().unwrap();
    assert!(began < started && started < Utc::now());
    assert_eq!(
        rows[1],
        json!({
            "attempt": attempt["id"], "round": 1, "purpose": "qualification", "commit": round.document["commit"],
            "scenario": "sums", "case": "@a[b]", "host": "laptop", "variant": "q4", "outcome": "failed",
            "counted": true, "rerun": false, "model": null, "signature": attempt["signature"]["id"],
            "reason": "the command exited with status 1", "label_os": "linux", "label_note": "=HYPERLINK(\"x\"), é",
            "seconds": attempt["seconds"], "gain": -1.5, "measure_round": 9.0,
        })
    );
}

#[test]
fn in_csv_text_stays_text_and_numbers_stay_numbers() {
    let (project, _) = with_a_round();

    let printed = project.print(&["export", "--format", "csv"]);

    assert!(printed.starts_with("\u{feff}attempt,round,"));
    let rows: Vec<HashMap<String, String>> =
        csv::Reader::from_reader(printed.as_bytes()).deserialize().map(Result::unwrap).collect();
    let fields = |row: usize| {
        ["case", "label_note", "gain", "round", "tokens_out"].map(|it| &*rows[row][it])
    };
    assert_eq!(fields(0), ["'007", "'=HYPERLINK(\"x\"), é", "-1.5", "1", ""]);
    assert_eq!((rows.len(), fields(1)[0]), (2, "'@a[b]"));
}

#[test]
fn every_row_comes_once_across_pages_and_since_leaves_out_the_old() {
    let (project, _) = with_a_round();
    project.sql(
        "insert into attempts (job, round, host, scenario, counted, outcome, grade, created_at)
         select job, round, host, 'old' || number, true, 'passed', '{}', now() - interval '3 days'
         from attempts, generate_series(1, 4500) as number where outcome = 'passed'",
    );

    let ids = Vec::from_iter(json_lines(&project, &[]).iter().map(|row| row["attempt"].as_i64()));

    assert!(ids.len() == 4502 && ids.is_sorted_by(|a, b| a < b));
    assert_eq!(json_lines(&project, &["--since", "2d"]).len(), 2);
    assert_eq!(json_lines(&project, &["--since", "100000years"]).len(), 4502);
    assert_eq!(project.print(&["export", "--since", "0s", "--format", "csv"]).lines().count(), 1);
    assert_refused(&mut project.muster(&["export", "--since", "soon"]), BAD_INPUT, &["--since"]);
}
