//! A round's cells as the tiles of a scenario-by-host table.

use std::collections::HashMap;

use indexmap::IndexMap;
use muster_protocol::{Class, Outcome, prose};

use crate::{
    report::{
        Report,
        cases::SetCases,
        fleet::HostState,
        round::{Attempt, Cell, Entry, Host, Row},
    },
    server::web::show,
};

/// A table with more rows shows only those with something to see, unless asked for all.
const MAX_QUIET_ROWS: usize = 100;

pub(super) struct Matrix<'a> {
    pub rows: Vec<TileRow<'a>>,
    pub left_out: usize,
}

pub(super) struct TileRow<'a> {
    pub name: String,
    /// How many it has, if it is a set.
    pub cases: Option<usize>,
    /// Its id, if it is one of those.
    pub case: Option<&'a str>,
    pub tiles: Vec<Option<Tile<'a>>>,
}

pub(super) struct Tile<'a> {
    entry: Entry<'a>,
    word: &'static str,
    pub link: Option<String>,
    /// The number of the finding that it started or followed, from 1.
    pub finding: Option<usize>,
    /// Whether the tile above is of the same trouble, so that a line can join them.
    pub continues: bool,
    /// That of its host, if that is why it has not run.
    held_by: Option<HostState>,
    /// Of a case, its outcome in the round before, if that was another.
    was: Option<Outcome>,
}

/// The cells that others may follow, with their findings' numbers, by scenario, case and host.
type Roots<'a> = HashMap<(&'a str, Option<&'a str>, &'a str), (Option<usize>, &'a Cell)>;

impl<'a> Matrix<'a> {
    pub fn of(report: &'a Report, shows_all: bool) -> Self {
        let mut rows = report.rows();
        let all = rows.len();
        if all > MAX_QUIET_ROWS && !shows_all {
            let is_quiet = |entry: &Entry| {
                let cell = entry.cell();
                matches!(cell.outcome, None | Some(Outcome::Passed | Outcome::Skipped))
                    && !entry.is_set
                    && cell.job.is_none()
                    && cell.troubled_attempt().is_none()
                    && report.cost_finding(cell).is_none()
            };
            rows.retain(|_, row| !row.iter().flatten().all(is_quiet));
        }
        Self { left_out: all - rows.len(), ..Self::of_rows(report, rows) }
    }

    pub fn of_cases(report: &'a Report, cases: &SetCases<'a>) -> Self {
        let mut matrix = Self::of_rows(report, cases.rows.clone());
        for tile in matrix.rows.iter_mut().flat_map(|row| &mut row.tiles).flatten() {
            tile.was = cases.was(tile.entry.cell());
        }
        matrix
    }

    fn of_rows(report: &'a Report, rows: IndexMap<String, Row<'a>>) -> Self {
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

        let mut above = vec![None; report.hosts.len()];
        let rows = rows.into_iter().map(|(name, row)| {
            let entries = || row.iter().flatten();
            let cases = entries().filter(|entry| entry.is_set).map(|entry| entry.cells.len()).max();
            let case = entries()
                .find(|entry| !entry.is_set)
                .and_then(|entry| entry.cell().case.as_deref());
            let tiles =
                row.into_iter().zip(&report.hosts).zip(&mut above).map(|((entry, host), above)| {
                    let tile = entry.map(|entry| Tile::new(report, host, entry, &roots, *above));
                    *above = tile.as_ref().and_then(|tile| tile.finding);
                    tile
                });
            TileRow { name, cases, case, tiles: tiles.collect() }
        });
        Self { rows: rows.collect(), left_out: 0 }
    }
}

impl<'a> Tile<'a> {
    fn new(
        report: &Report,
        host: &Host,
        entry: Entry<'a>,
        roots: &Roots,
        above: Option<usize>,
    ) -> Self {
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
        let is_sound = entry.finding.is_none() && matches!(entry.word(), "passed" | "scored");
        let cost_finding =
            if is_sound && case.is_none() { report.cost_finding(cell) } else { None };
        let own_finding = entry.finding.map(|(number, _)| number).or(cost_finding);
        let finding = candidates.first().and_then(|(number, _)| *number).or(own_finding);
        let root = if let [(_, only)] = candidates[..] { Some(*only) } else { None };

        let is_running = entry.cells.iter().any(|it| it.job.is_some() && it.outcome.is_none());
        let held_by = host.outage.as_ref().filter(|_| cell.outcome.is_none()).map(|it| it.state);
        let word = match entry.excuse() {
            _ if is_running => "running",
            _ if held_by.is_some() => "waiting",
            Some(class) => class.as_str(),
            None if cost_finding.is_some() => Class::Costlier.as_str(),
            None => entry.word(),
        };
        let own = match word {
            "passed" | "costlier" => cell.telling_attempt(),
            _ => cell.troubled_attempt(),
        };
        let attempt = own.or(cell.attempts.last()).or_else(|| root?.troubled_attempt());
        let link = match cell.job {
            _ if entry.is_set => Some(show::cases_query(&cell.scenario)),
            Some(job) => Some(format!("/jobs/{job}")),
            None => attempt.and_then(|attempt| show::evidence_address(attempt.id, attempt.session)),
        };
        let link = link.or(finding.map(|number| format!("#finding-{number}")));
        let continues = cell.cascade_of.is_some() && finding.is_some() && finding == above;
        Self { entry, word, link, finding, continues, held_by, was: None }
    }

    /// A set that has done nothing wrong shows its score.
    pub fn label(&self) -> String {
        let score = self.entry.score.filter(|_| self.word == "scored");
        score.map_or_else(|| self.word.to_owned(), |score| prose::percent(score.rate.share()))
    }

    pub fn sign(&self) -> &'static str {
        show::sign(if self.entry.cell().cascade_of.is_some() { "cascade" } else { self.word })
    }

    /// Most sets have cases that fail, which is no news by itself.
    pub fn is_usual(&self) -> bool {
        self.entry.cell().case.is_some()
            && !self.entry.is_set
            && self.finding.is_none()
            && self.was.is_none()
    }

    pub fn reason(&self) -> Option<&str> {
        self.entry.cell().reason.as_deref().filter(|_| !self.entry.is_set)
    }

    pub fn note(&self) -> Option<String> {
        let Cell { cascade_of, attempts, .. } = self.entry.cell();
        match (cascade_of, self.entry.counts(), &attempts[..]) {
            _ if let Some(state) = self.held_by => Some(format!("since it is {state}")),
            (Some(root), ..) => Some(format!("after {root}")),
            _ if self.entry.cells.iter().any(|it| it.job.is_some()) && self.word != "running" => {
                Some("running again".to_owned())
            }
            _ if let Some(was) = self.was => Some(format!("{was} before")),
            (_, Some((passes, runs)), _) => Some(format!("{passes} of {runs} passed")),
            (.., [Attempt { seconds: Some(seconds), .. }]) => Some(show::duration(seconds)),
            _ => None,
        }
    }
}
