//! What the owner is told after a stop: the model's last answer if it is one, or else a notice.

use regex::regex;

use crate::Limit;

const MIN_LETTERS: usize = 20;
const MAX_CHARS: usize = 20_000;
/// A text with fewer letters than this may be a mere promise, and is too little to salvage.
const SUBSTANTIAL_LETTERS: usize = 160;

pub(crate) const MAX_PAGES: usize = 8;

pub(crate) const INSTRUCTION: &str = "Tools are switched off for the rest of this turn. Answer the \
    owner now, in plain words: what is done, what is not, and what went wrong. Claim nothing that \
    you have not checked, and promise no further work.";

pub(crate) const TOOLS_ARE_OFF: &str = "Tools are switched off for the rest of this turn.";

const NOTICE: &str = "This turn was stopped before the work was finished";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub kind: AnswerKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnswerKind {
    /// The model's own.
    Answered,
    /// What could be kept of a reply that also called tools.
    Partial,
    /// The guard's notice of the stop.
    Notice,
}

/// `published` are the links to this machine that the text may hold; `None` allows any.
pub(crate) fn accept(text: &str, with_calls: bool, published: Option<&[String]>) -> Option<Answer> {
    let (kind, text) = if with_calls {
        (AnswerKind::Partial, without_narration(text)?)
    } else {
        (AnswerKind::Answered, text.trim().to_owned())
    };
    let is_valid = letters(&text) >= MIN_LETTERS
        && text.chars().count() <= MAX_CHARS
        && !is_machinery(&text)
        && !is_mere_promise(&text)
        && published.is_none_or(|published| links_only_to(published, &text));
    is_valid.then_some(Answer { kind, text })
}

pub(crate) fn notice(limit: Limit, pages: &[String]) -> Answer {
    let cause = match limit {
        Limit::Consecutive => "too many tool calls failed in a row",
        Limit::Total => "too many tool calls failed",
        Limit::NoProgress => "the model went on without making progress",
    };
    let mut text = format!(
        "{NOTICE}, because {cause}. Files that were already saved are kept. Send another message \
         to go on."
    );
    if !pages.is_empty() {
        text += "\n\nPages that were read:";
        text.extend(pages.iter().flat_map(|page| ["\n- ", page]));
    }
    Answer { kind: AnswerKind::Notice, text }
}

fn letters(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphanumeric()).count()
}

/// Meant for the agent's framework, or copied from the guard.
fn is_machinery(text: &str) -> bool {
    let addresses_framework = regex!(
        r#"(?x) \A \W* NO_REPLY \b | \b NO_REPLY \W* \z
        | </? (?: tool_call | function_calls? | invoke ) \b | <function= | <\|tool | \[TOOL_CALLS\]
        | \A (?: ```\w* )? [\s\[]* \{ \s* "(?: name | tool | id )" \s* :
          (?s: .* ) "(?: arguments | args | parameters )" \s* :"#
    );
    addresses_framework.is_match(text) || text.contains(NOTICE) || text.contains(TOOLS_ARE_OFF)
}

/// Short, and with nothing but a promise or too little beside one.
fn is_mere_promise(text: &str) -> bool {
    let told: usize = sentences(text).filter(|sentence| !is_narration(sentence)).map(letters).sum();
    letters(text) < SUBSTANTIAL_LETTERS && told < MIN_LETTERS
}

/// Whether a sentence says what the model is about to do.
fn is_narration(sentence: &str) -> bool {
    regex!(
        r"(?xi) \b (?: let \s+ me \s+ (?: [^k\s] | k[^n] ) | let['’]s \b
          | (?: i['’]ll | i \s+ will | i (?: ['’]m | \s+ am ) \s+ (?: going | about ) \s+ to ) \b
          | (?: now | next ),? \s+ i \s+ (?: need | have ) \s+ to \b | one \s+ moment \b )"
    )
    .is_match(sentence)
}

/// Each with the white space that follows it.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"(?s).+?(?:[.!?]\s+|[。！？\n]\s*|\z)").find_iter(text).map(|found| found.as_str())
}

fn without_narration(text: &str) -> Option<String> {
    let kept: Vec<&str> = sentences(text).filter(|sentence| !is_narration(sentence)).collect();
    let text = kept.concat().trim().to_owned();
    let count = kept.iter().filter(|sentence| letters(sentence) > 0).count();
    (count >= 2 && letters(&text) >= SUBSTANTIAL_LETTERS).then_some(text)
}

fn links_only_to(published: &[String], text: &str) -> bool {
    let local_link = regex!(
        r#"(?xi) https?:// (?: (?: [\w-]+ \. )* localhost \b | 127 (?: \.\d+ ){3} | 0\.0\.0\.0
          | \[::1\] ) [^\s<>()\[\]"'`*]*"#
    );
    local_link.find_iter(text).all(|link| {
        let link = link.as_str().trim_end_matches(['.', ',', ';', ':', '!', '?']);
        published.iter().any(|url| {
            let rest = link.strip_prefix(url.trim_end_matches('/'));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '#', '?']))
        })
    })
}
