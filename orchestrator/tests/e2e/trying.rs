//! `muster try`.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::{harness::*, workspaces::content};

const CONFIG: &str = "
    hosts = { away = {}, here.local = true, there.local = true }
    scenarios = [
        { name = 'look', run = 'cat tracked fresh; ls -A | xargs' },
        { name = 'note', agent = 'actor', prompt = 'cp $MUSTER_TREE/tracked note.txt', checks = [
            { kind = 'reply', contains = 'Done' },
            { kind = 'file', path = 'note.txt', contains = 'edited' },
        ] },
        { name = 'sums', cases = 'sums.csv', run = 'test $MUSTER_CASE != b2' },
        { name = 'slow', run = 'echo begun; sh hold.sh slow' },
        { name = 'unsure', run = 'true', checks = [{ kind = 'command', run = 'exit 75', error_status = 75 }] },
    ]
    $ACTOR
";

fn checkout() -> Project {
    let project = project(CONFIG);
    project.write("sums.csv", "id\na1\nb1\nb2\n");
    project.commit(&[("tracked", "committed\n"), ("doomed", ""), (".gitignore", "ignored\n")]);
    project
}

/// What it printed as its result, and on the way.
fn try_out(project: &Project, args: &[&str], exit: i32) -> (String, String) {
    let mut muster = Process::start(project.muster(&["try"]).args(args));
    assert_eq!(muster.wait(), Some(exit));
    (String::from_utf8(muster.stdout()).unwrap(), muster.stderr())
}

fn cells(project: &Project, args: &[&str], exit: i32) -> Vec<String> {
    let tried = document(project.muster(&["try"]).args(args), exit);
    let name = |cell: &Value| {
        format!("{}@{} {}", word(&cell["case"]), word(&cell["host"]), word(&cell["outcome"]))
    };
    tried["cells"].as_array().unwrap().iter().map(name).collect()
}

#[test]
fn it_runs_the_working_tree_and_touches_neither_that_nor_a_baseline() {
    let project = checkout();
    for (name, text) in [
        ("tracked", "edited\n"),
        ("fresh", "untracked\n"),
        ("ignored", ""),
        (".git/info/exclude", "own\n"),
        ("own", ""),
    ] {
        project.write(&format!("repo/{name}"), text);
    }
    fs::remove_file(project.path("repo/doomed")).unwrap();
    let before = content(&project.path("repo"));

    let (result, progress) = try_out(&project, &["look"], QUALIFIED);

    assert_says(&result, &["look on here: passed"]);
    assert_says(
        &progress,
        &["│ edited\n", "│ untracked\n", "│ .gitignore actor.sh fresh hold.sh parrot.sh tracked\n"],
    );
    assert_eq!(content(&project.path("repo")), before);
    assert_eq!(project.sql("select count(*)::text from memories"), ["0"]);
    assert_refused(&mut project.muster(&["report"]), BAD_INPUT, &["there is no round yet"]);
    for command in ["rerun", "regrade"] {
        assert_refused(
            &mut project.muster(&[command, "1"]),
            BAD_INPUT,
            &["run `muster try` again"],
        );
    }
}

#[test]
fn it_gives_each_check_and_the_workspace_and_exits_as_its_one_attempt_ends() {
    let project = checkout();

    let (result, _) = try_out(&project, &["note"], FAILED);

    assert_says(
        &result,
        &["note on here: failed", "✓ reply", "✗ file", "lacks \"edited\"", "added note.txt"],
    );
    let folder = result.lines().last().unwrap().trim().strip_prefix("workspace").unwrap().trim();
    assert_eq!(content(Path::new(folder)), json!({ "note.txt": "committed\n" }));
    assert_eq!(project.sql("select count(*)::text from attempts"), ["1"]);

    let round = project.round(&["--scenario", "note", "--host", "here"]);
    assert_eq!(round.document["signatures"][0]["first_round"], 2);

    project.write("repo/tracked", "edited\n");
    try_out(&project, &["note"], QUALIFIED);
    assert_says(&try_out(&project, &["unsure"], INCONCLUSIVE).0, &["! command", "could not tell"]);
}

