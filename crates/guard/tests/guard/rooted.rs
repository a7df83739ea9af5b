//! When `/<name>/<file>` is read as `<name>/<file>`.

use muster_guard::{Limit, Outcome, Workspace};
use serde_json::json;

use crate::bench::{Bench, ROUTING};

/// Gives the call at which the turn stopped, if it did.
fn snake_game(bench: &mut Bench) -> Option<usize> {
    let calls = [
        ("write", "/snake-game/index.html"),
        ("pixel_ods_workspace_preview", "snake-game"),
        ("read", "/snake-game/index.html"),
        ("read", "snake-game/index.html"),
    ];
    (1..).zip(calls).find_map(|(number, (tool, place))| {
        bench.guard.begin_round();
        bench.at(tool, place).ok();
        bench.guard.stopped().map(|_| number)
    })
}

/// It is not written, nothing is bound, and the turn can still begin its project.
fn assert_refused(mut bench: Bench, path: &str) {
    let memory = bench.guard.memory().clone();
    let refusal = bench.at("write", path).expect_err(path);
    assert!(refusal.starts_with("Not written. ") && refusal.contains("<name>"), "{path}");
    assert_eq!(*bench.guard.memory(), memory, "{path}");
    assert_eq!(bench.at("write", "tides/a").unwrap(), "Playground/tides/a");
}

fn assert_folders_refused(names: &str) {
    for name in names.split_whitespace() {
        assert_refused(Bench::routed(&[]), &format!("/{name}/x/index.html"));
    }
}

#[test]
fn without_rooted_paths_the_snake_game_stops_at_call_four_with_nothing_saved() {
    let policy = "[routing]\nenabled = true\nrooted_paths = false";
    let mut bench = Bench::new(policy, "make me a snake game");
    let empty = bench.disk.clone();

    assert_eq!(snake_game(&mut bench), Some(4));
    assert_eq!(bench.guard.stopped(), Some(Limit::Consecutive));
    assert_eq!(bench.disk, empty);
}

#[test]
fn with_them_it_lands_in_the_playground_and_no_failure_is_charged() {
    let policy = "budget.total = 1\n[routing]\nenabled = true\nrooted_paths = true";
    let mut bench = Bench::new(policy, "make me a snake game");

    assert_eq!(snake_game(&mut bench), None);
    assert!(bench.disk.has("Playground/snake-game/index.html"));
}

#[test]
fn a_rooted_name_that_is_taken_gets_a_suffix() {
    let mut bench = Bench::routed(&["Playground/bean-there/index.html"]);
    let written = bench.at("write", "/bean-there/index.html");
    assert_eq!(written.unwrap(), "Playground/bean-there-2/index.html");
}

#[test]
fn a_rooted_path_routes_and_binds_as_its_relative_spelling_does() {
    for rooted in ["/weather-tool/main.py", "/photo-renamer/src/rename.py", r"\snake-game\a.html"] {
        for is_wrapped in [false, true] {
            let [by_root, by_name] = [rooted, &rooted[1..]].map(|path| {
                let (mut bench, args) = (Bench::routed(&[]), json!({"path": path}));
                let ran = match is_wrapped {
                    true => bench.call("tool_call", json!({"id": "write", "args": args})),
                    false => bench.call("write", args),
                };
                (ran.unwrap(), bench.guard.memory().clone())
            });
            assert_eq!(by_root, by_name);
        }
    }
}

#[test]
fn a_folder_of_some_host_stays_refused() {
    assert_folders_refused(
        "bin boot dev etc home lib lib64 libexec media mnt opt proc root run sbin snap srv sys tmp \
         usr var nix private cores net afs Users Library Applications System Volumes Network \
         Windows ProgramData Workspace workspaces sandbox data content output outputs ETC",
    );
    assert_refused(Bench::routed(&[]), "/etc/passwd");
}

#[test]
fn a_name_that_describes_nothing_stays_refused() {
    assert_folders_refused("src app public project demo Sample new_project unit-tests ab a1b2 CON");
}

#[test]
fn a_misspelt_playground_stays_refused() {
    assert_folders_refused("playgrounds my-playground PlaygroundX");
}

#[test]
fn a_part_of_the_workspaces_own_path_stays_refused() {
    assert_folders_refused("robin orchard Work");
}

#[test]
fn an_escape_or_a_malformed_path_stays_refused() {
    for path in [
        "../snake-game/index.html",
        "/../snake-game/index.html",
        "/snake-game/../index.html",
        "//snake-game/index.html",
        "/./snake-game/index.html",
        "/snake-game//index.html",
        "/snake-game",
        "/snake-game/",
    ] {
        assert_refused(Bench::routed(&[]), path);
    }
}

#[test]
fn a_name_at_the_root_of_the_filesystem_stays_refused() {
    let mut bench = Bench::routed(&[]);
    bench.disk.add_to_host("snake-game");
    assert_refused(bench, "/snake-game/index.html");
}

#[test]
fn a_name_in_the_workspace_stays_refused() {
    assert_refused(Bench::routed(&["snake-game/index.html"]), "/snake-game/index.html");
}

#[test]
fn a_path_that_was_read_as_written_is_never_moved() {
    let path = "/snake-game/index.html";
    let mut bench = Bench::routed(&[]);
    bench.force("read", json!({"path": path}), Outcome::Succeeded).unwrap();
    assert_refused(bench.clone(), path);

    bench.at("write", "snake-game/a.js").unwrap();
    assert_eq!(bench.at("edit", path).unwrap(), path);
}

#[test]
fn owner_named_paths_and_other_requests_pass_unchanged() {
    let path = "/snake-game/index.html";
    for prompt in ["make a game in /snake-game", "save my notes"] {
        assert_eq!(Bench::new(ROUTING, prompt).at("write", path).unwrap(), path);
    }
}

#[test]
fn later_rooted_spellings_of_the_project_follow_it_and_no_others_do() {
    for (taken, folder) in
        [("a", "Playground/snake-game"), ("Playground/snake-game", "Playground/snake-game-2")]
    {
        let mut bench = Bench::routed(&[taken]);
        bench.at("write", "/snake-game/index.html").unwrap();
        for tool in ["read", "read", "edit", "write"] {
            let ran = bench.at(tool, "/snake-game/index.html");
            assert_eq!(ran.unwrap(), format!("{folder}/index.html"));
        }
        for tool in ["preview", "exec"] {
            assert_eq!(bench.at(tool, "/snake-game").unwrap(), folder);
        }
        let patch = |folder| json!({"input": format!("*** Update File: {folder}/index.html\n")});
        assert_eq!(bench.call("apply_patch", patch("/snake-game")).unwrap(), patch(folder));

        for other in ["/tide-chart/index.html", "/etc/passwd", "/snake-game-3/a"] {
            assert_eq!(bench.clone().at("write", other).unwrap(), other);
        }
    }
}
