//! The report for a terminal.

mod finding;

use console::{Alignment, Style, measure_text_width, pad_str, style};
use muster_protocol::{
    Outcome, Verdict,
    prose::{self, plain},
};
use muster_verdict::Rate;

use super::{Attempt, Cell, Report};

const GAP: &str = "  ";

impl Report {
    pub fn to_text(&self) -> String {
        let mut lines = vec![self.heading()];
        lines.extend(self.merge().map(|merge| plain(&merge)).into_iter().chain([String::new()]));
        lines.extend(self.matrix());
        let remarks = self.remarks();
        lines.extend((!remarks.is_empty()).then(String::new).into_iter().chain(remarks));
        for finding in &self.findings {
            lines.push(String::new());
            lines.extend(finding::lines(self, finding));
        }
        for mend in &self.mends {
            lines.extend([
                String::new(),
                format!("{}: {}", style("mended").bold(), plain(&mend.summary)),
            ]);
        }
        for found in &self.bisections {
            lines.push(String::new());
            lines.extend(found.to_text().lines().map(plain));
        }
        for section in self.sections() {
            lines.extend([String::new(), style(section.title).bold().to_string()]);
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
        let mut heading = style(format!("Round {}", plain(&round.name()))).bold().to_string();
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

    fn matrix(&self) -> Vec<String> {
        let header = self.hosts.iter().map(|host| style(plain(&host.name)).bold().to_string());
        let mut table: Vec<Vec<String>> = vec![[String::new()].into_iter().chain(header).collect()];
        for (scenario, cells) in self.rows() {
            let cells = cells.into_iter().map(|cell| cell.map(styled).unwrap_or_default());
            table.push([plain(scenario)].into_iter().chain(cells).collect());
        }

        let width = |column: usize| table.iter().map(|row| measure_text_width(&row[column])).max();
        let widths: Vec<usize> = (0..=self.hosts.len()).filter_map(width).collect();
        let line = |row: &Vec<String>| {
            let padded = row
                .iter()
                .zip(&widths)
                .map(|(text, &width)| pad_str(text, width, Alignment::Left, None));
            padded.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
        };
        table.iter().map(line).collect()
    }

    fn remarks(&self) -> Vec<String> {
        let of_cells = self.cells.iter().filter_map(|cell| {
            let mut remarks = cell.telling_attempt().map(Attempt::remarks).unwrap_or_default();
            remarks.extend(tally(cell).filter(|_| self.repeat > 1));
            remarks.extend(
                cell.was.filter(|was| Some(*was) != cell.outcome).map(|was| format!("was {was}")),
            );
            (!remarks.is_empty())
                .then(|| format!("{} on {}: {}", cell.scenario, cell.host, remarks.join("; ")))
        });
        let of_hosts = self.hosts.iter().filter(|host| !host.sessions.is_empty()).map(|host| {
            let ids = host.sessions.iter().map(|id| format!("{id:.10}"));
            format!("sessions on {}: {}", host.name, prose::list(ids))
        });
        of_cells.chain(of_hosts).map(|line| plain(&line)).collect()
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
    let (failures, low, high) = (runs - passes, low * 100.0, high * 100.0);
    Some(format!(
        "{passes} passed, {failures} failed{errors} (95% interval {low:.0}% to {high:.0}%)"
    ))
}

fn styled(cell: &Cell) -> String {
    let style = match cell.outcome {
        _ if cell.cascade_of.is_some() => Style::new().yellow(),
        Some(Outcome::Passed) => Style::new().green(),
        Some(Outcome::Failed) => Style::new().red().bold(),
        Some(Outcome::Error) => Style::new().magenta(),
        _ => Style::new().dim(),
    };
    style.apply_to(cell.entry()).to_string()
}
