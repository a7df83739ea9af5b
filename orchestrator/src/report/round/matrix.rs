//! A round as a table of scenarios by host, in which a task set is one row.

use std::{collections::HashMap, fmt};

use indexmap::IndexMap;
use muster_protocol::{Class, Outcome};
use muster_verdict::{Basis, Finding, Score};

use super::{Cell, Report, mark};

/// One for each of [`Report::hosts`].
pub type Row<'a> = Vec<Option<Entry<'a>>>;

/// One cell, or all the cases of a set on one host.
#[derive(Clone)]
pub struct Entry<'a> {
    pub cells: Vec<&'a Cell>,
    pub is_set: bool,
    /// Of its set.
    pub score: Option<&'a Score>,
    /// The gravest finding that starts here, with its number, from 1.
    pub finding: Option<(usize, &'a Finding)>,
}

impl Report {
    /// By the name of the scenario or set.
    pub fn rows(&self) -> IndexMap<String, Row<'_>> {
        self.rows_of(self.cells.iter(), true)
    }

    /// A row for each case of the set, by its name as `SET[ID]`.
    pub fn case_rows(&self, set: &str) -> IndexMap<String, Row<'_>> {
        let cases = self.cells.iter().filter(|cell| cell.case.is_some() && cell.scenario == set);
        self.rows_of(cases, false)
    }

    /// A row for each scenario and each case.
    pub(super) fn all_rows(&self) -> IndexMap<String, Row<'_>> {
        self.rows_of(self.cells.iter(), false)
    }

    fn rows_of<'a>(
        &'a self,
        cells: impl Iterator<Item = &'a Cell>,
        folds_sets: bool,
    ) -> IndexMap<String, Row<'a>> {
        let columns: HashMap<&str, usize> =
            self.hosts.iter().map(|host| &*host.name).zip(0..).collect();
        let mut findings = HashMap::new();
        for numbered in (1..).zip(&self.findings) {
            for cell in self.roots(numbered.1) {
                findings.entry(cell.key()).or_insert(numbered);
            }
        }
        let scores: HashMap<_, _> = (self.scores.iter())
            .filter_map(|score| Some(((score.scenario.as_ref()?, &score.host), score)))
            .collect();

        let mut rows: IndexMap<String, Row> = IndexMap::new();
        for cell in cells {
            let is_set = folds_sets && cell.case.is_some();
            let name = if is_set { cell.scenario.clone() } else { cell.name() };
            let row = rows.entry(name).or_insert_with(|| self.hosts.iter().map(|_| None).collect());
            let Some(&column) = columns.get(&*cell.host) else { continue };
            let entry = row[column].get_or_insert_with(|| Entry {
                cells: Vec::new(),
                is_set,
                score: scores.get(&(&cell.scenario, &cell.host)).copied(),
                finding: None,
            });
            entry.cells.push(cell);
            let both = [entry.finding, findings.get(&cell.key()).copied()];
            entry.finding = both.into_iter().flatten().min_by_key(|(number, _)| *number);
        }
        rows
    }
}

impl<'a> Entry<'a> {
    /// The one cell, or the case that says most of how far its set has come.
    pub fn cell(&self) -> &'a Cell {
        let rank = |cell: &&Cell| match cell.outcome {
            None => 0,
            Some(Outcome::Cancelled) => 1,
            Some(Outcome::Error) => 2,
            Some(Outcome::Passed | Outcome::Failed) if cell.cascade_of.is_none() => 3,
            _ => 4,
        };
        self.cells.iter().copied().min_by_key(rank).unwrap_or(self.cells[0])
    }

    pub fn class(&self) -> Option<Class> {
        self.finding.map(|(_, finding)| finding.class)
    }

    fn has_basis(&self, basis: Basis) -> bool {
        self.finding.is_some_and(|(_, finding)| finding.basis == basis)
    }

    /// The class of its own failure, if that is not held against the commit.
    pub fn excuse(&self) -> Option<Class> {
        let is_excuse =
            |class: &Class| matches!(class, Class::Inherited | Class::Known | Class::Drift);
        self.class().filter(is_excuse).filter(|_| matches!(self.word(), "failed" | "scored"))
    }

    /// Its outcome, except that "passed" is kept for what never failed.
    pub fn word(&self) -> &'static str {
        let cell = self.cell();
        let is_scored = self.is_set && cell.rate.is_some() && cell.cascade_of.is_none();
        match self.class() {
            Some(Class::Regression | Class::Failing)
                if self.is_set && cell.cascade_of.is_none() =>
            {
                "failed"
            }
            Some(Class::Undecided | Class::Drift) if is_scored => "failed",
            _ if is_scored && self.has_basis(Basis::Score) => "failed",
            _ if is_scored => "scored",
            Some(Class::Flaky) if cell.is_mixed() => "flaky",
            _ if cell.is_mixed() => "mixed",
            _ => cell.word(),
        }
    }

    /// Its passes and its runs, unless the word says as much.
    pub fn counts(&self) -> Option<(u32, u32)> {
        let rate = match self.is_set {
            true => self.score.filter(|_| !self.has_basis(Basis::Errors))?.rate,
            false => self.cell().rate.filter(|rate| rate.runs > 1)?,
        };
        Some((rate.passes, rate.runs))
    }

    /// A sign that tells entries apart without colour.
    fn mark(&self) -> char {
        match self.word() {
            _ if self.cell().cascade_of.is_some() => '↳',
            "flaky" | "mixed" => '~',
            "scored" => mark(Some(Outcome::Passed)),
            "failed" => mark(Some(Outcome::Failed)),
            _ => mark(self.cell().outcome),
        }
    }
}

/// Such as "~ flaky 2/3".
impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.mark(), self.word())?;
        self.counts().map_or(Ok(()), |(passes, runs)| write!(f, " {passes}/{runs}"))
    }
}
