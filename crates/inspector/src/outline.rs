//! What a page shows and what can be done on it, as `js/outline.js` measures it.

use muster_protocol::{Digest, browser::Locator};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Interruption, Page, secrets::REDACTED};

const SCRIPT: &str = concat!(
    include_str!("../js/outline.js"),
    include_str!("../js/outline-locators.js"),
    include_str!("../js/outline-modals.js"),
);

/// Its texts are the page's own, so they are not to be trusted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    pub title: String,
    /// The path, query and fragment.
    pub address: String,
    /// All that the page says, also where `items` ends early.
    pub text: String,
    /// Whether `items` reaches the end of the page. Open dialogs are listed regardless.
    pub complete: bool,
    /// In document order.
    pub items: Vec<Item>,
}

/// A visible control, run of text, dialog or form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Item {
    pub kind: Kind,
    /// Its ARIA role, or else a word such as `text`, `password` or `clickable`.
    pub role: String,
    /// Its accessible name, or its text.
    pub name: String,
    /// What `assert-text` would find in it, which may take in the items around it.
    pub text: String,
    /// The index of the innermost dialog or form that it is in.
    pub within: Option<usize>,
    pub selector: String,
    /// Its place among its siblings from 1, after those of the elements around it. Unlike a
    /// selector, that cannot happen to spell a secret.
    #[serde(skip_serializing)]
    pub path: Vec<usize>,
    /// Whether its role and name find it alone.
    pub named_once: bool,
    /// By a modal.
    pub covered: bool,
    /// By its own attribute, its fieldset, `aria-disabled` or `inert`.
    pub disabled: bool,
    /// Or pressed, for a toggle button.
    pub checked: Option<bool>,
    pub expanded: Option<bool>,
    pub selected: bool,
    pub invalid: bool,
    /// Never that of a password.
    pub value: Option<String>,
    /// Those that can be chosen.
    pub options: Vec<Choice>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Content,
    Dialog,
    Form,
    Clickable,
    /// A checkbox or radio button that the browser itself ticks.
    Box,
    Field,
    Select,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    pub value: String,
}

impl Page {
    /// Waits for the page to come to rest.
    pub async fn outline(&mut self) -> Result<Outline, Interruption> {
        let call = format!("outline({})", json!(Locator::ROLES));
        let mut outline: Outline = self.evaluate(SCRIPT, &call).await?;
        for item in outline.items.iter_mut().filter(|item| item.selector.contains(REDACTED)) {
            let places = item.path.iter().map(|place| format!(">:nth-child({place})"));
            item.selector = places.fold(":root".to_owned(), |selector, place| selector + &place);
        }
        Ok(outline)
    }
}

impl Outline {
    /// The same for two pages that a person could not tell apart, layout aside.
    pub fn state(&self) -> Digest {
        Digest::of(json!(self).to_string())
    }

    pub fn controls(&self) -> impl Iterator<Item = &Item> + Clone {
        self.items.iter().filter(|item| item.is_control())
    }

    /// The dialogs and forms around an item, from the inside out.
    pub fn around<'a>(&'a self, item: &Item) -> impl Iterator<Item = &'a Item> + use<'a> {
        let holder = |item: &Item| self.items.get(item.within?);
        std::iter::successors(holder(item), move |item| holder(item))
    }
}

impl Item {
    pub fn is_control(&self) -> bool {
        !matches!(self.kind, Kind::Content | Kind::Dialog | Kind::Form)
    }

    pub fn is_usable(&self) -> bool {
        self.is_control() && !self.disabled && !self.covered
    }

    /// Whether it has a `text` in which nothing was redacted.
    pub fn has_literal_text(&self) -> bool {
        !self.text.is_empty() && !self.text.contains(REDACTED)
    }

    /// Whether something was redacted in its `value`.
    pub fn holds_secret(&self) -> bool {
        self.value.as_ref().is_some_and(|value| value.contains(REDACTED))
    }

    /// By role and name where a plan can say that, since those outlast a change of markup.
    pub fn locator(&self) -> Locator {
        let locator = Locator::Role { role: self.role.clone(), name: self.name.clone() };
        if self.named_once && locator.validate().is_ok() && !self.name.contains(REDACTED) {
            locator
        } else {
            Locator::Css(self.selector.clone())
        }
    }
}
