//! Tokens.

use muster_protocol::Digest;

use super::{Db, Result};

/// Replaces any earlier token. Only a digest is kept, so a copy of the database admits nobody.
pub async fn set_token(db: &mut Db, host: &str, token: &str) -> Result<()> {
    sqlx::query!(
        "insert into hosts (name, token_digest) values ($1, $2)
         on conflict (name) do update set token_digest = excluded.token_digest",
        host,
        Digest::of(token).to_string(),
    )
    .execute(db)
    .await
    .map(drop)
}

pub async fn with_token(db: &mut Db, token: &str) -> Result<Option<String>> {
    sqlx::query_scalar!(
        "select name from hosts where token_digest = $1",
        Digest::of(token).to_string()
    )
    .fetch_optional(db)
    .await
}
