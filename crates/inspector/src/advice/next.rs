//! The one thing to do after an inspection that did not pass.

use muster_protocol::browser::Plan;
use serde::{Deserialize, Serialize};

use super::rules::{Offer, OfferKind};

const NO_NETWORK: &str = "Pages get nothing from the network here. If this one needs what was \
    blocked, copy that into the site or do without it, and change nothing else. If it does not, read on.";

const MAY_WORK: &str = "So the page may work as it is: do not change it for this. When you answer, \
    say that this could not be verified.";

/// Each `text` stands alone: what happened, why, and what to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Next {
    /// Send this plan, for the same snapshot.
    Call { plan: Plan, text: String },
    /// Make one repair, and then send this plan for the new snapshot.
    Repair { plan: Plan, text: String },
    /// The budget is spent, or no inspection could tell more.
    Answer { text: String },
}

impl Next {
    /// With `was_deprived`, something was blocked that the page may need.
    pub(super) fn offering(
        account: &str,
        Offer { kind, plan, text }: Offer,
        was_deprived: bool,
    ) -> Self {
        let sentences = |parts: &[&str]| {
            let parts = parts.iter().map(|part| part.trim()).filter(|part| !part.is_empty());
            parts.collect::<Vec<_>>().join(" ")
        };
        match kind {
            OfferKind::Call => {
                let send = "Send exactly this plan, for the site as it is.";
                Self::Call { plan, text: sentences(&[account, &text, send]) }
            }
            OfferKind::Repair => {
                let first = if was_deprived { NO_NETWORK } else { "" };
                let send =
                    "After the repair, publish the site again, and inspect it with these steps.";
                Self::Repair { plan, text: sentences(&[account, first, &text, send]) }
            }
            OfferKind::Leave { .. } => {
                Self::Answer { text: sentences(&[account, &text, MAY_WORK]) }
            }
        }
    }

    pub(super) fn answer(account: &str) -> Self {
        let text = format!(
            "{account} No more tool calls are allowed. Do not call any tool; answer the owner now, \
             and say what was verified and what was not."
        );
        Self::Answer { text }
    }

    pub fn text(&self) -> &str {
        let (Self::Call { text, .. } | Self::Repair { text, .. } | Self::Answer { text }) = self;
        text
    }

    pub fn plan(&self) -> Option<&Plan> {
        match self {
            Self::Call { plan, .. } | Self::Repair { plan, .. } => Some(plan),
            Self::Answer { .. } => None,
        }
    }
}
