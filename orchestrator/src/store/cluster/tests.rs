//! The cluster against the machine's real Postgres. Creating one is slow, so the tests that only
//! need a cluster to exist copy the same one.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, net::UnixStream},
    process::Command,
    sync::LazyLock,
};

use futures_util::future::{join_all, try_join_all};
use rustix::process::{Pid, Signal, getpgid, kill_process};
use sqlx::{Connection, PgConnection};
use tempfile::TempDir;

use super::*;

/// A stopped cluster with an empty `notes` table, as a tar archive.
static TEMPLATE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let state = private_folder();
    let fill = async {
        let cluster = Cluster::join(state.path()).await.unwrap();
        execute(&cluster, "CREATE TABLE notes (note text)").await;
        cluster.leave().await;
    };
    std::thread::scope(|scope| {
        scope.spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(fill));
    });
    let tar = Command::new("tar").args(["-cf", "-", "postgres"]).current_dir(&state).output();
    tar.unwrap().stdout
});

/// Under root, the server's account cannot enter this folder.
fn private_folder() -> TempDir {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir().unwrap()
}

/// Unpacked without its owners, as a plain copy would be.
fn existing_state() -> TempDir {
    let state = private_folder();
    fs::write(state.path().join("template.tar"), &*TEMPLATE).unwrap();
    let tar = Command::new("tar").args(["-xof", "template.tar"]).current_dir(&state).status();
    assert!(tar.unwrap().success());
    state
}

fn data(state: impl AsRef<Path>) -> PathBuf {
    state.as_ref().join("postgres/data")
}

fn postmaster(state: impl AsRef<Path>) -> Pid {
    let text = fs::read_to_string(data(state).join("postmaster.pid")).unwrap();
    Pid::from_raw(text.lines().next().unwrap().parse().unwrap()).unwrap()
}

fn assert_stopped_cleanly(state: impl AsRef<Path>) {
    assert!(!lock::is_held(&data(&state)).unwrap());
    assert!(!data(&state).join("postmaster.pid").exists());
}

fn kill_postmaster(state: &TempDir, cluster: &Cluster) {
    kill_process(postmaster(state), Signal::KILL).unwrap();
    let socket = cluster.user.server.socket_folder().join(socket::FILE);
    let refused = || Ok::<_, ()>(UnixStream::connect(&socket).is_err());
    assert_eq!(wait::until(GATE_LIMIT, refused), Ok(true));
}

async fn connect(cluster: &Cluster) -> PgConnection {
    PgConnection::connect_with(&cluster.connect_options()).await.unwrap()
}

async fn execute(cluster: &Cluster, sql: &'static str) {
    sqlx::query(sql).execute(&mut connect(cluster).await).await.unwrap();
}

async fn ask(cluster: &Cluster, sql: &'static str) -> String {
    sqlx::query_scalar(sql).fetch_one(&mut connect(cluster).await).await.unwrap()
}

/// Stand-ins for the binaries: `postgres` only states a version, and `initdb` fails halfway.
fn stand_in_binaries(version: &str) -> TempDir {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    // Written by a shell, because a file that this process has open cannot be executed while
    // another test's fork shares the descriptor.
    let script = r#"
        printf '#!/bin/sh\necho "postgres (PostgreSQL) %s"\n' "$0" > postgres
        printf '#!/bin/sh\necho 15 > "$2/PG_VERSION"; echo disk full >&2; exit 1\n' > initdb
        chmod 755 . postgres initdb"#;
    let written = Command::new("sh").args(["-c", script, version]).current_dir(&folder).status();
    assert!(written.unwrap().success());
    folder
}

