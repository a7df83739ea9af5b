//! Each class of finding, from real rounds whose scenarios play out a script of results.

use serde_json::{Value, json};

use crate::harness::*;

/// Plays the letter for this attempt from the commit's file SCENARIO-HOST, of which the last one
/// repeats: `p` passes, and any other fails with itself as the message. With no file it passes.
const PLAY: &str = "sh play.sh";

fn fleet(scenarios: &str, rest: &str) -> String {
    let hosts = "hosts.mini = { local = true, labels.size = 'small' }
                 hosts.tower = { local = true, labels.size = 'large' }";
    format!("{hosts}\nscenarios = [{}]\n{rest}", scenarios.replace("$PLAY", PLAY))
}

fn scripted(scenarios: &str, rest: &str) -> Project {
    let project = project(&fleet(scenarios, rest));
    project.commit(&[("play.sh", include_str!("scripts/play.sh"))]);
    project
}

const UNIT: &str = "{ name = 'unit', run = '$PLAY' }";
const UNIT_PASSES: &str = "unit@mini passed, unit@tower passed";
const UNIT_FAILS: &str = "unit@mini failed, unit@tower passed";

impl Project {
    /// Thirty ingested rounds in which `unit` passed everywhere.
    fn with_history(self) -> Self {
        let rows = (1..=30).flat_map(|round| {
            ["mini", "tower"].map(|host| format!("{round},abc1234,{host},unit,pass\n"))
        });
        self.write(
            "past.csv",
            &format!("round,commit,host,scenario,outcome\n{}", rows.collect::<String>()),
        );
        self.print(&["ingest", "past.csv"]);
        self
    }
}

fn finding(round: &Round) -> &Value {
    &round.document["findings"][0]
}

#[test]
fn with_no_history_straight_failures_settle_a_scenario_as_failing() {
    let project =
        scripted(&format!("{UNIT}, {{ name = 'agent', run = '$PLAY', noisy = true }}"), "");
    project.commit(&[("unit-mini", "x"), ("agent-mini", "x")]);

    let round = project.round(&[]);

    round.assert(FAILED, &format!("{UNIT_FAILS}, agent@mini failed, agent@tower passed"));
    assert_eq!(round.findings(), ["failing of unit on mini", "failing of agent on mini"]);
    assert_eq!(
        ["unit@mini", "agent@mini", "unit@tower"].map(|cell| round.attempts(cell).len()),
        [3, 8, 1]
    );
    assert_eq!(finding(&round)["split"], json!({"size": "small"}));
}

#[test]
fn a_flaky_root_is_run_again_and_its_followers_are_then_proven() {
    let project = scripted(
        "{ name = 'create', run = '$PLAY && touch $MUSTER_WORKSPACE/site' },
         { name = 'edit', run = 'test -e $MUSTER_WORKSPACE/site', continues = 'create' },
         { name = 'audit', run = 'true', needs = ['create'] }",
        "",
    );
    project.commit(&[("create-mini", "xp")]);

    let round = project.round(&["--host", "mini"]);

    round.assert(QUALIFIED, "create@mini passed, edit@mini passed, audit@mini passed");
    assert_eq!(round.findings(), ["flaky of create on mini"]);
    assert_eq!(round.attempts("create@mini")[..2], ["failed", "passed"]);
    assert_eq!(round.attempts("edit@mini"), ["passed"]);
    assert_eq!(finding(&round)["has_baseline"], false);
}

#[test]
fn a_regression_stays_open_through_a_lucky_pass_and_an_edit_until_it_is_mended() {
    let project = scripted(UNIT, "").with_history();
    project.commit(&[("unit-mini", "x")]);
    let first = project.round(&[]);
    assert_eq!(first.assert(FAILED, UNIT_FAILS).findings(), ["regression of unit on mini"]);

    project.commit(&[("unit-mini", "px")]);
    project.config(&fleet("{ name = 'unit', run = '$PLAY # edited' }", ""));
    let lucky = project.round(&[]);
    assert_eq!(lucky.assert(FAILED, UNIT_FAILS).findings(), ["regression of unit on mini"]);
    let sighted = &lucky.document["signatures"][0];
    assert_eq!(json!([sighted["first_round"], sighted["last_round"]]), json!([1, 2]));

    // An older commit knows nothing of what broke later, and mends nothing.
    let older = project.round(&["--commit", "HEAD~2"]);
    assert_eq!(older.assert(QUALIFIED, UNIT_PASSES).document["mends"], json!([]));

    project.commit(&[("unit-mini", "p")]);
    let mended = project.round(&[]);
    assert_eq!(mended.assert(QUALIFIED, UNIT_PASSES).document["mends"][0]["scenario"], "unit");
    assert!(mended.attempts("unit@mini").len() > 1);
    assert_eq!(project.round(&[]).assert(QUALIFIED, UNIT_PASSES).attempts("unit@mini"), ["passed"]);
}

