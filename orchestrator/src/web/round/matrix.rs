//! A round's cells as the tiles of a scenario-by-host table.

use std::collections::HashMap;

use muster_protocol::Outcome;

use crate::{
    report::{Attempt, Cell, Report},
    web::show,
};

/// A round with more scenarios shows only those with something to see, unless asked for all.
const MAX_QUIET_ROWS: usize = 100;

pub(super) struct Matrix<'a> {
    pub rows: Vec<(&'a str, Vec<Option<Tile<'a>>>)>,
    pub left_out: usize,
}

pub(super) struct Tile<'a> {
    pub cell: &'a Cell,
    pub word: &'static str,
    pub link: Option<String>,
    /// The number of the finding that it started or followed, from 1.
    pub finding: Option<usize>,
    /// Whether the tile above is of the same trouble, so that a line can join them.
    pub continues: bool,
}

/// By scenario and host.
type Index<'a, T> = HashMap<(&'a str, &'a str), T>;

impl<'a> Matrix<'a> {
    pub fn of(report: &'a Report, shows_all: bool) -> Self {
        let mut roots: Index<(usize, &Cell)> = HashMap::new();
        for (number, finding) in (1..).zip(&report.findings) {
            for cell in report.roots(finding) {
                roots.entry((&cell.scenario, &cell.host)).or_insert((number, cell));
            }
        }

        let mut cells = report.rows();
        let all = cells.len();
        if all > MAX_QUIET_ROWS && !shows_all {
            let is_quiet = |cell: &&Cell| {
                matches!(cell.outcome, None | Some(Outcome::Passed | Outcome::Skipped))
                    && cell.job.is_none()
                    && cell.troubled_attempt().is_none()
            };
            cells.retain(|_, row| !row.iter().flatten().all(is_quiet));
        }

        let mut above = vec![None; report.hosts.len()];
        let rows = cells.into_iter().map(|(scenario, row)| {
            let tiles = row.into_iter().zip(&mut above).map(|(cell, above)| {
                let tile = cell.map(|cell| Tile::new(report, cell, &roots, *above));
                *above = tile.as_ref().and_then(|tile| tile.finding);
                tile
            });
            (scenario, tiles.collect())
        });
        let rows: Vec<_> = rows.collect();
        Self { left_out: all - rows.len(), rows }
    }
}

impl<'a> Tile<'a> {
    fn new(
        report: &Report,
        cell: &'a Cell,
        roots: &Index<(usize, &Cell)>,
        above: Option<usize>,
    ) -> Self {
        let origin = cell.cascade_of.as_deref().unwrap_or(&cell.scenario);
        // A scenario may need one that runs on another host.
        let elsewhere = report.hosts.iter().filter(|_| cell.cascade_of.is_some());
        let candidates: Vec<_> = match roots.get(&(origin, &*cell.host)) {
            Some(root) => vec![root],
            None => elsewhere.filter_map(|host| roots.get(&(origin, &*host.name))).collect(),
        };
        let finding = candidates.first().map(|(number, _)| *number);
        let root = if let [(_, only)] = candidates[..] { Some(*only) } else { None };

        let word = match (cell.job, cell.outcome) {
            (Some(_), None) => "running",
            (_, Some(Outcome::Passed)) if finding.is_some() => "flaky",
            _ => report.excuse(cell).map_or(cell.word(), |class| class.as_str()),
        };
        let own = match word {
            "passed" => cell.telling_attempt(),
            _ => cell.troubled_attempt(),
        };
        let attempt = own.or(cell.attempts.last()).or_else(|| root?.troubled_attempt());
        let link = match cell.job {
            Some(job) if word == "running" => Some(format!("/jobs/{job}")),
            _ => attempt.and_then(|attempt| Some(format!("/attempts/{}#trip", attempt.id?))),
        };
        let link = link.or(finding.map(|number| format!("#finding-{number}")));
        let continues = cell.cascade_of.is_some() && finding.is_some() && finding == above;
        Self { cell, word, link, finding, continues }
    }

    pub fn sign(&self) -> &'static str {
        show::sign(if self.cell.cascade_of.is_some() { "cascade" } else { self.word })
    }

    pub fn note(&self) -> Option<String> {
        let Cell { cascade_of, rate, job, attempts, .. } = self.cell;
        match (cascade_of, rate, &attempts[..]) {
            (Some(root), ..) => Some(format!("after {root}")),
            _ if job.is_some() && self.word != "running" => Some("running again".to_owned()),
            (_, Some(rate), _) if rate.runs > 1 => {
                Some(format!("{} of {} passed", rate.passes, rate.runs))
            }
            (.., [Attempt { seconds: Some(seconds), .. }]) => Some(show::duration(seconds)),
            _ => None,
        }
    }
}
