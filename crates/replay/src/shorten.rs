//! Cuts a step's long texts for a report, so that a difference in them stays in sight.

use serde_json::Value;

use crate::{Decision, Step};

/// The most characters kept of a guard's text.
const MAX_TEXT_CHARS: usize = 500;

/// Where two long texts differ, this much of what they share is shown before it.
const LEAD_CHARS: usize = 60;

/// With its long texts cut, around where they first differ from those of `other`.
pub(crate) fn shortened(step: &Step, other: Option<&Step>) -> Step {
    let mut step = step.clone();
    let other_decision = other.map(|other| &other.decision);
    match &mut step.decision {
        Decision::Allow => {}
        Decision::Refuse { reason } => match other_decision {
            Some(Decision::Refuse { reason: other }) => shorten(reason, other),
            _ => shorten(reason, ""),
        },
        Decision::Rewrite { arguments, .. } => {
            for (key, value) in arguments {
                let other = match other_decision {
                    Some(Decision::Rewrite { arguments, .. }) => arguments.get(key),
                    _ => None,
                };
                let mut text = text_of(value);
                if text.chars().nth(MAX_TEXT_CHARS).is_some() {
                    shorten(&mut text, &other.map(text_of).unwrap_or_default());
                    *value = text.into();
                }
            }
        }
    }
    if let Some(reason) = step.stop.as_mut().and_then(|stop| stop.reason.as_mut()) {
        let other = other.and_then(|other| other.stop.as_ref()?.reason.as_deref());
        shorten(reason, other.unwrap_or_default());
    }
    step
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn shorten(text: &mut String, other: &str) {
    let shared =
        text.chars().zip(other.chars()).take_while(|(ours, theirs)| ours == theirs).count();
    let is_far = shared + LEAD_CHARS > MAX_TEXT_CHARS && text != other;
    let skipped = if is_far { shared - LEAD_CHARS } else { 0 };

    let mut rest = text.chars().skip(skipped);
    let mut kept = String::from(if is_far { "…" } else { "" });
    kept.extend(rest.by_ref().take(MAX_TEXT_CHARS));
    kept.extend(rest.next().map(|_| '…'));
    *text = kept;
}
