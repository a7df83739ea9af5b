//! The one thing to do after an inspection that did not pass.

use muster_protocol::browser::Plan;
use serde::{Deserialize, Serialize};

use super::rules::Offer;

/// Each `text` stands alone: what happened, why, and what to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Next {
    /// Send this plan, for the same snapshot.
    Call { plan: Plan, text: String },
    /// Make one repair, and then send this plan for the new snapshot.
    Repair { plan: Plan, text: String },
    /// The budget is spent.
    Answer { text: String },
}

impl Next {
    pub(super) fn offering(account: &str, Offer { is_repair, plan, text }: Offer) -> Self {
        let text = format!("{account} {}", text.trim());
        if is_repair {
            let text = text
                + " After the repair, publish the site again, and inspect it with these steps.";
            Self::Repair { plan, text }
        } else {
            Self::Call { plan, text: text + " Send exactly this plan, for the site as it is." }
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
