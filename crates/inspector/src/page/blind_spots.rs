//! Finds out whether what was not found on a page may be where Muster cannot look.

use muster_protocol::browser::Step;
use serde_json::json;

use super::Page;
use crate::{
    BlindSpot, BlindSpotKind, Fault, Interruption, StepErrorCode,
    devtools::{Error, dom, runtime},
};

/// Each costs two commands, and one is enough to cast a doubt.
const MAX_CLOSED_HOSTS: usize = 64;

impl Page {
    /// Any that the page has.
    pub async fn blind_spot(&mut self) -> Result<Option<BlindSpot>, Interruption> {
        match self.prompt() {
            None => self.guard(Fault::Hung { step: None }, self.find_blind_spot(None)).await,
            prompt => Ok(prompt),
        }
    }

    /// One that could explain why the step failed in this way.
    pub(super) async fn blind_spot_for(
        &self,
        step: &Step,
        code: StepErrorCode,
    ) -> Result<Option<BlindSpot>, Interruption> {
        use StepErrorCode as Code;
        match (code, self.prompt()) {
            (Code::InvalidSelector | Code::SelectorNotUnique | Code::HorizontalOverflow, _) => {
                Ok(None)
            }
            (Code::NoMatch | Code::TextMismatch | Code::VisibilityMismatch, None) => {
                self.find_blind_spot(Some(step)).await
            }
            (_, prompt) => Ok(prompt),
        }
    }

    fn prompt(&self) -> Option<BlindSpot> {
        let name = self.notes.borrow().dialogs.unanswered_prompt()?.message.clone();
        Some(BlindSpot { kind: BlindSpotKind::Prompt, name })
    }

    async fn find_blind_spot(
        &self,
        step: Option<&Step>,
    ) -> Result<Option<BlindSpot>, Interruption> {
        self.in_any_document(|| self.mark_closed_hosts()).await?;
        let spot: Option<BlindSpot> = self.read(&format!("blindSpotFor({})", json!(step))).await?;
        Ok(spot.map(|spot| BlindSpot { name: self.origin.quote(&spot.name), ..spot }))
    }

    async fn mark_closed_hosts(&self) -> Result<(), Error> {
        let (world, session) = (self.world().await, &self.tab.session);
        let hosts = session.ask(dom::list_nodes()).await?.closed_hosts();
        for host in hosts.into_iter().take(MAX_CLOSED_HOSTS) {
            let mark = async {
                let object = session.ask(dom::resolve(host, &world)).await?.object.object_id;
                let function = "(host) => void closedHosts.add(host)";
                session.ask(runtime::call_with(function, &object, &world.unique_id)).await
            };
            match mark.await {
                // It has gone since, or is in a frame that is itself a blind spot.
                Ok(_) | Err(Error::Refused(_) | Error::Garbled(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
