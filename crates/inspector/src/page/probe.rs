//! Calls the scripts of `js/` in the isolated world of whichever document the page has.

use std::time::Duration;

use muster_protocol::browser::Step;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::Page;
use crate::{
    Fault, Interruption, Measurement, StepErrorCode,
    devtools::{
        Error,
        runtime::{self, World},
    },
    tab::Point,
};

/// How long a step that would pass waits for the page's requests, whose answers may undo that.
const REQUEST_PATIENCE: Duration = Duration::from_secs(2);
/// How long a step that would fail waits for them.
const FAILURE_PATIENCE: Duration = Duration::from_secs(10);
/// How long a page is given to show an answer that it has received.
const RENDER_TIME: Duration = Duration::from_millis(500);

/// What the page was like once it was ready for a step, or once the probe had waited long enough.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Observation {
    pub measurement: Option<Measurement>,
    pub stable: bool,
    /// Whether the page is to do something by itself in the next few seconds.
    #[serde(default)]
    pub has_late_timer: bool,
    pub problem: Option<Problem>,
    /// Where to click, if the step calls for that and there is no problem.
    pub point: Option<Point>,
}

#[derive(Deserialize)]
pub(super) struct Problem {
    pub code: StepErrorCode,
    pub reason: String,
}

impl Page {
    /// Once the page is at rest, runs `script` and then the expression `call`, whose value (or
    /// promise of one) comes back through JSON with the secrets redacted. What the probe defines
    /// is in scope. A text that is cut short must end in `…`, so that a part of a secret is recognised.
    pub(crate) async fn evaluate<T: DeserializeOwned>(
        &mut self,
        script: &'static str,
        call: &str,
    ) -> Result<T, Interruption> {
        let work = async {
            self.observe(&json!({})).await?;
            let call = format!("loaded().then(() => {{\n{script}\nreturn {call};\n}})");
            let mut value = self.read(&call).await?;
            self.origin.secrets.redact_json(&mut value);
            Ok(serde_json::from_value(value).map_err(Error::Garbled)?)
        };
        self.guard(Fault::Hung { step: None }, work).await
    }

    /// `step` may lack its action, and then waits only for the page to come to rest.
    pub(super) async fn observe(&self, step: &Value) -> Result<Observation, Interruption> {
        let start = Instant::now();
        loop {
            let seen: Observation = self.read(&format!("observe({step})")).await?;
            let failing = seen.problem.is_some();
            let patience = if failing { FAILURE_PATIENCE } else { REQUEST_PATIENCE };
            let (busy_until, just_answered) = {
                let traffic = &self.notes.borrow().traffic;
                (traffic.young_until(patience), failing && traffic.ended_within(RENDER_TIME))
            };
            if start.elapsed() >= patience || (busy_until.is_none() && !just_answered) {
                return Ok(seen);
            }
            if let Some(until) = busy_until {
                let quiet = self.wait_for(|notes| notes.traffic.young_until(patience).is_none());
                timeout_at(until.min(start + patience), quiet).await.ok();
            }
        }
    }

    /// For a step that the page was fit for a moment ago: waits only if it no longer is.
    pub(super) async fn observe_again(&self, step: &Step) -> Result<Observation, Interruption> {
        self.call(&format!("observeAgain({})", json!(step))).await
    }

    /// As [`Self::call`], but an answer from a document that is being left does not count.
    pub(super) async fn read<T: DeserializeOwned>(&self, call: &str) -> Result<T, Interruption> {
        loop {
            let answer = self.call(call).await?;
            if !self.notes.borrow().traffic.is_navigating() {
                return Ok(answer);
            }
            self.wait_for(|notes| !notes.traffic.is_navigating()).await;
        }
    }

    pub(super) async fn world(&self) -> World {
        loop {
            if let Some(world) = self.notes.borrow().world.clone() {
                return world;
            }
            self.wait_for(|notes| notes.world.is_some()).await;
        }
    }

    /// Starts again in the new document whenever the page navigates.
    pub(super) async fn call<T: DeserializeOwned>(&self, call: &str) -> Result<T, Interruption> {
        let evaluate = || async {
            let world = self.world().await.unique_id;
            self.tab.session.ask(runtime::evaluate(&format!("asJson({call})"), &world)).await
        };
        let returned = self.in_any_document(evaluate).await?;

        if let Some(details) = returned.exception_details {
            let thrown = details.exception.and_then(|thrown| thrown.description);
            let text = thrown.unwrap_or(details.text);
            let first_line = text.lines().next().unwrap_or_default();
            return Err(Fault::Unmeasurable(self.origin.quote(first_line)).into());
        }
        let json = returned.result.value.as_ref().and_then(Value::as_str).unwrap_or("null");
        Ok(serde_json::from_str(json).map_err(Error::Garbled)?)
    }
}
