//! The round document. Text, JSON, Markdown, JUnit and HTML are all renderings of this one value.

mod cell;
mod change;
mod cost_findings;
mod findings;
mod heading;
mod imported;
mod junit;
pub mod markdown;
mod matrix;
mod receipt;
mod scores;
mod sentence;
mod stored;
mod tally;
mod text;
mod totals;

pub use self::{
    cell::{Attempt, Cell, mark},
    findings::{Account, changes, some_of},
    heading::{Heading, Label},
    matrix::{Entry, Row},
    receipt::NotRun,
    scores::subject,
};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::OnceLock,
};

use muster_protocol::{Digest, RoundNumber, measure::Measures, wire::Fault};
use muster_verdict::{Finding, Labels, Mend, Score};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::{outage::Outage, regressions::Regression};
use crate::model::{
    bisection::Bisection,
    comparison::Comparison,
    config::{runner_of, variant_of},
    environment::HostEnvironment,
    plan::{LeftOut, change::Refs},
    signature::Signature,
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
    /// Of the measures of all its attempts: sums, but for a rate, a share or a wait, the mean.
    pub totals: Measures,
    /// The same by scenario or set.
    pub scenario_totals: BTreeMap<String, Measures>,
    /// The same of the controls, proofs and replays that ran for it, which `totals` leaves out.
    pub sub_round_totals: Measures,
    pub cells: Vec<Cell>,
    pub findings: Vec<Finding>,
    pub mends: Vec<Mend>,
    /// Of all the round's failures.
    pub signatures: Vec<SightedSignature>,
    /// Of its new regressions, if they were asked for. They come after its verdict.
    pub bisections: Vec<Bisection>,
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
    /// Of `cells`, by their scenario or set.
    #[serde(skip)]
    positions: OnceLock<HashMap<String, Vec<usize>>>,
    /// Those of the branch, with what any round's bisection has found of them. A receipt has none.
    #[serde(skip)]
    pub regressions: Vec<Regression>,
    #[serde(skip)]
    left_out: LeftOut,
    #[serde(skip)]
    dashboard_url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "SightedSignature")]
pub struct SightedSignature {
    #[serde(flatten)]
    pub signature: Signature,
    pub first_round: RoundNumber,
    pub last_round: RoundNumber,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Host {
    #[serde(flatten, serialize_with = "name_and_variant")]
    #[schemars(with = "NameAndVariant")]
    pub name: String,
    pub labels: Labels,
    pub required: bool,
    /// Why the round gave up on it.
    pub fault: Option<Fault>,
    /// Why the round is waiting for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outage: Option<Outage>,
    /// What its latest deployment in the round printed.
    pub deploy_output: Option<Digest>,
    /// Null if it made no attempt.
    pub environment: Option<HostEnvironment>,
    pub totals: Measures,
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

impl Report {
    fn positions_of(&self, scenario: &str) -> &[usize] {
        let positions = self.positions.get_or_init(|| {
            let mut positions: HashMap<_, Vec<_>> = HashMap::new();
            for (position, cell) in self.cells.iter().enumerate() {
                positions.entry(cell.scenario.clone()).or_default().push(position);
            }
            positions
        });
        positions.get(scenario).map_or(&[], Vec::as_slice)
    }

    /// A host counts once, however many variants it has.
    fn machines(&self) -> usize {
        let runners = self.hosts.iter().map(|host| runner_of(&host.name));
        self.machines.unwrap_or_else(|| runners.collect::<HashSet<_>>().len())
    }
}
