//! The limits of a plan that its type does not enforce.

use muster_protocol::browser::{Locator, Plan, Viewport};

const MAX_SELECTOR_CHARS: usize = 256;
const MAX_NAME_CHARS: usize = 120;

pub(crate) fn validate(plan: &Plan) -> Result<(), String> {
    let steps = plan.steps.len();
    if !(1..=Plan::MAX_STEPS).contains(&steps) {
        return Err(format!("it has {steps} steps, and must have 1 to {}", Plan::MAX_STEPS));
    }

    let Viewport { width, height } = plan.viewport;
    if !Viewport::SIDES.contains(&width) || !Viewport::SIDES.contains(&height) {
        let (least, most) = Viewport::SIDES.into_inner();
        return Err(format!(
            "its viewport is {width}x{height}, and each side must be {least} to {most}"
        ));
    }

    for (number, step) in (1..).zip(&plan.steps) {
        let (field, text, limit) = match &step.locator {
            Locator::Css(css) => ("selector", css, MAX_SELECTOR_CHARS),
            Locator::Role { name, .. } => ("name", name, MAX_NAME_CHARS),
        };
        if text.chars().count() > limit || text.contains(char::is_control) {
            return Err(format!(
                "the {field} in step {number} must be one line of at most {limit} characters"
            ));
        }
    }
    Ok(())
}
