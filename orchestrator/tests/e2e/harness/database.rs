//! The private cluster, for what no command can do, such as making time pass.

use sqlx::{
    AssertSqlSafe, Connection, PgConnection, PgPool, Row,
    postgres::{PgConnectOptions, PgListener, PgSslMode},
};
use tokio::runtime::{self, Runtime};

use super::Project;

impl Project {
    /// Gives the first column of each row, which must be text. Some command must be running.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<String> {
        self.try_sql(statement).unwrap()
    }

    pub fn try_sql(&self, statement: &str) -> sqlx::Result<Vec<String>> {
        new_runtime().block_on(async {
            let mut db = PgConnection::connect_with(&self.database()).await?;
            let rows = sqlx::raw_sql(AssertSqlSafe(statement)).fetch_all(&mut db).await?;
            rows.iter().map(|row| row.try_get(0)).collect()
        })
    }

    /// The wake-ups that coordinators are sent while `work` runs.
    pub fn wakes_during(&self, work: impl FnOnce()) -> Vec<String> {
        const END: &str = "the test has heard enough";
        let runtime = new_runtime();
        let mut listener = runtime.block_on(async {
            let pool = PgPool::connect_with(self.database()).await.unwrap();
            let mut listener = PgListener::connect_with(&pool).await.unwrap();
            listener.listen("muster").await.map(|()| listener).unwrap()
        });
        work();
        self.sql(&format!("notify muster, '{END}'"));
        runtime.block_on(async move {
            let mut wakes = Vec::new();
            loop {
                match listener.recv().await.unwrap().payload() {
                    END => return wakes,
                    wake => wakes.push(wake.to_owned()),
                }
            }
        })
    }

    fn database(&self) -> PgConnectOptions {
        (PgConnectOptions::new_without_pgpass().ssl_mode(PgSslMode::Disable))
            .socket(self.path("state/postgres/data"))
            .port(5432)
            .username("muster")
            .database("postgres")
    }
}

fn new_runtime() -> Runtime {
    runtime::Builder::new_current_thread().enable_all().build().unwrap()
}
