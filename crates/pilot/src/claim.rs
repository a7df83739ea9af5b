//! What a model says of a page, in a form that can be tested.

use std::fmt;

use muster_chat::answer::{Object, text_of};
use muster_inspector::outline::{Item, Outline};

use crate::view::{MAX_TEXT_CHARS, quote};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    /// Words of the page, or the name of a control.
    pub text: String,
    pub expect: Expect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expect {
    Shown,
    Gone,
    State(State),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Checked,
    Unchecked,
    Selected,
    Enabled,
    Disabled,
}

impl Expect {
    pub const WORDS: [(&str, Self); 7] = [
        ("shown", Self::Shown),
        ("gone", Self::Gone),
        ("checked", Self::State(State::Checked)),
        ("unchecked", Self::State(State::Unchecked)),
        ("selected", Self::State(State::Selected)),
        ("enabled", Self::State(State::Enabled)),
        ("disabled", Self::State(State::Disabled)),
    ];

    pub fn words() -> [&'static str; 7] {
        Self::WORDS.map(|(word, _)| word)
    }
}

impl State {
    pub fn of(self, control: &Item) -> bool {
        match self {
            Self::Checked => control.checked == Some(true),
            Self::Unchecked => control.checked == Some(false),
            Self::Selected => control.selected,
            Self::Enabled => !control.disabled,
            Self::Disabled => control.disabled,
        }
    }
}

impl Claim {
    pub fn read(object: &Object) -> Result<Self, String> {
        let text = whole_words(text_of(object, "text").unwrap_or_default().trim()).to_owned();
        if fold(&text).is_empty() {
            return Err("`text` must be some words of the page".into());
        }
        let word = text_of(object, "expect").map_or_else(|| "shown".into(), |word| fold(&word));
        match Expect::WORDS.into_iter().find(|(known, _)| *known == word) {
            Some((_, expect)) => Ok(Self { text, expect }),
            None => Err(format!("`expect` must be one of {}", Expect::words().join(", "))),
        }
    }

    pub fn holds(&self, page: &Outline) -> bool {
        match self.expect {
            Expect::Shown => self.is_on(page),
            Expect::Gone => !self.is_on(page),
            Expect::State(state) => self.subjects(page).any(|control| state.of(control)),
        }
    }

    /// The items that it speaks of. What a field holds is no part of an item's words.
    pub fn subjects<'a>(&self, page: &'a Outline) -> impl Iterator<Item = &'a Item> + use<'a> {
        let (words, of_state) = (fold(&self.text), matches!(self.expect, Expect::State(_)));
        page.items.iter().filter(move |item| {
            let name = fold(&item.name);
            if of_state { item.is_control() && name == words } else { has_words(&name, &words) }
        })
    }

    pub fn means(&self, other: &Self) -> bool {
        self.expect == other.expect && fold(&self.text) == fold(&other.text)
    }

    pub fn is_in(&self, text: &str) -> bool {
        has_words(&fold(text), &fold(&self.text))
    }

    fn is_on(&self, page: &Outline) -> bool {
        self.subjects(page).next().is_some() || self.is_in(&page.text) || self.is_in(&page.title)
    }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = Expect::WORDS.into_iter().find(|(_, expect)| *expect == self.expect);
        write!(f, "{} is {}", quote(&self.text), word.map_or("", |(word, _)| word))
    }
}

/// A model that copies a line that was cut short copies its ellipsis, and half a word.
fn whole_words(text: &str) -> &str {
    match text.strip_suffix('…') {
        Some(cut) if text.chars().count() == MAX_TEXT_CHARS => {
            cut.rsplit_once(' ').map_or(cut, |(words, _)| words)
        }
        _ => text,
    }
}

/// Case and spacing are a style sheet's doing, and a model does not keep to them.
pub(crate) fn fold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// So that "saved" is not in "unsaved", nor "1 item" in "11 items". Scripts that put no space
/// between words have no such edges.
fn has_words(text: &str, words: &str) -> bool {
    let is_in_word = |c: Option<char>| c.is_some_and(|c| c.is_numeric() || c.is_lowercase());
    let run_together = |left: &str, right: &str| {
        is_in_word(left.chars().next_back()) && is_in_word(right.chars().next())
    };
    text.match_indices(words).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + words.len()..]);
        !run_together(before, words) && !run_together(words, after)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sketch::{button, outline, text};

    fn claim(text: &str, expect: Expect) -> Claim {
        Claim { text: text.into(), expect }
    }

    #[test]
    fn words_match_whole_in_any_case_and_spacing() {
        let shown = |words, line| claim(words, Expect::Shown).holds(&outline([text(line)]));
        assert!(shown("run  STARTED", "Your run started."));
        assert!(shown("保存", "已保存了"));
        assert!(!shown("saved", "Unsaved changes"));
        assert!(!shown("1 item", "11 items"));
    }

    #[test]
    fn a_line_that_was_cut_short_can_be_quoted() {
        let line = "considerable ".repeat(40);
        let answer = serde_json::from_str(&format!(r#"{{"text": {}}}"#, quote(&line))).unwrap();
        assert!(Claim::read(&answer).unwrap().holds(&outline([text(&line)])));
    }

    #[test]
    fn what_a_field_holds_is_not_shown() {
        let page = outline([Item { value: Some("Ada".into()), ..button("Name") }]);
        assert!(!claim("Ada", Expect::Shown).holds(&page));
    }

    #[test]
    fn a_control_that_is_absent_is_in_no_state() {
        let page = outline([button("Send later")]);
        assert!(claim("Send later", Expect::State(State::Enabled)).holds(&page));
        assert!(!claim("Send", Expect::State(State::Enabled)).holds(&page));
        assert!(!claim("Send later", Expect::State(State::Unchecked)).holds(&page));
    }
}
