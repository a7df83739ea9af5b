//! What is the commit's fault and what the host's, as told by a control.

use muster_chat::scripted::Move;
use serde_json::json;

use crate::{
    harness::*,
    task_sets::{SUMS, lines, sums},
};

/// It fails if the commit has a file `broken`, or the host has a weak model.
const UNIT: &str = "
    hosts.here.local = true
    scenarios = [{ name = 'unit', run = 'test ! -e broken && test ! -s $TMPDIR/weak', noisy = $NOISY }]";

#[test]
fn a_swapped_model_neither_fails_an_innocent_change_nor_excuses_a_break_once_it_is_back() {
    for noisy in ["false", "true"] {
        let project = project(&UNIT.replace("$NOISY", noisy));
        project.round(&[]).assert(QUALIFIED, "unit@here passed");
        project.change("innocent", &[("README", "")]);
        project.change("bad", &[("broken", "")]);

        project.write("tmp/weak", "swapped");
        let innocent = project.qualify(&["innocent"]);
        assert_eq!(
            innocent.assert(QUALIFIED, "unit@here failed").findings(),
            ["inherited of unit on here"]
        );

        project.write("tmp/weak", "");
        let bad = project.qualify(&["bad"]);
        assert_eq!(
            bad.assert(FAILED, "unit@here failed").findings(),
            ["regression of unit on here"]
        );
    }
}

#[test]
fn on_the_branch_a_fall_that_the_last_good_commit_shares_is_drift() {
    let project = project(&UNIT.replace("$NOISY", "false"));
    let good = project.commit(&[]);
    project.round(&[]).assert(QUALIFIED, "unit@here passed");
    project.write("tmp/weak", "swapped");

    let same = project.round(&[]);
    assert_eq!(same.assert(INCONCLUSIVE, "unit@here failed").findings(), ["drift of unit on here"]);
    project.commit(&[]);
    let next = project.round(&[]);
    assert_eq!(next.assert(INCONCLUSIVE, "unit@here failed").findings(), ["drift of unit on here"]);

    let control = project.report(&["4"]).document;
    assert_eq!(
        json!([control["purpose"], control["serves"], control["commit"]]),
        json!(["control", 3, good])
    );
    assert_eq!(project.report(&[]).document["round"], 3);
    let regraded = document(&mut project.muster(&["regrade", "3"]), INCONCLUSIVE);
    assert_eq!(regraded["findings"][0]["class"], "drift");

    // It opened nothing, so one pass is enough once the host is as it was.
    project.write("tmp/weak", "");
    assert_eq!(
        project.round(&[]).assert(QUALIFIED, "unit@here passed").attempts("unit@here"),
        ["passed"]
    );
}

#[test]
fn a_sets_fall_on_a_changed_host_is_drift_and_a_change_is_still_judged_there() {
    let project = sums(SUMS, 3);
    project.write("tmp/fails", &lines("abcde"));
    project.commit(&[]);
    project.change("innocent", &[("README", "")]);
    project.change("bad", &[("fails", &lines("hij"))]);

    let night = project.round(&[]);
    assert_eq!(
        (night.exit, night.findings()),
        (INCONCLUSIVE, vec!["drift of sums on here".into()])
    );
    assert_eq!(project.qualify(&["innocent"]).exit, QUALIFIED);
    let bad = project.qualify(&["bad"]);
    assert_eq!((bad.exit, &bad.document["findings"][0]["cases"]), (FAILED, &json!(["h"])));
}

#[test]
fn a_request_that_the_server_refuses_is_the_changes_failure_if_the_bases_is_served() {
    let model = Loopback::model(|asked| match format!("{asked:?}").contains("REFUSE") {
        true => Move::refuse(404, "no such model"),
        false => Move::say("Done."),
    });
    let project = project(&format!(
        "hosts.here.local = true
        agents.bare = {{ kind = 'model', url = '{}', model = 'small', instructions = 'prompt.md' }}
        scenarios = [{{ name = 'ask', agent = 'bare', prompt = 'Hello', checks = [{{ kind = 'reply', excludes = 'Sorry' }}] }}]",
        model.url
    ));
    project.commit(&[("prompt.md", "Be brief.")]);
    project.change("bad", &[("prompt.md", "REFUSE")]);

    let bad = project.qualify(&["bad"]);

    assert_eq!(bad.assert(FAILED, "ask@here failed").findings(), ["regression of ask on here"]);
    assert_eq!(bad.attempts("ask@here"), ["error"; 4]);
    bad.assert_reason("ask@here", "no such model");

    project.git(&["merge", "bad"]);
    project.change("innocent", &[("README", "")]);
    let innocent = project.qualify(&["innocent"]);
    assert_eq!(
        innocent.assert(INCONCLUSIVE, "ask@here error").findings(),
        ["host on here, taking ask"]
    );
}

#[test]
fn a_health_check_that_only_the_change_fails_is_its_failure() {
    let project = project(
        "hosts.here = { local = true, health = 'grep -x 8080 {{ tree }}/port', max_wait = '1s' }
        scenarios = [{ name = 'one', run = 'true' }, { name = 'two', run = 'true' }]",
    );
    project.commit(&[("port", "8080")]);
    project.change("bad", &[("port", "8081")]);

    let bad = project.qualify(&["bad"]);

    assert_eq!(
        bad.assert(FAILED, "one@here failed, two@here failed").findings(),
        ["regression on here"]
    );
    let finding = &bad.document["findings"][0];
    assert_eq!(json!([finding["basis"], finding["scenarios"]]), json!(["errors", ["one", "two"]]));
}
