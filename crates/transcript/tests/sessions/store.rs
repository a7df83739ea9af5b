//! OpenClaw's SQLite store, live and copied.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use muster_transcript::{
    Kind, MAX_LINE_BYTES, sniff,
    store::{Store, StoreError},
};
use rusqlite::{Connection, params};
use tempfile::{TempDir, tempdir};

use crate::{
    compression::{gzip, zstd},
    *,
};

/// A store that is open for writing, as OpenClaw holds it, with every row still in the WAL.
fn live() -> (TempDir, PathBuf, Connection) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("agent #1?%20.sqlite");
    let db = Connection::open(&path).unwrap();
    db.execute_batch(
        "pragma journal_mode = wal;
         pragma synchronous = off;
         create table transcript_events (session_id text, seq integer, event_json, event_zstd);
         create table session_nodes (session_key text, current_session_id text);
         insert into session_nodes values ('agent:main:main', 's');",
    )
    .unwrap();
    let lines: Vec<_> = (0..).zip(OPENCLAW.lines()).collect();
    for &(seq, line) in lines.iter().rev() {
        if seq % 2 == 0 {
            insert(&db, "s", seq, Some(line), None);
        } else {
            insert(&db, "s", seq, None, Some(&zstd(line.as_bytes())));
        }
    }
    (folder, path, db)
}

fn insert(db: &Connection, id: &str, seq: i64, json: Option<&str>, zstd: Option<&[u8]>) {
    let sql = "insert into transcript_events values (?, ?, ?, ?)";
    db.execute(sql, params![id, seq, json, zstd]).unwrap();
}

fn log(store: &Store) -> String {
    let mut log = Vec::new();
    store.write_log("s", &mut log).unwrap();
    String::from_utf8(log).unwrap()
}

fn names(folder: &Path) -> Vec<OsString> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    names
}

#[test]
fn a_live_store_is_read_as_it_was_when_opened() {
    let (_folder, path, db) = live();
    let store = Store::open(&path).unwrap();
    insert(&db, "s", 99, Some(prompt("later").trim_end()), None);
    insert(&db, "another", 0, Some("{}"), None);

    assert_eq!(log(&store), OPENCLAW);
    assert_eq!(store.sessions().unwrap(), ["s"]);
    assert_eq!(store.session_of("agent:main:main").unwrap().as_deref(), Some("s"));
    assert_eq!(store.session_of("agent:main:other").unwrap(), None);
    assert!(matches!(store.write_log("another", Vec::new()), Err(StoreError::NoSession(_))));

    let later = Store::open(&path).unwrap();
    assert_eq!(later.sessions().unwrap(), ["another", "s"]);
    assert_eq!(log(&later), format!("{OPENCLAW}{}", prompt("later")));
}

#[test]
fn a_copy_is_read_with_its_wal_and_gains_no_file() {
    let (folder, path, _db) = live();
    for left_out in ["nothing", "-shm"] {
        let copy = tempdir().unwrap();
        for name in names(folder.path()) {
            if !name.to_str().unwrap().ends_with(left_out) {
                fs::copy(folder.path().join(&name), copy.path().join(&name)).unwrap();
            }
        }
        let before = names(copy.path());
        assert_eq!(
            log(&Store::open(&copy.path().join(path.file_name().unwrap())).unwrap()),
            OPENCLAW
        );
        assert_eq!(names(copy.path()), before);
    }
}

#[test]
fn a_closed_store_gains_no_file_and_a_write_to_it_is_noticed() {
    let (folder, path, db) = live();
    drop(db);
    assert_eq!(sniff(&fs::read(&path).unwrap()), Some(Kind::Store));

    let store = Store::open(&path).unwrap();
    assert_eq!(log(&store), OPENCLAW);
    assert_eq!(names(folder.path()), [path.file_name().unwrap()]);

    insert(&Connection::open(&path).unwrap(), "s", 99, Some(&"x".repeat(100_000)), None);
    assert!(matches!(store.sessions(), Err(StoreError::Changed)));
}

