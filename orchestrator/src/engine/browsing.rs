//! What checks and commands share when they take the browser somewhere.

use muster_chat::Model;
use muster_inspector::{LocalCopy, Outside, Setup, Site};
use muster_pilot::{Journey, Report};
use muster_protocol::{AttemptId, Digest, Snapshot, browser::Viewport};
use muster_transcript::redact::Redactor;
use sqlx::PgPool;
use url::Url;

use crate::{
    model::{
        config::{Endpoint, MAX_COPY_BYTES, Pilot, StoredCopy},
        plan::Plan,
    },
    store::{
        self, Db, blobs,
        journeys::{self, JourneyRecord},
        sessions,
    },
};

pub struct Destination {
    pub address: Address,
    pub setup: Setup,
    pub outside: Outside,
}

pub enum Address {
    Snapshot(Snapshot),
    Url(Url),
}

impl Destination {
    pub fn site(&self) -> Site<'_> {
        let site = match &self.address {
            Address::Snapshot(snapshot) => Site::snapshot(snapshot),
            Address::Url(url) => Site::url(url),
        };
        site.after(&self.setup).with_outside(&self.outside)
    }
}

/// What a round's page gets when it asks for something outside its site. The inner error is a cause
/// and a remedy.
pub async fn outside(
    db: &mut Db,
    plan: &Plan,
    self_contained: bool,
) -> store::Result<Result<Outside, String>> {
    if self_contained {
        return Ok(Ok(Outside::Forbidden));
    }
    if blobs::missing(db, plan.local_copies.iter().map(|copy| copy.digest)).await?.is_some() {
        return Ok(Err("the round's `local_copies` have been pruned; start a new round".into()));
    }
    let mut copies = Vec::new();
    for StoredCopy { address, file_name, digest } in plan.local_copies.iter().cloned() {
        let content = blobs::read(db, digest, MAX_COPY_BYTES).await?.into();
        copies.push(LocalCopy { address, file_name, content });
    }
    Ok(Ok(Outside::Tolerated(copies)))
}

/// The two models of a journey.
pub struct JourneyModels<'a> {
    pilot: Model,
    tester: Option<Model>,
    prompt: Option<&'a str>,
}

impl<'a> JourneyModels<'a> {
    /// The error is a cause and a remedy.
    pub fn new(config: &'a Pilot) -> Result<Self, String> {
        Ok(Self {
            pilot: config.endpoint().client()?,
            tester: config.tester.as_ref().map(Endpoint::client).transpose()?,
            prompt: config.instructions.as_deref(),
        })
    }

    pub fn journey(&'a self, goal: &'a str, viewport: Viewport) -> Journey<'a> {
        let Self { pilot, tester, prompt } = self;
        let tester = tester.as_ref().unwrap_or(pilot);
        Journey { goal, viewport, tester, pilot, pilot_prompt: *prompt }
    }
}

/// Stores a journey's exchanges as a session, with its screenshots, and gives the session's id.
pub async fn keep_journey(
    pool: &PgPool,
    report: &Report,
    attempt: Option<AttemptId>,
    redactor: &Redactor,
) -> store::Result<Digest> {
    let log = redactor.bytes(&report.log);
    let mut tx = store::begin(pool).await?;
    let id = sessions::insert_log(&mut tx, &log).await?;

    let mut screenshots = Vec::new();
    for screenshot in &report.screenshots {
        screenshots.push(blobs::insert_bytes(&mut tx, &screenshot.png).await?);
    }
    let record = JourneyRecord { outcome: report.outcome, screenshots };
    journeys::insert(&mut tx, id, attempt, &record).await?;
    tx.commit().await.map(|()| id)
}
