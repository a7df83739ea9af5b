//! Muster's own guard, as a replay drives it.

use std::convert::Infallible;

use muster_guard::{Decision as Ruling, Guard, Listing, Outcome, Policy};
use serde_json::{Value, json};

use crate::{
    Decision, Stop,
    play::{Player, Receipt},
    recording::Logged,
    workspace::{Reach, Simulated},
};

pub(crate) struct Inside {
    guard: Guard,
    routes: bool,
}

impl Inside {
    pub fn new(policy: &Policy) -> Self {
        Self { guard: Guard::auditing(policy.clone()), routes: policy.routing.enabled }
    }

    fn stop(&self) -> Option<Stop> {
        self.guard.stopped().map(|limit| Stop { limit: Some(limit), reason: None })
    }
}

impl Player for Inside {
    type Error = Infallible;

    fn reach(&self) -> Reach {
        if self.routes { Reach::Paths } else { Reach::Nothing }
    }

    fn begin_turn(&mut self, _: usize, prompt: &str) -> Result<(), Infallible> {
        self.guard.begin_turn(prompt);
        Ok(())
    }

    fn begin_round(&mut self) -> Option<Stop> {
        self.guard.begin_round();
        self.stop()
    }

    fn before(
        &mut self,
        _: usize,
        call: &Logged,
        workspace: &Listing,
    ) -> Result<(Decision, Option<Stop>), Infallible> {
        let (tool, is_wrapped) = (&call.whole.call.tool, call.whole.call.wrapped);
        let ruling = if is_wrapped {
            let wrapper = json!({ "id": tool, "args": call.arguments });
            self.guard.before(&call.whole.name, &wrapper, workspace)
        } else {
            self.guard.before(tool, &call.arguments, workspace)
        };
        let routed = match ruling {
            Ruling::Refuse { reason } => return Ok((Decision::Refuse { reason }, None)),
            Ruling::Run { routed: Some(mut wrapper) } if is_wrapped => Some(wrapper["args"].take()),
            Ruling::Run { routed } => routed,
        };
        Ok(match routed {
            Some(Value::Object(routed)) => (Decision::rewrite(None, routed, &call.arguments), None),
            _ => (Decision::Allow, None),
        })
    }

    fn after(&mut self, call: &Logged, receipt: Receipt) -> Result<Option<Stop>, Infallible> {
        match receipt {
            // The guard booked it as it refused.
            Receipt::Refused(_) => {}
            Receipt::Logged => self.guard.after(Outcome::of(&call.whole.call)),
            Receipt::Simulated(Simulated::Done(_)) => self.guard.after(Outcome::Succeeded),
            Receipt::Simulated(Simulated::Unknown) => self.guard.after(Outcome::Unknown),
            Receipt::Simulated(_) => self.guard.after(Outcome::FAILED),
        }
        Ok(self.stop())
    }
}
