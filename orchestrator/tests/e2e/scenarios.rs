//! How scenarios run, and what each does to the others.

use crate::harness::*;

#[test]
fn a_failure_blocks_the_rest_of_its_chain_and_what_needs_it() {
    let project = project(
        "hosts = { laptop.local = true, tower.local = true }
        scenarios = [
            { name = 'publish', run = 'true', needs = ['recall'] },
            { name = 'create', run = 'test {{ host.name }} = tower && touch {{ workspace }}/site' },
            { name = 'edit', run = 'test -e {{ workspace }}/site', continues = 'create' },
            { name = 'recall', run = 'true', continues = 'edit' },
            { name = 'apart', run = 'test ! -e {{ workspace }}/site' },
        ]",
    );

    let round = project.round(&[]);

    round.assert(
        FAILED,
        "create@laptop failed,          create@tower passed,
         edit@laptop blocked<create,    edit@tower passed,
         recall@laptop blocked<create,  recall@tower passed,
         publish@laptop blocked<create, publish@tower passed,
         apart@laptop passed,           apart@tower passed",
    );
    assert_eq!(round.findings(), ["failing of create on laptop, taking edit+recall+publish"]);
    assert!(round.attempts("edit@laptop").is_empty());
}

#[test]
fn a_need_on_another_host_is_waited_for_and_can_block() {
    let project = project(
        "hosts = { laptop.local = true, tower.local = true }
        scenarios = [
            { name = 'build', run = 'sh hold.sh build; touch $TMPDIR/built', hosts = ['tower'] },
            { name = 'sign', run = 'false', hosts = ['tower'] },
            { name = 'try', run = 'test -e $TMPDIR/built', needs = [{ scenario = 'build', host = 'tower' }] },
            { name = 'ship', run = 'true', needs = [{ scenario = 'sign', host = 'tower' }] },
            { name = 'last', run = 'sh hold.sh last', hosts = ['laptop'] },
        ]",
    );
    let round = project.start_round(&[]);

    // The laptop has passed over `try` and `ship` to get this far.
    project.wait_until_held("last", 1);
    project.release("last");
    project.release("build");

    Round::printed_by(round).assert(
        FAILED,
        "build@laptop skipped,     build@tower passed,
         sign@laptop skipped,      sign@tower failed,
         try@laptop passed,        try@tower passed,
         ship@laptop blocked<sign, ship@tower blocked<sign,
         last@laptop passed,       last@tower skipped",
    );
}

#[test]
fn a_scenario_that_runs_after_a_failure_is_still_its_cascade_if_it_fails() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'create', run = 'false' },
            { name = 'edit', run = 'false', continues = 'create', run_after_failure = true },
            { name = 'tidy', run = 'true', continues = 'edit', run_after_failure = true },
        ]",
    );

    let round = project.round(&[]);

    round.assert(FAILED, "create@here failed, edit@here failed<create, tidy@here passed");
    assert_eq!(round.findings(), ["failing of create on here, taking edit"]);
}

#[test]
fn a_failure_that_does_not_gate_is_reported_and_the_commit_qualifies() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'true' }, { name = 'speed', run = 'false', gate = false }]",
    );

    let round = project.round(&[]);

    round.assert(QUALIFIED, "unit@here passed, speed@here failed");
    assert_eq!(round.findings(), ["failing of speed on here"]);
}

#[test]
fn a_command_that_outlasts_its_timeout_fails_and_keeps_its_output() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'slow', run = 'echo begun; sh hold.sh slow & wait', timeout = '3s' }]",
    );

    let round = project.round(&[]);

    round.assert(FAILED, "slow@here failed").assert_reason("slow@here", "3s");
    assert_eq!(project.text(&round.attempt("slow@here")["output"]), "begun\n");
    Census::of(project.holders("slow")).assert_ended();
}

