//! Browsers that have logged in. Only the digests of their cookies are kept.

use std::time::Duration;

use muster_protocol::Digest;

use super::{Db, Result, Run, tokens::Holder};

pub async fn insert(db: &mut Db, cookie: &str, token: Digest, life: Duration) -> Result<()> {
    sqlx::query!(
        "with expired as (delete from logins where expires_at < now())
         insert into logins (digest, token, expires_at) values ($1, $2, now() + make_interval(secs => $3))",
        Digest::of(cookie).to_string(),
        token.to_string(),
        life.as_secs_f64(),
    )
    .run(db)
    .await
}

fn digests(cookies: &[String]) -> Vec<String> {
    cookies.iter().map(|cookie| Digest::of(cookie).to_string()).collect()
}

pub async fn delete(db: &mut Db, cookies: &[String]) -> Result<()> {
    sqlx::query!("delete from logins where digest = any($1)", &digests(cookies)).run(db).await
}

/// Of the token that the browser last logged in with, unless that has been revoked or replaced.
pub async fn holder(db: &mut Db, cookies: &[String]) -> Result<Option<Holder>> {
    sqlx::query_as!(
        Holder,
        r#"select name, role as "role: _", created_at from logins join tokens on tokens.digest = token
           where logins.digest = any($1) and expires_at > now() order by expires_at desc limit 1"#,
        &digests(cookies),
    )
    .fetch_optional(db)
    .await
}
