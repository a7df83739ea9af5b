//! The report for a terminal.

mod finding;

use std::{fmt::Display, iter::once};

use console::{Style, style};
use muster_protocol::{
    Outcome, Verdict,
    prose::{self, plain},
};
use muster_verdict::Rate;

use super::{Attempt, Cell, Entry, Report, scores::ScoreTable};
use crate::report::table::{GAP, aligned};

const MAX_REMARKED_CASES: usize = 10;

impl Report {
    pub fn to_text(&self) -> String {
        let mut lines = vec![self.heading()];
        lines.extend(self.merge().map(|merge| plain(&merge)));
        let folded =
            self.folded().into_iter().map(|(class, it)| format!("{}: {}", bold(class), plain(&it)));
        let blocks = [self.scores(), self.matrix(), self.remarks()]
            .into_iter()
            .chain(self.accounts().map(|account| finding::lines(self, &account)))
            .chain([folded.collect()]);
        for block in blocks.filter(|block| !block.is_empty()) {
            lines.push(String::new());
            lines.extend(block);
        }
        for mend in &self.mends {
            lines.extend([String::new(), format!("{}: {}", bold("mended"), plain(&mend.summary))]);
        }
        for found in &self.bisections {
            lines.push(String::new());
            lines.extend(found.to_text().lines().map(plain));
        }
        for section in self.sections() {
            lines.extend([String::new(), bold(section.title)]);
            for item in section.items {
                lines.push(format!("{GAP}{}", plain(&item.text)));
                lines.extend(
                    item.details.iter().map(|detail| format!("{GAP}{GAP}{}", plain(detail))),
                );
            }
        }
        if self.comparison.is_some() && self.round.verdict != Some(Verdict::Failed) {
            lines.extend([String::new(), plain(&self.sentence())]);
        }
        let status = match self.round.verdict {
            Some(Verdict::Qualified) => Style::new().green(),
            Some(Verdict::Failed) => Style::new().red(),
            Some(Verdict::Inconclusive) | None => Style::new().yellow(),
        };
        lines.push(String::new());
        lines.push(format!(
            "{}: {}\n",
            status.bold().apply_to(self.round.status().to_uppercase()),
            self.tally()
        ));
        lines.join("\n")
    }

    fn heading(&self) -> String {
        let round = &self.round;
        let mut heading = bold(format!("Round {}", plain(&round.name())));
        heading.extend(round.project.iter().map(|project| format!(" of {project}")));
        heading += &format!(" at {}", plain(round.short_commit()));
        heading.extend(
            round
                .subject
                .iter()
                .map(|subject| format!(" {}", style(prose::excerpt(subject, 72)).dim())),
        );
        if let Some(suite) = &round.suite {
            heading += &format!(" (suite {})", plain(suite));
        }
        heading
            .extend(round.regrade_of.map(|original| format!(" (round {original}, graded again)")));
        heading.extend(self.regraded_as.map(|later| format!(" (graded again as round {later})")));
        if round.partial {
            heading += " (partial)";
        }
        heading
    }

    fn scores(&self) -> Vec<String> {
        let Some(ScoreTable { titles, rows, notes }) = self.score_table() else {
            return Vec::new();
        };
        let rows = rows.iter().map(|row| row.iter().map(|field| plain(field)).collect());
        let mut lines = aligned(once(Vec::from_iter(titles.into_iter().map(bold))).chain(rows));
        lines.extend(notes.iter().map(|note| plain(note)));
        lines
    }

    fn matrix(&self) -> Vec<String> {
        let hosts = self.hosts.iter().map(|host| bold(plain(&host.name)));
        let rows = self.rows().into_iter().map(|(name, row)| {
            let entries = row.iter().map(|entry| entry.as_ref().map(styled).unwrap_or_default());
            [plain(&name)].into_iter().chain(entries).collect()
        });
        aligned(once(Vec::from_iter(once(String::new()).chain(hosts))).chain(rows))
    }

    fn remarks(&self) -> Vec<String> {
        let remark = |cell: &Cell| {
            let mut remarks = cell.telling_attempt().map(Attempt::remarks).unwrap_or_default();
            remarks.extend(tally(cell).filter(|_| self.repeat > 1 && cell.case.is_none()));
            remarks.extend(
                cell.was.filter(|was| Some(*was) != cell.outcome).map(|was| format!("was {was}")),
            );
            (!remarks.is_empty())
                .then(|| format!("{} on {}: {}", cell.name(), cell.host, remarks.join("; ")))
        };
        let (cases, others): (Vec<_>, Vec<_>) = self.cells.iter().partition(|it| it.case.is_some());
        let mut of_cases = cases.into_iter().filter_map(remark);
        let mut of_cells = Vec::from_iter(others.into_iter().filter_map(remark));
        of_cells.extend(of_cases.by_ref().take(MAX_REMARKED_CASES));
        let more = Some(of_cases.count()).filter(|&more| more > 0);
        of_cells.extend(more.map(|more| format!("… and {}", prose::count(more, "more case"))));
        let of_hosts = self.hosts.iter().filter(|host| !host.sessions.is_empty()).map(|host| {
            let ids = host.sessions.iter().map(|id| format!("{id:.10}"));
            format!("sessions on {}: {}", host.name, prose::list(ids))
        });
        of_cells.into_iter().chain(of_hosts).map(|line| plain(&line)).collect()
    }
}

/// Errors are no part of the rate, and would go unnoticed if they were not named beside it.
fn tally(cell: &Cell) -> Option<String> {
    let Rate { passes, runs, low, high } = cell.rate.as_ref()?;
    let is_error = |one: &&Attempt| one.counted && one.outcome == Some(Outcome::Error);
    let errors = match cell.attempts.iter().filter(is_error).count() {
        0 => String::new(),
        errors => format!(", {}", prose::count(errors, "error")),
    };
    let (failures, low, high) = (runs - passes, prose::percent(*low), prose::percent(*high));
    Some(format!("{passes} passed, {failures} failed{errors} (95% interval {low} to {high})"))
}

fn bold(text: impl Display) -> String {
    style(text).bold().to_string()
}

fn styled(entry: &Entry) -> String {
    let style = match entry.word() {
        _ if entry.cell().cascade_of.is_some() => Style::new().yellow(),
        "passed" | "scored" => Style::new().green(),
        "flaky" | "mixed" => Style::new().yellow(),
        "failed" => Style::new().red().bold(),
        "error" => Style::new().magenta(),
        _ => Style::new().dim(),
    };
    style.apply_to(entry).to_string()
}
