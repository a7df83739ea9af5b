//! A project's first write, and the calls around it.

use muster_guard::{Guard, Limit, Policy};
use serde_json::json;

use crate::bench::{Bench, ROOT, ROUTING};

fn first_write(files: &[&str], path: &str) -> Result<String, String> {
    Bench::routed(files).at("write", path)
}

/// With `tides` bound to `Playground/tides-2`.
fn bound() -> Bench {
    let mut bench = Bench::routed(&["Playground/tides/old.txt", "notes/todo.txt", "README.md"]);
    assert_eq!(bench.at("write", "tides/index.html").unwrap(), "Playground/tides-2/index.html");
    bench
}

#[test]
fn every_spelling_of_a_first_write_lands_in_the_playground() {
    for path in [
        "tides/js/chart.js",
        "./tides/js/chart.js",
        r"tides\js\chart.js",
        "/workspace/./tides/js/chart.js",
        &format!("{ROOT}/tides/js/chart.js"),
        "Playground/tides/js/chart.js",
        "playground/tides/js/chart.js",
        "/Playground/tides/js/chart.js",
    ] {
        assert_eq!(first_write(&[], path).unwrap(), "Playground/tides/js/chart.js", "{path}");
    }
    assert_eq!(first_write(&[], "demo/index.html").unwrap(), "Playground/demo/index.html");
}

#[test]
fn a_generic_name_or_a_malformed_path_is_not_written() {
    let (long, deep) = (format!("tides/{}", "a".repeat(65)), format!("tides{}", "/a".repeat(12)));
    let too_much = format!("tides{}", format!("/{}", "a".repeat(60)).repeat(9));
    for path in [
        "App/index.html",
        "new-project/index.html",
        "Playground/src/main.py",
        "Playground/Playground/a.py",
        "my tides/index.html",
        "tides/.env",
        "tides/a.",
        "tides/nul.txt",
        "COM1/index.html",
        "tides/../../a",
        "C:/tides/index.html",
        "/workspace//tides/index.html",
        "",
        &long,
        &deep,
        &too_much,
    ] {
        let refusal = first_write(&[], path).unwrap_err();
        assert!(refusal.starts_with("Not written.") && refusal.contains("<name>"), "{path}");
    }
}

#[test]
fn a_bare_program_or_page_is_offered_a_path_that_then_works() {
    for (path, offer) in [
        ("/workspace/PhotoSorter.py", "Playground/photo-sorter/PhotoSorter.py"),
        ("/tide_chart.html", "Playground/tide-chart/tide_chart.html"),
        ("Playground/snake.js", "Playground/snake/snake.js"),
    ] {
        assert!(first_write(&[], path).unwrap_err().ends_with(&format!("{offer}.")), "{path}");
        assert_eq!(first_write(&[], offer).unwrap(), offer);
    }
    for path in ["index.html", "Utils.py", "test_tides.py", "tides.spec.js", "ab.py", "tides.txt"] {
        assert!(first_write(&[], path).unwrap_err().contains("<name>"), "{path}");
    }
}

#[test]
fn a_taken_name_gets_the_next_free_suffix() {
    let taken = ["Playground/tides/a", "Playground/tides-2/a"];
    for path in ["tides/a", "Playground/tides/a"] {
        assert_eq!(first_write(&taken, path).unwrap(), "Playground/tides-3/a");
    }
    let long = "n".repeat(64);
    assert_eq!(
        first_write(&[&format!("Playground/{long}")], &format!("{long}/a")).unwrap(),
        format!("Playground/{}-2/a", &long[..58])
    );
}

#[test]
fn suffixes_end_at_a_thousand() {
    let mut bench = Bench::routed(&["Playground/tides"]);
    (2..1000).for_each(|suffix| bench.disk.add(&format!("Playground/tides-{suffix}")));
    assert_eq!(bench.at("write", "tides/a").unwrap(), "Playground/tides-1000/a");

    bench.guard.begin_turn("make another game");
    assert!(bench.at("write", "tides/a").unwrap_err().starts_with("Not written."));
}

#[test]
fn a_folder_that_is_there_or_a_file_that_was_read_is_left_where_it_is() {
    let mut bench = Bench::routed(&["src/old.js"]);
    assert_eq!(bench.at("write", "src/new.js").unwrap(), "src/new.js");
    assert_eq!(bench.at("exec", ".").unwrap(), ".");

    for path in ["index.html", "Playground/tides/index.html"] {
        let mut bench = Bench::routed(&[path]);
        bench.at("read", &format!("./{path}")).unwrap();
        assert_eq!(bench.at("write", path).unwrap(), path);
    }
}

#[test]
fn a_file_that_was_read_through_the_binding_begins_no_new_project() {
    let mut bench = bound();
    bench.guard.begin_turn("write a script that draws the tides");
    bench.at("read", "tides/index.html").unwrap();
    assert_eq!(bench.at("write", "tides/index.html").unwrap(), "Playground/tides-2/index.html");
}

#[test]
fn a_read_that_failed_protects_nothing() {
    let mut bench = Bench::routed(&[]);
    bench.at("read", "index.html").unwrap();
    assert!(bench.at("write", "index.html").is_err());
}