#[test]
fn a_command_gets_its_values_as_templates_and_as_variables() {
    let project = project(
        "hosts.here = { local = true, labels.os = 'linux', vars.port = '81' }

        [[scenarios]]
        name = 'templates'
        run = '''echo {{ host.name }} {{ commit }} {{ round }} {{ scenario }} {{ attempt }} \\
            {{ host.labels.os }} {{ host.vars.port }} {{ marker }}'''

        [[scenarios]]
        name = 'variables'
        continues = 'templates'
        run = '''echo $MUSTER_HOST $MUSTER_COMMIT $MUSTER_ROUND $MUSTER_SCENARIO $MUSTER_ATTEMPT \\
            $MUSTER_LABEL_OS $MUSTER_VAR_PORT $MUSTER_MARKER; ls -A $MUSTER_WORKSPACE'''

        [[scenarios]]
        name = 'other_job'
        run = 'echo $MUSTER_MARKER'",
    );
    let commit = project.commit(&[]);

    let round = project.round(&[]);

    let output = |name| project.text(&round.attempt(&format!("{name}@here"))["output"]);
    let templates = output("templates");
    let (values, marker) = templates.rsplit_once(' ').unwrap();
    assert_eq!(values, format!("here {commit} 1 templates 1 linux 81"));
    assert_eq!(output("variables"), format!("here {commit} 1 variables 1 linux 81 {marker}"));
    assert_ne!(output("other_job"), marker);
}

#[test]
fn text_that_looks_like_shell_or_sql_or_a_template_stays_text() {
    const TEXT: &str = r#"-n a  b'; echo "$(echo run)" `id` * \ {{ marker }} '); select 1; -- é"#;
    let project = project(
        &r#"hosts.here = { local = true, vars.text = '''TEXT''' }
        agents.argument = { kind = 'command', command = ['printf', '%s', '{{ prompt }}'] }
        agents.input = { kind = 'command', command = ['cat'] }
        scenarios = [
            { name = 'shell', run = 'printf %s {{ host.vars.text }}' },
            { name = 'argument', agent = 'argument', prompt = '{{ host.vars.text }}', gate = false },
            { name = 'input', agent = 'input', prompt = '{{ host.vars.text }}', checks = [
                { kind = 'reply', matches = '^{{ host.vars.text }}$' },
            ] },
        ]"#
        .replace("TEXT", TEXT),
    );

    let round = project.round(&[]);

    round.assert(QUALIFIED, "shell@here passed, argument@here passed, input@here passed");
    assert_eq!(project.text(&round.attempt("shell@here")["output"]), TEXT);
    assert_eq!(project.text(&round.attempt("argument@here")["reply"]), TEXT);
    assert_eq!(project.text(&round.attempt("input@here")["reply"]), TEXT);
}

#[test]
fn a_host_runs_as_many_jobs_at_once_as_it_has_slots() {
    let project = project(
        "hosts.here = { local = true, slots = 2 }
        scenarios = [
            { name = 'one', run = 'sh hold.sh one; touch $TMPDIR/one-is-over' },
            { name = 'two', run = 'sh hold.sh two' },
            { name = 'three', run = 'test -e $TMPDIR/one-is-over' },
        ]",
    );
    let round = project.start_round(&[]);

    project.wait_until_held("one", 1);
    project.wait_until_held("two", 1);
    assert!(project.report(&[]).attempts("three@here").is_empty());
    project.release("one");
    round.wait_until_it_says("three");
    project.release("two");

    Round::printed_by(round)
        .assert(QUALIFIED, "one@here passed, two@here passed, three@here passed");
}

#[test]
fn a_workspace_can_start_from_a_folder_of_the_commit() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'edit', agent = 'actor', workspace_from = 'seed', prompt = 'echo new >>a/b', checks = [
                { kind = 'file', path = 'a/b', matches = '^old\\nnew\\n$' },
            ] },
            { name = 'idle', agent = 'actor', workspace_from = 'seed', prompt = ':', checks = [
                { kind = 'file', path = 'a/b' },
            ] },
            { name = 'tree_is_whole', run = 'test $(cat seed/a/b) = old', needs = ['edit'] },
        ]
        $ACTOR",
    );
    project.commit(&[("seed/a/b", "old\n")]);

    project
        .round(&[])
        .assert(FAILED, "edit@here passed, idle@here failed, tree_is_whole@here passed");
}
