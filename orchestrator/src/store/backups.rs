//! What a backup and a restore ask of the database itself.

use sqlx::AssertSqlSafe;

use super::{Db, Result, database::MIGRATOR};

pub async fn major_version(db: &mut Db) -> Result<u32> {
    let version = sqlx::query_scalar!(
        r#"select current_setting('server_version_num')::integer / 10000 as "version!""#
    );
    Ok(version.fetch_one(db).await?.cast_unsigned())
}

/// Whether it holds nothing that a restore could destroy.
pub async fn is_unused(db: &mut Db) -> Result<bool> {
    sqlx::query_scalar!(
        r#"select not exists (select from blobs union all select from tokens) as "unused!""#
    )
    .fetch_one(db)
    .await
}

/// A backup brings its own tables, as they were in the release that made it. Tables that are not
/// Muster's are left alone.
pub async fn drop_tables(db: &mut Db) -> Result<()> {
    let scripts = MIGRATOR.iter().flat_map(|migration| migration.sql.as_str().lines());
    let created = scripts.filter_map(|line| line.strip_prefix("create ")?.split("table ").nth(1));
    let names = created.filter_map(|rest| rest.split(' ').next()).chain(["_sqlx_migrations"]);
    let statement =
        format!("drop table if exists {} cascade", names.collect::<Vec<_>>().join(", "));
    sqlx::raw_sql(AssertSqlSafe(statement)).execute(db).await.map(drop)
}
