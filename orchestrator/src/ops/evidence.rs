//! Finds stored evidence and sessions by the start of their digests.

use muster_protocol::{Digest, prose};

use super::{Error, Result};
use crate::{
    model::{config::Mistake, packed::Packed},
    report::sessions::ListedSession,
    store::{self, Db, blobs, sessions},
};

pub async fn find(db: &mut Db, prefix: &str) -> Result<Packed> {
    let found = blobs::starting_with(db, &searchable(prefix)).await?;
    get(db, only(&found, "evidence", prefix, "copy one from `muster report`")?).await
}

/// For a digest that the database knows.
pub async fn get(db: &mut Db, digest: Digest) -> Result<Packed> {
    if blobs::missing(db, [digest]).await?.is_some() {
        let remedy = "only a backup has it; `project.keep_evidence` says how long evidence stays";
        return Err(Error::missing(format!("{digest:.10} has been pruned"), remedy));
    }
    Ok(blobs::get(db, digest).await?)
}

pub async fn session_id(db: &mut Db, prefix: &str) -> Result<Digest> {
    let found = sessions::starting_with(db, &searchable(prefix)).await?;
    only(&found, "session", prefix, "copy one from `muster session list`")
}

pub async fn session(db: &mut Db, prefix: &str) -> Result<ListedSession> {
    let id = session_id(db, prefix).await?;
    Ok(ListedSession::load(db, id).await?.ok_or(store::Error::RowNotFound)?)
}

/// Postgres refuses even to look for a NUL.
fn searchable(prefix: &str) -> String {
    prose::plain(prefix).to_ascii_lowercase()
}

fn only(found: &[Digest], what: &str, prefix: &str, hint: &str) -> Result<Digest> {
    match found {
        [only] => Ok(*only),
        [] => Err(Error::missing(format!("there is no {what} that starts with `{prefix}`"), hint)),
        _ => {
            let message = format!("`{prefix}` could mean more than one {what}");
            Err(Mistake::new(message, "give more of it").into())
        }
    }
}
