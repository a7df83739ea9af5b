//! Finds the pull requests that have changed, with no webhook.

use std::collections::HashMap;

use super::{
    Client, commands,
    payloads::{Comment, Pull},
};
use crate::{
    error::Result,
    store::{Db, pull_requests},
};

pub(super) const OPEN_PULLS: &str = "/pulls?state=open&per_page=100";
const LATEST_COMMENTS: &str = "/issues/comments?sort=created&direction=desc&per_page=100";

pub(super) async fn for_news(client: &Client, db: &mut Db) -> Result<()> {
    let pulls: Vec<Pull> = client.list(OPEN_PULLS).await?;
    // `updated_at` moves with each comment, but only by whole seconds.
    let comments: Vec<Comment> = client.get(LATEST_COMMENTS).await?;
    let known = pull_requests::open(db).await?;
    let mut known: HashMap<_, _> = known.into_iter().map(|pull| (pull.number, pull)).collect();

    let mut changed = Vec::new();
    for pull in pulls.iter().rev() {
        let is_current = known.remove(&pull.number).is_some_and(|known| {
            let has_command = comments.iter().any(|comment| {
                comment.id > known.read_through
                    && comment.issue_url.ends_with(&format!("/{}", pull.number))
                    && commands::is_addressed(&comment.body)
            });
            known.stamp == pull.stamp() && !has_command
        });
        changed.extend((!is_current).then_some(pull.number));
    }
    for number in changed.into_iter().chain(known.into_keys()) {
        pull_requests::hint(db, number).await?;
    }
    Ok(())
}
