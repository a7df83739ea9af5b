//! Muster's own guard, as a replay drives it.

use std::convert::Infallible;

use muster_guard::{Decision as Ruling, Guard, Listing, Outcome, Policy};
use serde_json::Value;

use crate::{
    Decision, Stop,
    play::{Player, Receipt},
    recording::Logged,
    workspace::{Reach, Simulated},
};

pub(crate) struct BuiltinGuard {
    guard: Guard,
    routes: bool,
}

impl BuiltinGuard {
    pub fn new(policy: &Policy) -> Self {
        Self { guard: Guard::auditing(policy.clone()), routes: policy.routing.enabled }
    }

    fn stop(&self) -> Option<Stop> {
        self.guard.stopped().map(|limit| Stop { limit: Some(limit), reason: None })
    }
}

impl Player for BuiltinGuard {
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
        let (tool, arguments) = (&call.whole.call.tool, &call.arguments);
        let ruling = if call.whole.call.wrapped {
            self.guard.before_unwrapped(tool, arguments, true, workspace)
        } else {
            self.guard.before(tool, arguments, workspace)
        };
        let decision = match ruling {
            Ruling::Refuse { reason } => Decision::Refuse { reason },
            Ruling::Run { routed: Some(Value::Object(routed)) } => {
                Decision::rewrite(None, routed, arguments)
            }
            Ruling::Run { .. } => Decision::Allow,
        };
        Ok((decision, None))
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
