//! The regressions of a round on the branch, as far as a bisection can explain them.

use indexmap::IndexSet;
use muster_protocol::{Class, Commit, RoundNumber};
use muster_verdict::{Finding, History};

use super::Report;
use crate::{
    model::{
        bisection::{Bisection, Candidate},
        round::Planned,
    },
    store::{self, Db, bisections, histories, rounds},
};

pub struct Regression {
    pub scenario: String,
    /// The last commit on which it passed, and the round's.
    pub good: Commit,
    pub bad: Commit,
    /// By this round's bisection or an earlier one's. None while it is still to be bisected.
    pub found: Option<Bisection>,
}

impl Regression {
    /// One whose own commit had passed before is left out, since no commit can be at fault.
    pub(super) async fn all_of(
        db: &mut Db,
        round: RoundNumber,
        planned: &Planned,
        findings: &[Finding],
    ) -> store::Result<Vec<Self>> {
        let regressed = findings.iter().filter(|finding| finding.class == Class::Regression);
        // Of scenarios that fell together, the one that fell furthest stands for all.
        let scenarios: IndexSet<&str> = regressed.filter_map(|one| one.subjects().next()).collect();
        let mut regressions = Vec::new();
        if !planned.feeds_history {
            return Ok(regressions);
        }

        let after = RoundNumber(round.0 + 1);
        for scenario in scenarios {
            let cases = planned.plan.cases_of(scenario).map(|case| &*case.scenario.name);
            let names = Vec::from_iter(cases.chain([scenario]));
            let histories = histories::with_open_findings(db, &names, planned.depth, after).await?;
            let Some(last_good) = histories.values().filter_map(History::last_good).min() else {
                continue;
            };
            let good = rounds::get(db, last_good).await?.ok_or(store::Error::RowNotFound)?.commit;
            if good != planned.commit {
                let found = bisections::after(db, scenario, [&good, &planned.commit]).await?;
                let (scenario, bad) = (scenario.to_owned(), planned.commit.clone());
                regressions.push(Self { scenario, good, bad, found });
            }
        }
        Ok(regressions)
    }
}

impl Report {
    pub fn bisection_of(&self, finding: &Finding) -> Option<&Bisection> {
        let scenario = finding.subjects().next().filter(|_| finding.class == Class::Regression)?;
        self.regressions.iter().find(|it| it.scenario == scenario)?.found.as_ref()
    }

    pub fn culprit_of(&self, finding: &Finding) -> Option<&Candidate> {
        self.bisection_of(finding)?.at_fault()
    }

    pub fn awaits_bisection(&self) -> bool {
        self.regressions.iter().any(|regression| regression.found.is_none())
    }

    /// Its summary, and the commit at fault if that is known.
    pub fn summary_of(&self, finding: &Finding) -> String {
        let culprit =
            self.culprit_of(finding).map(|it| format!(" Bisected to {}.", it.commit.short()));
        finding.summary.clone() + &culprit.unwrap_or_default()
    }
}
