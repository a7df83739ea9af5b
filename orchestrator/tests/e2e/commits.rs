//! Which commit a round tests, and what of it reaches a host.

use crate::harness::*;

const SHOW_VERSION: &str = "
    hosts.here.local = true
    scenarios = [{ name = 'show', run = 'cat version' }]
";

fn version(project: &Project, round: &Round) -> String {
    project.text(&round.assert(QUALIFIED, "show@here passed").attempt("show@here")["output"])
}

#[test]
fn a_remote_host_gets_the_whole_of_a_commit_that_was_never_pushed() {
    let project = project(
        "hosts.tower = {}
        scenarios = [{ name = 'show', run = 'cat tests/a.txt stamp.txt' }]",
    );
    project.git(&["switch", "--detach"]);
    let commit = project.commit(&[
        (".gitattributes", "tests export-ignore\nstamp.txt export-subst\n"),
        ("tests/a.txt", "left out of archives\n"),
        ("stamp.txt", "$Format:%H$\n"),
    ]);
    project.git(&["switch", "main"]);
    let server = project.serve();
    let _runner = project.runner("tower", &server);

    let round = project.round(&["--commit", &commit]);

    round.assert(QUALIFIED, "show@tower passed");
    assert_eq!(round.document["commit"], commit);
    let output = project.text(&round.attempt("show@tower")["output"]);
    assert_eq!(output, "left out of archives\n$Format:%H$\n");
}

#[test]
fn uncommitted_changes_are_not_tested_and_the_user_is_told() {
    let project = project(SHOW_VERSION);
    project.commit(&[("version", "committed")]);
    project.write("repo/version", "uncommitted");

    let round = project.round(&[]);

    assert_eq!(version(&project, &round), "committed");
    assert_says(&round.stderr, &["uncommitted changes are not tested"]);
}

#[test]
fn a_repository_at_a_url_is_fetched_for_each_round_and_tested_at_its_branch() {
    let project = Project::new();
    let url = format!("file://{}", project.path("repo").display());
    project.write(
        "muster.toml",
        &format!("project = {{ name = 'shop', repo = '{url}' }}{SHOW_VERSION}"),
    );

    project.commit(&[("version", "first")]);
    assert_eq!(version(&project, &project.round(&[])), "first");

    project.commit(&[("version", "second")]);
    project.git(&["switch", "--create", "idea"]);
    project.commit(&[("version", "an idea")]);
    assert_eq!(version(&project, &project.round(&[])), "second");
    assert_eq!(version(&project, &project.round(&["--commit", "idea"])), "an idea");
}

#[test]
fn the_starter_config_runs_the_repositorys_tests_from_any_of_its_folders() {
    let project = Project::new();
    project.commit(&[("Makefile", "test:\n\t@echo all is well\n"), ("src/shop.c", "")]);
    let inside = |folder, args| {
        let mut muster = project.muster(args);
        muster.current_dir(project.path(folder));
        muster
    };

    succeed(&mut inside("repo", &["init"]));
    let round = Round::printed_by(Process::start(&mut inside("repo/src", &["round", "--json"])));

    round.assert(QUALIFIED, "tests@here passed");
    assert_eq!(project.text(&round.attempt("tests@here")["output"]), "all is well\n");
    assert_refused(&mut inside("repo", &["init"]), BAD_INPUT, &["already exists"]);
}

#[test]
fn init_names_the_main_branch_and_says_what_it_could_not_find() {
    let project = Project::new();
    project.git(&["branch", "--move", "master"]);
    project.git(&["switch", "--create", "feature"]);
    project.config("hosts.here.local = true\nscenarios = [{ name = 'unit', run = 'true' }]");
    assert_says(&project.print(&["doctor"]), &["it has no branch main, so HEAD"]);

    let mut init = Process::start(project.muster(&["init"]).current_dir(project.path("repo")));

    assert_eq!(init.wait(), Some(0));
    assert_says(&init.stderr(), &["no tests were found", "takes the place of"]);
    let written = std::fs::read_to_string(project.path("repo/muster.toml")).unwrap();
    assert_says(&written, &["branch = \"master\""]);
}
