//! Journeys: the sessions that Muster's own tester and pilot left.

use muster_protocol::{AttemptId, Digest, Outcome};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Db, Error, Result, Run};

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "StoredJourney")]
pub struct JourneyRecord {
    pub outcome: Outcome,
    /// In the order in which they were taken.
    pub screenshots: Vec<Digest>,
}

pub async fn insert(
    db: &mut Db,
    session: Digest,
    attempt: Option<AttemptId>,
    JourneyRecord { outcome, screenshots }: &JourneyRecord,
) -> Result<()> {
    sqlx::query!(
        "insert into journeys (session, attempt, outcome, screenshots) values ($1, $2, $3, $4)",
        session.to_string(),
        attempt.map(|AttemptId(id)| id),
        outcome.as_str(),
        &screenshots.iter().map(Digest::to_string).collect::<Vec<_>>(),
    )
    .run(db)
    .await
}

pub async fn get(db: &mut Db, session: Digest) -> Result<Option<JourneyRecord>> {
    sqlx::query!(
        r#"select outcome as "outcome: Outcome", screenshots from journeys where session = $1"#,
        session.to_string()
    )
    .try_map(|row| {
        let screenshots = row.screenshots.iter().map(|it| it.parse().map_err(Error::decode));
        Ok(JourneyRecord { outcome: row.outcome, screenshots: screenshots.collect::<Result<_>>()? })
    })
    .fetch_optional(db)
    .await
}
