//! A round's cells as the tiles of a scenario-by-host table.

use std::collections::HashMap;

use indexmap::IndexMap;
use muster_protocol::Outcome;
use url::form_urlencoded::byte_serialize;

use crate::{
    report::{
        Report,
        round::{Attempt, Cell, Entry, Row},
    },
    server::web::show,
};

/// A table with more rows shows only those with something to see, unless asked for all.
const MAX_QUIET_ROWS: usize = 100;

pub(super) struct Matrix<'a> {
    pub rows: Vec<(String, Vec<Option<Tile<'a>>>)>,
    pub left_out: usize,
}

pub(super) struct Tile<'a> {
    entry: Entry<'a>,
    pub word: &'static str,
    pub link: Option<String>,
    /// The number of the finding that it started or followed, from 1.
    pub finding: Option<usize>,
    /// Whether the tile above is of the same trouble, so that a line can join them.
    pub continues: bool,
}

/// The cells that others may follow, with their findings' numbers, by scenario, case and host.
type Roots<'a> = HashMap<(&'a str, Option<&'a str>, &'a str), (Option<usize>, &'a Cell)>;

impl<'a> Matrix<'a> {
    pub fn of(report: &'a Report, mut rows: IndexMap<String, Row<'a>>, shows_all: bool) -> Self {
        let mut roots = Roots::new();
        for (number, finding) in (1..).zip(&report.findings) {
            for cell in report.roots(finding) {
                for case in [None, cell.case.as_deref()] {
                    roots.entry((&cell.scenario, case, &cell.host)).or_insert((Some(number), cell));
                }
            }
        }
        for cell in report.cells.iter().filter(|cell| cell.case.is_some()) {
            roots.entry((&cell.scenario, cell.case.as_deref(), &cell.host)).or_insert((None, cell));
        }

        let all = rows.len();
        if all > MAX_QUIET_ROWS && !shows_all {
            let is_quiet = |entry: &Entry| {
                let cell = entry.cell();
                matches!(cell.outcome, None | Some(Outcome::Passed | Outcome::Skipped))
                    && !entry.is_set
                    && cell.job.is_none()
                    && cell.troubled_attempt().is_none()
            };
            rows.retain(|_, row| !row.iter().flatten().all(is_quiet));
        }

        let mut above = vec![None; report.hosts.len()];
        let rows = rows.into_iter().map(|(name, row)| {
            let tiles = row.into_iter().zip(&mut above).map(|(entry, above)| {
                let tile = entry.map(|entry| Tile::new(report, entry, &roots, *above));
                *above = tile.as_ref().and_then(|tile| tile.finding);
                tile
            });
            (name, tiles.collect())
        });
        let rows: Vec<_> = rows.collect();
        Self { left_out: all - rows.len(), rows }
    }
}

impl<'a> Tile<'a> {
    fn new(report: &Report, entry: Entry<'a>, roots: &Roots, above: Option<usize>) -> Self {
        let cell = entry.cell();
        let case = cell.case.as_deref().filter(|_| !entry.is_set);
        let candidates: Vec<_> = match cell.cascade_of.as_deref() {
            None => Vec::new(),
            Some(origin) => {
                let on = |case, host| roots.get(&(origin, case, host));
                match on(case, &*cell.host).or(on(None, &*cell.host)) {
                    Some(root) => vec![root],
                    // A scenario may need one that runs on another host.
                    None => report.hosts.iter().filter_map(|host| on(None, &*host.name)).collect(),
                }
            }
        };
        let own_finding = entry.finding.map(|(number, _)| number);
        let finding = candidates.first().and_then(|(number, _)| *number).or(own_finding);
        let root = if let [(_, only)] = candidates[..] { Some(*only) } else { None };

        let is_running = entry.cells.iter().any(|it| it.job.is_some() && it.outcome.is_none());
        let word = match entry.excuse() {
            _ if is_running => "running",
            Some(class) => class.as_str(),
            None => entry.word(),
        };
        let own = match word {
            "passed" => cell.telling_attempt(),
            _ => cell.troubled_attempt(),
        };
        let attempt = own.or(cell.attempts.last()).or_else(|| root?.troubled_attempt());
        let link = match cell.job {
            _ if entry.is_set => {
                let set = String::from_iter(byte_serialize(cell.scenario.as_bytes()));
                Some(format!("?set={set}#cases"))
            }
            Some(job) if is_running => Some(format!("/jobs/{job}")),
            _ => attempt.and_then(|attempt| Some(format!("/attempts/{}#trip", attempt.id?))),
        };
        let link = link.or(finding.map(|number| format!("#finding-{number}")));
        let continues = cell.cascade_of.is_some() && finding.is_some() && finding == above;
        Self { entry, word, link, finding, continues }
    }

    pub fn sign(&self) -> &'static str {
        show::sign(if self.entry.cell().cascade_of.is_some() { "cascade" } else { self.word })
    }

    pub fn reason(&self) -> Option<&str> {
        self.entry.cell().reason.as_deref().filter(|_| !self.entry.is_set)
    }

    pub fn note(&self) -> Option<String> {
        let Cell { cascade_of, job, attempts, .. } = self.entry.cell();
        match (cascade_of, self.entry.counts(), &attempts[..]) {
            (Some(root), ..) => Some(format!("after {root}")),
            _ if job.is_some() && self.word != "running" => Some("running again".to_owned()),
            (_, Some((passes, runs)), _) => Some(format!("{passes} of {runs} passed")),
            (.., [Attempt { seconds: Some(seconds), .. }]) => Some(show::duration(seconds)),
            _ => None,
        }
    }
}