#[test]
fn output_shows_while_it_runs() {
    let project = checkout();
    let mut muster = Process::start(&mut project.muster(&["try", "slow"]));

    muster.wait_until_it_says("│ begun");

    project.release("slow");
    assert_eq!((muster.wait(), muster.stderr().matches("begun").count()), (Some(QUALIFIED), 1));
}

#[test]
fn a_set_is_tried_by_its_first_case_or_by_those_that_match() {
    let project = checkout();

    assert_eq!(cells(&project, &["su*"], QUALIFIED), ["a1@here passed"]);
    assert_eq!(cells(&project, &["sums[b2]"], FAILED), ["b2@here failed"]);
    assert_eq!(
        cells(&project, &["sums", "--case", "b?", "--host", "there"], FAILED),
        ["b1@there passed", "b2@there failed"]
    );
    assert_refused(&mut project.muster(&["try", "sum"]), BAD_INPUT, &["sums"]);
    assert_refused(
        &mut project.muster(&["try", "sums", "--url", "http://127.0.0.1:1"]),
        BAD_INPUT,
        &["does not work through --url"],
    );
}

#[test]
fn edits_in_a_submodule_are_in_it_and_the_state_folder_is_not() {
    let project = project(
        "hosts.here.local = true\nscenarios = [{ name = 'look', run = 'cat lib/*; test ! -e .muster' }]",
    );
    project.write("repo/lib/a", "committed\n");
    project.write("repo/lib/.gitignore", "a\n");
    for args in [&["init"][..], &["add", "--force", "a"], &["commit", "--message", "Add a"]] {
        project.git(&[&["-C", "lib"], args].concat());
    }
    project.commit(&[]);
    project.write("repo/lib/a", "edited\n");
    project.write("repo/lib/b", "untracked\n");
    let before = content(&project.path("repo/lib"));

    let (_, progress) = try_out(&project, &["look", "--state", "repo/.muster"], QUALIFIED);

    assert_says(&progress, &["│ edited\n", "│ untracked\n"]);
    assert_eq!(content(&project.path("repo/lib")), before);
}

#[test]
fn with_a_url_for_its_repository_it_takes_the_clone_that_it_is_run_in() {
    let project = checkout();
    let (config, url) =
        (fs::read_to_string(project.path("muster.toml")).unwrap(), project.path("repo"));
    project.write(
        "muster.toml",
        &config.replace("repo = 'repo'", &format!("repo = 'file://{}'", url.display())),
    );
    project.git(&["clone", ".", "../clone"]);
    project.write("clone/tracked", "edited\n");

    succeed(project.muster(&["try", "note"]).current_dir(project.path("clone")));

    assert_refused(
        &mut project.muster(&["try", "note"]),
        BAD_INPUT,
        &["this folder is no clone of it"],
    );
}

#[test]
fn a_working_tree_that_cannot_or_must_not_be_sent_is_refused() {
    let project = checkout();
    let config = fs::read_to_string(project.path("muster.toml")).unwrap();
    project.write("muster.toml", &format!("{config}secrets = ['KEY']"));
    let mut muster = project.muster(&["try", "sums"]);
    muster.env("KEY", "hunter2-hunter2");
    project.write("repo/fresh", "harmless");
    succeed(&mut muster);

    project.write("repo/.env", "KEY=hunter2-hunter2\n");
    assert_refused(
        &mut muster,
        BAD_INPUT,
        &[".env holds one of the config's secrets", ".gitignore"],
    );

    project.git(&["init", "scratch"]);
    assert_refused(&mut muster, BAD_INPUT, &["git cannot add the working tree", "scratch"]);
}
