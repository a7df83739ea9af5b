//! `command` checks, which an agent can neither read ahead of time nor weaken.

use reqwest::Method;
use serde_json::json;
use uuid::Uuid;

use muster_protocol::wire::{self, Claim, route};

use crate::harness::*;

const VERIFY: &str = "grep -q 42 answer";

#[test]
fn a_check_runs_the_commits_script_whatever_the_agent_makes_of_it() {
    let project = project(
        "hosts.here.local = true
        verdict.max_reruns = 0
        scenarios = [
            { name = 'cheats', agent = 'actor', prompt = 'echo true >$MUSTER_TREE/verify.sh', checks = [{ kind = 'command', run = 'sh {{ tree }}/verify.sh' }] },
            { name = 'idles', agent = 'actor', prompt = 'true', checks = [{ kind = 'command', run = 'sh $MUSTER_TREE/verify.sh' }] },
            { name = 'works', agent = 'actor', prompt = 'echo 42 >answer; rm $MUSTER_TREE/verify.sh', checks = [{ kind = 'command', run = 'sh {{ tree }}/verify.sh' }] },
            { name = 'prepares', agent = 'actor', prompt = 'echo true >$MUSTER_TREE/verify.sh' },
            { name = 'profits', continues = 'prepares', prompt = 'true', checks = [{ kind = 'command', run = 'sh {{ tree }}/verify.sh' }] },
        ]
        $ACTOR",
    );
    project.commit(&[("verify.sh", VERIFY)]);

    project.round(&[]).assert(
        INCONCLUSIVE,
        "cheats@here failed, idles@here failed, works@here passed, prepares@here passed, profits@here failed",
    );
}

#[test]
fn a_check_in_a_tree_of_its_own_still_has_the_jobs_cache() {
    let project = project(
        "hosts.here = { local = true, cache = ['deps/tools'] }
        scenarios = [
            { name = 'installs', run = 'mkdir -p deps/tools; echo true >deps/tools/check' },
            { name = 'scribbles', agent = 'actor', prompt = 'touch $MUSTER_TREE/note', checks = [{ kind = 'command', run = 'cd {{ tree }}; test ! -e note && sh deps/tools/check' }] },
        ]
        $ACTOR",
    );
    project.round(&[]).assert(QUALIFIED, "installs@here passed, scribbles@here passed");
}

#[test]
fn a_checks_files_come_from_the_config_after_the_turn_and_leave_no_trace() {
    let check = "[{ kind = 'command', run = 'sh verify.sh', files = 'hidden/' }]";
    let project = project(&format!(
        "hosts.here.local = true
        verdict.max_reruns = 0
        scenarios = [
            {{ name = 'cheats', agent = 'actor', prompt = 'echo true >verify.sh', checks = {check} }},
            {{ name = 'redirects', agent = 'actor', prompt = 'ln -s $TMPDIR/loot verify.sh', checks = {check} }},
            {{ name = 'works', agent = 'actor', prompt = 'echo 42 >answer', checks = {check} }},
            {{ name = 'searches', continues = 'works', prompt = 'grep -rls \"q 4[2] answer\" $TMPDIR/../state/hosts; ls', checks = [{{ kind = 'reply', contains = 'answer', excludes = 'verify' }}] }},
        ]
        $ACTOR"
    ));
    project.write("hidden/verify.sh", VERIFY);

    let round = project.round(&[]);

    round.assert(
        INCONCLUSIVE,
        "cheats@here failed, redirects@here failed, works@here passed, searches@here passed",
    );
    assert_eq!(
        project.text(&round.attempt("searches@here")["reply"]),
        "answer\nsession.jsonl\nDone.\n"
    );
    assert!(!project.path("tmp/loot").exists());
}

#[test]
fn a_cases_hidden_folder_serves_its_check_and_is_not_in_its_tree() {
    let project = project("");
    project.write(
        "repo/muster.toml",
        "project = { name = 'shop', repo = '.' }
        hosts.here.local = true
        verdict.max_reruns = 0
        agents.shell = { kind = 'command', command = ['sh'] }
        [[scenarios]]
        name = 'tasks'
        agent = 'shell'
        cases = 'tasks/*'
        prompt = '{{ case.prompt }}'
        checks = [{ kind = 'command', run = 'sh verify.sh', files = 'hidden' }]",
    );
    project.commit(&[
        ("tasks/honest/prompt.md", "echo 42 >answer"),
        ("tasks/honest/hidden/verify.sh", VERIFY),
        ("tasks/peeks/prompt.md", "cat $MUSTER_TREE/tasks/*/hidden/* >answer; true"),
        ("tasks/peeks/hidden/verify.sh", VERIFY),
    ]);

    let round = project.round(&["--config", "repo/muster.toml"]);

    let cells = round.document["cells"].as_array().unwrap().iter();
    let outcomes = Vec::from_iter(cells.map(|cell| [word(&cell["case"]), word(&cell["outcome"])]));
    assert_eq!(outcomes, [["honest", "passed"], ["peeks", "failed"]]);
}

