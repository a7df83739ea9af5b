//! The report as Markdown.

use muster_protocol::{Verdict, prose};

use super::{Account, Entry, Report, Row, change::Section, scores::ScoreTable};

/// How long each list may be, in the order in which a report that is too large tries them.
const CAPS: [usize; 5] = [usize::MAX, 100, 30, 10, 3];
const MAX_LINE_CHARS: usize = 1000;

impl Report {
    /// In at most `bytes`. The verdict comes first, and so always stays.
    pub fn to_markdown_within(&self, bytes: usize) -> String {
        let mut text = String::new();
        for cap in CAPS {
            text = self.to_markdown(cap);
            if text.len() <= bytes {
                return text;
            }
        }
        let note = "\n… The rest does not fit.\n";
        let room = text.floor_char_boundary(bytes.saturating_sub(note.len()));
        text.truncate(text[..room].rfind('\n').map_or(0, |end| end + 1));
        text + note
    }

    /// With at most `cap` items in each list.
    pub fn to_markdown(&self, cap: usize) -> String {
        let round = &self.round;
        let partial = if round.partial { " (partial)" } else { "" };
        let (name, commit) = (escape(&round.name()), escape(round.short_commit()));
        let mut blocks = vec![format!("## Round {name} on {commit}{partial}: {}", round.status())];
        // A failed round's sentence would only repeat its first finding.
        blocks.extend((round.verdict != Some(Verdict::Failed)).then(|| line(&self.sentence())));
        if let Some(ScoreTable { titles, rows, notes }) = self.score_table() {
            let rows = rows.iter().map(|row| row.iter().map(|field| escape(field)).collect());
            blocks.push(table(titles.into_iter().map(Into::into).collect(), rows.collect(), cap));
            blocks.extend(notes.iter().take(cap).map(|note| line(note)));
        }
        let findings = self.accounts().map(|account| self.finding_item(&account, cap));
        let folded =
            self.folded().into_iter().map(|(class, it)| format!("**{class}**: {}", line(&it)));
        let mends = self.mends.iter().map(|mend| format!("**mended**: {}", line(&mend.summary)));
        blocks.push(bullets("", findings.chain(folded).chain(mends).collect(), cap));
        blocks.push(self.matrix_table(cap));
        blocks.extend(self.cost_table().map(|(titles, rows)| {
            let escaped = |row: &Vec<String>| row.iter().map(|field| escape(field)).collect();
            table(escaped(&titles), rows.iter().map(escaped).collect(), cap)
        }));
        blocks.extend(self.sections().into_iter().map(|section| self::section(section, cap)));

        let mut footer = vec![self.tally()];
        footer.extend(self.merge().map(|merge| format!("This is {}", line(&merge))));
        let link = self.link(&format!("rounds/{}", round.round));
        footer.extend(link.map(|url| format!("[All the evidence]({url})")));
        blocks.push(footer.join(". ") + ".");
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }

    fn finding_item(&self, account: &Account, cap: usize) -> String {
        let Account { finding, headline, lines, examples } = account;
        let mut items =
            Vec::from_iter(lines.iter().map(|(label, text)| line(&format!("{label}: {text}"))));
        let reasons = examples
            .iter()
            .filter_map(|cell| Some(line(&format!("{}: {}", cell.host, account.reason_of(cell)?))));
        items.extend(reasons.take(cap));

        let mut attempts = examples.iter().flat_map(|cell| &cell.attempts);
        let attempt = attempts.find(|it| it.counted && it.grade.reason.is_some());
        items.extend(attempt.and_then(|it| it.files()).map(|it| line(&format!("files: {it}"))));
        let evidence = attempt.into_iter().flat_map(|attempt| attempt.evidence());
        let links = String::from_iter(evidence.filter_map(|(what, digest)| {
            Some(format!(" [{what}]({})", self.link(&format!("api/v1/evidence/{digest}"))?))
        }));
        items.extend((!links.is_empty()).then(|| format!("evidence:{links}")));

        let items = bullets("  ", items, usize::MAX);
        format!("**{}**: {}\n{items}", finding.class, line(headline)).trim_end().to_owned()
    }

    fn matrix_table(&self, cap: usize) -> String {
        let mut rows: Vec<(String, Row)> = self.rows().into_iter().collect();
        if rows.len() > cap {
            let is_well = |entry: &Entry| matches!(entry.word(), "passed" | "scored" | "skipped");
            rows.sort_by_cached_key(|(_, row)| row.iter().flatten().all(is_well));
        }
        let hosts = self.hosts.iter().map(|host| escape(&host.name));
        let rows = rows.iter().map(|(name, row)| {
            let entries = row.iter().map(|it| it.as_ref().map(entry).unwrap_or_default());
            [escape(name)].into_iter().chain(entries).collect()
        });
        table(["Scenario".to_owned()].into_iter().chain(hosts).collect(), rows.collect(), cap)
    }

    fn link(&self, route: &str) -> Option<String> {
        let url = url::Url::parse(self.dashboard_url.as_ref()?).ok()?;
        let url = muster_chat::http::endpoint(&url, &format!("/{route}"));
        Some(url.replace('(', "%28").replace(')', "%29"))
    }
}

fn entry(entry: &Entry) -> String {
    let text = escape(&entry.to_string());
    match (&entry.cell().cascade_of, entry.excuse()) {
        (Some(root), _) => format!("{text} after {}", escape(root)),
        (None, Some(class)) => format!("{text} ({class})"),
        _ if entry.word() == "failed" => format!("**{text}**"),
        _ => text,
    }
}

/// The fields are Markdown already.
fn table(header: Vec<String>, rows: Vec<Vec<String>>, cap: usize) -> String {
    let more = (rows.len() > cap).then(|| vec![format!("… and {} more", rows.len() - cap)]);
    let rule = vec!["---".to_owned(); header.len()];
    let rows = [header, rule].into_iter().chain(rows.into_iter().take(cap)).chain(more);
    Vec::from_iter(rows.map(|row| format!("| {} |", row.join(" | ")))).join("\n")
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
