//! `preview` freezes a site, and `inspect` has the coordinator's browser test what was frozen.

use std::{collections::HashSet, time::Duration};

use muster_guard::Outcome::{Failed, Succeeded};
use muster_protocol::{
    Digest, Snapshot,
    requirement::{Forecast, Requirement},
    wire::{Inspect, Inspected},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Done, Outcome, ToolError, Toolbox};
use crate::{
    abort::{Abort, OrError},
    runtime::blocking,
};

/// They are held in memory, and a model has little use for an old one.
const KEPT_SNAPSHOTS: usize = 8;

/// The coordinator may be restarting, or have a fleet's pages waiting for its browser.
const PATIENCE: Duration = Duration::from_mins(10);

/// Far more than a plan may have. A request that the coordinator would not even read would count
/// as its fault, and not as the model's.
const MAX_ARGUMENT_BYTES: usize = 128 << 10;

const STALE: &str = "The files have changed since this snapshot. To test them, call preview first.";

/// What a conversation has published and proven.
#[derive(Default)]
pub struct Sites {
    /// The newest is last.
    published: Vec<Publication>,
    proven: HashSet<Digest>,
    requirement: Option<Requirement>,
}

struct Publication {
    folder: String,
    snapshot: Snapshot,
    is_uploaded: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    relative_directory: String,
}

impl Sites {
    /// A prompt that states no requirement leaves the last one standing. What was proven of one
    /// requirement says nothing of another.
    pub fn hear(&mut self, prompt: &str) {
        let stated = Requirement::from_request(prompt);
        if stated.is_some() && stated != self.requirement {
            self.requirement = stated;
            self.proven.clear();
        }
    }

    /// Names that fit none get the newest, and the inspector then says what is wrong with them.
    fn named_by(&self, arguments: &Value) -> Option<usize> {
        let is_named = |publication: &Publication| {
            arguments["sha256"] == publication.snapshot.digest().to_string()
                || arguments["siteId"] == publication.snapshot.site_id()
        };
        self.published.iter().rposition(is_named).or(self.published.len().checked_sub(1))
    }
}

impl Toolbox<'_> {
    pub(super) async fn preview(&self, preview: Preview, sites: &mut Sites) -> Done {
        let (folder, snapshot) = self.freeze(preview.relative_directory).await?;
        let (digest, site_id) = (snapshot.digest(), snapshot.site_id());
        let mut outcome =
            Outcome::success(format!("Published {folder} as siteId {site_id}, sha256 {digest}."));
        outcome.details = json!({
            "status": "succeeded",
            "siteId": site_id,
            "sha256": digest,
            "relativeDirectory": folder,
        });

        sites.published.retain(|earlier| earlier.snapshot.digest() != digest);
        sites.published.push(Publication { folder, snapshot, is_uploaded: false });
        if sites.published.len() > KEPT_SNAPSHOTS {
            sites.published.remove(0);
        }
        Ok(outcome)
    }

    pub(super) async fn inspect(
        &self,
        arguments: &str,
        failure_ends: Forecast,
        sites: &mut Sites,
    ) -> Done {
        let named = sites.named_by(&serde_json::from_str(arguments).unwrap_or_default());
        let named = named.ok_or("nothing is published; call preview first".to_owned())?;
        let publication = &mut sites.published[named];
        let mut arguments = self.scope.spool.redactor.text(arguments);
        arguments.truncate(arguments.floor_char_boundary(MAX_ARGUMENT_BYTES));
        let request = Inspect {
            snapshot: publication.snapshot.digest(),
            arguments,
            requirement: sites.requirement.clone(),
            proven: sites.proven.contains(&publication.snapshot.digest()),
            failure_ends,
        };

        let asking = timeout(PATIENCE, self.ask_coordinator(publication, &request));
        let asked = self.scope.unless_stopped(asking).await?;
        let Inspected { passed, correctable, proves, mut text, details } =
            asked.or_error(format_args!(
                "the coordinator inspected no page in {}",
                humantime::format_duration(PATIENCE)
            ))??;

        if proves {
            sites.proven.insert(request.snapshot);
        }
        let now = self.freeze(publication.folder.clone()).await;
        if !now.is_ok_and(|(_, snapshot)| snapshot == publication.snapshot) {
            text = format!("{text}\n{STALE}");
        }
        let booked = if passed { Succeeded } else { Failed { correctable, exit_code: None } };
        Ok(Outcome { text, details, booked })
    }

    async fn ask_coordinator(
        &self,
        publication: &mut Publication,
        request: &Inspect,
    ) -> Result<Inspected, Abort> {
        let spool = &self.scope.spool;
        if !publication.is_uploaded {
            let uploaded = spool.upload(self.client, publication.snapshot.encode()).await;
            uploaded.or_error("a page could not be sent for inspection")?;
            publication.is_uploaded = true;
        }
        let inspected = self.client.inspect(spool.lease, request).await;
        inspected.or_error("the coordinator could not inspect a page")
    }

    /// As a `browser` check would, so that the same files get the same digest.
    async fn freeze(&self, path: String) -> Result<(String, Snapshot), ToolError> {
        let (folder, workspace) = (self.folder.clone(), self.workspace.clone());
        let redactor = self.scope.spool.redactor.clone();
        blocking(move || {
            let place = folder.place(&path).map_err(ToolError::at(&path))?;
            let site = folder.subfolder(&place).map_err(ToolError::at(&path))?;
            Ok((place.to_string(), workspace.snapshot(&site, &redactor)?))
        })
        .await
    }
}
