//! The private cluster, for what no command can do, such as making time pass.

use sqlx::{
    AssertSqlSafe, Connection, PgConnection, Row,
    postgres::{PgConnectOptions, PgSslMode},
};

use super::Project;

impl Project {
    /// Gives the first column of each row, which must be text. Some command must be running.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<String> {
        self.try_sql(statement).unwrap()
    }

    pub fn try_sql(&self, statement: &str) -> sqlx::Result<Vec<String>> {
        let options = (PgConnectOptions::new_without_pgpass().ssl_mode(PgSslMode::Disable))
            .socket(self.path("state/postgres/data"))
            .port(5432)
            .username("muster")
            .database("postgres");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            let mut db = PgConnection::connect_with(&options).await?;
            let rows = sqlx::raw_sql(AssertSqlSafe(statement)).fetch_all(&mut db).await?;
            rows.iter().map(|row| row.try_get(0)).collect()
        })
    }
}
