//! Delivers one write of the outbox, and never twice.

use reqwest::Method;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::sleep;

use super::{Client, WRITE_INTERVAL, payloads::Comment};
use crate::{
    forge::{Error, Failure, Result},
    store::{
        Db,
        outbox::{self, Entry, Status, Write},
        pull_requests,
    },
};

impl Client {
    pub(in crate::forge) async fn deliver(&self, db: &mut Db, entry: &Entry) -> Result<()> {
        let sent = match &entry.write {
            Write::Status { commit, status } => {
                set_status(self, entry, commit.as_str(), status).await
            }
            Write::Report { body } => report(self, db, entry, body).await,
            Write::Reply { body } => comment(self, entry, body).await.map(drop),
        };
        match sent {
            Err(limited @ Error::Forge(Failure::Limited(_))) => return Err(limited),
            Err(Error::Forge(failure))
                if entry.is_stale || matches!(failure, Failure::Invalid(_)) =>
            {
                tracing::warn!(
                    "a write to pull request {} is dropped: {failure}",
                    entry.pull_request
                );
            }
            sent => sent?,
        }
        Ok(outbox::delete(db, entry).await?)
    }
}

async fn set_status(client: &Client, entry: &Entry, commit: &str, status: &Status) -> Result<()> {
    if entry.may_have_arrived {
        let all: Vec<Status> =
            client.list(&format!("/commits/{commit}/statuses?per_page=100")).await?;
        let latest = all.iter().find(|other| other.context.eq_ignore_ascii_case(&status.context));
        if latest
            .is_some_and(|it| (&it.state, &it.description) == (&status.state, &status.description))
        {
            return Ok(());
        }
    }
    client.write::<IgnoredAny>(Method::POST, &format!("/statuses/{commit}"), status).await?;
    Ok(())
}

async fn report(client: &Client, db: &mut Db, entry: &Entry, body: &str) -> Result<()> {
    if let Some(id) =
        pull_requests::get(db, entry.pull_request).await?.and_then(|pull| pull.comment)
    {
        match edit(client, entry, id, body).await {
            // Someone has deleted it.
            Err(Failure::Missing(_)) => sleep(WRITE_INTERVAL).await,
            edited => return Ok(edited?),
        }
    }
    let id = comment(client, entry, body).await?;
    Ok(pull_requests::set_comment(db, entry.pull_request, id).await?)
}

/// Nobody can know the marker before Muster has posted it, so the first comment that has it is Muster's.
async fn comment(client: &Client, entry: &Entry, body: &str) -> Result<i64> {
    let route = format!("/issues/{}/comments", entry.pull_request);
    if entry.may_have_arrived {
        let all = client.comments(entry.pull_request).await?;
        if let Some(arrived) = all.iter().find(|comment| comment.body.starts_with(&marker(entry))) {
            if arrived.body != marked(entry, body) {
                edit(client, entry, arrived.id, body).await?;
            }
            return Ok(arrived.id);
        }
    }
    let created: Comment =
        client.write(Method::POST, &route, &json!({"body": marked(entry, body)})).await?;
    Ok(created.id)
}

async fn edit(client: &Client, entry: &Entry, id: i64, body: &str) -> Result<(), Failure> {
    let (route, body) = (format!("/issues/comments/{id}"), json!({"body": marked(entry, body)}));
    client.write::<IgnoredAny>(Method::PATCH, &route, &body).await.map(drop)
}

fn marker(entry: &Entry) -> String {
    format!("<!-- muster {} -->", entry.marker)
}

fn marked(entry: &Entry, body: &str) -> String {
    format!("{}\n{body}", marker(entry))
}
