//! What a job finds in its tree, and what it never does.

use std::fs;

use crate::harness::*;

const DEPLOYS: [&str; 2] = ["", "deploy.run = 'echo built >>deployed'"];

/// Fails in a tree that any job has been in, and leaves every kind of trace.
const SOIL: &str = "
    set -e
    test ! -e new && test ! -e made && test -f gone && test ! -x kept
    test \"$(cat kept)\" = old && test \"$(cat deployed 2>/dev/null || echo built)\" = built
    touch -r kept $MUSTER_WORKSPACE/time
    touch new && mkdir -p made/deep && rm gone && echo new >kept && chmod +x kept
    touch -r $MUSTER_WORKSPACE/time kept
    echo more >>deployed";

fn soiled(config: &str) -> Project {
    let project = project(config);
    project.commit(&[("soil.sh", SOIL), ("kept", "old\n"), ("gone", "")]);
    project
}

#[test]
fn a_rerun_does_not_see_what_the_failed_run_wrote() {
    for deploy in DEPLOYS {
        let project = project(&format!(
            "{deploy}
            hosts.here.local = true
            scenarios = [{{ name = 'snapshot', run = 'test -e taken || {{ touch taken; false; }}' }}]"
        ));
        let round = project.round(&[]);
        assert_eq!(round.exit, FAILED);
        assert_eq!(round.attempts("snapshot@here"), ["failed"; 3]);
    }
}

#[test]
fn no_scenario_repeat_or_round_sees_anothers_writes() {
    for (deploy, slots) in DEPLOYS.into_iter().zip([1, 3]) {
        let scenario = |name| format!("{{ name = '{name}', run = 'sh soil.sh' }},");
        let scenarios = String::from_iter(["a", "b", "c", "d"].map(scenario));
        let project = soiled(&format!(
            "{deploy}
            hosts.here = {{ local = true, slots = {slots} }}
            scenarios = [{scenarios}]"
        ));
        for _same_commit in 0..2 {
            let round = project.round(&["--repeat", "3"]);
            for name in ["a", "b", "c", "d"] {
                assert_eq!(round.attempts(&format!("{name}@here")), ["passed"; 3], "{deploy}");
            }
        }
    }
}

#[test]
fn a_report_that_a_build_tool_takes_for_up_to_date_is_written_each_time() {
    for deploy in DEPLOYS {
        let project = project(&format!(
            "{deploy}
            hosts.here.local = true
            scenarios = [{{ name = 'unit', run = 'test -e out.tap || cp made.tap out.tap', report = 'out.tap' }}]"
        ));
        project.commit(&[("made.tap", "1..1\nok 1 adds\n")]);
        assert_eq!(project.round(&["--repeat", "3"]).attempts("unit@here"), ["passed"; 3]);
        assert_eq!(project.round(&[]).exit, QUALIFIED);
    }
}

#[test]
fn a_job_sees_its_deployment_its_chain_and_its_needs_and_no_more() {
    let project = project(
        "deploy.run = 'touch by-deploy'
        hosts.here = { local = true, slots = 3 }
        scenarios = [
            { name = 'build', run = 'touch by-build; rm by-commit' },
            { name = 'other', run = 'touch by-other' },
            { name = 'pack', needs = ['build'], run = 'touch by-pack' },
            { name = 'after_pack', continues = 'pack', run = 'echo by-*; touch by-after' },
            { name = 'ship', needs = ['pack'], run = 'echo by-*; touch by-ship' },
            { name = 'both', needs = ['build', 'other'], run = 'echo by-*' },
            { name = 'alone', run = 'echo by-*' },
        ]",
    );
    project.commit(&[("by-commit", "")]);

    let round = project.round(&["--repeat", "2"]);

    for (scenario, seen) in [
        ("after_pack", "by-build by-deploy by-pack\n"),
        ("ship", "by-build by-deploy by-pack\n"),
        ("both", "by-build by-deploy by-other\n"),
        ("alone", "by-commit by-deploy\n"),
    ] {
        let attempts = round.cell(&format!("{scenario}@here"))["attempts"].as_array().unwrap();
        let outputs = Vec::from_iter(attempts.iter().map(|it| project.text(&it["output"])));
        assert_eq!(outputs, [seen; 2], "{scenario}");
    }
}

