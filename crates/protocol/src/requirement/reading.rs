//! Finds a requirement in the sentences of a request.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Requirement, Starts,
    names::{Names, pattern},
};

const MAX_REQUEST_BYTES: usize = 64 * 1024;

/// What a phrase says of the thing in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Says {
    AtLoad(Starts),
    /// A click changes it from this state.
    ClickFrom(Starts),
    Toggles,
    /// Only that it is there, for a later "it" to mean.
    Exists,
}

/// Where a thing that follows its verb ends.
const END: &str = r"(?:$|[,:(]| [-–—] | (?:when|whenever|if|on|upon|after|once|until|with|by|and|or|but|so|again|below|above|from|in|at|using|via|initially|that|which|while|without|as)\b)";

/// Where a thing that comes before its verb starts.
const START: &str = r"(?:^|[,:] |\b(?:and|but|then) )";

/// Each phrase is taken out once read, so the more exact ones come first.
static PHRASES: LazyLock<Vec<(Regex, Says)>> = LazyLock::new(|| {
    use Says::{AtLoad, ClickFrom, Exists, Toggles};
    use Starts::{Hidden, Visible};
    [
        (r"\b(?:do not|don['’]t|never) <shows> <thing> (?:until|<at first>)", AtLoad(Hidden)),
        (r"<start><thing> (?:<modal>|is |are )not (?:be )?(?:<visible>|appear) (?:until|<at first>)", AtLoad(Hidden)),
        (r"\b<at first>,? (?:hide|collapse) <thing><end>", AtLoad(Hidden)),
        (r"\b(?:hide|collapse) <thing> (?:<at first>|until|behind)\b", AtLoad(Hidden)),
        (r"\b(?:keep|leave|start with) <thing> <hidden>\b", AtLoad(Hidden)),
        (r"\b<at first>,? (?:show|display) <thing><end>", AtLoad(Visible)),
        (r"\b(?:show|display) <thing> (?:<at first>|until)\b", AtLoad(Visible)),
        (r"\b(?:keep|leave|start with) <thing> <visible> (?:<at first>|until)\b", AtLoad(Visible)),
        (r"<start><thing> <modal>?(?:is|are|be|gets?|becomes?) (?:<hidden>|dismissed) (?:by <click>|by (?:an?|the)|when (?:you|the user|an?|the|<name>) (?:[^ ]+ ){0,4}?(?:<click>|<clicked>)|after|once)", ClickFrom(Visible)),
        (r"<start><thing> <modal>?(?:only )?(?:appears?|(?:is|are|be|becomes?) (?:only )?(?:<visible>|revealed)) (?:only )?(?:by <click>|by (?:an?|the)|when (?:you|the user|an?|the|<name>) (?:[^ ]+ ){0,4}?(?:<click>|<clicked>)|after|once)", ClickFrom(Hidden)),
        (r"<start><thing>,? (?:that |which )?<modal>?<is> (?:out |off )?(?:<at first> )?<hidden>\b", AtLoad(Hidden)),
        (r"<start><thing>,? (?:that |which )?<modal>?(?:(?:starts?|begins?) (?:out |off )?<visible>|<is> (?:<at first> <visible>|<visible> (?:<at first>|until)))\b", AtLoad(Visible)),
        (r"<start><thing>,? (?:<hidden> (?:<at first>|until)|<at first> <hidden>(?:$|,))", AtLoad(Hidden)),
        (r"\b(?:toggles?|<shows>(?:/| and | or )<hides>|<hides>(?:/| and | or )<shows>) (?:the visibility of )?<thing><end>", Toggles),
        (r"<start><thing> <modal>?(?:is|are|be) toggled\b", Toggles),
        (r"\bmakes? <thing> (?:visible|appear)\b", ClickFrom(Hidden)),
        (r"\bmakes? <thing> (?:invisible|disappear|go away)\b", ClickFrom(Visible)),
        (r"<start><thing> <modal>?(?:appears?|becomes? visible)\b", ClickFrom(Hidden)),
        (r"<start><thing> <modal>?(?:disappears?|goes away|go away)\b", ClickFrom(Visible)),
        (r"\b<shows> <thing><end>", ClickFrom(Hidden)),
        (r"\b<hides> <thing><end>", ClickFrom(Visible)),
        (r"\b(?:add|include|put|place) <thing>(?:$|,| with| and)", Exists),
    ]
    .map(|(source, says)| (pattern(&source.replace("<start>", START).replace("<end>", END)), says))
    .into()
});

static SENTENCE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"[.!?;]+(?: |$)"));

static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:toggle )?<control>,? (?:<called> )?\(?<name>\)?|<name> (?:toggle )?<control>\b|\b<click> (?:on )?(?:the )?<name>(?: <control>\b)?|<name> is <clicked>",
    )
});

/// A sentence that goes on about the control of an earlier one.
static SAME_CONTROL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:<click>|<clicked>|(?:the|that|this) <control>)\b|^it "));

static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:\b(?:not|never|no|without|avoid|remove|delete)|n['’]t)(?: [^,]*)?$")
});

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
    says: Says,
    /// `None` for "it" or "that card".
    item: Option<String>,
    /// Whether it is surely something that can be hidden.
    concrete: bool,
    control: Option<String>,
}