#[test]
fn later_calls_follow_the_binding() {
    for tool in ["write", "read", "edit"] {
        for path in ["tides/a.js", "Playground/tides/a.js", "playground/tides-2/a.js", "a.js"] {
            assert_eq!(bound().at(tool, path).unwrap(), "Playground/tides-2/a.js", "{path}");
        }
    }
    for tool in ["preview", "pixel_ods_workspace_preview", "exec"] {
        for folder in ["tides", "./tides/", "Playground/tides", "tides-2", ".", "/workspace"] {
            assert_eq!(bound().at(tool, folder).unwrap(), "Playground/tides-2", "{folder}");
        }
    }
}

#[test]
fn a_later_file_follows_the_binding_whatever_its_name() {
    for file in ["__init__.py", ".gitignore", "src/_app.js", "read me.txt", "marés.css"] {
        for path in [file.to_owned(), format!("tides/{file}"), format!("/tides/{file}")] {
            assert_eq!(bound().at("write", &path).unwrap(), format!("Playground/tides-2/{file}"));
        }
    }
    for path in ["tides/../a", "tides/.. /a", "~/a", "C:/a", "tides//a"] {
        assert_eq!(bound().at("write", path).unwrap(), path);
    }
}

#[test]
fn later_calls_to_other_places_are_left_alone() {
    for path in ["notes/new.txt", "README.md", "Playground/other/a", "Playground", "../a", "/etc/a"]
    {
        assert_eq!(bound().at("write", path).unwrap(), path);
    }
}

#[test]
fn only_the_headers_of_a_patch_follow_the_binding() {
    let patch = |folder| {
        format!(
            "*** Begin Patch\n*** Update File: {folder}/a.js\r\n*** Move to: {folder}/b.js\n@@\n\
             +*** Add File: tides/c.js\n*** Add File: {folder}/d.js\n+x\n\
             *** Delete File: {folder}/e.js\n*** Delete File: notes/todo.txt\n*** End Patch"
        )
    };
    let ran = bound().call("apply_patch", json!({"input": patch("tides")})).unwrap();
    assert_eq!(ran["input"], patch("Playground/tides-2"));
}

#[test]
fn a_command_starts_in_the_project_and_is_never_rewritten() {
    let ran = |line| bound().call("exec", json!({"command": line})).unwrap();
    let line = "node tides/a.js";
    assert_eq!(ran(line), json!({"command": line, "workdir": "Playground/tides-2"}));
    let line = "cd Playground/tides-2 && node a.js";
    assert_eq!(ran(line), json!({"command": line}));
}

#[test]
fn a_wrapped_call_is_routed_in_the_shape_that_it_came_in() {
    let nested = |path| json!({"id": "openclaw:core:write", "args": {"path": path, "content": ""}});
    let flat = |path| json!({"id": "write", "path": path, "content": ""});
    for shape in [nested, flat] {
        let ran = Bench::routed(&[]).call("tool_call", shape("tides/a"));
        assert_eq!(ran.unwrap(), shape("Playground/tides/a"));
    }
}

#[test]
fn before_the_first_write_only_commands_that_look_may_run() {
    let run = |line| Bench::routed(&[]).call("exec", json!({"command": line}));
    for line in ["pwd", " ls -la x\n", "rg tide", "get-childitem", "git status -s", "npm -v"] {
        assert_eq!(run(line), Ok(json!({"command": line})));
    }
    for line in [
        "mkdir -p Playground/tides",
        "lsof",
        "git init",
        "python3 --version x",
        "ls; id",
        "ls &",
        "ls | wc",
        "ls > a",
        "ls `id`",
        "ls $(id)",
        "ls\nid",
    ] {
        assert!(run(line).unwrap_err().starts_with("Not run."), "{line}");
    }
    let patch = Bench::routed(&[]).call("apply_patch", json!({"input": ""}));
    assert!(patch.unwrap_err().starts_with("Not written."));
}

#[test]
fn refusals_are_charged_and_a_late_write_saves_the_turn_only_if_the_policy_says_so() {
    let after_four_commands = |policy| {
        let mut bench = Bench::new(policy, "write a script");
        (0..4).for_each(|_| assert!(bench.at("exec", ".").is_err()));
        bench
    };
    assert_eq!(after_four_commands(ROUTING).guard.stopped(), Some(Limit::Consecutive));

    let lenient = "[routing]\nenabled = true\nlate_write = true";
    for (tool, path, stops) in
        [("write", "tides/a.py", false), ("write", "a.py", true), ("exec", ".", true)]
    {
        let mut bench = after_four_commands(lenient);
        bench.at(tool, path).ok();
        assert_eq!(bench.guard.stopped().is_some(), stops, "{tool} {path}");
    }
}

#[test]
fn the_binding_outlives_the_turn_and_the_process() {
    let mut bench = bound();
    let kept = serde_json::to_string(bench.guard.memory()).unwrap();
    let guard = Guard::live(Policy::parse(ROUTING).unwrap());
    bench.guard = guard.remembering(serde_json::from_str(&kept).unwrap());

    for (prompt, lands) in [
        ("make it blue", "Playground/tides-2/a.css"),
        ("put the colours in tides/a.css", "tides/a.css"),
        ("now build another site", "Playground/tides-3/a.css"),
    ] {
        let mut bench = bench.clone();
        bench.guard.begin_turn(prompt);
        assert_eq!(bench.at("write", "tides/a.css").unwrap(), lands, "{prompt}");
    }
}