#[test]
fn a_cache_outlasts_jobs_rounds_and_commits_for_those_that_name_it() {
    let project = project(
        "hosts.here = { local = true, cache = ['deps'] }
        scenarios = [
            { name = 'build', cache = ['out/target'], run = 'mkdir -p deps out/target; echo >>out/target/n; echo >>deps/n; echo >>out/n; cat out/n out/target/n | wc -l' },
            { name = 'lint', run = 'test ! -e out/target && cat deps/n | wc -l' },
        ]",
    );
    for rounds in 1..=3 {
        project.commit(&[("out/README", &rounds.to_string())]);
        let round = project.round(&[]);
        round.assert(QUALIFIED, "build@here passed, lint@here passed");
        let printed = |cell| project.text(&round.attempt(cell)["output"]).trim().parse();
        assert_eq!([printed("build@here"), printed("lint@here")], [Ok(rounds + 1), Ok(rounds)]);
    }

    project.config("hosts.here.cache = ['../up']\nscenarios = [{ name = 'a', run = 'true', cache = ['/tmp'] }]");
    assert_refused(&mut project.muster(&["round"]), BAD_INPUT, &["not a folder inside", "'../up'"]);
}

#[test]
fn a_round_whose_number_comes_again_after_a_restore_sees_nothing_of_the_first() {
    let project = soiled(
        "hosts.here.local = true
        scenarios = [
            { name = 'build', run = 'sh soil.sh && cp $TMPDIR/edition built' },
            { name = 'ship', needs = ['build'], run = 'cmp $TMPDIR/edition built' },
        ]",
    )
    .with_private_cluster();
    let round = |edition: &str| {
        project.write("tmp/edition", edition);
        let round = project.round(&[]);
        round.assert(QUALIFIED, "build@here passed, ship@here passed");
        assert_eq!(round.attempts("ship@here"), ["passed"]);
        round.document["round"].clone()
    };
    round("first");
    project.print(&["backup", "night.dump"]);
    let lost = round("second");

    fs::remove_dir_all(project.path("state/postgres")).unwrap();
    project.print(&["restore", "night.dump"]);

    assert_eq!(round("third"), lost);
}

#[test]
fn a_script_that_names_the_deployed_tree_works_in_the_jobs() {
    let project = project(
        "deploy.run = 'echo cd $PWD >activate'
        hosts.here.local = true
        scenarios = [{ name = 'snapshot', run = '. ./activate; test -e taken || { touch taken; false; }' }]",
    );
    assert_eq!(project.round(&[]).attempts("snapshot@here"), ["failed"; 3]);
}

#[test]
fn a_program_that_names_the_tree_of_its_build_is_run_there() {
    let user = |name| {
        format!(
            "{{ name = '{name}', needs = ['build'], run = 'sleep 0.2; cat $(tr -d [:cntrl:] <app)/lib' }},"
        )
    };
    let project = project(&format!(
        "hosts.here = {{ local = true, slots = 3 }}
        scenarios = [
            {{ name = 'build', run = 'touch lib; {{ pwd; head -c 1 /dev/zero; }} >app' }},
            {{ name = 'other', run = 'sleep 0.2' }},
            {}
        ]",
        String::from_iter(["a", "b", "c"].map(user)),
    ));
    let round = project.round(&["--repeat", "2"]);
    for cell in ["a@here", "b@here", "c@here"] {
        assert_eq!(round.attempts(cell), ["passed"; 2]);
    }
}

#[test]
fn a_cache_keeps_no_file_that_a_commit_removed_and_misleads_no_build_tool() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'build', cache = ['out'], run = 'sh build.sh; ls out' },
            { name = 'patch', needs = ['build'], run = 'sleep 0.05; echo new >src' },
            { name = 'first', needs = ['patch'], cache = ['out'], run = 'sh build.sh; grep new out/app' },
            { name = 'second', needs = ['patch'], cache = ['out'], run = 'sh build.sh; grep new out/app' },
            { name = 'unpatched', cache = ['out'], run = 'sh build.sh; grep old out/app' },
            { name = 'touches', run = 'touch src' },
            { name = 'after', run = 'test ! src -nt build.sh' },
        ]",
    );
    let build = "test out/app -nt src || { sleep 0.05; cp src out/app; }";
    project.commit(&[("build.sh", build), ("src", "old"), ("out/tracked", "")]);
    for listed in ["app\ntracked\n", "app\n"] {
        let round = project.round(&["--repeat", "2"]);
        let mut cells = round.document["cells"].as_array().unwrap().iter();
        assert!(
            cells.all(|cell| round.attempts(&format!("{}@here", word(&cell["scenario"])))
                == ["passed"; 2])
        );
        assert_eq!(project.text(&round.attempt("build@here")["output"]), listed);
        project.git(&["rm", "--ignore-unmatch", "out/tracked"]);
        project.commit(&[]);
    }
}

#[test]
fn a_rerun_gets_the_build_that_its_other_needs_were_made_from() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'build', run = 'echo $MUSTER_MARKER >app' },
            { name = 'smoke', continues = 'build', run = 'test $MUSTER_ATTEMPT != 1' },
            { name = 'sign', needs = ['build'], run = 'cp app signed' },
            { name = 'ship', needs = ['sign'], run = 'cmp app signed && test $MUSTER_ATTEMPT != 1' },
        ]",
    );
    assert_eq!(project.round(&[]).attempts("ship@here"), ["failed", "passed"]);
}
