//! Inspects a snapshot for a model agent, whose host has no browser.

use muster_inspector::{Site, advice::Caller};
use muster_protocol::wire::{Inspect, Inspected};
use serde_json::json;

use super::{Coordinator, Credentials, Error};
use crate::store::blobs;

impl Coordinator {
    pub async fn inspect(
        &self,
        credentials: &Credentials,
        Inspect { snapshot, arguments, requirement, proven, failure_ends }: &Inspect,
    ) -> Result<Inspected, Error> {
        if !self.job(credentials).await?.leased {
            return Err(Error::NotYours);
        }
        if let Some(requirement) = requirement {
            requirement.validate().map_err(|invalid| Error::Invalid(invalid.to_string()))?;
        }
        let snapshot = {
            let mut db = self.db().await?;
            if let Some(digest) = blobs::missing(&mut db, [*snapshot]).await? {
                return Err(Error::MissingBlob(digest));
            }
            let decoded = blobs::snapshot(&mut db, *snapshot).await?;
            decoded.map_err(|invalid| Error::Invalid(invalid.to_string()))?
        };

        let caller = Caller {
            requirement: requirement.as_ref(),
            proven: *proven,
            failure_ends: *failure_ends,
        };
        let advised = self.inspector.advise(Site::snapshot(&snapshot), arguments, caller).await?;
        Ok(Inspected {
            passed: advised.passed(),
            correctable: advised.correctable(),
            proves: advised.proves(),
            text: advised.text(),
            details: json!(advised),
        })
    }
}
