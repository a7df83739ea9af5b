//! Looks over the live page for a requirement's item and control, with `js/survey.js`.

use muster_protocol::{
    browser::{Locator, Step, Viewport},
    requirement::Requirement,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{failure::PageFailure, finding::Finding};
use crate::{Error, Inspector, Interruption, Page, Site};

const SCRIPT: &str = concat!(
    include_str!("../../js/survey-selectors.js"),
    include_str!("../../js/survey-items.js"),
    include_str!("../../js/survey.js"),
);

#[derive(Debug, Deserialize)]
pub(super) struct Survey {
    pub places: Vec<Place>,
    pub control: Option<Control>,
    /// Differs from an earlier one if anything has been shown or hidden since.
    pub summary: String,
    /// From which the document was loaded.
    pub path: String,
}

/// Somewhere that bears the item's name.
#[derive(Debug, Deserialize)]
pub(super) struct Place {
    pub evidence: Evidence,
    /// Why its text is hidden, if a border or a background of it shows.
    pub blank: Option<String>,
    /// From the element with the name out to the last that belongs to no other item.
    pub levels: Vec<Level>,
}

/// How a place bears the name, the surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Evidence {
    /// A heading says just that.
    Heading,
    /// An id, a class or an `aria-label` does.
    Label,
    /// Another element says just that, or a heading says that and more.
    Title,
    /// A text starts with it.
    Opening,
    Mention,
}

#[derive(Debug, Deserialize)]
pub(super) struct Level {
    /// Whether it looks like a whole item.
    pub card: bool,
    pub visible: bool,
    pub selectors: Vec<String>,
    /// The first of them, in a form that no neighbour matches when the element is taken out.
    pub counted: Option<String>,
    pub aliases: Vec<Locator>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Control {
    #[serde(flatten)]
    pub element: Element,
    /// Whether it has the name that the owner gave, case aside.
    pub called: bool,
    /// Those of the caller's locators that would click it.
    pub aliases: Vec<Locator>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Element {
    pub name: String,
    /// Its role, if that and its name single it out.
    pub role: Option<String>,
    pub visible: bool,
    /// The most lasting first.
    pub selectors: Vec<String>,
}

impl Place {
    pub fn is_visible(&self) -> bool {
        self.levels.first().is_some_and(|level| level.visible)
    }
}

impl Element {
    pub fn locators(&self) -> impl Iterator<Item = Locator> {
        self.selectors.iter().cloned().map(Locator::Css).filter(|it| it.validate().is_ok())
    }
}

impl Control {
    /// By role and name first, which outlast any repair, if the name is just as the owner has it.
    pub fn locators(&self, owners_name: &str) -> Vec<Locator> {
        let exact = self.element.visible && self.element.name == owners_name;
        self.by_name().filter(|_| exact).into_iter().chain(self.element.locators()).collect()
    }

    pub fn answers_to(&self, locator: &Locator) -> bool {
        let mut own = self.by_name().into_iter().chain(self.element.locators());
        self.aliases.contains(locator) || own.any(|it| it == *locator)
    }

    fn by_name(&self) -> Option<Locator> {
        let Element { role, name, .. } = self.element.clone();
        Some(Locator::Role { role: role?, name }).filter(|it| it.validate().is_ok())
    }
}

impl Inspector {
    /// Surveys a fresh page, clicks the owner's control, and surveys it again. Each of `locators`
    /// is tried too, to learn whether it means the item or the control.
    pub(super) async fn survey(
        &self,
        site: Site<'_>,
        requirement: &Requirement,
        viewport: Viewport,
        locators: Vec<Locator>,
    ) -> Result<Finding, Error> {
        let Requirement { item, control, .. } = requirement;
        let query = json!({"item": item, "control": control, "locators": locators});
        self.twice(|| async {
            match find(&mut self.visit(site, viewport).await?, query.clone()).await {
                Ok(finding) => Ok(finding),
                Err(Interruption::Page(fault)) => {
                    let trouble = Some(PageFailure::of_fault(fault.code(), fault.to_string()));
                    Ok(Finding { trouble, ..Finding::default() })
                }
                Err(Interruption::Browser(error)) => Err(error),
            }
        })
        .await
    }
}

async fn find(page: &mut Page, query: Value) -> Result<Finding, Interruption> {
    // The click may take it away.
    let at_load = page.blind_spot().await?;
    let mut finding = around_the_click(page, query).await?;
    if !finding.item.as_ref().is_some_and(|item| item.changes) {
        finding.blind_spot = page.blind_spot().await?.or(at_load);
    }
    if let Some(spot) = &finding.blind_spot {
        finding.trouble = PageFailure::thrown(page.page_errors().as_ref(), Some(spot));
    }
    Ok(finding)
}

async fn around_the_click(page: &mut Page, mut query: Value) -> Result<Finding, Interruption> {
    let before: Survey = ask(page, format!("survey({query})")).await?;
    let control = before.control.as_ref().filter(|control| control.called);
    let Some(locator) = control.and_then(|control| control.element.locators().next()) else {
        return Ok(Finding::new(before, None, None));
    };

    query["since"] = json!({"control": locator, "summary": before.summary});
    if let Some(obstacle) = page.take(&Step::Click { locator }).await?.reason {
        return Ok(Finding::new(before, None, Some(obstacle)));
    }
    let after = ask(page, format!("survey({query})")).await?;
    Ok(Finding::new(before, Some(&after), None))
}

pub(super) async fn ask<T: DeserializeOwned>(
    page: &mut Page,
    call: String,
) -> Result<T, Interruption> {
    page.evaluate(SCRIPT, &call).await
}