#[test]
fn a_round_off_the_branch_opens_no_regression() {
    let project = scripted(UNIT, "").with_history();
    project.git(&["checkout", "-b", "trial"]);
    project.commit(&[("unit-mini", "x")]);
    assert_eq!(
        project.round(&[]).assert(FAILED, UNIT_FAILS).findings(),
        ["regression of unit on mini"]
    );

    project.git(&["checkout", "main"]);
    project.commit(&[]);
    assert_eq!(project.round(&[]).assert(QUALIFIED, UNIT_PASSES).attempts("unit@mini"), ["passed"]);
}

#[test]
fn only_a_person_accepts_a_lower_rate() {
    let project = scripted(UNIT, "").with_history();
    project.commit(&[("unit-mini", "x")]);
    project.round(&[]).assert(FAILED, UNIT_FAILS);

    project.print(&["accept", "unit"]);

    project.commit(&[("unit-mini", "xp")]);
    assert_eq!(
        project.round(&[]).assert(QUALIFIED, UNIT_PASSES).findings(),
        ["flaky of unit on mini"]
    );
}

#[test]
fn a_known_failure_excuses_itself_and_its_cascades_but_no_other() {
    let scenarios = format!("{UNIT}, {{ name = 'more', run = 'true', continues = 'unit' }}");
    let matrix = format!("{UNIT_FAILS}, more@mini blocked<unit, more@tower passed");
    let project = scripted(&scenarios, "");
    project.commit(&[("unit-mini", "x")]);
    let signature = finding(&project.round(&[]))["signatures"][0].clone();
    let known = |expires| {
        let entry = format!(
            "known = [{{ scenario = 'unit', signature = {signature}, reason = 'no driver', expires = {expires} }}]"
        );
        project.config(&fleet(&scenarios, &entry));
    };

    known("2999-01-01");
    let excused = project.round(&[]);
    assert_eq!(
        excused.assert(QUALIFIED, &matrix).findings(),
        ["known of unit on mini, taking more"]
    );
    assert_says(word(&finding(&excused)["summary"]), &["no driver"]);

    project.commit(&[("unit-mini", "y")]);
    project.round(&[]).assert(FAILED, &matrix);

    project.commit(&[("unit-mini", "x")]);
    known("2020-01-01");
    assert_says(&project.round(&[]).assert(FAILED, &matrix).stderr, &["has expired"]);
}

#[test]
fn an_expired_known_failure_is_told_of_even_if_another_has_its_signature() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'true' }, { name = 'lint', run = 'true' }]
        known = [
            { scenario = 'unit', signature = '0123456789ab', reason = 'old', expires = 2020-01-01 },
            { scenario = 'lint', signature = '0123456789ab', reason = 'still so' },
        ]",
    );

    let told = project.round(&[]).stderr;

    assert_says(&told, &["0123456789ab of unit has expired"]);
    assert!(!told.contains("of lint has expired"), "{told}");
}

#[test]
fn a_failure_that_the_allowance_cannot_settle_is_undecided() {
    let allowances = "verdict.max_reruns = 1
        suites.hurried = { scenarios = ['*'], max_reruns = 40, max_rerun_time = '1ms' }
        suites.once = { scenarios = ['*'], max_reruns = 0 }";

    for (args, attempts) in [(&[][..], 2), (&["--suite", "hurried"], 2), (&["--suite", "once"], 1)]
    {
        let project = scripted(UNIT, allowances);
        project.commit(&[("unit-mini", "x")]);
        let round = project.round(args);
        assert_eq!(
            round.assert(INCONCLUSIVE, UNIT_FAILS).findings(),
            ["undecided of unit on mini"]
        );
        assert_eq!(round.attempts("unit@mini").len(), attempts, "{args:?}");
    }
}

#[test]
fn repeats_give_a_pass_rate_with_its_interval() {
    let project = scripted(UNIT, "");
    project.commit(&[("unit-mini", "ppxpp")]);

    let round = project.round(&["--repeat", "5"]);

    let rate = &round.assert(QUALIFIED, UNIT_PASSES).cell("unit@mini")["rate"];
    assert_eq!(json!([rate["passes"], rate["runs"]]), json!([4, 5]));
    assert_says(
        &project.print(&["report"]),
        &["unit on mini: 4 passed, 1 failed (95% interval 38% to 96%)"],
    );
}