pub(super) fn read(request: &str) -> Option<Requirement> {
    if request.len() > MAX_REQUEST_BYTES {
        return None;
    }
    let statements = statements(request)?;

    // "It" is the last thing named.
    let mut last: Option<&Statement> = None;
    let mut resolved = Vec::new();
    for statement in &statements {
        last = statement.item.as_ref().map(|_| statement).or(last);
        if let Some(Statement { item: Some(item), concrete, .. }) = last {
            resolved.push((item.as_str(), *concrete, statement));
        }
    }

    let hideable = |item: &str| {
        let about = resolved.iter().filter(|(other, ..)| same_thing(item, other));
        about.into_iter().any(|(_, concrete, it)| *concrete || matches!(it.says, Says::AtLoad(_)))
    };
    let mut ties = resolved.iter().filter_map(|&(item, _, statement)| {
        let control = statement.control.as_ref()?;
        (statement.says != Says::Exists && hideable(item)).then_some((item, control))
    });
    let (item, control) = ties.next()?;
    if ties.any(|(other, its_control)| !same_thing(item, other) || its_control != control) {
        return None;
    }

    let about: Vec<_> = resolved.iter().filter(|(other, ..)| same_thing(item, other)).collect();
    let fullest = about.iter().map(|(item, ..)| *item).rev().max_by_key(|item| item.len())?;
    let said: Vec<_> = about.iter().map(|(.., statement)| statement.says).collect();
    Some(Requirement { item: fullest.to_owned(), control: control.clone(), starts: starts(&said) })
}

/// `None` if a sentence about showing or hiding names two controls.
fn statements(request: &str) -> Option<Vec<Statement>> {
    let mut names = Names::default();
    let text = names.set_aside(request);
    let mut statements = Vec::new();
    let mut controls: Vec<&str> = Vec::new();

    for sentence in SENTENCE_END.split(&text) {
        let named = CONTROL.find_iter(sentence).flat_map(|found| names.within(found.as_str()));
        let mut named: Vec<_> = named.collect();
        named.dedup();
        if !named.is_empty() || !SAME_CONTROL.is_match(sentence) {
            controls = named;
        }

        for (says, thing) in phrases(sentence) {
            let is_click = matches!(says, Says::ClickFrom(_) | Says::Toggles);
            if (is_click && controls.is_empty()) || CONTROL.is_match(&thing) {
                continue;
            }
            if controls.len() > 1 && says != Says::Exists {
                return None;
            }
            let quoted = names.within(&thing).next();
            let bare = LEAD.replace(&thing, "");
            if quoted.is_none() && NO_PART_OF_A_PAGE.is_match(&bare) {
                continue;
            }
            let item = quoted.map_or_else(|| TAIL.replace(&bare, "").into_owned(), str::to_owned);
            let named = quoted.is_some() || item.starts_with(char::is_uppercase);
            statements.push(Statement {
                says,
                concrete: named || PART_OF_A_PAGE.is_match(&thing),
                item: Some(item).filter(|item| !item.is_empty()),
                control: controls.first().map(|&name| name.to_owned()),
            });
        }
    }
    Some(statements)
}

/// What a sentence says of which thing, in the order in which it says it.
fn phrases(sentence: &str) -> Vec<(Says, String)> {
    // "A toggle button" toggles no button.
    let mut unread = sentence.replace("toggle button", "button");
    let whole = unread.clone();
    let mut found = Vec::new();
    for (phrase, says) in PHRASES.iter() {
        while let Some((all, thing)) =
            phrase.captures(&unread).and_then(|it| Some((it.get(0)?.range(), it.get(1)?.range())))
        {
            let words = &whole[thing.clone()];
            if !DENIAL.is_match(&whole[..all.start]) && !DENIAL.is_match(words) {
                found.push((thing.start, *says, words.to_owned()));
            }
            unread.replace_range(all.start..thing.end, &"#".repeat(thing.end - all.start));
        }
    }
    found.sort_by_key(|&(at, ..)| at);
    found.into_iter().map(|(_, says, thing)| (says, thing)).collect()
}

/// Whether one is the other, or short for it: "the banner" for "the cookie banner".
fn same_thing(one: &str, other: &str) -> bool {
    let (one, other) = (format!(" {} ", one.to_lowercase()), format!(" {} ", other.to_lowercase()));
    one.contains(&other) || other.contains(&one)
}

/// A click that goes both ways says nothing of the start, and nor do words that disagree.
fn starts(said: &[Says]) -> Option<Starts> {
    let both_ways = said.contains(&Says::Toggles)
        || [Starts::Hidden, Starts::Visible].iter().all(|&it| said.contains(&Says::ClickFrom(it)));
    let mut stated = said.iter().filter_map(|says| match *says {
        Says::AtLoad(starts) => Some(starts),
        Says::ClickFrom(starts) if !both_ways => Some(starts),
        _ => None,
    });
    let first = stated.next()?;
    stated.all(|other| other == first).then_some(first)
}
