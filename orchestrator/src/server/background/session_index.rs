//! Reads the logs of an earlier release's sessions again, so that searches find as much in them.

use muster_runner::runtime::blocking;
use sqlx::PgPool;

use crate::{
    ops::Result,
    store::{self, blobs, sessions::index},
};

pub(super) async fn complete(pool: &PgPool) -> Result<()> {
    loop {
        let mut db = pool.acquire().await?;
        let Some(session) = index::next_missing(&mut db).await? else { return Ok(()) };
        let indexed = match blobs::get(&mut db, session).await {
            Ok(mut log) => {
                blocking(move || muster_transcript::read_indexed(log.plain().ok()?).ok()).await
            }
            Err(store::Error::RowNotFound) => None,
            Err(error) => return Err(error.into()),
        };
        index::add(&mut db, session, indexed).await?;
    }
}
