//! Inspects a snapshot for a model agent, whose host has no browser.

use muster_inspector::{Site, advice::Caller};
use muster_protocol::wire::{Inspect, Inspected};
use serde_json::json;

use super::{Coordinator, Credentials, Error, browsing::outside};
use crate::{
    model::{config::Check, plan::Work},
    store::blobs,
};

impl Coordinator {
    pub async fn inspect(
        &self,
        credentials: &Credentials,
        Inspect { snapshot, arguments, requirement, proven, failure_ends }: &Inspect,
    ) -> Result<Inspected, Error> {
        let job = self.job(credentials).await?;
        if !job.leased {
            return Err(Error::NotYours);
        }
        if let Some(requirement) = requirement {
            requirement.validate().map_err(|invalid| Error::Invalid(invalid.to_string()))?;
        }
        let (snapshot, outside) = {
            let mut db = self.db().await?;
            if let Some(digest) = blobs::missing(&mut db, [*snapshot]).await? {
                return Err(Error::MissingBlob(digest));
            }
            let decoded = blobs::snapshot(&mut db, *snapshot).await?;
            // The agent is held to what its checks will ask.
            let plan = &self.planned(&mut db, job.round).await?.plan;
            let mut checks = plan
                .steps(Work { chain: &job.chain, host: &job.host })
                .flat_map(|placed| &placed.scenario.checks);
            let outside = outside(&mut db, plan, checks.any(Check::is_self_contained)).await?;
            let snapshot = decoded.map_err(|invalid| Error::Invalid(invalid.to_string()))?;
            (snapshot, outside.map_err(Error::Invalid)?)
        };

        let caller = Caller {
            requirement: requirement.as_ref(),
            proven: *proven,
            failure_ends: *failure_ends,
        };
        let site = Site::snapshot(&snapshot).with_outside(&outside);
        let advised = self.inspector.advise(site, arguments, caller).await?;
        Ok(Inspected {
            passed: advised.passed(),
            correctable: advised.correctable(),
            proves: advised.proves(),
            text: advised.text(),
            details: json!(advised),
        })
    }
}
