//! The report as Markdown.

use muster_protocol::{Outcome, prose};
use muster_verdict::Finding;

use super::{Cell, Report, Row, change::Section};

/// How long each list may be, in the order in which a report that is too large tries them.
const CAPS: [usize; 5] = [usize::MAX, 100, 30, 10, 3];
const MAX_LINE_CHARS: usize = 1000;

impl Report {
    pub fn to_markdown(&self) -> String {
        self.markdown(usize::MAX)
    }

    /// In at most `bytes`. The verdict and its sentence come first, and so always stay.
    pub fn to_markdown_within(&self, bytes: usize) -> String {
        let mut text = String::new();
        for cap in CAPS {
            text = self.markdown(cap);
            if text.len() <= bytes {
                return text;
            }
        }
        let note = "\n… The rest does not fit.\n";
        let room = text.floor_char_boundary(bytes.saturating_sub(note.len()));
        text.truncate(text[..room].rfind('\n').map_or(0, |end| end + 1));
        text + note
    }

    fn markdown(&self, cap: usize) -> String {
        let round = &self.round;
        let partial = if round.partial { " (partial)" } else { "" };
        let (name, commit) = (escape(&round.name()), escape(round.short_commit()));
        let sentence = self.sentence();
        let mut blocks = vec![
            format!("## Round {name} on {commit}{partial}: {}", round.status()),
            line(&sentence),
        ];
        let findings = self.findings.iter().map(|finding| self.finding_item(finding, &sentence));
        let mends = self.mends.iter().map(|mend| format!("**mended**: {}", line(&mend.summary)));
        blocks.push(bullets("", findings.chain(mends).collect(), cap));
        blocks.push(self.table(cap));
        blocks.extend(self.sections().into_iter().map(|section| self::section(section, cap)));

        let mut footer = vec![self.tally()];
        footer.extend(self.merge().map(|merge| format!("This is {}", line(&merge))));
        footer.extend(
            self.link(&format!("rounds/{}", round.round))
                .map(|url| format!("[All the evidence]({url})")),
        );
        blocks.push(footer.join(". ") + ".");
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }

    fn finding_item(&self, finding: &Finding, sentence: &str) -> String {
        let attempt = self
            .roots(finding)
            .flat_map(|cell| &cell.attempts)
            .find(|it| it.counted && it.grade.reason.is_some());
        let evidence = attempt.into_iter().flat_map(|attempt| attempt.evidence());
        let links = evidence.filter_map(|(what, digest)| {
            Some(format!(" [{what}]({})", self.link(&format!("api/v1/evidence/{digest}"))?))
        });
        let summary = match &finding.scenario {
            _ if finding.summary != sentence => line(&finding.summary),
            Some(scenario) => format!("{}, as above.", line(scenario)),
            None => "as above.".to_owned(),
        };
        format!("**{}**: {summary}{}", finding.class, links.collect::<String>())
    }

    fn table(&self, cap: usize) -> String {
        let mut rows: Vec<(&str, Row)> = self.rows().into_iter().collect();
        let left_out = rows.len().saturating_sub(cap);
        if left_out > 0 {
            let is_well =
                |cell: &&Cell| matches!(cell.outcome, Some(Outcome::Passed | Outcome::Skipped));
            rows.sort_by_key(|(_, cells)| cells.iter().flatten().all(is_well));
            rows.truncate(cap);
        }
        let row = |first: &str, rest: Vec<String>| format!("| {first} | {} |", rest.join(" | "));
        let mut lines = vec![
            row("Scenario", self.hosts.iter().map(|host| escape(&host.name)).collect()),
            row("---", vec!["---".into(); self.hosts.len()]),
        ];
        let entry = |cell: Option<&Cell>| cell.map(|cell| self.entry(cell)).unwrap_or_default();
        lines.extend(
            rows.into_iter()
                .map(|(name, cells)| row(&escape(name), cells.into_iter().map(entry).collect())),
        );
        lines.extend((left_out > 0).then(|| format!("| … and {left_out} more |")));
        lines.join("\n")
    }

    fn entry(&self, cell: &Cell) -> String {
        match (&cell.cascade_of, self.excuse(cell)) {
            (Some(root), _) => format!("{} after {}", cell.entry(), escape(root)),
            (None, Some(class)) => format!("{} ({class})", cell.entry()),
            _ if cell.outcome == Some(Outcome::Failed) => format!("**{}**", cell.entry()),
            _ => cell.entry(),
        }
    }

    fn link(&self, route: &str) -> Option<String> {
        let url = url::Url::parse(self.dashboard_url.as_ref()?).ok()?;
        let url = muster_chat::http::endpoint(&url, &format!("/{route}"));
        Some(url.replace('(', "%28").replace(')', "%29"))
    }
}

fn section(Section { title, items }: Section, cap: usize) -> String {
    let items = items.into_iter().map(|item| {
        let details = bullets("  ", item.details.iter().map(|detail| line(detail)).collect(), cap);
        format!("{}\n{details}", line(&item.text)).trim_end().to_owned()
    });
    format!("### {title}\n\n{}", bullets("", items.collect(), cap))
}

/// The `items` are Markdown already.
pub fn bullets(indent: &str, mut items: Vec<String>, cap: usize) -> String {
    let left_out = items.len().saturating_sub(cap);
    items.truncate(cap);
    items.extend((left_out > 0).then(|| format!("… and {left_out} more")));
    items.iter().map(|item| format!("{indent}- {item}")).collect::<Vec<_>>().join("\n")
}

/// Someone else's text, of any length, made fit to begin a line.
pub fn line(text: &str) -> String {
    let escaped = escape(&prose::excerpt(text, MAX_LINE_CHARS));
    // What would begin a list or a rule.
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let marks: &[char] = if digits > 0 { &['.', ')'] } else { &['-', '+', '='] };
    match escaped[digits..].starts_with(marks) {
        true => format!("{}\\{}", &escaped[..digits], &escaped[digits..]),
        false => escaped,
    }
}

/// Keeps agents' and users' text from becoming markup, a link or a mention.
pub fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars().map(prose::printable) {
        // GitHub finds mentions and links after escapes are undone, so only a break in the word helps.
        let ends = |start: &str| {
            let end = escaped.get(escaped.len().saturating_sub(start.len())..);
            end.is_some_and(|end| end.eq_ignore_ascii_case(start))
        };
        if c == '/' && ends(":") || c == '.' && ends("www") || c == '-' && ends("gh") {
            escaped.push('\u{200b}');
        }
        match c {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' => {
                escaped.extend(['\\', c]);
            }
            '@' | '#' => escaped.extend([c, '\u{200b}']),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_line_becomes_a_list_a_link_or_a_mention() {
        for (text, expected) in [
            ("1. first", r"1\. first"),
            ("- x\n---", r"\- x ---"),
            ("3 passed", "3 passed"),
            ("see https://a.example", "see https:|//a.example"),
            ("WWW.a.example GH-7 #7 @all", "WWW|.a.example GH|-7 #|7 @|all"),
            ("gh-7", "gh|-7"),
        ] {
            assert_eq!(line(text).replace('\u{200b}', "|"), expected);
        }
    }
}
