//! Sets the names in a request aside, so that the "Show" of "Show sold out" is not read as a verb.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Each name leaves one private-use character in its place.
const MARKS: std::ops::RangeInclusive<char> = '\u{e000}'..='\u{f8ff}';

/// What may stand between angle brackets in a [`pattern`]. An entry may use those below it.
const VOCABULARY: [(&str, &str); 16] = [
    ("<bare>", r"((?-i:[\p{Lu}\d])[\w'’&+-]*(?: [\w'’&+-]+){0,4}?)"),
    ("<thing>", r"((?:<word> ){0,9}?<word>)"),
    ("<word>", r"(?:[\w'’&/-]+|<name>)"),
    ("<name>", r"[\x{e000}-\x{f8ff}]"),
    ("<control>", r"(?:button|link|toggle|switch|checkbox|tab|control)"),
    (
        "<called>",
        r"(?:(?:exactly )?(?:named|labell?ed|called|titled|reading|saying|that says|that reads|with (?:the )?(?:exact |accessible )*(?:label|text|name|caption)|whose (?:accessible )?(?:label|text|name) is)(?: exactly)?:?)",
    ),
    ("<click>", r"(?:click(?:s|ing)?|press(?:es|ing)?|tap(?:s|ping)?)"),
    ("<clicked>", r"(?:clicked|pressed|tapped|activated)"),
    ("<verb>", r"(?:<shows>|<hides>|toggles?)"),
    ("<shows>", r"(?:(?:reveal|show|display|unhide|uncover|open|expand)s?)"),
    ("<hides>", r"(?:(?:hide|conceal|close|collapse)s?|dismiss(?:es)?)"),
    ("<hidden>", r"(?:hidden|invisible|collapsed|closed|concealed)"),
    ("<visible>", r"(?:visible|shown|displayed|expanded|open)"),
    (
        "<at first>",
        r"(?:initially|at first|by default|to (?:begin|start) with|(?:at|on) (?:the )?(?:first |page |initial )*(?:load|start)|when the page (?:first )?(?:loads|opens))",
    ),
    ("<modal>", r"(?:(?:should|must|will|shall|has to|needs to) )"),
    ("<is>", r"(?:is|are|be|starts?|begins?|stays?|remains?)"),
];

/// A case-blind regular expression, written with the [`VOCABULARY`].
pub(super) fn pattern(source: &str) -> Regex {
    let expand = |source: String, (short, long): &(&str, &str)| source.replace(short, long);
    // Requests are read rarely, and Unicode's classes take long to compile.
    let source = VOCABULARY.iter().fold(format!("(?i){source}"), expand);
    let source = source.replace(r"\w", r"0-9a-z_\x{c0}-\x{1fff}").replace(r"\b", r"(?-u:\b)");
    Regex::new(&source).expect("the patterns are fixed, and tested")
}

static NOT_PROSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?ms)```.*?(?:```|\z)|^[ \t]*>[^\n]*|\[ODS Portal[^\]]*\]"));

static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n\s*(?:\n|(?:[-*•]|[0-9]+[.)]) )"));

static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"["“„]([^"“”]+)["”“]|«([^»]+)»|`([^`]+)`|\*\*([^*]+)\*\*|(?-u:\B)['‘](.+?)['’](?-u:\B)"#,
    )
});

/// Where a capital letter is enough to start the name of a control.
static UNQUOTED: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    [
        r"\b<control> <called> <bare>(?:[,.;]|$| (?:that|which|to|is|should|must|will|<verb>)\b)",
        r"\b(?:the|an?) <bare> <control>\b",
        r"\b<click> (?:on )?<bare>(?:[,.;]|$| (?:should|must|will|to|makes|<verb>)\b)",
        r"\b(?:until|when|once|after) <bare> is <clicked>",
    ]
    .map(pattern)
});

#[derive(Default)]
pub(super) struct Names(Vec<String>);

impl Names {
    /// The request's prose as one line, with a mark in the place of each name.
    pub fn set_aside(&mut self, request: &str) -> String {
        let text = request.replace(|c| MARKS.contains(&c), " ");
        let text = NOT_PROSE.replace_all(&text, "\n\n");
        let text = BREAK.replace_all(&text, ". ").split_whitespace().collect::<Vec<_>>().join(" ");

        let quoted = QUOTED.replace_all(&text, |found: &Captures| {
            let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
            let name = name.trim_matches([' ', '"', '“', '”']);
            // American usage puts the sentence's own comma or full stop inside the quotes.
            match name.strip_suffix([',', '.']).filter(|rest| !rest.ends_with('.')) {
                Some(rest) => self.mark(rest) + &name[rest.len()..],
                None => self.mark(name),
            }
        });

        UNQUOTED.iter().fold(quoted.into_owned(), |text, unquoted| {
            let marked = unquoted.replace_all(&text, |found: &Captures| {
                found[0].replacen(
                    &format!(" {}", &found[1]),
                    &format!(" {}", self.mark(&found[1])),
                    1,
                )
            });
            marked.into_owned()
        })
    }

    /// The names whose marks are in `text`.
    pub fn within<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a str> {
        let index = |c| (c as usize).checked_sub(*MARKS.start() as usize);
        let marks = text.chars().filter(|c| MARKS.contains(c));
        marks.filter_map(move |c| Some(self.0.get(index(c)?)?.as_str()))
    }

    fn mark(&mut self, name: &str) -> String {
        let mark = MARKS.clone().nth(self.0.len());
        self.0.push(name.to_owned());
        mark.map(String::from).unwrap_or_default()
    }
}
