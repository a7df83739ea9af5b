//! Backup and restore.

use std::fs;

use crate::harness::*;

const FLEET: &str = "
    hosts = { here.local = true, tower.required = false }
    scenarios = [{ name = 'unit', run = 'sh test.sh', hosts = ['here'] }]
";

#[test]
fn a_backup_of_a_running_private_cluster_restores_rounds_evidence_history_and_tokens() {
    let project = project(FLEET).with_private_cluster();
    let server = project.serve();
    project.commit(&[("test.sh", "echo fine")]);
    let (before, _) = (project.round(&[]), project.token("tower"));
    let tokens = project.print(&["token", "list", "--json"]);
    project.print(&["backup", "night.dump"]);
    drop(server);
    fs::remove_dir_all(project.path("state")).unwrap();

    assert_says(&project.print(&["restore", "night.dump"]), &["up to round 1"]);

    assert_eq!(project.report(&[]).document, before.document);
    assert_eq!(project.text(&before.attempt("unit@here")["output"]), "fine\n");
    assert_eq!(project.print(&["token", "list", "--json"]), tokens);
    project.commit(&[("test.sh", "false")]);
    assert_eq!(project.round(&[]).findings(), ["regression of unit on here"]);
}

#[test]
fn a_backup_moves_between_the_private_cluster_and_a_database_of_ones_own() {
    let (theirs, project) = (Database::empty(), project(FLEET).with_private_cluster());
    let url = format!("{}&password=a%20b", theirs.url());
    let in_theirs = |args: &[&str]| succeed(project.muster(args).env("MUSTER_DATABASE_URL", &url));
    project.round(&[]);
    let report = project.print(&["report", "--json"]);

    project.print(&["backup", "private.dump"]);
    in_theirs(&["restore", "private.dump"]);
    in_theirs(&["backup", "theirs.dump"]);
    project.print(&["restore", "theirs.dump", "--state", "again"]);

    assert_eq!(in_theirs(&["report", "--json"]), report);
    assert_eq!(project.print(&["report", "--json", "--state", "again"]), report);
}

#[test]
fn nothing_is_overwritten_and_a_broken_backup_leaves_the_database_usable() {
    let project = project(FLEET).with_private_cluster();
    project.round(&[]);
    project.print(&["backup", "whole.dump"]);
    let whole = fs::read(project.path("whole.dump")).unwrap();
    fs::write(project.path("cut.dump"), &whole[..whole.len() - 600]).unwrap();

    for (args, cause) in [
        (&["backup", "whole.dump"][..], "already exists"),
        (&["backup", "nowhere/new.dump"], "a folder that exists"),
        (&["restore", "whole.dump"], "this database is in use"),
        (&["restore", "cut.dump", "--state", "new"], "cannot restore cut.dump"),
        (&["restore", "muster.toml", "--state", "new"], "cannot restore muster.toml"),
    ] {
        assert_refused(&mut project.muster(args), BAD_INPUT, &[cause]);
    }

    assert_eq!(fs::read(project.path("whole.dump")).unwrap(), whole);
    project.print(&["restore", "whole.dump", "--state", "new"]);
}
