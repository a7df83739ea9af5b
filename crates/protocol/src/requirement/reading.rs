//! Finds a requirement in the sentences of a request.

use std::{cmp::Reverse, sync::LazyLock};

use regex::Regex;

use super::{
    Requirement, Starts,
    names::{Names, pattern},
    phrases::{Meaning, phrases},
};

const MAX_REQUEST_BYTES: usize = 64 * 1024;

static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?;]+(?: |$)"));

static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:toggle )?<control>,? (?:<called> )?\(?<name>\)?|<name> (?:toggle )?<control>\b|\b<click> (?:on )?(?:the )?<name>(?: <control>\b)?|<name> is <clicked>",
    )
});

/// A sentence that goes on about the control of an earlier one.
static SAME_CONTROL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:<click>|<clicked>|(?:the|that|this) <control>)\b|^it "));

/// Words before a thing's name.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?:<at first>|<hidden>|add|include|make|sure|ensure|have|only|also|the|an?|that|this|these|those|its|their|entire|whole|same)(?: |$))*",
    )
});

/// Words after a name that say only what sort of thing it is.
static TAIL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:(?:^| )(?:it|them|one|cards?|event|section|element|item|block|entirely|completely))*$",
    )
});

/// A "Calculate" button "shows the total" without hiding anything, so a click alone makes a
/// requirement only of a name, or of one of these.
static PART_OF_A_PAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:card|section|panel|banner|menu|dialog|modal|popup|sidebar|drawer|notice|note|details|answer|form|box|tooltip|overlay|spoiler|paragraph|table|hint|bar|nav|navigation|hidden)s?\b",
    )
});

static NO_PART_OF_A_PAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:page|tab|window|site|website|url|file|mode|theme)$|^(?:all|each|every|another|next|random|new)\b",
    )
});

struct Statement {
    says: Meaning,
    item: String,
    /// Whether it is surely something that can be hidden.
    concrete: bool,
    control: Option<String>,
}

pub(super) fn read(request: &str) -> Option<Requirement> {
    if request.len() > MAX_REQUEST_BYTES {
        return None;
    }
    let statements = statements(request)?;

    let is_hideable = |item| {
        about(item, &statements).any(|it| it.concrete || matches!(it.says, Meaning::AtLoad(_)))
    };
    let mut ties = (statements.iter())
        .filter(|it| it.says != Meaning::Exists && it.control.is_some() && is_hideable(&it.item));
    let tie = ties.next()?;
    if ties.any(|other| !same_thing(&tie.item, &other.item) || other.control != tie.control) {
        return None;
    }

    let names = about(&tie.item, &statements).map(|it| &it.item);
    let fullest = names.min_by_key(|name| Reverse(name.len()))?;
    let said: Vec<_> = about(&tie.item, &statements).map(|it| it.says).collect();
    Some(Requirement {
        item: fullest.to_owned(),
        control: tie.control.clone()?,
        starts: starts(&said),
    })
}

fn about<'a>(item: &'a str, all: &'a [Statement]) -> impl Iterator<Item = &'a Statement> {
    all.iter().filter(move |other| same_thing(item, &other.item))
}

/// `None` if a sentence about showing or hiding names two controls.
fn statements(request: &str) -> Option<Vec<Statement>> {
    let mut names = Names::default();
    let text = names.set_aside(request);
    let mut statements: Vec<Statement> = Vec::new();
    let mut controls: Vec<&str> = Vec::new();

    for sentence in SENTENCE_END.split(&text) {
        let named = CONTROL.find_iter(sentence).flat_map(|found| names.within(found.as_str()));
        let mut named: Vec<_> = named.collect();
        named.dedup();
        if !named.is_empty() || !SAME_CONTROL.is_match(sentence) {
            controls = named;
        }

        for (says, thing) in phrases(sentence) {
            let is_click = matches!(says, Meaning::ClickFrom(_) | Meaning::Toggles);
            if (is_click && controls.is_empty()) || CONTROL.is_match(&thing) {
                continue;
            }
            if controls.len() > 1 && says != Meaning::Exists {
                return None;
            }
            let quoted = names.within(&thing).next();
            let bare = LEAD.replace(&thing, "");
            if quoted.is_none() && NO_PART_OF_A_PAGE.is_match(&bare) {
                continue;
            }
            let item = quoted.map_or_else(|| TAIL.replace(&bare, "").into_owned(), str::to_owned);
            let named = quoted.is_some() || item.starts_with(char::is_uppercase);
            let (item, concrete) = if item.is_empty() {
                // "It" or "that card" is the last thing that was named.
                let Some(last) = statements.last() else { continue };
                (last.item.clone(), last.concrete)
            } else {
                (item, named || PART_OF_A_PAGE.is_match(&thing))
            };
            let control = controls.first().map(|&name| name.to_owned());
            statements.push(Statement { says, item, concrete, control });
        }
    }
    Some(statements)
}

/// Whether one is the other, or short for it: "the banner" for "the cookie banner".
fn same_thing(one: &str, other: &str) -> bool {
    let (one, other) = (format!(" {} ", one.to_lowercase()), format!(" {} ", other.to_lowercase()));
    one.contains(&other) || other.contains(&one)
}

/// A click that goes both ways says nothing of the start, and nor do words that disagree.
fn starts(said: &[Meaning]) -> Option<Starts> {
    let both_ways = said.contains(&Meaning::Toggles)
        || [Starts::Hidden, Starts::Visible]
            .iter()
            .all(|&it| said.contains(&Meaning::ClickFrom(it)));
    let mut stated = said.iter().filter_map(|says| match *says {
        Meaning::AtLoad(starts) => Some(starts),
        Meaning::ClickFrom(starts) if !both_ways => Some(starts),
        _ => None,
    });
    let first = stated.next()?;
    stated.all(|other| other == first).then_some(first)
}
