//! Several set-ups of one host.

use serde_json::json;

use crate::harness::*;

const LAPTOP: &str = "
    [hosts.laptop]
    local = true
    slots = 2
    activate = 'echo {{ host.labels.model }} >>$TMPDIR/loaded'
    variants.small.labels.model = '9b'
    variants.big.labels.model = '27b'
";
/// Fails if another variant's model is loaded, before or after a pause.
const IS_LOADED: &str = "for _ in 1 2; do test $(tail -n 1 $TMPDIR/loaded) = $MUSTER_LABEL_MODEL || exit 9; sleep 0.2; done";

fn two_scenarios(deploy: &str) -> Project {
    project(&format!(
        "{deploy}
        scenarios = [{{ name = 'one', run = '{IS_LOADED}' }}, {{ name = 'two', run = '{IS_LOADED}' }}]
        {LAPTOP}"
    ))
}

#[test]
fn variants_take_turns_on_one_deployment() {
    let project = two_scenarios("deploy.run = 'echo deployed >>$TMPDIR/loaded'");

    let round = project.round(&[]);

    round.assert(
        QUALIFIED,
        "one@laptop/small passed, two@laptop/small passed, one@laptop/big passed, two@laptop/big passed",
    );
    assert_eq!(project.notes("loaded"), ["deployed", "9b", "27b"]);
    let host = &round.document["hosts"][1];
    assert_eq!((&host["name"], &host["variant"]), (&json!("laptop"), &json!("big")));
}

#[test]
fn a_host_counts_once_however_many_variants_it_has() {
    let project = project(&format!("scenarios = [{{ name = 'unit', run = 'true' }}]{LAPTOP}"));

    assert_says(&project.round(&[]).stderr, &["1 scenario on 1 host"]);
    let report = project.print(&["report", "--format", "markdown"]);
    assert_says(&report, &["1 scenario passed on 1 host."]);
    let receipt = project.print(&["report", "--format", "markdown", "--sanitize"]);
    assert_says(&receipt, &["1 scenario passed on 1 host."]);
}

#[test]
fn each_variant_has_its_own_baseline() {
    let project =
        project(&format!("scenarios = [{{ name = 'unit', run = 'sh test.sh' }}]{LAPTOP}"));
    project.commit(&[("test.sh", "true")]);
    project.round(&[]).assert(QUALIFIED, "unit@laptop/small passed, unit@laptop/big passed");
    project.commit(&[("test.sh", "test $MUSTER_HOST:$MUSTER_VARIANT = laptop:big")]);

    let round = project.round(&[]);

    round.assert(FAILED, "unit@laptop/small failed, unit@laptop/big passed");
    assert_eq!(round.findings(), ["regression of unit on laptop/small"]);
    assert_eq!(round.document["findings"][0]["split"], json!({ "model": "9b" }));
}

#[test]
fn a_hosts_name_selects_all_of_its_variants_and_a_variants_just_that() {
    let project = project(&format!(
        "scenarios = [
            {{ name = 'any', run = 'true', hosts = ['laptop'] }},
            {{ name = 'hard', run = 'true', hosts = {{ model = '27b' }} }},
        ]{LAPTOP}"
    ));

    project.round(&["--host", "laptop"]).assert(
        QUALIFIED,
        "any@laptop/small passed, any@laptop/big passed, hard@laptop/small skipped, hard@laptop/big passed",
    );
    project.round(&["--host", "laptop/small"]).assert(QUALIFIED, "any@laptop/small passed");
    assert_refused(
        &mut project.muster(&["round", "--host", "laptop/bug"]),
        BAD_INPUT,
        &["`laptop/big`?"],
    );
}

#[test]
fn a_variant_that_cannot_be_activated_takes_no_other_down() {
    let project = project(&format!(
        "scenarios = [{{ name = 'unit', run = 'true' }}]{LAPTOP}
        variants.small.activate = 'echo no such model; exit 4'"
    ));

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "unit@laptop/small error, unit@laptop/big passed");
    round.assert_reason("unit@laptop/small", "`activate` exited with status 4");
    assert_eq!(project.text(&round.document["hosts"][0]["fault"]["output"]), "no such model\n");
}

#[test]
fn a_failed_deployment_is_one_finding_that_blocks_every_variant() {
    let project = two_scenarios("deploy.run = 'sh install.sh'");
    project.commit(&[("install.sh", "true")]);
    assert_eq!(project.round(&["--host", "laptop/big"]).exit, QUALIFIED);
    project.commit(&[("install.sh", "false")]);

    let round = project.round(&[]);

    round.assert(
        FAILED,
        "deploy@laptop/small failed,
         one@laptop/small blocked<deploy, two@laptop/small blocked<deploy,
         one@laptop/big blocked<deploy, two@laptop/big blocked<deploy",
    );
    assert_eq!(round.findings(), ["regression of deploy on laptop/small, taking one+two"]);
}

#[test]
fn what_must_name_one_variant_is_refused_for_a_whole_host() {
    let needing = project(&format!(
        "scenarios = [
            {{ name = 'one', run = 'true' }},
            {{ name = 'two', run = 'true', needs = [{{ scenario = 'one', host = 'laptop' }}] }},
        ]{LAPTOP}"
    ));
    let parts = ["`laptop` has variants", "laptop/small, laptop/big"];
    assert_refused(&mut needing.muster(&["round"]), BAD_INPUT, &parts);

    let aliased = project(&format!("{LAPTOP}aliases = ['old-laptop']"));
    assert_refused(&mut aliased.muster(&["round"]), BAD_INPUT, &["move `aliases` to that variant"]);
}
