//! The tools that touch the host, and the bounds that they keep to.

use std::{fs, os::unix::fs::PermissionsExt};

use muster_protocol::{evidence::Ending, job::Job};

use super::*;
use crate::support::{is_alive, run};

fn in_workspace(job: &mut Job) {
    job.workspace = Some("{{ host.vars.dir }}/workspace".into());
}

fn edit(path: &str, old: &str, new: &str) -> Move {
    Move::call("edit", json!({"path": path, "oldText": old, "newText": new}))
}

#[tokio::test]
async fn a_model_writes_edits_and_reads_in_its_workspace() {
    let rig = Rig::start().await;
    let edits = [("one", "1"), ("thrée", "3")].map(|(o, n)| json!({"oldText": o, "newText": n}));
    let model = Actor::playing([
        write("./a/b/notes.txt", "one two thrée"),
        edit("a/b/notes.txt", "two", "2"),
        Move::call("edit", json!({"path": "a/b/notes.txt", "edits": edits})),
        edit("a/b/notes.txt", "two", "II"),
        read(rig.path("workspace/a/b/notes.txt").to_str().unwrap()),
        read("a"),
        edit("run.sh", "old", "new"),
    ]);
    let model = model.await;
    let script = run("cd $MUSTER_WORKSPACE; echo old >run.sh; chmod 700 run.sh");
    let evidence = &rig.job(vec![script, model.plain_turn()], in_workspace).await[1];

    model.assert_results(&[
        "Wrote 14 bytes to a/b/notes.txt.",
        "Made 1 edit",
        "Made 2 edits",
        "Not written: the file has no `two`",
        "1 2 3",
        "b/",
        "Made 1 edit",
    ]);
    assert_eq!(fs::read_to_string(rig.path("workspace/a/b/notes.txt")).unwrap(), "1 2 3");
    assert_eq!(rig.path("workspace/run.sh").metadata().unwrap().permissions().mode(), 0o100_700);
    assert_eq!((&evidence.action.ending, &*rig.text(evidence.reply)), (&Ending::Completed, DONE));
    let first = &model.requests()[0];
    assert_eq!(first.model, "tiny-m1");
    assert_eq!(first.tools, ["write", "read", "edit", "preview", "inspect"]);
}

#[tokio::test]
async fn no_path_link_or_pipe_leads_out_of_the_workspace() {
    let rig = Rig::start().await;
    fs::create_dir(rig.path("outside")).unwrap();
    fs::write(rig.path("outside/index.html"), "private").unwrap();
    let outside = rig.path("outside/index.html").display().to_string();
    let plant = "ln -s ../outside door; ln -s ../outside/index.html file; mkfifo pipe; \
                 ln -s ../outside/new dangling; ln ../outside/index.html hard";

    let mut cases = Vec::new();
    for (path, reason) in [
        ("../outside/index.html", "no .."),
        ("new/../../outside/index.html", "no .."),
        (&outside, "no leading /"),
        ("door/index.html", "door is a link"),
        ("file", "file is a link"),
        ("dangling", "dangling is a link"),
        ("dangling/index.html", "dangling is a link"),
        ("pipe", "neither a plain file nor a folder"),
        ("pipe/index.html", "neither a plain file nor a folder"),
        ("nul\0", "one line"),
    ] {
        let folder = path.trim_end_matches("/index.html");
        let calls = [
            ("write", json!({"path": path, "content": "changed"})),
            ("read", json!({"path": path})),
            ("edit", json!({"path": path, "oldText": "private", "newText": "changed"})),
            ("preview", json!({"relativeDirectory": folder})),
            ("exec", json!({"command": "touch made", "workdir": folder})),
        ];
        cases.push((Move::calls(calls), reason));
    }
    let moves = cases.iter().map(|(calls, _)| calls.clone());
    let moves = [exec(plant)].into_iter().chain(moves).chain([write("hard", "changed")]);
    let model = Actor::playing(moves).await;
    let turn = model.turn("Go on.", |turn| {
        under_policy(turn);
        turn.exec = true;
    });
    rig.job(vec![lenient(), turn], in_workspace).await;

    let reasons = cases.iter().flat_map(|(_, reason)| [*reason; 5]);
    let expected = ["printed nothing"].into_iter().chain(reasons).chain(["Wrote 7 bytes"]);
    model.assert_results(&expected.collect::<Vec<_>>());
    assert_eq!(fs::read_to_string(outside).unwrap(), "private");
    assert_eq!(rig.path("outside").read_dir().unwrap().count(), 1);
}

#[tokio::test]
async fn sizes_are_bounded_and_a_refusal_names_the_limit() {
    let rig = Rig::start().await;
    let make = "head -c 4194305 /dev/zero >huge; printf '\\377' >binary; \
                (yes é | head -c 39999; echo end) >long; mkdir many; cd many; touch $(seq 201)";
    let model = Actor::playing([
        exec(make),
        read("huge"),
        read("binary"),
        read("long"),
        Move::call("read", json!({"path": "long", "offset": 32768})),
        Move::call("read", json!({"path": "long", "offset": u64::MAX})),
        read("many"),
        write(&"a/".repeat(300), ""),
        exec("cat long"),
        exec(&"#".repeat(70_000)),
    ]);
    let model = model.await;
    rig.attempt(model.turn("Go on.", |turn| turn.exec = true)).await;

    model.assert_results(&[
        "printed nothing",
        "larger than the limit of 4 MiB",
        "not a text file",
        "A read stops at 32 KiB. The file has 40003 bytes; read on with \"offset\": 32768.",
        "é\nend\n",
        "past the end",
        "stops at 200 names",
        "at most 512 bytes",
        "Output is cut to 16 KiB",
        "at most 64 KiB",
    ]);
    assert!(model.results().iter().all(|result| result.len() < 33 << 10));
}

#[tokio::test]
async fn exec_is_neither_offered_nor_run_unless_it_is_allowed() {
    let rig = Rig::start().await;
    let touch = json!({"command": "touch $MUSTER_VAR_DIR/made"});
    for (is_wrapped, call) in [(false, Move::call("exec", &touch)), (true, wrapped("exec", touch))]
    {
        let model = Actor::playing([call]).await;
        rig.attempt(model.turn("Go on.", |turn| turn.wrapped = is_wrapped)).await;

        model.assert_results(&["commands are not allowed here"]);
        assert!(!model.requests()[0].tools.contains(&"exec".to_owned()));
    }
    assert!(!rig.path("made").exists());
}

#[tokio::test]
async fn a_command_reports_its_status_and_leaves_no_process_behind() {
    let rig = Rig::start().await;
    let model = Actor::playing([
        write("sub/a.txt", "here"),
        Move::call("exec", json!({"command": "cat a.txt; echo $MUSTER_MARKER", "workdir": "sub"})),
        exec("echo broken >&2; exit 3"),
        exec("sleep 600 & echo $!"),
        Move::call("exec", json!({"command": "sleep 600", "timeout": 1})),
    ]);
    let model = model.await;
    let evidence = rig.attempt(model.turn("Go on.", |turn| turn.exec = true)).await;

    let exited = "broken\nThe command exited with status 3.";
    model.assert_results(&["Wrote", "herem1", exited, "", "The command timed out after 1s."]);
    assert!(!is_alive(&model.results()[3]).await);
    assert_eq!(logged(&rig, &evidence).calls[2].facts().exit_code, Some(3));
}
