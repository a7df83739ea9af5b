//! Findings, with the way to their evidence and to the commit at fault.

use muster_protocol::{AttemptId, Digest};
use muster_verdict::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Report, round::Cell};
use crate::model::bisection::Bisection;

#[derive(Serialize, JsonSchema)]
pub struct TracedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    /// Its place among its round's findings, from 1.
    pub number: usize,
    /// On each host, a cell in which the trouble started.
    pub roots: Vec<Root>,
    /// Of a regression, whichever round asked for it.
    pub bisection: Option<Bisection>,
}

#[derive(Serialize, JsonSchema)]
pub struct Root {
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub attempt: Option<AttemptId>,
    /// That attempt's, which is all that an imported one has.
    pub session: Option<Digest>,
    pub reason: Option<String>,
}

impl TracedFinding {
    pub fn all_of(report: &Report) -> Vec<Self> {
        let traced = (1..).zip(&report.findings).map(|(number, finding)| Self {
            finding: finding.clone(),
            number,
            roots: report.examples(finding).into_iter().map(Root::of).collect(),
            bisection: report.bisection_of(finding).cloned(),
        });
        traced.collect()
    }
}

impl Root {
    fn of(cell: &Cell) -> Self {
        let attempt = cell.troubled_attempt();
        Self {
            host: cell.host.clone(),
            attempt: attempt.and_then(|attempt| attempt.id),
            session: attempt.and_then(|attempt| attempt.session),
            reason: attempt
                .and_then(|attempt| attempt.grade.reason.clone())
                .or(cell.reason.clone()),
        }
    }
}
