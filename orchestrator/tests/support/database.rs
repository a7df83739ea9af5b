//! A database for each test, on one Postgres server for them all.

use std::{
    process::Command,
    sync::{
        LazyLock, OnceLock,
        atomic::{AtomicU32, Ordering},
    },
};

use sqlx::{AssertSqlSafe, Connection, PgConnection, Row, migrate::Migrator};
use tokio::runtime::{self, Runtime};

use super::companion::Companion;

pub static MIGRATOR: Migrator = sqlx::migrate!("../migrations");

static SERVER: LazyLock<Companion> = LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/with-postgres");
    Companion::start(Command::new(script).args(["sh", "-c", "echo $PGHOST; cat >/dev/null"]))
});

/// It is deleted when this is dropped.
///
/// `pg_locks` and `pg_stat_activity` show the whole server, so a query of them must pick its own
/// database.
pub struct Database {
    name: String,
}

impl Database {
    /// One that Muster has never seen.
    pub fn empty() -> Self {
        Self::copy_of("template0")
    }

    /// One with every migration applied, and no rows.
    pub fn migrated() -> Self {
        static TEMPLATE: OnceLock<Database> = OnceLock::new();
        let template = TEMPLATE.get_or_init(|| {
            let template = Self::empty();
            let migrate = async |db: &mut PgConnection| Ok(MIGRATOR.run(db).await?);
            connected(&template.url(), migrate).expect("sound migrations");
            template
        });
        Self::copy_of(&template.name)
    }

    fn copy_of(template: &str) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("test_{}", COUNT.fetch_add(1, Ordering::Relaxed));
        administer(&format!("create database {name} template {template}")).expect("a new database");
        Self { name }
    }

    pub fn url(&self) -> String {
        url(SERVER.address(), &self.name)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // This only saves space: whatever is left goes with the server.
        administer(&format!("drop database {} with (force)", self.name)).ok();
    }
}

fn administer(statement: &str) -> sqlx::Result<()> {
    sql(&url(SERVER.address(), "postgres"), statement).map(drop)
}

/// Of a database on the server whose socket is in this folder.
pub fn url(folder: &str, name: &str) -> String {
    format!("postgres:///{name}?user=muster&sslmode=disable&port=5432&host={folder}")
}

/// Gives the first column of each row, which must be text.
pub fn sql(url: &str, statements: &str) -> sqlx::Result<Vec<String>> {
    connected(url, async |db| {
        let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(db).await?;
        rows.iter().map(|row| row.try_get(0)).collect()
    })
}

pub fn connected<T>(
    url: &str,
    work: impl AsyncFnOnce(&mut PgConnection) -> sqlx::Result<T>,
) -> sqlx::Result<T> {
    new_runtime().block_on(async { work(&mut PgConnection::connect(url).await?).await })
}

pub fn new_runtime() -> Runtime {
    runtime::Builder::new_current_thread().enable_all().build().expect("a runtime")
}
