//! Databases as each migration left them, filled from the files in `samples/`.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection, migrate::Migrator};

use crate::harness::*;

pub static MIGRATOR: Migrator = sqlx::migrate!("../migrations");

pub fn versions() -> impl Iterator<Item = i64> {
    MIGRATOR.iter().map(|migration| migration.version)
}

pub fn sample(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/migrations/samples");
    fs::read_to_string(folder.join(name)).unwrap_or_else(|error| panic!("samples/{name}: {error}"))
}

/// Lends its private cluster, in which Muster has not seen any database but its own.
pub struct Lender {
    _server: Server,
    project: Project,
}

impl Lender {
    pub fn start() -> Self {
        let project = project("hosts.here = {}\nscenarios = [{ name = 'unit', run = 'true' }]");
        Self { _server: project.serve(), project }
    }

    /// Each migration up to this one is applied, and then its sample is loaded.
    pub fn database_at(&self, last: i64) -> Database {
        self.project.sql(&format!("create database at_{last}"));
        let socket = self.project.path("state/postgres/data");
        let url = format!("postgres:///at_{last}?user=muster&port=5432&host={}", socket.display());
        let database = Database { url };
        for version in versions().take_while(|version| *version <= last) {
            database.with(async |db| MIGRATOR.run_to(version, db).await.unwrap());
            database.sql(&sample(&format!("{version:04}.sql")));
        }
        database
    }

    pub fn latest_database(&self) -> Database {
        self.database_at(versions().last().unwrap())
    }
}

pub struct Database {
    url: String,
}

impl Database {
    pub fn open_in<'a>(&self, muster: &'a mut Command) -> &'a mut Command {
        muster.env("MUSTER_DATABASE_URL", &self.url)
    }

    /// Gives the first column of each row, which must be text.
    pub fn sql(&self, statements: &str) -> Vec<String> {
        self.with(async |db| {
            let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(db).await.unwrap();
            rows.iter().map(|row| sqlx::Row::get(row, 0)).collect()
        })
    }

    /// Every row, by table.
    pub fn content(&self) -> BTreeMap<String, Vec<Value>> {
        let tables = "select tablename::text from pg_tables
                      where schemaname = 'public' and tablename <> '_sqlx_migrations'";
        let rows = |table: &str| {
            let rows = self.sql(&format!("select to_jsonb(each_row)::text from {table} each_row"));
            rows.iter().map(|row| serde_json::from_str(row).unwrap()).collect()
        };
        self.sql(tables).into_iter().map(|table| (table.clone(), rows(&table))).collect()
    }

    fn with<T>(&self, work: impl AsyncFnOnce(&mut PgConnection) -> T) -> T {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async { work(&mut PgConnection::connect(&self.url).await.unwrap()).await })
    }
}
