//! What an attempt changed in its workspace, and `muster workspace`.

use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::harness::*;

/// It fails, after acting out `prompt` in a workspace that starts as the commit's `app`.
pub fn coding(prompt: &str) -> Project {
    let project = project(&format!(
        "hosts.here.local = true
        verdict.max_reruns = 0
        [[scenarios]]
        name = 'fix'
        agent = 'actor'
        noisy = false
        workspace_from = 'app'
        prompt = '''{prompt}'''
        checks = [{{ kind = 'command', run = 'touch by-the-check; false' }}]
        $ACTOR"
    ));
    project.commit(&[
        ("app/src/sum.py", "a = 1\nb = 2\n"),
        ("app/old.txt", "old\n"),
        ("app/same.txt", "same\n"),
    ]);
    project
}

/// Each file with its text, and each link with its target.
pub fn content(folder: &Path) -> Value {
    let entries = WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| {
        let text = match fs::read_link(entry.path()) {
            Ok(target) => format!("-> {}", target.display()),
            Err(_) => String::from_utf8_lossy(&fs::read(entry.path()).unwrap()).into(),
        };
        (entry.path().strip_prefix(folder).unwrap().display().to_string(), text)
    });
    json!(BTreeMap::from_iter(files))
}

fn listed(attempt: &Value) -> Vec<String> {
    let files = attempt["changes"]["files"].as_array().unwrap().iter();
    files.map(|file| format!("{} {}", word(&file["change"]), word(&file["path"]))).collect()
}

fn write_out(project: &Project, attempt: &Value) -> Value {
    project.print(&["workspace", &attempt["id"].to_string(), "out"]);
    content(&project.path("out"))
}

#[test]
fn a_failure_lists_what_was_changed_and_that_is_written_out_over_the_starting_files() {
    let project = coding(
        "sed -i s/2/3/ src/sum.py; rm old.txt; touch same.txt; echo true >run.sh; chmod +x run.sh
        printf 'a\\0b' >data.bin; ln -s src/sum.py latest
        mkdir -p node_modules/x target; touch node_modules/x/y target/CACHEDIR.TAG",
    );

    let round = project.round(&[]);

    let attempt = round.attempt("fix@here");
    assert_eq!(
        listed(attempt),
        ["added data.bin", "added latest", "removed old.txt", "added run.sh", "changed src/sum.py"]
    );
    assert_says(
        &project.text(&attempt["changes"]["diff"]),
        &[
            "--- a/src/sum.py\n+++ b/src/sum.py\n@@ -1,2 +1,2 @@\n a = 1\n-b = 2\n+b = 3\n",
            "--- a/old.txt\n+++ /dev/null\n",
            "Files /dev/null and b/data.bin differ",
        ],
    );
    let command = format!("muster workspace {} DIR", attempt["id"]);
    for format in ["text", "markdown"] {
        assert_says(
            &project.print(&["report", "--format", format]),
            &["changed src/sum.py", &command],
        );
    }
    assert!(!project.print(&["report", "--json", "--sanitize"]).contains("sum.py"));
    assert_eq!(
        write_out(&project, attempt),
        json!({
            "data.bin": "a\0b", "latest": "-> src/sum.py", "run.sh": "true\n", "same.txt": "same\n",
            "src/sum.py": "a = 1\nb = 3\n",
        })
    );
    assert_ne!(project.path("out/run.sh").metadata().unwrap().permissions().mode() & 0o100, 0);
}

#[test]
fn a_later_turn_has_its_cases_files_and_all_that_its_job_did() {
    let project = project(
        "hosts.here.local = true
        scenarios = [
            { name = 'create', agent = 'actor', cases = 'tasks/*', prompt = 'echo 1 >first; rm swap; mkdir swap; echo 2 >swap/in' },
            { name = 'edit', continues = 'create', prompt = 'echo more >>given', checks = [{ kind = 'reply', contains = 'Done' }] },
        ]
        $ACTOR",
    );
    for name in ["given", "swap", "untouched"] {
        project.write(&format!("tasks/one/workspace/{name}"), "start\n");
    }

    let round = project.round(&[]);

    assert_eq!(
        write_out(&project, round.attempt("edit@here")),
        json!({ "first": "1\n", "given": "start\nmore\n", "swap/in": "2\n", "untouched": "start\n" })
    );
}

