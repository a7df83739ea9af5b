//! Takes a whole plan's steps, and writes the receipt.

use std::fmt;

use muster_protocol::browser::{Action, Plan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Page;
use crate::{Error, Fault, Interruption, Receipt, Site};

#[derive(Clone, Debug)]
pub struct Inspection {
    pub receipt: Receipt,
    /// In the order taken. Unless the page hung or crashed, the last shows how it was left.
    pub screenshots: Vec<Screenshot>,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Screenshot {
    /// The index of the click; `None` at the end.
    pub step: Option<usize>,
    pub moment: Moment,
    pub png: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    Before,
    After,
    /// Taken when the last step failed, or was no click.
    End,
}

impl Page {
    /// Takes a valid plan's steps up to the first that fails, from the state that the page is in,
    /// which must have been opened at the plan's viewport. It is left as the last step left it.
    pub(crate) async fn follow(&mut self, plan: &Plan) -> Result<Inspection, Error> {
        let receipt = Receipt::new(&self.origin, plan);
        let mut inspection = Inspection { receipt, screenshots: Vec::new() };
        let fault = match self.take_all(plan, &mut inspection).await {
            Ok(()) => None,
            Err(Interruption::Page(fault)) => Some(fault),
            Err(Interruption::Browser(error)) => return Err(error),
        };

        let receipt = &mut inspection.receipt;
        if let Some(arrival) = &self.arrival {
            receipt.diagnostics = arrival.diagnostics;
            receipt.controls = Some(arrival.controls.clone());
        }
        receipt.requests = self.requests();
        receipt.dialogs = self.dialogs();
        receipt.page_errors = self.page_errors();
        receipt.conclude(fault.as_ref());
        Ok(inspection)
    }

    async fn take_all(&mut self, plan: &Plan, record: &mut Inspection) -> Result<(), Interruption> {
        for (index, step) in plan.steps.iter().enumerate() {
            let taken = self.attempt(index, step, Some(&mut record.screenshots)).await?;
            if !record.receipt.steps.push_mut(taken).passed() {
                break;
            }
        }

        let last = record.receipt.steps.last();
        if !last.is_some_and(|step| step.passed() && step.action() == Action::Click) {
            let png = self.screenshot().await?;
            record.screenshots.extend(Screenshot::of(png, None, Moment::End));
        }
        Ok(())
    }
}

impl Inspection {
    /// For a plan or a site that needs no browser to be found at fault.
    pub(crate) fn refused(site: Site<'_>, plan: &Plan, fault: &Fault) -> Self {
        let mut receipt = Receipt::new(&site.origin(), plan);
        receipt.conclude(Some(fault));
        Self { receipt, screenshots: Vec::new() }
    }
}

impl Screenshot {
    pub(super) fn of(png: Option<Vec<u8>>, step: Option<usize>, moment: Moment) -> Option<Self> {
        Some(Self { step, moment, png: png? })
    }

    /// Such as `step-02-before` or `end`. Steps are counted from 1, as in prose.
    pub fn name(&self) -> String {
        match (self.step.map(|index| index + 1), self.moment) {
            (Some(number), Moment::Before) => format!("step-{number:02}-before"),
            (Some(number), Moment::After) => format!("step-{number:02}-after"),
            _ => "end".to_owned(),
        }
    }
}

impl fmt::Debug for Screenshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} bytes)", self.name(), self.png.len())
    }
}
