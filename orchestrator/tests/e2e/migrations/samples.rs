//! Databases as each migration left them, filled from the files in `samples/`.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use serde_json::Value;

use crate::{
    harness::*,
    support::database::{MIGRATOR, connected, sql},
};

pub fn versions() -> impl Iterator<Item = i64> {
    MIGRATOR.iter().map(|migration| migration.version)
}

pub fn sample(name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/e2e/migrations/samples");
    fs::read_to_string(folder.join(name)).unwrap_or_else(|error| panic!("samples/{name}: {error}"))
}

impl Database {
    /// Each migration up to this one is applied, and then its sample is loaded.
    pub fn sampled_at(last: i64) -> Self {
        let database = Self::empty();
        for version in versions().take_while(|version| *version <= last) {
            connected(&database.url(), async |db| Ok(MIGRATOR.run_to(version, db).await?)).unwrap();
            database.sql(&sample(&format!("{version:04}.sql")));
        }
        database
    }

    pub fn sampled() -> Self {
        Self::sampled_at(versions().last().unwrap())
    }

    pub fn open_in<'a>(&self, muster: &'a mut Command) -> &'a mut Command {
        muster.env("MUSTER_DATABASE_URL", self.url())
    }

    /// Gives the first column of each row, which must be text.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> Vec<String> {
        sql(&self.url(), statements).unwrap()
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
}
