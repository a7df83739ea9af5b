//! Plans for tests, written short.

use muster_protocol::browser::{Locator, Plan, Step, Viewport};

/// From the likes of `hidden #card, click Show, visible #card`. A capital starts a button's name.
pub(super) fn plan(steps: &str) -> Plan {
    let steps = steps.split(", ").map(|step| match step.split_once(' ') {
        Some(("hidden", it)) => Step::AssertHidden { locator: locator(it) },
        Some(("visible", it)) => Step::AssertVisible { locator: locator(it) },
        Some(("click", it)) => Step::Click { locator: locator(it) },
        Some(("text", it)) => {
            Step::AssertText { locator: locator(it), expected_text: "x".repeat(900) }
        }
        Some(("fill", it)) => Step::Fill { locator: locator(it), value: "x".into() },
        None if step == "fits" => Step::AssertNoOverflow { width: None },
        None if step == "reload" => Step::Reload,
        _ => panic!("{step} is not a step"),
    });
    Plan { viewport: Viewport::default(), steps: steps.collect() }
}

pub(super) fn locator(text: &str) -> Locator {
    if text.starts_with(char::is_uppercase) {
        Locator::Role { role: "button".into(), name: text.into() }
    } else {
        Locator::Css(text.into())
    }
}
