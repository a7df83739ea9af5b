//! Changes that cannot be merged, and `muster conflicts`.

use serde_json::json;

use crate::harness::*;

const CONFIG: &str = "hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]";

/// `stale` conflicts with main in `old`. `one` and `two` conflict with each other, and `two` with `stale`.
fn tangled() -> Project {
    let project = project(CONFIG);
    project.commit(&[("old", ""), ("guard file", ""), ("router", "")]);
    project.change("stale", &[("old", "stale"), ("router", "stale")]);
    project.commit(&[("old", "main")]);
    project.change("one", &[("guard file", "one")]);
    project.change("two", &[("guard file", "two"), ("router", "two")]);
    project.change("apart", &[("new", "")]);
    project
}

#[test]
fn a_conflict_with_the_base_is_told_once_and_not_for_each_pair() {
    let project = tangled();

    let found =
        document(&mut project.muster(&["conflicts", "one", "two", "stale", "apart"]), FAILED);

    let expected = json!([
        {"refs": ["main", "stale"], "files": ["old"]},
        {"refs": ["one", "two"], "files": ["guard file"]},
        {"refs": ["two", "stale"], "files": ["router"]},
    ]);
    assert_eq!(found["conflicts"], expected);
    assert_eq!(project.print(&["conflicts", "one", "apart"]), "No conflict.\n");

    std::fs::remove_file(project.path("muster.toml")).unwrap();
    let mut without_config = project.muster(&["conflicts", "two", "--base", "one"]);
    let found = document(without_config.current_dir(project.path("repo")), FAILED);
    assert_eq!(found["conflicts"], json!([expected[1]]));
}

#[test]
fn a_change_that_does_not_merge_names_its_files_and_uses_no_host_or_database() {
    let project = tangled().with_private_cluster();

    let mut stale = Process::start(&mut project.muster(&["qualify", "stale"]));
    assert_eq!(
        (stale.wait(), stale.stdout()),
        (Some(FAILED), b"main and stale conflict in:\n  old\n".into())
    );
    let together = document(
        &mut project.muster(&["qualify", "one", "--with", "apart", "--with", "two"]),
        FAILED,
    );
    assert_eq!(together["conflicts"], json!([{"refs": ["one", "two"], "files": ["guard file"]}]));
    assert!(!project.path("state/postgres").exists());
}

#[test]
fn a_ref_that_looks_like_an_option_or_shares_no_history_is_bad_input() {
    let project = tangled();
    let option = format!("--output={}", project.path("written").display());
    let orphan = project.git(&["commit-tree", "-m", "Alone", "main^{tree}"]);

    for args in [
        &["qualify", &option][..],
        &["qualify", "one", "--base", &option],
        &["qualify", "one", "--with", &option],
        &["conflicts", "--", &option],
    ] {
        assert_refused(&mut project.muster(args), BAD_INPUT, &["unknown commit `--output="]);
    }
    assert!(!project.path("written").exists());
    assert_refused(&mut project.muster(&["qualify", &orphan]), BAD_INPUT, &["unrelated histories"]);
}

#[test]
fn a_shallow_clone_merges_as_far_as_it_has_history() {
    let project = project(CONFIG);
    project.commit(&[("cut off", "")]);
    project.commit(&[("shared", "")]);
    project.change("one", &[("a", "")]);
    project.commit(&[("b", "")]);
    let url = format!("file://{}", project.path("repo").display());
    project.git(&["clone", "--depth=2", "--no-single-branch", &url, "../with:colon"]);
    project.write(
        "with:colon/muster.toml",
        &format!("{CONFIG}\n[project]\nname = 'shop'\nrepo = '.'"),
    );

    let round = project.qualify(&["origin/one", "--config", "with:colon/muster.toml"]);

    round.assert(QUALIFIED, "unit@here passed");
}

#[test]
fn a_conflict_under_sanitize_names_no_branch_and_no_file() {
    let project = tangled();
    let mut qualify = Process::start(&mut project.muster(&["qualify", "stale", "--sanitize"]));
    assert_eq!((qualify.wait(), qualify.stdout()), (Some(FAILED), Vec::new()));
    assert_eq!(qualify.stderr(), "The change does not merge. Leave out --sanitize to see where.\n");
}

#[test]
fn a_conflict_over_a_folder_names_a_path_that_the_repository_has() {
    let project = project(CONFIG);
    project.commit(&[("lib/a", "first"), ("lib/b", "second")]);
    project.change("adds", &[("lib/c", "third")]);
    project.change("file", &[("docs", "a file")]);
    project.change("folder", &[("docs/index", "a page")]);
    project.git(&["switch", "--create", "splits"]);
    project.git(&["rm", "-r", "lib"]);
    project.commit(&[("left/a", "first"), ("right/b", "second")]);

    let found =
        document(&mut project.muster(&["conflicts", "adds", "splits", "file", "folder"]), FAILED);

    let expected = json!([
        {"refs": ["adds", "splits"], "files": ["lib"]},
        {"refs": ["file", "folder"], "files": ["docs"]},
    ]);
    assert_eq!(found["conflicts"], expected);
}

#[test]
fn the_users_own_merge_driver_hides_no_conflict() {
    let project = tangled();
    project.write("attributes", "* merge=ours");
    let settings = format!(
        "[core]\nattributesFile = {}\n[merge]\ndefault = ours\n[merge \"ours\"]\ndriver = true",
        project.path("attributes").display()
    );
    project.write("gitconfig", &settings);

    let mut conflicts = project.muster(&["conflicts", "one", "two"]);
    let found = document(conflicts.env("GIT_CONFIG_GLOBAL", project.path("gitconfig")), FAILED);

    assert_eq!(found["conflicts"][0]["files"], json!(["guard file"]));
}

#[test]
fn a_partial_clone_that_lacks_what_a_merge_needs_is_named_as_the_cause() {
    let project = tangled();
    project.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", project.path("repo").display());
    project.git(&["clone", "--filter=blob:none", &url, "../partial"]);
    std::fs::remove_file(project.path("muster.toml")).unwrap();

    let mut conflicts = project.muster(&["conflicts", "origin/one", "origin/two"]);

    assert_refused(conflicts.current_dir(project.path("partial")), BROKEN, &["partial clone"]);
}
