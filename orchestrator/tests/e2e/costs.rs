//! Commits that pass, but cost more.

use serde_json::{Value, json};

use crate::harness::*;

/// What it costs is the commit's `price` times the host's `$TMPDIR/load`.
pub const PRICED: &str = r#"
    hosts.here.local = true
    [[scenarios]]
    name = 'unit'
    run = """echo "{\\"joules\\": $(($(cat price || echo 100) * $(cat $TMPDIR/load || echo 1)))}" >$MUSTER_MEASURES"""
"#;
pub const GATE: &str = "measures.joules.gate = true";

pub fn with_history(config: &str) -> Project {
    let project = project(config);
    project.round(&["--repeat", "2"]).assert(QUALIFIED, "unit@here passed");
    for _ in 0..2 {
        assert_eq!(project.round(&[]).attempts("unit@here"), ["passed"]);
    }
    project
}

impl Round {
    /// Its only finding about that measure.
    #[track_caller]
    pub fn finding_on(&self, measure: &str) -> &Value {
        let findings = self.document["findings"].as_array().unwrap();
        let found = Vec::from_iter(findings.iter().filter(|it| it["measure"] == measure));
        assert_eq!(found.len(), 1, "{measure}: {:#}", self.document);
        found[0]
    }
}

#[track_caller]
pub fn assert_ratio(finding: &Value, class: &str, ratio: f64) {
    let [low, found, high] = ["low", "ratio", "high"].map(|key| finding[key].as_f64().unwrap());
    assert_eq!(finding["class"], class);
    assert!(low < ratio && ratio < high && (found / ratio - 1.0).abs() < 0.05, "{finding:#}");
}

#[test]
fn a_change_that_costs_twice_as_much_is_named_in_every_rendering_and_still_qualifies() {
    let project = with_history(PRICED);
    project.change("dearer", &[("price", "200")]);

    let round = project.qualify(&["dearer"]);

    assert_eq!(
        round.assert(QUALIFIED, "unit@here passed").findings(),
        ["costlier of unit on here"]
    );
    assert_ratio(round.finding_on("joules"), "costlier", 2.0);
    let base = project.report(&["5"]).document;
    assert_eq!(
        (word(&base["purpose"]), &base["totals"]),
        ("base", &round.document["sub_round_totals"])
    );
    for format in [&["--format", "text"][..], &["--format", "markdown"], &["--sanitize"]] {
        let report = succeed(project.muster(&["report", "4"]).args(format));
        assert_says(
            &report,
            &[
                "joules of unit rose on",
                "2 times its earlier level (95% interval",
                "100 before, and 200 now",
            ],
        );
    }

    let gated = format!("{GATE}\n{PRICED}");
    project.config(&gated);
    let regraded = document(&mut project.muster(&["regrade", "4"]), FAILED);
    assert_eq!(regraded["findings"][0]["gate"], true);
}

#[test]
fn a_gated_rise_fails_the_branch_until_it_is_accepted() {
    let project = with_history(&format!("{GATE}\n{PRICED}"));
    let good = project.report(&[]).document["commit"].clone();
    project.commit(&[("price", "130")]);

    let risen = project.round(&[]);
    assert_ratio(risen.assert(FAILED, "unit@here passed").finding_on("joules"), "costlier", 1.3);
    assert!(word(&good).starts_with(word(&risen.finding_on("joules")["last_good"]["commit"])));
    let mut junit = Process::start(&mut project.muster(&["report", "--format", "junit"]));
    junit.wait();
    assert_says(&String::from_utf8(junit.stdout()).unwrap(), &["<error", "joules of unit rose"]);
    let server = project.serve();
    assert_says(server.get("/").text(), &["main is failing", "unit costs more on here"]);
    drop(server);

    let later = project.round(&[]);
    assert_eq!(later.assert(FAILED, "unit@here passed").finding_on("joules")["basis"], "open");
    assert_eq!(later.attempts("unit@here"), ["passed"]);

    assert_refused(
        &mut project.muster(&["accept", "--measure", "jules"]),
        BAD_INPUT,
        &["`jules` has no history"],
    );
    project.print(&["accept", "--measure", "joules"]);
    assert_eq!(project.round(&[]).assert(QUALIFIED, "unit@here passed").findings(), [""; 0]);
    project.commit(&[("price", "260")]);
    assert_ratio(project.round(&[]).finding_on("joules"), "costlier", 2.0);
}

#[test]
fn a_rise_that_the_last_good_commit_shares_is_drift() {
    let project = with_history(&format!("{GATE}\n{PRICED}"));
    project.commit(&[]);
    project.write("tmp/load", "2");

    let round = project.round(&[]);

    assert_ratio(round.assert(INCONCLUSIVE, "unit@here passed").finding_on("joules"), "drift", 2.0);
    assert_eq!(project.report(&["5"]).document["purpose"], "control");
}

#[test]
fn a_bisection_finds_where_a_measure_got_worse() {
    let project = project(PRICED);
    let prices = ["100", "103", "101", "150", "152", "149"];
    let commits = prices.map(|price| project.commit(&[("price", price)]));
    let bisect = |measure: &str| {
        project.muster(&[
            "bisect",
            "unit",
            "--good",
            &commits[0],
            "--bad",
            "HEAD",
            "--measure",
            measure,
        ])
    };

    let found = document(&mut bisect("joules"), FAILED);

    assert_eq!(json!([found["culprit"], found["measure"]]), json!([commits[3], "joules"]));
    assert_refused(&mut bisect("jules"), BAD_INPUT, &["passed and gave the measure `jules`"]);
}
