//! `tool_search` and `tool_describe`, by which a wrapped model learns its tools.

use std::cmp::Reverse;

use serde::Deserialize;
use serde_json::json;

use super::{Done, Outcome};
use crate::agents::model::catalog::{Catalog, Kind};

/// Shorter words are in every description.
const MIN_WORD_BYTES: usize = 3;

#[derive(Deserialize)]
pub struct Search {
    #[serde(default)]
    query: String,
}

#[derive(Deserialize)]
pub struct Describe {
    id: String,
}

/// There are so few tools that all are listed, with the likeliest first.
pub fn search(Search { query }: Search, catalog: Catalog) -> Done {
    let query = query.to_lowercase();
    let line = |kind: Kind| format!("{}: {}", kind.name(), kind.description());
    let mut lines: Vec<String> = catalog.working().map(line).collect();
    lines.sort_by_cached_key(|line| {
        let (line, words) = (line.to_lowercase(), query.split_whitespace());
        Reverse(words.filter(|word| word.len() >= MIN_WORD_BYTES && line.contains(word)).count())
    });
    Ok(Outcome::success(lines.join("\n")))
}

pub fn describe(Describe { id }: Describe, catalog: Catalog) -> Done {
    let kind = catalog.find(&id).ok_or_else(|| catalog.lacks(&id))?;
    Ok(Outcome::success(format!("{}\nFor example: {}", json!(kind.tool()), kind.example())))
}
