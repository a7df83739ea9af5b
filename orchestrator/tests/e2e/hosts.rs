//! Deployments, health checks, and hosts that are away.

use crate::harness::*;

/// The commit's install.sh notes what is installed, and `verify` prints the last such note.
const DEPLOYING: &str = "
    hosts.here = { local = true, slots = 2 }
    deploy = { run = 'sh install.sh', verify = 'tail -n 1 $TMPDIR/installed' }
    suites.fresh = { scenarios = ['*'], redeploy = true }
    scenarios = [{ name = 'one', run = 'true' }, { name = 'two', run = 'true' }]
";
const INSTALL: &str = "echo $MUSTER_COMMIT >>$TMPDIR/installed";
const ALL_PASS: &str = "one@here passed, two@here passed";
const ALL_BLOCKED: &str = "deploy@here failed, one@here blocked<deploy, two@here blocked<deploy";

#[test]
fn a_commit_is_deployed_once_unless_the_suite_asks_again() {
    let project = project(DEPLOYING);
    let first = project.commit(&[("install.sh", INSTALL)]);

    project.round(&[]).assert(QUALIFIED, ALL_PASS);
    project.round(&[]).assert(QUALIFIED, ALL_PASS);
    assert_eq!(project.notes("installed"), [&*first]);

    let second = project.commit(&[]);
    project.round(&[]).assert(QUALIFIED, ALL_PASS);
    project.round(&["--suite", "fresh"]).assert(QUALIFIED, ALL_PASS);
    assert_eq!(project.notes("installed"), [&*first, &second, &second]);
}

#[test]
fn a_host_that_someone_else_has_changed_is_deployed_again() {
    let project = project(DEPLOYING);
    let commit = project.commit(&[("install.sh", INSTALL)]);
    project.round(&[]).assert(QUALIFIED, ALL_PASS);

    project.write("tmp/installed", "a build by hand\n");
    project.round(&[]).assert(QUALIFIED, ALL_PASS);

    assert_eq!(project.notes("installed"), ["a build by hand", &commit]);
}

#[test]
fn a_deployment_that_installs_something_else_fails() {
    let project = project(DEPLOYING);
    let commit = project.commit(&[("install.sh", "echo 1234567 >>$TMPDIR/installed")]);

    let round = project.round(&[]);

    round.assert(FAILED, ALL_BLOCKED);
    round.assert_reason("deploy@here", &format!("does not name {}", &commit[..7]));
    assert_eq!(round.findings(), ["failing of deploy on here, taking one+two"]);
    assert_eq!(project.notes("installed").len(), 1);
}

#[test]
fn a_deployment_that_used_to_work_is_a_regression() {
    let project = project(DEPLOYING);
    project.commit(&[("install.sh", INSTALL)]);
    project.round(&[]).assert(QUALIFIED, ALL_PASS);
    project.commit(&[("install.sh", "echo no such package; exit 7")]);

    let round = project.round(&[]);

    round.assert(FAILED, ALL_BLOCKED);
    assert_eq!(round.findings(), ["regression of deploy on here, taking one+two"]);
    assert_eq!(project.text(&round.attempt("deploy@here")["output"]), "no such package\n");
}

#[test]
fn a_deployment_is_torn_down_from_its_own_tree_even_if_it_failed() {
    let project = project(
        "hosts.here.local = true
        deploy = { run = 'sh install.sh', teardown = 'sh remove.sh' }
        scenarios = [{ name = 'one', run = 'true' }, { name = 'two', run = 'true' }]",
    );
    let commit = |name: &str, status: u8| {
        let script =
            |verb| format!("echo {verb} {name} $MUSTER_COMMIT >>$TMPDIR/log; exit {status}");
        project.commit(&[("install.sh", &script("install")), ("remove.sh", &script("remove"))])
    };
    let broken = commit("broken", 1);
    project.round(&[]).assert(FAILED, ALL_BLOCKED);
    let mended = commit("mended", 0);

    let round = project.round(&[]);

    round.assert(QUALIFIED, ALL_PASS);
    let log =
        [("install broken", &broken), ("remove broken", &broken), ("install mended", &mended)];
    assert_eq!(project.notes("log"), log.map(|(what, commit)| format!("{what} {commit}")));
    let output = project.text(&round.document["hosts"][0]["deploy_output"]);
    assert_says(&output, &["deploy.teardown exited with status 1"]);
}

#[test]
fn an_unhealthy_host_is_one_finding_and_leaves_the_round_inconclusive() {
    let project = project(
        "hosts.laptop = { local = true, max_wait = '1s', health = 'echo the model is not loaded; exit 7' }
        hosts.tower = { local = true, health = 'true' }
        scenarios = [
            { name = 'create', run = 'true' },
            { name = 'edit', run = 'true', continues = 'create' },
            { name = 'unit', run = 'true' },
        ]",
    );

    let round = project.round(&[]);

    round.assert(
        INCONCLUSIVE,
        "create@laptop error,        create@tower passed,
         edit@laptop blocked<create, edit@tower passed,
         unit@laptop error,          unit@tower passed",
    );
    assert_eq!(round.findings(), ["host on laptop, taking create+edit+unit"]);
    assert_eq!(
        project.text(&round.document["hosts"][0]["fault"]["output"]),
        "the model is not loaded\n"
    );
}

#[test]
fn an_optional_host_that_is_away_does_not_hold_the_verdict() {
    let project = project(
        "hosts = { here.local = true, spare.required = false }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );

    let round = project.round(&[]);

    round.assert(QUALIFIED, "unit@here passed, unit@spare error");
    assert_eq!(round.findings(), ["host on spare, taking unit"]);
}

#[test]
fn a_required_host_is_given_up_after_its_longest_wait() {
    let project = project(
        "hosts = { here.local = true, tower.max_wait = '1s' }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "unit@here passed, unit@tower error");
    round.assert_reason("unit@tower", "no runner was heard from for 1s; start `muster-runner`");
}

#[test]
fn a_round_that_waits_for_one_host_leaves_the_others_to_later_rounds() {
    let project = project(
        "hosts = { here.local = true, tower = {} }
        scenarios = [{ name = 'unit', run = 'true' }]",
    );
    let waiting = project.start_round(&[]);
    waiting.wait_until_it_says("passed");

    project.round(&["--host", "here"]).assert(QUALIFIED, "unit@here passed");

    assert_eq!(project.report(&["1"]).document["state"], "running");
}

#[test]
fn jobs_that_share_a_workspace_cannot_pass_on_each_others_files() {
    let project = project(
        "hosts.here = { local = true, slots = 2 }
        agents.sh = { kind = 'command', command = ['sh'], workspace = '{{ tree }}/shared' }
        [[scenarios]]
        name = 'idle'
        agent = 'sh'
        prompt = 'sleep 1'
        checks = [{ kind = 'file', path = '*.txt' }]
        [[scenarios]]
        name = 'busy'
        agent = 'sh'
        prompt = 'sleep 0.5; echo hello >note.txt'
        checks = [{ kind = 'file', path = '*.txt' }]",
    );

    project.round(&[]).assert(FAILED, "idle@here failed, busy@here passed");
}
