//! What a single cell means, whichever way it is spelled.

use muster_protocol::{Outcome, prose::printable};
use regex::regex;
use unicode_normalization::UnicodeNormalization;

use super::{Fault, MAX_NAME_CHARS};
use crate::encoding::{is_padding, uncoloured};

/// A number of just this length is a whole hash, such as one made up for an example.
const FULL_HASH_CHARS: usize = 40;

/// The cell as one line, without padding, Markdown's marks, or those that tell a spreadsheet
/// that it is text.
pub(super) fn clean(cell: &str) -> String {
    let cell = uncoloured(cell);
    let words: Vec<&str> = cell.split(is_padding).filter(|word| !word.is_empty()).collect();
    let cell = words.join(" ");
    let inside = |open, close| cell.strip_prefix(open)?.strip_suffix(close);
    let bare = [("=\"", "\""), ("\"", "\""), ("'", "'"), ("'", ""), ("`", "`"), ("**", "**")]
        .into_iter()
        .find_map(|(open, close)| inside(open, close))
        .map_or(cell.as_str(), str::trim);
    if bare.is_ascii() { bare.to_owned() } else { bare.nfc().map(printable).collect() }
}

/// A clean cell without the differences of case and width that people do not mean.
pub(super) fn fold(cell: &str) -> String {
    if cell.is_ascii() {
        cell.to_ascii_lowercase()
    } else {
        cell.nfkc().flat_map(char::to_lowercase).collect()
    }
}

/// Whether bytes are UTF-8, or plausible as Windows-1252. Other alphabets come as runs of high
/// bytes, and the code pages of DOS and the Mac keep their accents where this one has rarities.
pub(super) fn is_legible(cell: &[u8]) -> bool {
    let is_rare = |byte: &u8| matches!(byte, 0x81..=0x84 | 0x86..=0x90 | 0x98 | 0x9a..=0x9f);
    str::from_utf8(cell).is_ok()
        || !(cell.iter().any(is_rare) || cell.split(u8::is_ascii).any(|run| run.len() > 2))
}

/// What spreadsheets and data libraries write where they have no value.
pub(super) fn is_placeholder(cell: &str) -> bool {
    let placeholder = regex!(
        r"(?ix)^( \#+ | \#n/[av] | \#[\w/]+[!?] | err:[0-9]+ | [-–—?]+
                | n/a | <na> | nan | nat | null | -?inf(inity)? )$"
    );
    placeholder.is_match(cell)
}

pub(super) fn name(cell: &str) -> Result<String, Fault> {
    if cell.is_empty() {
        Err(Fault::Empty)
    } else if is_placeholder(cell) {
        Err(Fault::Placeholder)
    } else if cell.chars().count() > MAX_NAME_CHARS {
        Err(Fault::TooLong)
    } else {
        Ok(cell.to_owned())
    }
}

pub(super) fn round(cell: &str) -> Result<String, Fault> {
    let prefix = regex!(r"^(?:round|r)?[-_ ]?#?");
    let ungrouped = regex!(r"^([0-9]+)(?:[.,]0+)?$");
    let grouped = regex!(r"^([1-9][0-9]{0,2}(?:[, '’][0-9]{3})+)(?:\.0+)?$");
    let pointed = regex!(r"^[1-9][0-9]{0,2}\.[0-9]{3}$");
    let scientific = regex!(r"^([0-9])(?:[.,]([0-9]+))?e\+([0-9]+)$");

    let label = name(cell)?;
    let folded = fold(cell);
    let number = if folded.starts_with('-') { &folded } else { &*prefix.replace(&folded, "") };
    let digits = if pointed.is_match(number) {
        return Err(Fault::AmbiguousNumber);
    } else if let Some(whole) = grouped.captures(number).or_else(|| ungrouped.captures(number)) {
        whole[1].replace(|c: char| !c.is_ascii_digit(), "")
    } else if let Some(parts) = scientific.captures(number) {
        // 1.07E+02 has all its digits, while 1.11E+03 has lost one.
        let fraction = parts.get(2).map_or("", |fraction| fraction.as_str());
        match parts[3].parse().ok().and_then(|exponent| fraction.split_at_checked(exponent)) {
            Some((whole, rest)) if rest.bytes().all(|digit| digit == b'0') => {
                format!("{}{whole}", &parts[1])
            }
            _ => return Err(Fault::AmbiguousNumber),
        }
    } else {
        return Ok(label);
    };
    Ok(format!("{:0>1}", digits.trim_start_matches('0')))
}

pub(super) fn commit(cell: &str) -> Result<String, Fault> {
    // 1234e56 is a hash, and 1.2.3 is a tag.
    let number = regex!(
        r"(?ix)^( [0-9]+([.,][0-9]+)?e[+-][0-9]+ | [0-9]+[.,][0-9]+e[0-9]+
                | [0-9]{1,3}([.,\ '][0-9]{3}){2,}([.,]0+)? | [0-9]{5,}[.,]0+
                | 0 | [0-9]{15}0{5,} )$"
    );
    let (commit, folded) = (name(cell)?, fold(cell));
    if number.is_match(&folded) && folded.len() != FULL_HASH_CHARS {
        Err(Fault::HashAsNumber)
    } else if commit.contains(' ') {
        Err(Fault::NotACommit)
    } else if folded.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(folded)
    } else {
        Ok(commit)
    }
}

pub(super) fn outcome(cell: &str) -> Result<Outcome, Fault> {
    let cell = fold(cell).replace('\u{fe0f}', "");
    let cell = cell.trim_end_matches(['.', '!']);
    if cell.is_empty() {
        return Err(Fault::Empty);
    }
    // "✓ passed" says one thing twice.
    let twice = || {
        let (first, second) = cell.split_once(' ')?;
        outcome_word(first).filter(|first| outcome_word(second) == Some(*first))
    };
    outcome_word(cell).or_else(twice).ok_or(Fault::UnknownOutcome)
}

/// Spreadsheets translate `true` and `false`, hence the German, French and Spanish.
fn outcome_word(word: &str) -> Option<Outcome> {
    Some(match word {
        "passed" | "pass" | "ok" | "success" | "succeeded" | "successful" | "green" | "true"
        | "wahr" | "vrai" | "verdadero" | "yes" | "y" | "1" | "1.0" | "✓" | "✔" | "✅" => {
            Outcome::Passed
        }
        "failed" | "fail" | "not ok" | "nok" | "failure" | "red" | "false" | "falsch" | "faux"
        | "falso" | "no" | "n" | "0" | "0.0" | "✗" | "✘" | "✕" | "✖" | "×" | "❌" => {
            Outcome::Failed
        }
        "blocked" => Outcome::Blocked,
        "error" | "errored" | "err" => Outcome::Error,
        "skipped" | "skip" => Outcome::Skipped,
        "cancelled" | "canceled" | "aborted" => Outcome::Cancelled,
        _ => return None,
    })
}

/// Whether a row is the word "total" or its like, followed by nothing but figures.
pub(super) fn are_totals(cells: &[String]) -> bool {
    let label = regex!(r"(?i)^((grand |sub-?)?totals?|sum|count):?$");
    let figure = regex!(r"(?i)^([0-9][0-9.,%/ ]*(of|passed|failed|skipped|rows|results)?[, ]*)+$");
    let mut filled = cells.iter().filter(|cell| !cell.is_empty());
    filled.next().is_some_and(|first| label.is_match(first))
        && filled.all(|cell| figure.is_match(cell))
}
