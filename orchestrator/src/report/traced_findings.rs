//! Findings, with the way to their evidence and to the commit at fault.

use muster_protocol::{AttemptId, Class, RoundNumber};
use muster_verdict::Finding;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Report, regressions::Regression, round::Cell};
use crate::{
    model::bisection::Bisection,
    store::{self, Db},
};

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
    #[serde(skip)]
    pub awaits_bisection: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Root {
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub attempt: Option<AttemptId>,
    pub reason: Option<String>,
}

impl TracedFinding {
    pub async fn all_of(
        db: &mut Db,
        round: RoundNumber,
        report: &Report,
    ) -> store::Result<Vec<Self>> {
        let mut regressions = Regression::all_of(db, round).await?;
        let traced = (1..).zip(&report.findings).map(|(number, finding)| {
            let is_ours = |regression: &mut Regression| {
                finding.class == Class::Regression
                    && finding.subjects().next() == Some(&regression.scenario)
            };
            let regression = regressions.extract_if(.., is_ours).next();
            Self {
                finding: finding.clone(),
                number,
                roots: report.examples(finding).into_iter().map(Root::of).collect(),
                awaits_bisection: regression.as_ref().is_some_and(|it| it.found.is_none()),
                bisection: regression.and_then(|it| it.found),
            }
        });
        Ok(traced.collect())
    }
}

impl Root {
    fn of(cell: &Cell) -> Self {
        let attempt = cell.troubled_attempt();
        Self {
            host: cell.host.clone(),
            attempt: attempt.and_then(|attempt| attempt.id),
            reason: attempt
                .and_then(|attempt| attempt.grade.reason.clone())
                .or(cell.reason.clone()),
        }
    }
}
