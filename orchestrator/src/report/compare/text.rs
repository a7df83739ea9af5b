//! A comparison for a terminal.

use std::iter::once;

use console::style;
use muster_protocol::prose::{self, plain};

use super::{HostComparison, Pair};
use crate::report::table::{GAP, aligned};

const MAX_PARTED_CASES: usize = 5;

impl HostComparison {
    pub fn to_text(&self) -> String {
        let title = style(format!("Round {}", self.round)).bold();
        let cases = prose::count(self.cases, "case");
        let mut blocks = vec![vec![format!("{title} at {}: {cases}", self.commit.short())]];
        let (titles, rows) = self.table();
        let titles = Vec::from_iter(titles.iter().map(|title| style(title).bold().to_string()));
        let rows = rows.iter().map(|row| row.iter().map(|field| plain(field)).collect());
        blocks.push(aligned(once(titles).chain(rows)));
        blocks.extend(self.pairs.iter().map(pair));
        blocks.push(vec![style(plain(&self.sentence)).bold().to_string()]);
        Vec::from_iter(blocks.iter().map(|block| block.join("\n"))).join("\n\n") + "\n"
    }
}

fn pair(pair: &Pair) -> Vec<String> {
    let rows = pair.parted.iter().take(MAX_PARTED_CASES).map(|parted| {
        [String::new(), plain(&parted.name()), format!("{} against {}", parted.a, parted.b)]
    });
    let more = pair.parted.len().checked_sub(MAX_PARTED_CASES).filter(|&more| more > 0);
    let more = more.map(|more| format!("{GAP}… and {more} more"));
    once(plain(&pair.sentence())).chain(aligned(rows)).chain(more).collect()
}
