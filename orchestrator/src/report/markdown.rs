//! The report as Markdown.

use muster_protocol::prose;

use super::{Cell, Report};

impl Report {
    pub fn to_markdown(&self) -> String {
        let round = &self.round;
        let partial = if round.partial { " (partial)" } else { "" };
        let mut lines = vec![
            format!(
                "## Round {} on {}{partial}: {}",
                escape(&round.name()),
                escape(round.short_commit()),
                self.round.status()
            ),
            String::new(),
            format!("{}.", self.tally()),
            String::new(),
        ];
        for finding in &self.findings {
            lines.push(format!("- **{}**: {}", finding.class, escape(&finding.summary)));
        }
        lines.extend(
            self.mends.iter().map(|mend| format!("- **mended**: {}", escape(&mend.summary))),
        );
        lines.extend((self.findings.len() + self.mends.len() > 0).then(String::new));

        let row = |first: &str, rest: Vec<String>| format!("| {first} | {} |", rest.join(" | "));
        lines.push(row("Scenario", self.hosts.iter().map(|host| escape(&host.name)).collect()));
        lines.push(row("---", vec!["---".into(); self.hosts.len()]));
        for (scenario, cells) in self.rows() {
            lines.push(row(&escape(scenario), cells.into_iter().map(entry).collect()));
        }
        lines.join("\n") + "\n"
    }
}

fn entry(cell: Option<&Cell>) -> String {
    let Some(cell) = cell else { return String::new() };
    let root = cell.cascade_of.as_ref().map(|root| format!(" after {}", escape(root)));
    cell.entry() + &root.unwrap_or_default()
}

/// Keeps agents' and users' text from becoming markup, a link or a mention.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars().map(prose::printable) {
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                escaped.extend(['\\', c]);
            }
            // GitHub finds mentions after escapes are undone, so only a break in the word helps.
            '@' | '#' => escaped.extend([c, '\u{200b}']),
            _ => escaped.push(c),
        }
    }
    escaped
}