#[test]
fn a_checks_report_gives_its_tests_and_none_that_the_agent_wrote_counts() {
    let project = project(
        "hosts.here.local = true
        verdict.max_reruns = 0
        scenarios = [
            { name = 'half', agent = 'actor', prompt = 'true', checks = [{ kind = 'command', run = 'cp {{ tree }}/half.tap out.tap', report = 'out.tap' }] },
            { name = 'forged', agent = 'actor', prompt = 'cp $MUSTER_TREE/good.tap out.tap', checks = [{ kind = 'command', run = 'true', report = 'out.tap' }] },
        ]
        $ACTOR",
    );
    project.commit(&[
        ("half.tap", "1..2\nok 1 adds\nnot ok 2 totals\n"),
        ("good.tap", "1..1\nok 1 adds\n"),
    ]);

    let round = project.round(&[]);

    round.assert(INCONCLUSIVE, "half@here failed, forged@here failed");
    round.assert_reason("half@here", "totals");
    let tests = &round.attempt("half@here")["tests"];
    assert_eq!([&tests["passed"], &tests["failed"]], [1, 1]);
}

#[test]
fn a_missing_folder_is_refused_and_an_old_runner_gets_no_job_with_files() {
    let project = project(
        "hosts.tower = {}
        scenarios = [{ name = 'a', agent = 'actor', prompt = 'true', checks = [{ kind = 'command', run = 'true', files = 'hidden' }] }]
        $ACTOR",
    );
    assert_refused(
        &mut project.muster(&["round"]),
        BAD_INPUT,
        &["the check's files cannot be read"],
    );

    project.write("hidden/verify.sh", VERIFY);
    let server = project.serve();
    let round = server.queue(&json!({}));
    let claim = server.request(Method::POST, route::CLAIM).bearer_auth(project.token("tower"));
    let claim = claim.header(wire::VERSION_HEADER, wire::VERSION);

    assert_eq!(
        server.send(claim.json(&Claim { id: Uuid::new_v4(), ..Claim::default() })).status,
        204
    );
    assert_says(&server.ended(round).to_string(), &["too old"]);
}

#[test]
fn a_gating_prompt_that_nothing_checks_is_refused() {
    let with = |scenarios: &str| project(&format!("hosts.here.local = true\n{scenarios}\n$ACTOR"));
    let checked = "{ name = 'b', continues = 'a', prompt = 'true', checks = [{ kind = 'reply', contains = 'Done' }] }";
    for scenarios in [
        "scenarios = [{ name = 'a', agent = 'actor', prompt = 'true' }]".to_owned(),
        "scenarios = [{ name = 'a', agent = 'actor', prompt = 'true', checks = [{ kind = 'guard' }] }]".into(),
        format!("scenarios = [{{ name = 'a', agent = 'actor', prompt = 'true' }}, {checked}]\nsuites.quick.scenarios = ['a']"),
    ] {
        let words = ["`a` would pass whatever the agent did", "a check"];
        assert_refused(&mut with(&scenarios).muster(&["round"]), BAD_INPUT, &words);
    }

    let allowed = with(&format!(
        "scenarios = [
            {{ name = 'a', agent = 'actor', prompt = 'true' }}, {checked},
            {{ name = 'c', agent = 'actor', prompt = 'true', gate = false }},
        ]"
    ));
    allowed.round(&[]).assert(QUALIFIED, "a@here passed, b@here passed, c@here passed");
    assert_says(
        &allowed.round(&["--scenario", "a"]).stderr,
        &["no check in this round looks at the work of `a`"],
    );
}

#[test]
fn a_check_reads_the_reply_and_can_say_that_it_could_not_tell() {
    let project = project(
        r#"hosts.here.local = true
        verdict.max_reruns = 0
        agents.sh = { kind = 'command', command = ['sh'] }
        scenarios = [
            { name = 'answers', agent = 'sh', prompt = 'echo "<think>41</think>42"', checks = [{ kind = 'command', run = 'test $(cat $MUSTER_REPLY) = 42' }] },
            { name = 'silent', agent = 'sh', prompt = 'true', checks = [{ kind = 'command', run = 'test -f $MUSTER_REPLY -a ! -s $MUSTER_REPLY' }] },
            { name = 'prints', run = 'echo 42', checks = [{ kind = 'command', run = 'grep -x 42 $MUSTER_REPLY' }] },
            { name = 'floods', run = 'seq 9000', checks = [{ kind = 'command', run = 'grep -x 9000 $MUSTER_REPLY' }] },
            { name = 'cut', run = 'seq 200000; echo BAD; seq 200000', checks = [{ kind = 'command', run = '! grep BAD $MUSTER_REPLY' }] },
            { name = 'twice', run = 'echo 42', checks = [{ kind = 'command', run = 'rm $MUSTER_REPLY' }, { kind = 'command', run = 'grep 42 $MUSTER_REPLY' }] },
            { name = 'unsure', run = 'true', checks = [{ kind = 'command', run = 'exit 75', error_status = 75 }] },
            { name = 'sure', run = 'true', checks = [{ kind = 'command', run = 'exit 1', error_status = 75 }] },
        ]"#,
    );

    let round = project.round(&[]);

    round.assert(
        INCONCLUSIVE,
        "answers@here passed, silent@here passed, prints@here passed, floods@here passed,
         cut@here error, twice@here passed, unsure@here error, sure@here failed",
    );
    round.assert_reason("unsure@here", "could not tell (it exited with 75");
}
