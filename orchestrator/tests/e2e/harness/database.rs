//! A project's database, for what no command can do, such as making time pass.

use sqlx::postgres::PgListener;

use super::{Project, eventually};
use crate::support::database::{new_runtime, sql};

impl Project {
    /// Gives the first column of each row, which must be text. A private cluster answers only
    /// while some command is running.
    #[track_caller]
    pub fn sql(&self, statement: &str) -> Vec<String> {
        self.try_sql(statement).unwrap()
    }

    pub fn try_sql(&self, statement: &str) -> sqlx::Result<Vec<String>> {
        sql(&self.database_url(), statement)
    }

    /// Makes every statement such as `insert on cells` sleep, until [`Self::release_statements`].
    pub fn hold_statements(&self, statement: &str) {
        self.sql(&format!(
            "create table held ();
             insert into held default values;
             create function hold() returns trigger language plpgsql as $$ begin
                 while exists (select from held) loop perform pg_sleep(0.05); end loop; return new;
             end $$;
             create trigger slow before {statement} for each row execute function hold();",
        ));
    }

    pub fn release_statements(&self) {
        self.sql("delete from held");
    }

    /// Waits until some statement on this database is in `pg_sleep`.
    #[track_caller]
    pub fn wait_until_a_statement_sleeps(&self) {
        let sleepers = "select query from pg_stat_activity
                        where wait_event = 'PgSleep' and datname = current_database()";
        eventually(|| self.sql(sleepers).pop());
    }

    /// The wake-ups that coordinators are sent while `work` runs.
    pub fn wakes_during(&self, work: impl FnOnce()) -> Vec<String> {
        const END: &str = "the test has heard enough";
        let (runtime, url) = (new_runtime(), self.database_url());
        let mut listener = runtime.block_on(async {
            let mut listener = PgListener::connect(&url).await.unwrap();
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
}