#[test]
fn a_bad_row_is_one_damaged_line() {
    let (_folder, path, db) = live();
    let bomb = zstd(&vec![b'x'; MAX_LINE_BYTES]).repeat(1000);
    insert(&db, "s", -1, None, Some(&bomb));
    insert(&db, "s", -2, None, Some(&zstd(OPENCLAW.as_bytes())[..20]));
    insert(&db, "s", -3, None, None);
    insert(&db, "s", -4, Some("{\n  \"type\": \"custom\"\n}"), None);

    let session = session(log(&Store::open(&path).unwrap()));
    assert_eq!(session, Session { damaged_lines: 3, ..crate::session(OPENCLAW) });
}

#[test]
fn other_files_are_not_stores() {
    let folder = tempdir().unwrap();
    let (other, text) = (folder.path().join("other.db"), folder.path().join("notes"));
    let sql = "create view transcript_events as select 1";
    Connection::open(&other).unwrap().execute_batch(sql).unwrap();
    fs::write(&text, OPENCLAW).unwrap();

    for path in [other, text] {
        assert!(matches!(Store::open(&path), Err(StoreError::NotAStore)), "{path:?}");
    }
}

#[test]
fn a_compressed_store_is_read_with_its_wal_unless_either_is_cut() {
    let (_folder, path, _db) = live();
    let store = gzip(&fs::read(&path).unwrap());
    let wal = fs::read(path.with_extension("sqlite-wal")).unwrap();
    let open = |store: &[u8], wal_name: &str, wal: &[u8]| {
        let copy = tempdir().unwrap();
        fs::write(copy.path().join("a.sqlite.gz"), store).unwrap();
        fs::write(copy.path().join(wal_name), wal).unwrap();
        Store::open(&copy.path().join("a.sqlite.gz"))
    };

    let packed = gzip(&wal);
    for (suffix, wal) in [("", &wal), (".gz", &packed), (".zst", &zstd(&wal))] {
        assert_eq!(log(&open(&store, &format!("a.sqlite-wal{suffix}"), wal).unwrap()), OPENCLAW);
    }
    for (store, wal) in [(&store[..store.len() - 9], &packed[..]), (&store, &packed[..99])] {
        assert!(matches!(open(store, "a.sqlite-wal.gz", wal), Err(StoreError::Cut(_))));
    }
}

#[test]
fn a_compressed_backup_does_not_take_the_wal_of_the_live_store_beside_it() {
    let (_folder, path, db) = live();
    db.execute_batch("pragma wal_checkpoint(truncate)").unwrap();
    let backup = path.with_extension("sqlite.gz");
    fs::write(&backup, gzip(&fs::read(&path).unwrap())).unwrap();
    insert(&db, "later", 0, Some("{}"), None);

    assert_eq!(Store::open(&backup).unwrap().sessions().unwrap(), ["s"]);
}

#[test]
fn a_session_in_cold_storage_is_read_or_refused_with_the_remedy() {
    let (_folder, path, db) = live();
    let record = |line: &str| {
        format!("{}\n", serde_json::json!({"kind": "event", "row": {"event_json": line}}))
    };
    let archive = zstd(String::from_iter(OPENCLAW.lines().map(record)).as_bytes());
    db.execute_batch(
        "delete from transcript_events;
         create table session_transcript_cold_archives (session_id text, archive_name text, archive_blob);
         insert into session_transcript_cold_archives values ('moved', 'moved.zst', null);",
    )
    .unwrap();
    db.execute("insert into session_transcript_cold_archives values ('s', 's.zst', ?)", [archive])
        .unwrap();

    let store = Store::open(&path).unwrap();

    assert_eq!(log(&store), OPENCLAW);
    assert!(matches!(store.write_log("moved", &mut Vec::new()), Err(StoreError::Cold(_))));
}
