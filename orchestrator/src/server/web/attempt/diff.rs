//! What an attempt changed, line by line.

use muster_protocol::Digest;

use crate::{
    server::{
        api::{Answer, App},
        web::show,
    },
    store::{self, blobs},
};

/// Of a longer diff, the page has the start.
const SHOWN_BYTES: usize = 128 << 10;

pub(super) struct Diff {
    pub digest: Digest,
    /// Each with its kind. Empty if it has been pruned.
    pub lines: Vec<(&'static str, String)>,
    pub is_cut: bool,
}

impl Diff {
    pub async fn load(app: &App, digest: Option<Digest>) -> Answer<Option<Self>> {
        let Some(digest) = digest else { return Ok(None) };
        let mut db = app.coordinator.db().await?;
        let start = match blobs::read(&mut db, digest, SHOWN_BYTES as u64 + 1).await {
            Err(store::Error::RowNotFound) => Vec::new(),
            read => read?,
        };
        let lines = classified(&show::text(&String::from_utf8_lossy(&start)));
        Ok(Some(Self { digest, lines, is_cut: start.len() > SHOWN_BYTES }))
    }
}

/// A file's two headers become one line with its name.
fn classified(diff: &str) -> Vec<(&'static str, String)> {
    let (mut lines, mut rest) = (Vec::new(), &Vec::from_iter(diff.lines())[..]);
    while let [line, others @ ..] = rest {
        rest = others;
        // A removed line may start like a header, but no hunk then starts two lines on.
        if let [new, hunk, ..] = others
            && let Some((old, new)) = line.strip_prefix("--- ").zip(new.strip_prefix("+++ "))
            && hunk.starts_with("@@ ")
            && let Some(name) = new.strip_prefix("b/").or(old.strip_prefix("a/"))
        {
            lines.push(("file", name.to_owned()));
            rest = &others[1..];
            continue;
        }
        let kind = match line.chars().next() {
            Some('+') => "added",
            Some('-') => "removed",
            Some('@' | '\\') => "hunk",
            Some(' ') | None => "kept",
            Some(_) => "file",
        };
        lines.push((kind, (*line).to_owned()));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_comment_is_no_header() {
        let diff =
            "--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- old\n+++ new\nFiles a/x and b/x differ";
        let kinds = Vec::from_iter(classified(diff).into_iter().map(|(kind, _)| kind));
        assert_eq!(kinds, ["file", "hunk", "removed", "added", "file"]);
    }
}
