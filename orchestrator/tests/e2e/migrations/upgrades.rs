//! When a database of an earlier release is upgraded, and what is done and said first.

use std::fs;

use sqlx::postgres::PgListener;

use super::ONLOOKER;
use crate::{
    harness::*,
    support::database::{MIGRATOR, connected, new_runtime},
};

const RELEASED: i64 = 9;
const SCHEMA: &str = "select max(version)::text from _sqlx_migrations";

#[test]
fn nothing_migrates_under_an_older_server_and_a_backup_never_does() {
    let (project, database) = (project(ONLOOKER), Database::sampled_at(RELEASED));
    let muster = |args| {
        let mut muster = project.muster(args);
        database.open_in(&mut muster);
        muster
    };
    // All that shows of an idle coordinator of any release.
    let runtime = new_runtime();
    let older = runtime.block_on(async {
        let mut listener = PgListener::connect(&database.url()).await.unwrap();
        listener.listen("muster").await.map(|()| listener).unwrap()
    });

    let refusal = ["from schema 9, and an older Muster is running", "stop every `muster serve`"];
    for command in [&["report"][..], &["round"], &["serve", "--listen", "127.0.0.1:0"]] {
        assert_refused(&mut muster(command), BROKEN, &refusal);
    }
    assert_says(&faults_found_by(&mut muster(&["doctor"])), &refusal);
    succeed(&mut muster(&["backup", "running.dump"]));
    runtime.block_on(async { drop(older) });
    drop(runtime);
    succeed(&mut muster(&["backup", "stopped.dump"]));
    assert_refused(&mut muster(&["restore", "stopped.dump"]), BAD_INPUT, &["in use"]);
    assert_eq!(database.sql(SCHEMA), ["9"]);

    let mut report = Process::start(&mut muster(&["report"]));
    assert_eq!(report.wait(), Some(0));
    assert_says(&report.stderr(), &["Upgrading the database from schema 9"]);
}

#[test]
fn the_private_cluster_is_backed_up_first_or_else_left_as_it_is() {
    let project = project(ONLOOKER).with_private_cluster();
    // It keeps the cluster running, and is no coordinator.
    let keeper = Process::start(&mut project.muster(&["host", "follow", "away"]));
    eventually(|| project.try_sql("select 'up' from _sqlx_migrations").ok());
    let _frozen = keeper.freeze();
    // It would keep for ever whatever lock it held as it froze.
    project.sql(
        "select pg_terminate_backend(pid)::text from pg_stat_activity
         where backend_type = 'client backend' and pid <> pg_backend_pid()",
    );
    project.sql("drop schema public cascade; create schema public");
    connected(&project.database_url(), async |db| Ok(MIGRATOR.run_to(RELEASED, db).await?))
        .unwrap();
    project.sql("insert into tokens values ('digest', 'viewer', 'wall')");

    project.write("state/backups", "in the way");
    assert_refused(&mut project.muster(&["token", "list"]), BROKEN, &["cannot be backed up first"]);
    assert_eq!(project.sql(SCHEMA), ["9"]);
    fs::remove_file(project.path("state/backups")).unwrap();

    let mut together = [(); 3].map(|()| Process::start(&mut project.muster(&["token", "list"])));
    assert_eq!(together.each_mut().map(Process::wait), [Some(0); 3]);
    let said = together.each_ref().map(Process::stderr).concat();
    assert_eq!(said.matches("state/backups/schema-0009.dump").count(), 1, "{said}");

    let mut restore =
        project.muster(&["restore", "state/backups/schema-0009.dump", "--state", "new"]);
    let mut restore = Process::start(&mut restore);
    assert_eq!(restore.wait(), Some(0));
    assert_says(&restore.stderr(), &["from schema 9"]);
    assert_says(&project.print(&["token", "list", "--state", "new"]), &["wall"]);
}

#[test]
fn a_newer_database_is_refused_but_can_be_backed_up() {
    let project = project(ONLOOKER);
    project.sql("insert into _sqlx_migrations values (9999, 'later', now(), true, '', 0)");

    assert_refused(&mut project.muster(&["token", "list"]), BROKEN, &["a newer Muster"]);
    project.print(&["backup", "newer.dump"]);
}