#[test]
fn a_model_server_that_dies_is_one_finding_of_its_host() {
    let project = project(
        "hosts.here = { local = true, health = 'test ! -e $TMPDIR/dead' }
        scenarios = [
            { name = 'one', run = 'true' },
            { name = 'two', run = 'touch $TMPDIR/dead; false' },
            { name = 'three', run = 'false' },
        ]",
    );

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "one@here passed, two@here error, three@here error");
    assert_eq!(round.findings(), ["host on here, taking two+three"]);
}

#[test]
fn a_deployment_is_the_hosts_fault_if_the_last_good_commit_fails_there_too() {
    let project = project(
        "hosts.here.local = true
        deploy.run = 'echo $MUSTER_COMMIT >>$TMPDIR/tried; test ! -e $TMPDIR/full'
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    let good = project.commit(&[]);
    project.round(&[]).assert(QUALIFIED, "unit@here passed");
    let next = project.commit(&[]);
    project.write("tmp/full", "");

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "deploy@here error, unit@here blocked<deploy");
    round.assert_reason("deploy@here", "no longer deploys there either");
    assert_eq!(round.findings(), ["host on here, taking deploy+unit"]);
    assert_eq!(project.notes("tried"), [&*good, &next, &good]);
}

#[test]
fn a_regrade_applies_todays_checks_and_keeps_the_old_result() {
    let scenario = |wanted| {
        format!(
            "{{ name = 'unit', run = 'echo ran | tee -a $TMPDIR/runs', checks = [{{ kind = 'reply', contains = '{wanted}' }}] }}"
        )
    };
    let project = scripted(&scenario("ran"), "");
    project.round(&[]).assert(QUALIFIED, UNIT_PASSES);
    project.config(&fleet(&scenario("walked"), ""));

    let regraded =
        Round::printed_by(Process::start(&mut project.muster(&["regrade", "1", "--json"])));

    regraded.assert(FAILED, "unit@mini failed, unit@tower failed");
    assert_eq!(
        json!([regraded.document["regrade_of"], regraded.cell("unit@mini")["was"]]),
        json!([1, "passed"])
    );
    assert_eq!(project.report(&["1"]).assert(0, UNIT_PASSES).document["regraded_as"], 2);
    assert_eq!(project.notes("runs").len(), 2);
}

#[test]
fn neither_another_known_failure_nor_a_side_commit_nor_a_rewrite_closes_a_regression() {
    let project = scripted(UNIT, "").with_history();
    project.git(&["checkout", "-b", "side"]);
    project.commit(&[("unit-mini", "x")]);
    let signature = finding(&project.round(&[]))["signatures"][0].clone();
    let known =
        format!("known = [{{ scenario = 'unit', signature = {signature}, reason = 'old' }}]");
    project.config(&fleet(UNIT, &known));
    project.commit(&[("unit-mini", "p")]);
    project.commit(&[]);

    project.git(&["checkout", "main"]);
    project.commit(&[("unit-mini", "y")]);
    project.round(&[]).assert(FAILED, UNIT_FAILS);
    project.git(&["merge", "--strategy=ours", "--no-edit", "side"]);
    project.round(&["--commit", "side"]).assert(QUALIFIED, UNIT_PASSES);

    project.commit(&[("unit-mini", "x")]);
    project.round(&[]).assert(FAILED, UNIT_FAILS);

    project.git(&["checkout", "--orphan", "squashed"]);
    project.commit(&[("unit-mini", "py")]);
    project.git(&["branch", "-M", "main"]);
    project.round(&[]).assert(FAILED, UNIT_FAILS);
}

#[test]
fn a_regrade_keeps_the_baseline_and_settles_nothing_that_the_round_could_not() {
    let checked = |text| {
        format!(
            "{{ name = 'unit', run = '$PLAY', checks = [{{ kind = 'reply', excludes = '{text}' }}] }}"
        )
    };
    let project = scripted(&checked("one"), "").with_history();
    let regrade = |round| {
        Round::printed_by(Process::start(&mut project.muster(&["regrade", round, "--json"])))
    };
    project.commit(&[("unit-mini", "xpx")]);
    project.round(&[]).assert(FAILED, UNIT_FAILS);
    project.config(&fleet(&checked("other"), "verdict.max_reruns = 0"));

    regrade("1").assert(FAILED, UNIT_FAILS);

    project.print(&["accept", "unit"]);
    project.round(&[]).assert(INCONCLUSIVE, UNIT_FAILS);
    regrade("3").assert(INCONCLUSIVE, UNIT_FAILS);
}
