//! Runs `js/probe.js` in an isolated world, where the page's own scripts cannot mislead it.

use std::time::Duration;

use chromiumoxide_cdp::cdp::{
    browser_protocol::page::CreateIsolatedWorldParams,
    js_protocol::runtime::{EvaluateParams, EvaluateReturns},
};
use muster_protocol::browser::{Action, Locator};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;
use tokio::time::sleep;

use crate::{
    Diagnostics, Measurement, StepErrorCode,
    check::Interruption,
    devtools::Error,
    explain::excerpt,
    receipt::Fault,
    tab::{Point, Tab},
};

const SCRIPT: &str = concat!(
    include_str!("../vendor/dom-accessibility-api/bundle.js"),
    include_str!("../js/elements.js"),
    include_str!("../js/reasons.js"),
    include_str!("../js/probe.js"),
);

const WORLD: &str = "muster";

/// The code with which Chromium refuses a sound command whose document has gone away.
const SERVER_ERROR: i64 = -32000;

const RETRY_PAUSE: Duration = Duration::from_millis(20);

/// What the page was like once it was ready for a step, or once the probe had waited long enough.
#[derive(Deserialize)]
pub(crate) struct Observation {
    pub measurement: Option<Measurement>,
    pub stable: bool,
    pub problem: Option<Problem>,
    /// Where to click, if the step is a click and there is no problem.
    pub point: Option<Point>,
}

#[derive(Deserialize)]
pub(crate) struct Problem {
    pub code: StepErrorCode,
    pub reason: String,
}

/// Waits for the page to load.
pub(crate) async fn diagnose(tab: &Tab<'_>) -> Result<Diagnostics, Interruption> {
    call(tab, "diagnose()").await
}

/// With no action, waits only for the page to come to rest.
pub(crate) async fn observe(
    tab: &Tab<'_>,
    locator: &Locator,
    action: Option<Action>,
) -> Result<Observation, Interruption> {
    call(tab, &format!("observe({}, {})", json!(locator), json!(action))).await
}

/// Starts again in the new document whenever the page navigates.
async fn call<T: DeserializeOwned>(tab: &Tab<'_>, call: &str) -> Result<T, Interruption> {
    let expression = format!("(() => {{\n{SCRIPT}\nreturn {call};\n}})()");
    let returned = loop {
        match evaluate(tab, &expression).await {
            Err(Error::Refused(error)) if error.code == SERVER_ERROR => sleep(RETRY_PAUSE).await,
            returned => break returned?,
        }
    };

    if let Some(details) = returned.exception_details {
        let text = details.exception.and_then(|thrown| thrown.description).unwrap_or(details.text);
        return Err(Fault::Unmeasurable(excerpt(text.lines().next().unwrap_or_default())).into());
    }
    let value = returned.result.value.unwrap_or_default();
    Ok(serde_json::from_value(value).map_err(Error::Garbled)?)
}

async fn evaluate(tab: &Tab<'_>, expression: &str) -> Result<EvaluateReturns, Error> {
    let world = CreateIsolatedWorldParams {
        world_name: Some(WORLD.to_owned()),
        ..CreateIsolatedWorldParams::new(tab.frame.clone())
    };
    let context = tab.ask(world).await?.execution_context_id;
    tab.ask(EvaluateParams {
        context_id: Some(context),
        await_promise: Some(true),
        return_by_value: Some(true),
        ..EvaluateParams::new(expression)
    })
    .await
}
