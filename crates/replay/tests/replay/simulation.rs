//! Which results stand as logged, and which the simulated workspace gives.

use muster_guard::Limit;

use crate::{log::*, *};

fn routed(log: &Log) -> Vec<String> {
    interventions(&replay(log, guard(ROUTING)).turns[0])
}

#[test]
fn without_rooted_paths_the_snake_game_stops_at_its_fourth_call() {
    for is_wrapped in [false, true] {
        let turn = &replay(&Log::snake(is_wrapped), guard(NO_ROOTED_PATHS)).turns[0];
        assert_eq!((turn.stopped_at, turn.limit), (Some(4), Some(Limit::Consecutive)));
        assert_eq!(interventions(turn), ["1 refuse refused", "2 allow failed*"]);
    }
}

#[test]
fn with_rooted_paths_the_snake_game_is_saved_and_nothing_fails() {
    for is_wrapped in [false, true] {
        let turn = &replay(&Log::snake(is_wrapped), guard(ROUTING)).turns[0];
        assert_eq!((turn.calls, turn.failed, turn.stopped_at), (6, 6, None));
        assert_eq!(
            interventions(turn),
            [
                "1 rewrite Playground/snake-game/index.html succeeded*",
                "2 rewrite Playground/snake-game succeeded*",
                "3 rewrite Playground/snake-game/index.html succeeded*",
                "4 rewrite Playground/snake-game/index.html succeeded*",
                "5 rewrite Playground/snake-game succeeded*",
                "6 rewrite Playground/snake-game unknown*",
            ]
        );
    }
}

#[test]
fn with_routing_off_every_result_stands() {
    let session = replay(&Log::snake(false), Guard::default());
    let turn = json!({"calls": 6, "failed": 6, "stopped_at": 4, "limit": "consecutive"});
    assert_eq!(json!(session.turns), json!([turn]));
    assert_eq!(json!(session.failures), json!({"exec": 2, PREVIEW: 1, "read": 2, "write": 1}));
}

#[test]
fn a_turn_that_repeats_itself_stops_for_want_of_progress() {
    let long = json!({"path": "a", "content": "x".repeat(1000)});
    let repeats = (0..12).fold(Log::new("go"), |log, _| log.call("write", long.clone(), ok("")));
    let turn = &replay(&repeats, Guard::default()).turns[0];
    assert_eq!((turn.stopped_at, turn.limit), (Some(10), Some(Limit::NoProgress)));

    let varied = |log: Log, n: usize| {
        log.call("write", json!({"path": "a", "content": "x".repeat(1000 + n)}), ok(""))
    };
    let turn = &replay(&(0..12).fold(Log::new("go"), varied), Guard::default()).turns[0];
    assert_eq!(turn.stopped_at, None);
}

#[test]
fn a_suffix_in_a_later_receipt_shows_that_the_name_was_taken() {
    let log = Log::new("build a landing page for my coffee shop")
        .write("/bean-there/index.html", refused("Use a workspace-relative path."))
        .write("Playground/bean-there/index.html", wrote("Playground/bean-there-2/index.html"));
    assert_eq!(
        routed(&log),
        [
            "1 rewrite Playground/bean-there-2/index.html succeeded*",
            "2 rewrite Playground/bean-there-2/index.html succeeded",
        ]
    );
}

#[test]
fn what_the_logs_own_guard_routed_is_not_taken_for_an_older_folder() {
    let log = Log::new("make a tide chart app")
        .write("tides/index.html", wrote("Playground/tides/index.html"))
        .read("tides/index.html", ok("<canvas>"))
        .read("index.html", ok("<canvas>"))
        .exec("ls Playground", ok("tides"));
    let landed = |call| format!("{call} rewrite Playground/tides/index.html succeeded");
    assert_eq!(routed(&log), [1, 2, 3].map(landed));
}

#[test]
fn a_folder_that_the_log_shows_to_be_older_is_left_alone() {
    let write = |log: Log| log.write("tides/index.html", wrote("tides/index.html"));
    let start = || Log::new("make a tide chart app");
    let long = "total 4\ndrwxr-xr-x 2 owner owner 4096 Sep 25 12:00 tides";
    for log in [
        write(start()).read("tides/notes.md", ok("older")),
        write(start()).read(&format!("{ROOT}/tides/notes.md"), ok("older")),
        write(start().exec("ls", ok("README.md\ntides"))),
        write(start().exec("ls -la", ok(long))),
    ] {
        assert_eq!(routed(&log), [""; 0], "{}", log.text);
    }
    assert_eq!(routed(&write(start())), ["1 rewrite Playground/tides/index.html succeeded*"]);
}

#[test]
fn what_a_command_may_have_made_is_not_there_before_it_or_without_it() {
    let log = Log::new("make a tide chart app")
        .exec("mkdir tides", ok(""))
        .exec("ls", ok("tides"))
        .write("tides/index.html", wrote("tides/index.html"));
    assert_eq!(
        routed(&log),
        ["1 refuse refused", "3 rewrite Playground/tides/index.html succeeded*"]
    );
}

#[test]
fn only_the_log_says_what_is_at_the_root_of_the_filesystem() {
    let write = |name: &str| {
        Log::new("make a tide chart app").write(&format!("/{name}/a.js"), failed("Path escapes"))
    };
    let log = write("tides").read("/tides/notes.md", ok("on the host"));
    assert_eq!(routed(&log), ["1 refuse refused"]);
    assert_eq!(routed(&write("tides")), ["1 rewrite Playground/tides/a.js succeeded*"]);
}

#[test]
fn a_file_whose_write_is_now_refused_is_missing() {
    let log = Log::new("make a tide chart app")
        .write("index.html", wrote("index.html"))
        .read("index.html", ok("<canvas>"));
    assert_eq!(routed(&log), ["1 refuse refused", "2 allow failed*"]);
}

#[test]
fn a_failure_that_was_not_about_its_path_stands() {
    let edit = json!({"path": "/tides/index.html", "oldText": "a", "newText": "b"});
    let log = Log::new("make a tide chart app")
        .write("/tides/index.html", failed("Path escapes sandbox root"))
        .call("edit", edit, failed("Could not find the exact text in index.html"))
        .read("tides/other.css", failed("ENOENT: no such file"))
        .call("web_fetch", json!({}), refused("The owner said no."));
    assert_eq!(
        routed(&log)[1..],
        [
            "2 rewrite Playground/tides/index.html failed",
            "3 rewrite Playground/tides/other.css failed"
        ]
    );
}

#[test]
fn a_stop_text_is_still_a_failure_if_nothing_went_better() {
    let log = (0..3).fold(Log::new("why is it slow?"), |log, _| log.exec("make", failed("no")));
    let log = log.exec("make", failed("This response was stopped."));
    assert_eq!(replay(&log, guard(ROUTING)).turns[0].stopped_at, Some(4));
}

#[test]
fn the_workspace_and_the_project_outlive_a_turn() {
    let patch = "*** Begin Patch\n*** Update File: /snake-game/index.html\n*** End Patch";
    let log = Log::snake(false)
        .prompt("now make it faster")
        .call("apply_patch", json!({ "input": patch }), failed("Path escapes sandbox root"))
        .exec("cat index.html", failed("cat: index.html: No such file or directory"));
    let turn = &replay(&log, guard(ROUTING)).turns[1];
    assert!(turn.interventions.iter().map(|it| it.step.result).eq([Some("succeeded"); 2]));
}
