//! The branch's commits by scenario.

use std::collections::{HashMap, HashSet};

use muster_protocol::Class;

use crate::report::branch::{Branch, TestedCommit, Tile};

/// Of more scenarios than this, those with trouble get the columns.
const MAPPED_SCENARIOS: usize = 40;

pub(super) struct HeatMap<'a> {
    pub scenarios: Vec<&'a str>,
    pub left_out: usize,
    pub rows: Vec<(&'a TestedCommit, Vec<Option<&'a Tile>>)>,
}

impl<'a> HeatMap<'a> {
    pub fn of(Branch { commits, scenarios: all, .. }: &'a Branch) -> Self {
        let tiles = commits.iter().flat_map(|commit| &commit.scenarios);
        let troubled = tiles.filter(|tile| !["passed", "scored", "skipped"].contains(&tile.word()));
        let troubled: HashSet<&String> = troubled.map(|tile| &tile.spread.scenario).collect();
        let mut columns = Vec::from_iter(all.iter().enumerate());
        columns.sort_by_key(|(_, name)| !troubled.contains(name));
        columns.truncate(MAPPED_SCENARIOS);
        columns.sort();
        let scenarios = Vec::from_iter(columns.into_iter().map(|(_, name)| &**name));

        let rows = commits.iter().map(|commit| {
            let tiles: HashMap<&str, &Tile> =
                commit.scenarios.iter().map(|tile| (&*tile.spread.scenario, tile)).collect();
            (commit, scenarios.iter().map(|name| tiles.get(name).copied()).collect())
        });
        Self { rows: rows.collect(), left_out: all.len() - scenarios.len(), scenarios }
    }
}

impl Tile {
    pub(super) fn word(&self) -> &'static str {
        let spread = &self.spread;
        match self.class {
            Some(class @ (Class::Known | Class::Undecided | Class::Drift)) => class.as_str(),
            _ if spread.failed > 0 => "failed",
            _ if spread.cascades > 0 => "cascade",
            _ if spread.errors > 0 => "error",
            Some(class @ (Class::Flaky | Class::Costlier)) => class.as_str(),
            _ if spread.score.is_some() => "scored",
            _ if spread.passed > 0 => "passed",
            _ => "skipped",
        }
    }

    pub(super) fn hosts(&self) -> i64 {
        self.spread.passed + self.spread.failed + self.spread.cascades + self.spread.errors
    }

    /// From 1 to 3, by the share of hosts on which it failed; 0 if that holds no verdict.
    pub(super) fn heat(&self) -> i64 {
        if self.gate && self.word() == "failed" {
            (3 * self.spread.failed + self.hosts() - 1) / self.hosts()
        } else {
            0
        }
    }
}