fn refusal(state: &TempDir, binaries: &TempDir) -> String {
    let search = Search::Only(binaries.path().to_owned());
    User::join(state.path().join("postgres"), search).unwrap_err().to_string()
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

#[tokio::test]
async fn concurrent_users_share_one_new_server_under_a_long_odd_path_and_the_last_stops_it() {
    let parent = private_folder();
    let state = parent.path().join(format!("it's a \"state\", $HOME é {}", "long ".repeat(30)));
    fs::create_dir_all(state.join("postgres/draft-interrupted/base")).unwrap();

    let mut clusters = try_join_all((0..6).map(|_| Cluster::join(&state))).await.unwrap();
    let started = "SELECT pg_postmaster_start_time()::text";
    let starts = join_all(clusters.iter().map(|cluster| ask(cluster, started))).await;
    assert!(starts.iter().all(|start| *start == starts[0]));
    assert!(!state.join("postgres/draft-interrupted").exists());

    let last = clusters.pop().unwrap();
    join_all(clusters.into_iter().map(Cluster::leave)).await;
    assert_eq!(ask(&last, started).await, starts[0]);

    let shortcut = last.user.server.socket_folder().parent().unwrap().to_owned();
    fs::remove_dir_all(&shortcut).unwrap();
    last.revive().await.unwrap();
    assert_eq!(ask(&last, started).await, starts[0]);

    last.leave().await;
    assert_stopped_cleanly(&state);
    assert!(!shortcut.exists());
}

#[tokio::test]
async fn the_server_is_durable_private_and_out_of_the_terminals_reach() {
    let state = existing_state();
    let cluster = Cluster::join(state.path()).await.unwrap();
    assert_eq!(ask(&cluster, "SHOW fsync").await, "on");
    assert_eq!(ask(&cluster, "SHOW synchronous_commit").await, "on");
    assert_eq!(ask(&cluster, "SHOW wal_segment_size").await, "1MB");
    assert_eq!(ask(&cluster, "SHOW max_wal_size").await, "1GB");
    assert_eq!(ask(&cluster, "SHOW listen_addresses").await, "");
    assert_eq!(ask(&cluster, "SHOW server_encoding").await, "UTF8");
    assert_eq!(ask(&cluster, "SELECT min(datcollate)::text FROM pg_database").await, "C");
    let mode = fs::metadata(state.path().join("postgres")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
    assert_ne!(getpgid(Some(postmaster(&state))), getpgid(None));

    drop(cluster);
    assert_stopped_cleanly(&state);
}

#[tokio::test]
async fn users_who_come_and_go_always_find_the_server_running() {
    let state = existing_state();
    let visit_repeatedly = async || {
        for _ in 0..5 {
            let cluster = Cluster::join(state.path()).await.unwrap();
            execute(&cluster, "INSERT INTO notes VALUES ('visit')").await;
            cluster.leave().await;
        }
    };
    join_all((0..3).map(|_| visit_repeatedly())).await;
    assert_stopped_cleanly(&state);

    let cluster = Cluster::join(state.path()).await.unwrap();
    assert_eq!(ask(&cluster, "SELECT count(*)::text FROM notes").await, "15");
}

#[tokio::test]
async fn a_commit_survives_a_killed_postmaster_whose_id_is_reused() {
    let state = existing_state();
    let cluster = Cluster::join(state.path()).await.unwrap();
    execute(&cluster, "INSERT INTO notes VALUES ('kept')").await;
    let _open_during_the_crash = connect(&cluster).await;
    let killed = postmaster(&state).to_string();
    kill_postmaster(&state, &cluster);

    // Postgres disregards the ids of other accounts, so this runs as the server's.
    let account = account::Account::choose().unwrap();
    let mut bystander = account.command(Path::new("sleep")).arg("600").spawn().unwrap();
    for name in ["postmaster.pid", socket::LOCK_FILE] {
        let path = data(&state).join(name);
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, text.replacen(&killed, &bystander.id().to_string(), 1)).unwrap();
    }
    let revived = cluster.revive().await;
    let bystander_ended = bystander.try_wait().unwrap();
    bystander.kill().unwrap();
    bystander.wait().unwrap();

    revived.unwrap();
    assert_eq!(bystander_ended, None);
    assert_eq!(ask(&cluster, "SELECT note FROM notes").await, "kept");
    let log = fs::read_to_string(state.path().join("postgres/server.log")).unwrap();
    assert_mentions(&log, &["automatic recovery in progress"]);
}

#[tokio::test]
async fn a_server_without_users_is_adopted_and_one_without_a_socket_is_restarted() {
    let state = existing_state();
    let folder = state.path().join("postgres");
    Server::new(&folder, Search::from_environment()).unwrap().ensure_running().unwrap();
    let orphan = postmaster(&state);

    let cluster = Cluster::join(state.path()).await.unwrap();
    assert_eq!(postmaster(&state), orphan);

    fs::remove_file(data(&state).join(socket::FILE)).unwrap();
    cluster.revive().await.unwrap();
    assert_eq!(ask(&cluster, "SELECT count(*)::text FROM notes").await, "0");
    cluster.leave().await;
    assert_stopped_cleanly(&state);
}

#[tokio::test]
async fn a_failed_start_quotes_the_log_which_is_kept_small() {
    let state = existing_state();
    let log = state.path().join("postgres/server.log");
    fs::write(&log, "an old line\n".repeat(200_000)).unwrap();
    fs::write(data(&state).join("postgresql.auto.conf"), "no_such_setting = 1\n").unwrap();

    let message = Cluster::join(state.path()).await.unwrap_err().to_string();
    assert_mentions(&message, &["server.log", "no_such_setting"]);
    assert!(message.lines().count() < 15, "{message}");
    assert!(fs::metadata(log).unwrap().len() < 100_000);
}

#[test]
fn missing_or_old_binaries_are_refused_with_a_remedy() {
    let message = refusal(&private_folder(), &private_folder());
    assert_mentions(&message, &["has no `initdb`", "install postgresql", "MUSTER_DATABASE_URL"]);
    let message = refusal(&private_folder(), &stand_in_binaries("12.22"));
    assert_mentions(&message, &["version 13 or later", "holds version 12"]);
}

#[test]
fn data_of_another_version_or_of_none_is_refused_and_kept() {
    let (state, binaries) = (private_folder(), stand_in_binaries("18beta1"));
    fs::create_dir_all(data(&state)).unwrap();
    assert_mentions(&refusal(&state, &binaries), &["is damaged"]);

    fs::write(data(&state).join("PG_VERSION"), "14\n").unwrap();
    assert_mentions(&refusal(&state, &binaries), &["needs Postgres 14", "holds version 18"]);
    assert_eq!(fs::read_to_string(data(&state).join("PG_VERSION")).unwrap(), "14\n");
}

#[test]
fn a_failed_initdb_leaves_no_half_cluster() {
    let state = private_folder();
    assert_mentions(&refusal(&state, &stand_in_binaries("15.8")), &["disk full"]);
    let mut entries = fs::read_dir(state.path().join("postgres")).unwrap();
    assert!(entries.all(|entry| entry.unwrap().path().is_file()));
}
