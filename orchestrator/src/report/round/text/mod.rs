//! The report for a terminal.

mod finding;

use std::{fmt::Display, iter::once};

use console::{Style, style};
use muster_protocol::{
    Outcome, Verdict,
    prose::{self, plain},
};
use muster_verdict::Rate;

use super::{Attempt, Cell, Entry, Report, change::Section, scores::ScoreTable};
use crate::report::table::{GAP, aligned};

const MAX_REMARKED_CASES: usize = 10;

impl Report {
    pub fn to_text(&self) -> String {
        let title = once(self.heading()).chain(self.merge().as_deref().map(plain)).collect();
        let mut blocks = vec![title, self.scores(), self.matrix(), self.remarks(), self.costs()];
        blocks.extend(self.accounts().map(|account| finding::lines(self, &account)));
        let labelled = |label: &str, text: &str| format!("{}: {}", bold(label), plain(text));
        blocks.push(self.folded().iter().map(|(class, it)| labelled(class.as_str(), it)).collect());
        blocks.extend(self.mends.iter().map(|mend| vec![labelled("mended", &mend.summary)]));
        blocks.extend(self.bisections.iter().map(|it| it.to_text().lines().map(plain).collect()));
        blocks.extend(self.sections().into_iter().map(section));
        if self.comparison.is_some() && self.round.verdict != Some(Verdict::Failed) {
            blocks.push(vec![plain(&self.sentence())]);
        }
        let colour = match self.round.verdict {
            _ if self.round.is_experiment() => Style::new(),
            Some(Verdict::Qualified) => Style::new().green(),
            Some(Verdict::Failed) => Style::new().red(),
            Some(Verdict::Inconclusive) | None => Style::new().yellow(),
        };
        let status = colour.bold().apply_to(self.round.status().to_uppercase());
        blocks.push(vec![format!("{status}: {}", self.tally())]);
        blocks.retain(|block| !block.is_empty());
        Vec::from_iter(blocks.iter().map(|block| block.join("\n"))).join("\n\n") + "\n"
    }

    fn heading(&self) -> String {
        let round = &self.round;
        let parts = [
            Some(bold(format!("Round {}", plain(&round.name())))),
            round.project.as_ref().map(|project| format!("of {project}")),
            Some(format!("at {}", plain(round.short_commit()))),
            round.subject.as_ref().map(|it| style(prose::excerpt(it, 72)).dim().to_string()),
            round.suite.as_ref().map(|suite| format!("(suite {})", plain(suite))),
            round.regrade_of.map(|original| format!("(round {original}, graded again)")),
            self.regraded_as.map(|later| format!("(graded again as round {later})")),
            round
                .is_comparison()
                .then(|| format!("(for `muster compare --round {}`)", round.round)),
            round.partial.then(|| "(partial)".to_owned()),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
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

    fn costs(&self) -> Vec<String> {
        let Some((titles, rows)) = self.cost_table() else { return Vec::new() };
        let rows = rows.iter().map(|row| row.iter().map(|field| plain(field)).collect());
        aligned(once(Vec::from_iter(titles.into_iter().map(bold))).chain(rows))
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
            let was = cell.was.filter(|was| Some(*was) != cell.outcome);
            remarks.extend(was.map(|was| format!("was {was}")));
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

fn section(Section { title, items }: Section) -> Vec<String> {
    let mut lines = vec![bold(title)];
    for item in items {
        lines.push(format!("{GAP}{}", plain(&item.text)));
        lines.extend(item.details.iter().map(|detail| format!("{GAP}{GAP}{}", plain(detail))));
    }
    lines
}

/// Errors are no part of the rate, and would go unnoticed if they were not named beside it.
fn tally(cell: &Cell) -> Option<String> {
    let Rate { passes, runs, low, high } = cell.rate.as_ref()?;
    let errors = match cell.attempts.iter().filter(|it| it.counts_as(Outcome::Error)).count() {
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
