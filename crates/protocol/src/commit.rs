//! A commit's hash, and its abbreviations.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::UnknownWord;

/// A full git commit hash in lower case, and so safe as a file name or an argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("pattern" = "^([0-9a-f]{40}|[0-9a-f]{64})$"))]
pub struct Commit(String);

impl Commit {
    /// The shortest abbreviation that git prints by default.
    const ABBREVIATED: usize = 7;

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        Self::abbreviate(&self.0)
    }

    /// Shortens a hash, but leaves alone whatever else imported history calls a commit.
    pub fn abbreviate(text: &str) -> &str {
        let is_hash =
            text.len() > Self::ABBREVIATED && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_hash { &text[..Self::ABBREVIATED] } else { text }
    }

    /// Whether `text` holds this hash, whole or abbreviated, and not as part of another hash.
    pub fn is_named_in(&self, text: &str) -> bool {
        text.split(|c: char| !c.is_ascii_hexdigit()).any(|run| {
            run.len() >= Self::ABBREVIATED && self.0.starts_with(&run.to_ascii_lowercase())
        })
    }
}

impl TryFrom<String> for Commit {
    type Error = UnknownWord;

    fn try_from(text: String) -> Result<Self, UnknownWord> {
        let is_hash = matches!(text.len(), 40 | 64)
            && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if is_hash { Ok(Self(text)) } else { Err(UnknownWord { kind: "Commit", text }) }
    }
}

impl FromStr for Commit {
    type Err = UnknownWord;

    fn from_str(text: &str) -> Result<Self, UnknownWord> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HASH: &str = "9c1e07b5a2d34f6e8b7a90c1d2e3f405162738ab";

    #[test]
    fn a_commit_is_a_full_hash_and_nothing_else() {
        assert_eq!(HASH.parse::<Commit>().unwrap().short(), "9c1e07b");
        for text in ["9c1e07b", "../../etc", &HASH.to_uppercase(), ""] {
            assert!(text.parse::<Commit>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_commit_is_recognised_whole_or_abbreviated() {
        let commit: Commit = HASH.parse().unwrap();
        for text in [HASH, "app 1.2 (9c1e07b)", "v1.2-14-g9c1e07b5a2", "9C1E07B\n"] {
            assert!(commit.is_named_in(text), "{text}");
        }
        for text in ["9c1e07", "9c1e07bfff", "ff9c1e07b5", "unknown", ""] {
            assert!(!commit.is_named_in(text), "{text}");
        }
    }
}
