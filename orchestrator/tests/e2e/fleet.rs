//! A coordinator and its runners as separate processes.

use std::{collections::BTreeSet, fs, os::unix::fs::DirEntryExt};

use serde_json::Value;

use crate::harness::*;

#[test]
fn two_runners_each_hold_a_conversation_of_two_turns() {
    let project = project(
        "hosts = { laptop = {}, tower = {} }

        [agents.parrot]
        kind = 'command'
        command = ['sh', '{{ tree }}/parrot.sh', 'start', '{{ session }}', '{{ prompt }}']
        resume = ['sh', '{{ tree }}/parrot.sh', 'resume', '{{ session }}', '{{ prompt }}']
        logs = 'logs/{{ session }}.jsonl'

        [[scenarios]]
        name = 'tell'
        agent = 'parrot'
        prompt = 'I am {{ host.name }}.'
        checks = [{ kind = 'guard' }, { kind = 'reply', contains = '{{ host.name }}' }]

        [[scenarios]]
        name = 'ask'
        continues = 'tell'
        prompt = 'Who am I?'
        checks = [{ kind = 'guard' }, { kind = 'reply', contains = '{{ host.name }}' }]",
    );
    let server = project.serve();
    let mut runners = ["laptop", "tower"].map(|host| project.runner(host, &server));

    let round = project.round(&[]);

    round.assert(
        QUALIFIED,
        "tell@laptop passed, ask@laptop passed, tell@tower passed, ask@tower passed",
    );
    for host in ["laptop", "tower"] {
        let attempt = round.attempt(&format!("ask@{host}"));
        assert_eq!(project.text(&attempt["reply"]), format!("I am {host}.\nWho am I?\n"));
        let log = server.get(&format!("/api/v1/evidence/{}", word(&attempt["session"])));
        assert_says(log.text(), &[&format!("I am {host}."), "Who am I?"]);
    }
    assert_eq!(project.report(&[]).document, round.document);
    assert_eq!(server.get("/api/v1/rounds/1").json::<Value>(), round.document);
    assert_says(server.get("/").text(), &["/rounds/1", "qualified"]);
    assert_says(server.get("/rounds/1").text(), &["laptop", "tower", "4 passed"]);

    for runner in &mut runners {
        runner.press_ctrl_c();
        assert_eq!(runner.wait(), Some(0));
    }
}

#[test]
fn a_runner_fetches_each_commits_tree_once_and_each_round_gets_it_clean() {
    let project = project(
        "hosts.tower = {}
        scenarios = [{ name = 'visit', run = 'echo $MUSTER_ROUND >>visits; cat visits' }]",
    );
    let server = project.serve();
    let _runner = project.runner("tower", &server);
    let visits = |args| project.text(&project.round(args).attempt("visit@tower")["output"]);

    // Fetching again would put another file in an archive's place.
    let archives = || -> BTreeSet<u64> {
        let entries = fs::read_dir(project.path("tower/hosts/tower/archives")).unwrap();
        entries.map(|entry| entry.unwrap().ino()).collect()
    };

    assert_eq!(visits(&[]), "1\n");
    project.commit(&[("news", "")]);
    assert_eq!(visits(&[]), "2\n");
    let fetched = archives();
    assert_eq!(visits(&["--commit", "HEAD~"]), "3\n");
    assert_eq!((fetched.len(), archives()), (2, fetched));
}
