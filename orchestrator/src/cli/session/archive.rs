//! Where `muster session` reads from: the database, or a coordinator elsewhere.

use std::io::{Cursor, Read};

use muster_protocol::Digest;
use sqlx::PgPool;

use super::{COPY_AN_ID, find};
use crate::{
    cli::{Global, evidence, remote::Remote},
    config::Mistake,
    error::{Error, Result},
    store::{self, sessions::Search},
    views::{
        MAX_LIMIT,
        sessions::{ListedSession, Sessions},
    },
};

pub(super) enum Archive<'a> {
    Database(&'a PgPool),
    Remote(Remote),
}

impl Archive<'_> {
    pub(super) async fn read<T>(
        global: &Global,
        work: impl AsyncFnOnce(Archive<'_>) -> Result<T>,
    ) -> Result<T> {
        match global.remote()? {
            Some(remote) => work(Archive::Remote(remote)).await,
            None => global.with_stored(async |pool| work(Archive::Database(pool)).await).await,
        }
    }

    /// Newest first. An empty `campaign` narrows nothing.
    pub(super) async fn list(&self, campaign: &str, limit: u32) -> Result<Vec<ListedSession>> {
        match self {
            Self::Database(pool) => {
                let (mut db, search) =
                    (pool.acquire().await?, Search { campaign, ..Search::default() });
                Ok(ListedSession::search(&mut db, &search, 0..=i64::MAX, limit.into()).await?)
            }
            Self::Remote(remote) => {
                let (mut listed, mut cursor, limit) = (Vec::new(), Some(i64::MAX), limit as usize);
                while let Some(from) = cursor.filter(|_| listed.len() < limit) {
                    let wanted = (limit - listed.len()).min(MAX_LIMIT.into());
                    let request = remote.get(&format!("sessions?limit={wanted}&cursor={from}"));
                    let page: Sessions =
                        remote.json(request.query(&[("campaign", campaign)])).await?;
                    listed.extend(page.sessions);
                    cursor = page.next;
                }
                Ok(listed)
            }
        }
    }

    /// `id` is the user's text. Gives the session with its log, whose reading blocks.
    pub(super) async fn get(&self, id: &str) -> Result<(ListedSession, Box<dyn Read + Send>)> {
        match self {
            Self::Database(pool) => {
                let mut db = pool.acquire().await?;
                let id = find(&mut db, id, COPY_AN_ID).await?;
                let listed =
                    ListedSession::load(&mut db, id).await?.ok_or(store::Error::RowNotFound)?;
                let log = evidence::get(&mut db, id).await?.into_plain();
                Ok((listed, Box::new(log.map_err(Error::io("unpack the stored log"))?)))
            }
            Self::Remote(remote) => {
                let id: Digest = (id.parse())
                    .map_err(|_| Mistake::new("--url takes a session's whole id", COPY_AN_ID))?;
                let listed = remote.json(remote.get(&format!("sessions/{id}"))).await?;
                Ok((listed, Box::new(Cursor::new(remote.evidence(&id.to_string()).await?))))
            }
        }
    }
}
