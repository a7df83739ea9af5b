//! Finds the pull requests that have changed, with no webhook.

use std::collections::HashMap;

use super::{Result, commands, github::Client};
use crate::store::{Db, pull_requests};

pub(super) async fn for_news(client: &Client, db: &mut Db) -> Result<()> {
    let pulls = client.open_pulls().await?;
    // A stamp moves with each comment, but only by whole seconds.
    let comments = client.latest_comments().await?;
    let known = pull_requests::open(db).await?;
    let mut known: HashMap<_, _> = known.into_iter().map(|pull| (pull.number, pull)).collect();

    let mut changed = Vec::new();
    for pull in pulls.iter().rev() {
        let is_current = known.remove(&pull.number).is_some_and(|known| {
            let has_command = comments.iter().any(|comment| {
                comment.id > known.read_through
                    && comment.on == Some(pull.number)
                    && commands::is_addressed(&comment.body)
            });
            known.stamp == pull.stamp && !has_command
        });
        changed.extend((!is_current).then_some(pull.number));
    }
    for number in changed.into_iter().chain(known.into_keys()) {
        pull_requests::hint(db, number).await?;
    }
    Ok(())
}
