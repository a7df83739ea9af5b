//! The page of a journey. All that is done to it or seen of it goes into the trail.

use std::time::Duration;

use muster_inspector::{
    Fault, Inspector, Interruption, Page, Site, StepReceipt,
    outline::{Item, Outline},
};
use muster_protocol::{
    Outcome,
    browser::{Length, Plan, Step, Viewport},
    prose::plain,
};
use tokio::time::sleep;

use crate::{
    Replay,
    proof::{ClaimError, Proof},
    report::Ending,
    trail::{Effect, Trail},
    view,
};

/// How often a page that is waited for is looked at again, and after what pause.
const MORE_LOOKS: usize = 4;
const PAUSE: Duration = Duration::from_millis(500);

const MAX_DIALOGS: usize = 5;

pub(crate) struct JourneyPage<'a> {
    inspector: &'a Inspector,
    site: Site<'a>,
    page: Page,
    pub trail: Trail,
    /// The steps with which the browser confirmed a proof.
    assertions: Vec<Step>,
    /// Where the last action led out of the site. A person would not see what it left behind.
    detour: Option<String>,
}

impl<'a> JourneyPage<'a> {
    pub async fn open(
        inspector: &'a Inspector,
        site: Site<'a>,
        viewport: Viewport,
    ) -> Result<Self, Ending> {
        let mut page = inspector.open(site, viewport).await?;
        let trail = Trail::new(page.outline().await?);
        Ok(Self { inspector, site, page, trail, assertions: Vec::new(), detour: None })
    }

    pub async fn look(&mut self) -> Result<(), Ending> {
        self.trail.saw(self.page.outline().await?);
        Ok(())
    }

    pub async fn act(&mut self, step: Step, control: Option<Item>) -> Result<Effect, Ending> {
        // What the page did while the model thought is not this step's doing.
        self.look().await?;
        let left_by_itself = self.page.requests().left_for.is_some();
        let failure = self.page.take(&step).await?.reason;
        let after = self.page.outline().await?;
        self.detour = if left_by_itself { None } else { self.page.come_back() };
        Ok(self.trail.did(step, control, failure.or_else(|| self.detour.clone()), after))
    }

    /// Whether the page meets the condition, or soon does.
    pub async fn wait_for(&mut self, condition: impl Fn(&Outline) -> bool) -> Result<bool, Ending> {
        self.look().await?;
        for _ in 0..MORE_LOOKS {
            if condition(self.trail.now()) {
                break;
            }
            sleep(PAUSE).await;
            self.look().await?;
        }
        Ok(condition(self.trail.now()))
    }

    /// Whatever keeps the page from being photographed also ends its next use, and is reported then.
    pub async fn screenshot(&mut self) -> Option<Vec<u8>> {
        self.page.screenshot().await.ok()?
    }

    /// A line for each error that the page threw, for its last dialogs, and for the first request
    /// that it was refused.
    pub fn troubles(&self) -> String {
        let errors = self.page.page_errors().map(|errors| errors.messages).unwrap_or_default();
        let thrown = errors.iter().map(|error| format!("the page threw {}\n", view::quote(error)));
        let dialogs = self.page.dialogs();
        let answered = dialogs[dialogs.len().saturating_sub(MAX_DIALOGS)..].iter();
        let blocked = self.page.requests().blocked_requests;
        let refused =
            blocked.first().map(|url| format!("the page was refused {}\n", view::quote(url)));
        thrown.chain(answered.map(|dialog| format!("{dialog}\n"))).chain(refused).collect()
    }

    /// A failure with what may be behind it. One on a page with a blind spot says nothing of the page.
    pub async fn explained(&mut self, ending: Ending) -> Ending {
        if ending.outcome != Outcome::Failed {
            return ending;
        }
        let reason = self.page.requests().explaining(ending.reason);
        // A page that has hung or crashed has failed, wherever it could not be looked into.
        match self.page.blind_spot().await.ok().flatten() {
            Some(spot) => Ending::error(format!("{spot}, so the page may work although {reason}")),
            None => Ending::failed(reason),
        }
    }

    /// Runs a proof in the browser, and keeps the steps of it that held.
    ///
    /// A server remembers what the journey did to it, so only a snapshot is also loaded afresh.
    pub async fn prove(&mut self, proof: &Proof) -> Result<Result<(), ClaimError>, Ending> {
        if let Some(departure) = self.page.requests().departure().or_else(|| self.detour.clone()) {
            return Ok(Err(ClaimError::Refuted(view::quote(&departure))));
        }
        let mut steps = match self.first_to_hold(&proof.assertions).await? {
            Ok(step) => vec![step],
            Err(reason) => return Ok(Err(ClaimError::Refuted(reason))),
        };
        if proof.from_start && self.site.as_snapshot().is_some() {
            let plan = self.plan(steps.clone());
            let fresh = self.inspector.inspect(self.site, &plan).await?.receipt;
            if fresh.steps.first().is_some_and(StepReceipt::passed) {
                return Ok(Err(ClaimError::Fresh));
            }
        }
        if let Ok(witness) = self.first_to_hold(proof.witness.as_slice()).await? {
            steps.push(witness);
        }
        self.assertions = steps;
        Ok(Ok(()))
    }

    /// The actions that succeeded and then the proof's assertions, and how they do with no model.
    pub async fn replay(self) -> (Plan, Replay) {
        let plan = self.plan(self.trail.steps().chain(&self.assertions).cloned().collect());
        drop(self.page);
        let (outcome, reason) = if let Err(invalid) = plan.validate(Length::Long) {
            (Outcome::Failed, Some(Fault::InvalidPlan(invalid).to_string()))
        } else if self.site.as_snapshot().is_none() {
            (Outcome::Skipped, Some("a replay would act on the server a second time".to_owned()))
        } else {
            match self.inspector.inspect(self.site, &plan).await.map(|done| done.receipt.failure())
            {
                Ok(None) => (Outcome::Passed, None),
                Ok(failure) => (Outcome::Failed, failure),
                Err(error) => (Outcome::Error, Some(error.to_string())),
            }
        };
        (plan, Replay { outcome, reason: reason.as_deref().map(plain) })
    }

    /// The error is why the last did not.
    async fn first_to_hold(&mut self, assertions: &[Step]) -> Result<Result<Step, String>, Ending> {
        let mut reason = "a plan cannot name it".to_owned();
        for step in assertions.iter().filter(|step| step.validate().is_ok()) {
            match self.page.take(step).await?.reason {
                None => return Ok(Ok(step.clone())),
                Some(found) => reason = view::quote(&found),
            }
        }
        Ok(Err(reason))
    }

    fn plan(&self, steps: Vec<Step>) -> Plan {
        Plan { viewport: self.page.viewport(), steps }
    }
}

impl From<muster_inspector::Error> for Ending {
    fn from(error: muster_inspector::Error) -> Self {
        Self::error(error.to_string())
    }
}

impl From<Interruption> for Ending {
    fn from(interruption: Interruption) -> Self {
        let fault = match interruption {
            Interruption::Browser(error) => return error.into(),
            Interruption::Page(fault) => fault,
        };
        match fault {
            Fault::Setup(_)
            | Fault::NeverLoaded
            | Fault::Hung { .. }
            | Fault::ReloadLoop
            | Fault::Crashed
            | Fault::Closed => Self::failed(fault.to_string()),
            Fault::InvalidPlan(_)
            | Fault::InvalidSetup(_)
            | Fault::Unreachable { .. }
            | Fault::Unmeasurable(_) => Self::error(fault.to_string()),
        }
    }
}
