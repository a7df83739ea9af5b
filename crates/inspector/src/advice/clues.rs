//! Takes a second look at the page on which a step failed.

use muster_protocol::browser::{Locator, Plan, Step};
use serde_json::{Value, json};

use super::{
    failure::FailedStep,
    survey::{Element, ask},
};
use crate::{Error, Inspector, Interruption, Page, Site};

/// What a second look tells of a step that failed.
#[derive(Debug, Default)]
pub(super) struct Clues {
    /// The elements that its locator may have been meant for.
    pub lookalikes: Vec<Element>,
    pub effect: Effect,
}

/// What the plan's first click shows or hides.
#[derive(Debug, Default)]
pub(super) enum Effect {
    #[default]
    Unknown,
    Nothing,
    /// The element is as the click left it.
    Changed {
        control: Locator,
        element: Element,
    },
}

impl Clues {
    pub fn locators(&self) -> impl Iterator<Item = Locator> {
        self.lookalikes.iter().flat_map(Element::locators)
    }
}

impl Inspector {
    /// With `unguided`, there is no requirement to fall back on, and so it looks further.
    pub(super) async fn clues(
        &self,
        site: Site<'_>,
        plan: &Plan,
        failed: &FailedStep,
        unguided: bool,
    ) -> Result<Clues, Error> {
        let locator = plan.steps[failed.index].locator();
        let Some(locator) = locator.filter(|_| unguided || failed.is_about_locator()) else {
            return Ok(Clues::default());
        };
        // A server remembers: a caller's steps are not taken there a second time unasked.
        let replays = unguided && failed.is_about_locator() && site.as_snapshot().is_some();
        let steps = if replays { &plan.steps[..] } else { &[] };

        self.twice(|| async {
            let mut page = self.visit(site, plan.viewport).await?;
            match retrace(&mut page, steps, failed.index, locator).await {
                Ok(clues) => Ok(clues),
                Err(Interruption::Page(_)) => Ok(Clues::default()),
                Err(Interruption::Browser(error)) => Err(error),
            }
        })
        .await
    }
}

/// Takes the actions that led to the step that `failed`, and the first click even if it is later.
async fn retrace(
    page: &mut Page,
    steps: &[Step],
    failed: usize,
    locator: &Locator,
) -> Result<Clues, Interruption> {
    let look = format!("lookalikes({})", json!(locator));
    let mut clues = Clues { lookalikes: ask(page, look.clone()).await?, effect: Effect::Unknown };

    let actions = steps.iter().enumerate().filter(|(_, step)| !step.action().is_assertion());
    for (index, step) in actions.take_while(|&(index, _)| index != failed) {
        let watched = match (step, &clues.effect) {
            (Step::Click { locator }, Effect::Unknown) => Some(locator),
            _ if index > failed => break,
            _ => None,
        };
        let picture: Value = ask(page, "pictureOfPage()".to_owned()).await?;
        if !page.take(step).await?.passed() {
            break;
        }
        if let Some(control) = watched.cloned() {
            let changed = ask(page, format!("changeSince({picture}, {})", json!(control))).await?;
            clues.effect = match changed {
                Some(element) => Effect::Changed { control, element },
                None => Effect::Nothing,
            };
        }
        if clues.lookalikes.is_empty() {
            clues.lookalikes = ask(page, look.clone()).await?;
        }
    }
    Ok(clues)
}
