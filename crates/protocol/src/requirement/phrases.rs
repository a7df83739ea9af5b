//! The phrases in which English says that something is shown or hidden.

use std::sync::LazyLock;

use regex::Regex;

use super::{Starts, names::pattern};

/// What a phrase says of the thing in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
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
static PHRASES: LazyLock<Vec<(Regex, Meaning)>> = LazyLock::new(|| {
    use Meaning::{AtLoad, ClickFrom, Exists, Toggles};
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

static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:\b(?:not|never|no|without|avoid|remove|delete)|n['’]t)(?: [^,]*)?$")
});

/// What a sentence says of which thing, in the order in which it says it.
pub(super) fn phrases(sentence: &str) -> Vec<(Meaning, String)> {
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
