//! One check from start to finish: load the site, take the steps, write the receipt.

use std::time::Duration;

use chromiumoxide_cdp::cdp::browser_protocol::{browser::GetVersionParams, page::NavigateParams};
use muster_protocol::browser::{Plan, Step};
use tokio::time::timeout;

use crate::{
    Inspection, Receipt, Status, StepReceipt,
    devtools::{DevTools, Error},
    explain::excerpt,
    probe::{self, Observation},
    receipt::Fault,
    site::Site,
    tab::Tab,
    watch::Watch,
};

/// How long a page may take to load, over any one step, or to be photographed. Only a page that
/// hangs comes near it, so it leaves room for a very busy machine.
pub(crate) const PAGE_TIMEOUT: Duration = Duration::from_secs(30);

/// Why a check ended before its steps did.
pub(crate) enum Interruption {
    Page(Fault),
    Browser(Error),
}

pub(crate) async fn run(
    devtools: &DevTools,
    site: &Site<'_>,
    plan: &Plan,
) -> Result<Inspection, Error> {
    let mut receipt = Receipt::new(site, plan);
    let (tab, events) = Tab::open(devtools, plan.viewport).await?;
    let mut watch = Watch::new(&tab, site, events);

    let ended = tokio::select! {
        // A crash also fails the command in flight, and it is the crash that explains it.
        biased;
        fault = watch.run() => Err(Interruption::Page(fault?)),
        ended = follow(&tab, site, plan, &mut receipt) => ended,
    };
    watch.report(&mut receipt);

    let (screenshot, fault) = match ended {
        Ok(screenshot) => (screenshot, None),
        Err(Interruption::Browser(error)) => return Err(error),
        Err(Interruption::Page(fault)) => {
            // The page is to blame only if the browser around it still works.
            devtools.ask_browser(GetVersionParams::default()).await?;
            (None, Some(fault))
        }
    };
    receipt.conclude(fault);
    Ok(Inspection { receipt, screenshot })
}

/// Takes the steps up to the first that fails, and returns a screenshot of the result.
async fn follow(
    tab: &Tab<'_>,
    site: &Site<'_>,
    plan: &Plan,
    receipt: &mut Receipt,
) -> Result<Option<Vec<u8>>, Interruption> {
    let load = async {
        tab.ask(NavigateParams::new(&site.url)).await?;
        probe::diagnose(tab).await
    };
    receipt.diagnostics = timeout(PAGE_TIMEOUT, load).await.map_err(|_| Fault::NeverLoaded)??;

    for (index, step) in plan.steps.iter().enumerate() {
        let taken = timeout(PAGE_TIMEOUT, take(tab, index, step)).await;
        let taken = taken.map_err(|_| Fault::Hung { index })??;
        if receipt.steps.push_mut(taken).status == Status::Failed {
            break;
        }
    }
    Ok(timeout(PAGE_TIMEOUT, tab.screenshot()).await.unwrap_or(Ok(None))?)
}

async fn take(tab: &Tab<'_>, index: usize, step: &Step) -> Result<StepReceipt, Interruption> {
    let Observation { measurement: before, stable, problem, point } =
        probe::observe(tab, &step.locator, Some(step.action)).await?;

    let mut after = None;
    if let Some(point) = point {
        tab.click(point).await?;
        after = probe::observe(tab, &step.locator, None).await?.measurement;
    }

    Ok(StepReceipt {
        index,
        action: step.action,
        locator: step.locator.clone(),
        before,
        after,
        stable,
        status: if problem.is_some() { Status::Failed } else { Status::Passed },
        error_code: problem.as_ref().map(|problem| problem.code),
        reason: problem.map(|problem| excerpt(&problem.reason)),
    })
}

impl From<Fault> for Interruption {
    fn from(fault: Fault) -> Self {
        Self::Page(fault)
    }
}

impl From<Error> for Interruption {
    fn from(error: Error) -> Self {
        Self::Browser(error)
    }
}
