//! Logs, test reports and result tables that a fleet already has.

use std::fs;

use serde_json::{Value, json};

use crate::harness::*;

const FLEET: &str = "
    hosts.laptop = { labels.size = 'small', aliases = ['laptop-wsl'] }
    hosts.tower.labels.size = 'large'
    scenarios = [
        { name = 'unit', run = 'true' },
        { name = 'create', run = 'true' },
        { name = 'edit', run = 'true', continues = 'create' },
        { name = 'reload', run = 'true', continues = 'edit' },
    ]
";

const JUNIT: &str = r#"<testsuite name="cart" tests="99">
    <testcase name="adds"/>
    <testcase name="totals"><failure message="3 is not 4"/></testcase>
    <testcase name="ships"><skipped/></testcase>
</testsuite>"#;

const TABLE: &str = "round,commit,host,scenario,outcome
106,aaaa111,laptop-wsl,create,pass
106,aaaa111,tower,create,pass
107,bbbb222,laptop-wsl,create,fail
107,bbbb222,laptop-wsl,edit,blocked
107,bbbb222,laptop-wsl,reload,fail
107,bbbb222,tower,create,pass
";

/// One turn, with a call to `read` that fails with this text. The text is JSON's.
fn log(failure: &str) -> String {
    let messages = [
        r#""role":"user","content":"Tidy the shop.""#.to_owned(),
        r#""role":"assistant","content":[{"type":"toolCall","id":"1","name":"read","arguments":{}}]"#.into(),
        format!(r#""role":"toolResult","toolCallId":"1","isError":true,"content":"{failure}""#),
        r#""role":"assistant","stopReason":"stop","content":"It is tidy.""#.into(),
    ];
    let lines =
        messages.map(|message| format!("{{\"type\":\"message\",\"message\":{{{message}}}}}\n"));
    format!("{{\"type\":\"session\",\"version\":3}}\n{}", lines.concat())
}

impl Project {
    #[track_caller]
    fn ingest(&self, exit: i32, args: &[&str]) -> Value {
        let ingest =
            Round::printed_by(Process::start(self.muster(&["ingest", "--json"]).args(args)));
        assert_eq!(ingest.exit, exit, "{:#}", ingest.document);
        ingest.document
    }

    fn gzip(&self, name: &str) {
        succeed(self.command("gzip").arg(name));
    }
}

/// Sessions, results, tests and duplicates.
fn counts(summary: &Value) -> Value {
    json!([
        summary["sessions"],
        summary["results"],
        summary["tests"]["total"],
        summary["duplicates"]
    ])
}

fn campaign(project: &Project, folder: &str) {
    let log_name = format!("{folder}/round-107/laptop-wsl/create/agent.jsonl");
    project.write(&log_name, &log("no such file"));
    project.gzip(&log_name);
    project.write(&format!("{folder}/round-107/laptop-wsl/sessions.json"), r#"{"agent:main": {}}"#);
    project.write(&format!("{folder}/round-107/laptop-wsl/notes.txt"), "It rained.");
    project.write(&format!("{folder}/round-107/tower/unit.xml"), JUNIT);
    project.write(&format!("{folder}/results.csv"), TABLE);
}

#[test]
fn a_folder_of_evidence_becomes_rounds_with_the_configs_hosts_and_cascades() {
    let project = project(FLEET);
    campaign(&project, "autumn");

    let summary = project.ingest(0, &["autumn"]);

    assert_eq!(counts(&summary), json!([1, 6, 3, 0]));
    assert_eq!(summary["tests"], json!({"total": 3, "passed": 1, "failed": 1, "skipped": 1}));
    assert_eq!(summary["passed_over"], 2);
    let round = project.report(&["autumn/107"]);
    round.assert(
        0,
        "create@laptop failed, edit@laptop blocked<create, reload@laptop failed<create,
         create@tower passed, unit@tower failed",
    );
    assert_eq!(
        round.findings(),
        ["failing of unit on tower", "regression of create on laptop, taking edit+reload"]
    );
    assert_eq!(round.document["findings"][1]["split"], json!({"size": "small"}));
    assert_eq!(round.attempt("unit@tower")["tests"]["failures"][0]["name"], "totals");

    let session = word(&round.attempt("create@laptop")["session"]);
    assert_eq!(project.print(&["session", "export", session]), log("no such file"));
    assert_says(
        &project.print(&["session", "show", &session[..8]]),
        &[
            "round autumn/107",
            "Turn 1: Tidy the shop.",
            "1 ✗ read",
            "failed: no such file",
            "It is tidy.",
        ],
    );
    assert_says(&project.print(&["session", "list", "--campaign", "autumn"]), &[&session[..10]]);
    assert_refused(&mut project.muster(&["report", "107"]), BAD_INPUT, &["no round yet"]);
    assert_refused(&mut project.muster(&["report", "spring/107"]), BAD_INPUT, &["among autumn"]);
}

#[test]
fn the_same_content_is_stored_once_wherever_and_however_it_is_saved() {
    let project = project(FLEET);
    campaign(&project, "autumn");
    campaign(&project, "copy");
    project.write("plain.jsonl", &log("no such file"));
    let resaved = TABLE.replace(',', ";").replace('\n', "\r\n").replace("pass", "OK");
    project.write("resaved.csv", &format!("\u{feff}Results;;;;\r\n{resaved}"));
    project.ingest(0, &["autumn"]);

    let again = project.ingest(0, &["autumn", "copy", "plain.jsonl", "resaved.csv"]);
    assert_eq!(counts(&again), json!([0, 0, 0, 8]));

    project.write("autumn/results.csv", &format!("{TABLE}108,cccc333,tower,create,pass\n"));
    project.write("autumn/round-107/laptop/unit.xml", JUNIT);
    assert_eq!(counts(&project.ingest(0, &["autumn"])), json!([0, 1, 3, 2]));
    assert_eq!(project.report(&["autumn/107"]).attempts("create@laptop"), ["failed"]);
}

#[test]
fn a_table_cannot_rewrite_history_and_a_refused_one_leaves_nothing() {
    let project = project(FLEET);
    project.write("first.csv", TABLE);
    let rewritten = TABLE.replace("create,fail", "create,pass");
    project.write("second.csv", &format!("{rewritten}108,cccc333,tower,create,pass\n"));

    let summary = project.ingest(BAD_INPUT, &["first.csv", "second.csv"]);

    assert_says(
        word(&summary["refused"][0]["reason"]),
        &["line 4", "stored as failed", "--campaign"],
    );
    assert_refused(&mut project.muster(&["report", "imported/108"]), BAD_INPUT, &["no round"]);
    assert_eq!(project.ingest(0, &["second.csv", "--campaign", "other"])["results"], 7);
}

#[test]
fn one_bad_file_does_not_stop_the_rest_and_no_config_is_needed() {
    let project = Project::new();
    project.write("old/a-cut.xml", &JUNIT[..90]);
    project.write("old/b-empty.xml", r#"<testsuite tests="6"/>"#);
    project.write("old/c-odd.csv", &TABLE.replace("blocked", "perhaps"));
    project.write("old/d-good.tap", "TAP version 13\n1..2\nok 1 adds\nnot ok 2 totals\n");
    project.write("notes.txt", "It rained.");

    let summary = project
        .ingest(BAD_INPUT, &["missing", "old", "notes.txt", "--round", "3", "--host", "mini"]);

    let refused = summary["refused"].as_array().unwrap();
    let files: Vec<&str> = refused.iter().map(|one| word(&one["file"])).collect();
    assert_eq!(
        files,
        ["missing", "old/a-cut.xml", "old/b-empty.xml", "old/c-odd.csv", "notes.txt"]
    );
    assert_says(word(&refused[3]["reason"]), &["line 5", "perhaps"]);
    project.report(&["imported/3"]).assert(0, "tests@mini failed");
}

#[test]
fn damage_is_counted_and_shown_and_costs_nothing_else() {
    let project = Project::new();
    let whole = log(r"\u0000 \ud83d \\u0000");
    let damaged = [&whole.as_bytes()[9..], &[0; 9000], b"\n\xff\xfe\n{\"type\":\"mess"].concat();
    fs::write(project.path("torn.jsonl"), &damaged).unwrap();

    let summary = project.ingest(0, &["torn.jsonl"]);

    assert_eq!(summary["damaged_lines"], 4);
    let id = &summary["files"][0]["id"];
    assert_says(
        &project.print(&["session", "show", word(id)]),
        &["4 damaged lines", "\\u0000", "It is tidy."],
    );
    assert!(project.evidence(id) == damaged);
}

#[test]
fn the_start_of_a_cut_gzip_is_kept() {
    let project = Project::new();
    let long: String = (0..3000).map(|number| log(&format!("{}", number * 7919))).collect();
    project.write("long.jsonl", &long);
    project.gzip("long.jsonl");
    let packed = fs::read(project.path("long.jsonl.gz")).unwrap();
    fs::write(project.path("long.jsonl.gz"), &packed[..packed.len() / 2]).unwrap();

    let file = project.ingest(0, &["long.jsonl.gz"])["files"][0].take();

    let kept = project.text(&file["id"]);
    assert!(long.starts_with(&kept) && kept.len() > long.len() / 3);
    assert_eq!(file["cut"], true);
    assert_says(&project.print(&["session", "show", word(&file["id"])]), &["its end is missing"]);
}

#[test]
fn secrets_are_redacted_at_ingest_and_on_the_host() {
    let project = Project::new();
    project.write(
        "muster.toml",
        "project = { name = 'shop', repo = 'repo', secrets = ['SHOP_KEY'] }
        hosts.here.local = true
        scenarios = [
            { name = 'leak', run = 'echo key=$SHOP_KEY' },
            { name = 'wide', run = 'cat wide.txt' },
        ]",
    );
    let (named, shaped) = ("open-sesame-4711", format!("ghp_{}", "a1B2".repeat(9)));
    project.write("leaky.jsonl", &log(&format!("{named} and {shaped}")));
    let run = |args: &[&str]| {
        Round::printed_by(Process::start(project.muster(args).arg("--json").env("SHOP_KEY", named)))
    };

    let utf16 = |text: String| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    fs::write(project.path("wide.jsonl"), utf16(log(named))).unwrap();
    fs::write(project.path("clean.jsonl"), utf16(log("nothing"))).unwrap();

    let ingested = run(&["ingest", "leaky.jsonl", "wide.jsonl", "clean.jsonl"]).document;
    assert_eq!(project.evidence(&ingested["files"][1]["id"]), utf16(log("[REDACTED]")));
    assert_eq!(project.evidence(&ingested["files"][2]["id"]), utf16(log("nothing")));
    assert_eq!(project.text(&ingested["files"][0]["id"]), log("[REDACTED] and [REDACTED]"));

    fs::write(project.path("repo/wide.txt"), utf16(format!("key={named}"))).unwrap();
    project.commit(&[]);
    let round = run(&["round"]);
    assert_eq!(project.text(&round.attempt("leak@here")["output"]), "key=[REDACTED]\n");
    assert_eq!(
        project.evidence(&round.attempt("wide@here")["output"]),
        utf16("key=[REDACTED]".into())
    );
}

#[test]
fn a_broken_report_keeps_its_round_from_passing_and_like_reports_are_all_kept() {
    let project = Project::new();
    for folder in ["may/round-1/mini/unit", "may/round-1/mini/e2e", "june/round-1/mini/unit"] {
        project.write(&format!("{folder}/report.tap"), "1..1\nok 1 adds\n");
    }
    project.write("june/round-1/mini/cut.xml", &JUNIT[..90]);

    project.ingest(BAD_INPUT, &["may", "june"]);

    let may = project.report(&["may/1"]);
    assert_eq!(may.assert(0, "tests@mini passed").attempt("tests@mini")["tests"]["total"], 2);
    project
        .report(&["june/1"])
        .assert(0, "tests@mini failed")
        .assert_reason("tests@mini", "cut.xml");

    project.ingest(0, &["may", "--scenario", "unit", "--commit", "abc1234"]);
    let corrected = project.report(&["may/1"]);
    assert_eq!(corrected.assert(0, "unit@mini passed").document["commit"], "abc1234");
}

#[test]
fn rows_with_times_are_attempts_in_the_order_of_those_times() {
    let project = Project::new();
    let table = |rows: &str| format!("round,commit,host,scenario,outcome,started_at\n{rows}");
    project.write("late.csv", &table("1,abc1234,mini,unit,pass,2026-09-25 05:00:10\n"));
    project.write("both.csv", &table("1,abc1234,mini,unit,pass,2026-09-25 05:00\n1,abc1234,mini,unit,fail,2026-09-25 03:00\n"));

    assert_eq!(project.ingest(0, &["late.csv", "both.csv"])["results"], 2);
    assert_eq!(project.report(&["imported/1"]).attempts("unit@mini"), ["failed", "passed"]);
}

#[test]
fn a_log_that_has_grown_replaces_its_earlier_ingest() {
    let project = project(FLEET);
    let first = log("no such file");
    let longer = format!("{first}{}", log("denied").split_once('\n').unwrap().1);
    let ingest = |name: &str, content: &str| {
        project.write(name, content);
        project.ingest(0, &[name])["files"][0].clone()
    };

    let short = ingest("a.jsonl", &first);
    let long = ingest("copied/a.jsonl", &longer);
    assert_eq!(long["replaces"], short["id"]);
    let stale = ingest("old/a.jsonl", &first);
    assert_eq!((&stale["duplicate"], &stale["id"]), (&json!(true), &long["id"]));
    assert_eq!(project.sql("select count(*)::text from sessions"), ["1"]);

    // Another session under the same name is no later state of this one.
    assert_eq!(ingest("a.jsonl", &log("timed out")).get("replaces"), None);
    assert_eq!(project.sql("select count(*)::text from sessions"), ["2"]);
}
