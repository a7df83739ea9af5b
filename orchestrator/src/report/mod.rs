//! The round document. Text, JSON, Markdown, JUnit and HTML are all renderings of this one value.

mod cell;
mod change;
mod conflicts;
pub mod fleet;
mod format;
mod heading;
mod imported;
mod junit;
pub mod markdown;
mod receipt;
mod sentence;
mod stored;
mod text;

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use muster_protocol::{Class, Digest, Outcome, RoundNumber, prose, wire::Fault};
use muster_verdict::{Finding, Labels, Mend, Score};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

pub use self::{
    cell::{Attempt, Cell, mark},
    format::Format,
    heading::{Heading, Label},
    receipt::NotRun,
};
use crate::{
    bisection::Found,
    comparison::Comparison,
    config::{runner_of, variant_of},
    grading::Signature,
    plan::{LeftOut, change::Refs},
};

/// The round document.
#[derive(Serialize, JsonSchema)]
pub struct Report {
    #[serde(flatten)]
    pub round: Heading,
    /// How many times each chain runs before any rerun.
    pub repeat: u32,
    /// The latest round to grade its evidence again.
    pub regraded_as: Option<RoundNumber>,
    pub hosts: Vec<Host>,
    /// From first attempts: of each set on each host, and of its plain noisy scenarios together.
    pub scores: Vec<Score>,
    pub cells: Vec<Cell>,
    pub findings: Vec<Finding>,
    pub mends: Vec<Mend>,
    /// Of all the round's failures.
    pub signatures: Vec<Sighted>,
    /// Of its new regressions, if they were asked for. They come after its verdict.
    pub bisections: Vec<Found>,
    /// Whether they have been asked for, and are still to come.
    pub bisecting: bool,
    /// Set if the commit is a change merged with its base.
    pub change: Option<Refs>,
    /// For a change, once its round has finished.
    pub comparison: Option<Comparison>,
    /// Only in a receipt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_run: Option<Vec<NotRun>>,
    /// Only in a receipt, whose names do not tell which hosts are variants of one.
    #[serde(skip)]
    machines: Option<usize>,
    #[serde(skip)]
    left_out: LeftOut,
    #[serde(skip)]
    dashboard_url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SightedSignature")]
pub struct Sighted {
    #[serde(flatten)]
    pub signature: Signature,
    pub first_round: RoundNumber,
    pub last_round: RoundNumber,
}

#[derive(Serialize, JsonSchema)]
pub struct Host {
    #[serde(flatten, serialize_with = "name_and_variant")]
    #[schemars(with = "NameAndVariant")]
    pub name: String,
    pub labels: Labels,
    pub required: bool,
    /// Why the round gave up on it.
    pub fault: Option<Fault>,
    /// What its latest deployment in the round printed.
    pub deploy_output: Option<Digest>,
    /// The ingested logs of an imported round, which need not belong to any cell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sessions: Vec<Digest>,
}

#[derive(Serialize, JsonSchema)]
struct NameAndVariant<'a> {
    name: &'a str,
    variant: Option<&'a str>,
}

fn name_and_variant<S: Serializer>(host: &str, to: S) -> Result<S::Ok, S::Error> {
    NameAndVariant { name: runner_of(host), variant: variant_of(host) }.serialize(to)
}

/// A scenario's cells, in the order of [`Report::hosts`].
pub type Row<'a> = Vec<Option<&'a Cell>>;

impl Report {
    pub fn rows(&self) -> IndexMap<&str, Row<'_>> {
        let columns: HashMap<&str, usize> =
            self.hosts.iter().map(|host| &*host.name).zip(0..).collect();
        let mut rows = IndexMap::new();
        for cell in &self.cells {
            let row = rows.entry(&*cell.scenario).or_insert_with(|| vec![None; self.hosts.len()]);
            if let Some(&column) = columns.get(&*cell.host) {
                row[column] = Some(cell);
            }
        }
        rows
    }

    /// A host counts once, however many variants it has.
    fn machines(&self) -> usize {
        let runners = self.hosts.iter().map(|host| runner_of(&host.name));
        self.machines.unwrap_or_else(|| runners.collect::<HashSet<_>>().len())
    }

    /// The cells in which a finding's trouble started.
    pub fn roots<'a>(&'a self, finding: &'a Finding) -> impl Iterator<Item = &'a Cell> {
        self.cells.iter().filter(move |cell| {
            finding.hosts.contains(&cell.host)
                && match &finding.scenario {
                    Some(scenario) => cell.scenario == *scenario,
                    None => cell.outcome == Some(Outcome::Error),
                }
        })
    }

    /// The class of the cell's own failure, if it is one that is not held against the commit.
    pub fn excuse(&self, cell: &Cell) -> Option<Class> {
        let finding = self.findings.iter().find(|finding| {
            matches!(finding.class, Class::Inherited | Class::Known)
                && finding.scenario.as_ref() == Some(&cell.scenario)
                && finding.hosts.contains(&cell.host)
        });
        finding.filter(|_| cell.outcome == Some(Outcome::Failed)).map(|finding| finding.class)
    }

    /// Such as "9 passed, 3 root failures, 6 cascades, 1 finding".
    pub fn tally(&self) -> String {
        let those = |outcome| {
            let is_own = |cell: &&Cell| cell.outcome == outcome && cell.cascade_of.is_none();
            self.cells.iter().filter(is_own).count()
        };
        let cascades = self.cells.iter().filter(|cell| cell.cascade_of.is_some()).count();
        let counted = |number, noun| (number, prose::count(number, noun));
        let plain = |number, word| (number, format!("{number} {word}"));

        let parts = [
            plain(those(Some(Outcome::Passed)), "passed"),
            counted(those(Some(Outcome::Failed)), "root failure"),
            counted(cascades, "cascade"),
            plain(those(Some(Outcome::Blocked)), "blocked"),
            counted(those(Some(Outcome::Error)), "error"),
            plain(those(Some(Outcome::Skipped)), "skipped"),
            plain(those(Some(Outcome::Cancelled)), "cancelled"),
            plain(those(None), "to go"),
            counted(self.findings.len(), "finding"),
        ];
        let present = parts.into_iter().filter(|(number, _)| *number > 0).map(|(_, part)| part);
        let tally = present.collect::<Vec<_>>().join(", ");
        if tally.is_empty() { "no results".into() } else { tally }
    }
}