#[test]
fn a_workspace_in_the_tree_starts_as_the_commit_without_its_hidden_tests() {
    let project = project(
        "hosts.here.local = true
        agents.inside = { kind = 'command', command = ['sh'], workspace = '{{ tree }}/app' }
        scenarios = [{ name = 'fix', agent = 'inside', prompt = 'echo new >a', checks = [{ kind = 'command', run = 'sh test.sh', files = 'repo/app/tests' }] }]",
    );
    project.commit(&[("app/a", "old\n"), ("app/b", "kept\n"), ("app/tests/test.sh", "grep new a")]);

    let round = project.round(&[]);

    assert_eq!(
        write_out(&project, round.attempt("fix@here")),
        json!({ "a": "new\n", "b": "kept\n" })
    );
}

#[test]
fn no_secret_is_kept_in_a_file_its_name_or_the_diff() {
    let project = coding("echo $KEY >env; echo x >$KEY.txt; ln -s $KEY link");
    let config = fs::read_to_string(project.path("muster.toml")).unwrap();
    project.write("muster.toml", &format!("{config}secrets = ['KEY']"));

    let round = Round::printed_by(Process::start(
        project.muster(&["round", "--json"]).env("KEY", "hunter2-hunter2"),
    ));

    let attempt = round.attempt("fix@here");
    let kept = [
        attempt.to_string(),
        project.text(&attempt["changes"]["diff"]),
        write_out(&project, attempt).to_string(),
    ];
    assert!(
        kept.iter().all(|text| text.contains("REDACTED") && !text.contains("hunter2")),
        "{kept:?}"
    );
}

#[test]
fn past_the_limits_the_outer_files_are_kept_and_the_rest_are_counted() {
    let project = coding(
        "mkdir -p a/deep; for n in $(seq 260); do : >a/deep/$n; done; echo x >z.txt
        echo edited >src/sum.py; touch src/pyvenv.cfg
        head -c 5000000 /dev/zero >same.txt",
    );
    let round = project.round(&[]);
    let attempt = round.attempt("fix@here");
    assert_eq!((listed(attempt).len(), &attempt["changes"]["unlisted"]), (258, &json!(6)));

    let mut muster =
        Process::start(&mut project.muster(&["workspace", &attempt["id"].to_string(), "out"]));

    assert_eq!(muster.wait(), Some(0));
    assert_says(&muster.stderr(), &["same.txt is missing: it was too large", "6 more files"]);
    let written = content(&project.path("out"));
    assert_eq!(written["src/sum.py"], "edited\n");
    assert_eq!((&written["z.txt"], &written["same.txt"]), (&json!("x\n"), &Value::Null));
}

#[test]
fn neither_a_link_nor_two_dots_lead_out_of_the_folder() {
    let project = coding("rm -r src; ln -s $TMPDIR src; ln -s $TMPDIR/aim old; echo x >mine");
    let round = project.round(&[]);
    let (attempt, id) = (round.attempt("fix@here"), round.attempt("fix@here")["id"].to_string());
    let aim = |name| format!("-> {}", project.path(name).display());
    let honest = json!({ "mine": "x\n", "old": aim("tmp/aim"), "old.txt": "old\n", "same.txt": "same\n", "src": aim("tmp") });
    assert_eq!(write_out(&project, attempt), honest);

    // A host is free to report anything.
    let report = |path: &str| {
        let file = json!({ "path": path, "change": "added", "content": attempt["reply"] });
        project.sql(&format!(
            "update attempts set evidence = jsonb_set(evidence, '{{changes,files}}', (evidence #> '{{changes,files}}') || '{file}')"
        ));
    };
    report("src/escaped");
    report("old");
    project.print(&["workspace", &id, "again"]);
    assert_eq!(content(&project.path("again")), honest);
    report("../escaped");
    assert_refused(
        &mut project.muster(&["workspace", &id, "third"]),
        BAD_INPUT,
        &["outside its workspace"],
    );
    for name in ["escaped", "tmp/escaped", "tmp/aim", "tmp/sum.py", "third"] {
        assert!(!project.path(name).exists(), "{name}");
    }
}

#[test]
fn nothing_is_overwritten_and_what_is_not_there_is_explained() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'unit', run = 'true' }, { name = 'note', agent = 'actor', prompt = 'echo x >a', gate = false }]
        $ACTOR",
    );
    let round = project.round(&[]);
    let [plain, agents] =
        ["unit@here", "note@here"].map(|cell| round.attempt(cell)["id"].to_string());
    let refused = |id: &str, folder, says| {
        assert_refused(&mut project.muster(&["workspace", id, folder]), BAD_INPUT, &[says]);
    };

    refused(&agents, "repo", "is no empty folder");
    refused(&agents, "muster.toml", "is no empty folder");
    refused(&plain, "out", "kept no workspace");
    refused("999", "out", "there is no attempt 999");
    project.sql("update blobs set pruned_at = now(); delete from blob_chunks");
    refused(&agents, "out", "has been pruned");
}
