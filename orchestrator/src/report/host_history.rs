//! One host: what it is made of, and when that changed.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use muster_protocol::RoundNumber;
use muster_verdict::Change;
use schemars::JsonSchema;
use serde::Serialize;

use super::fleet::HostStatus;
use crate::{
    model::environment::HostEnvironment,
    store::{
        self, Db,
        totals::{self, SeenEnvironment},
    },
};

const READ_ROUNDS: i64 = 500;

#[derive(Serialize, JsonSchema)]
pub struct HostHistory {
    #[serde(flatten)]
    pub status: HostStatus,
    /// The latest that is known of it, or of each of its variants.
    pub environments: Vec<KnownEnvironment>,
    /// The earliest of its latest 500 rounds, which is as far back as `changes` go.
    pub since: Option<RoundNumber>,
    /// Newest first.
    pub changes: Vec<DatedChanges>,
}

#[derive(Serialize, JsonSchema)]
pub struct KnownEnvironment {
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    /// The latest to tell of it.
    pub round: RoundNumber,
    pub environment: HostEnvironment,
}

/// What a round was the first to find.
#[derive(Serialize, JsonSchema)]
pub struct DatedChanges {
    pub round: RoundNumber,
    pub at: DateTime<Utc>,
    pub changes: Vec<Change>,
}

impl HostHistory {
    pub async fn load(db: &mut Db, status: HostStatus) -> store::Result<Self> {
        let seen = totals::environments_of(db, &status.name, READ_ROUNDS).await?;
        let since = seen.first().map(|first| first.round);
        let (mut known, mut dated) = (BTreeMap::new(), Vec::new());
        for SeenEnvironment { round, at, host, environment } in seen {
            let unknown =
                || KnownEnvironment { host: host.clone(), round, environment: Default::default() };
            let known = known.entry(host.clone()).or_insert_with(unknown);
            let changes = environment.changes_since(&known.environment, &host);
            dated.extend((!changes.is_empty()).then_some(DatedChanges { round, at, changes }));
            known.round = round;
            known.environment.advance_to(environment);
        }
        dated.reverse();
        Ok(Self { status, environments: known.into_values().collect(), since, changes: dated })
    }
}
