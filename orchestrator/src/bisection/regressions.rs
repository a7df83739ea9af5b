//! The regressions of a round on the branch, as far as a bisection can explain them.

use muster_protocol::{Class, Commit, RoundNumber};

use super::Found;
use crate::store::{self, Db, bisections, judgements, memories, rounds};

pub struct Regression {
    pub scenario: String,
    /// The last commit on which it passed, and the round's.
    pub good: Commit,
    pub bad: Commit,
    /// By this round's bisection or an earlier one's. None while it is still to be bisected.
    pub found: Option<Found>,
}

impl Regression {
    /// One whose own commit had passed before is left out, since no commit can be at fault.
    pub async fn all_of(db: &mut Db, round: RoundNumber) -> store::Result<Vec<Self>> {
        let findings = judgements::findings(db, round).await?;
        let regressed = findings.iter().filter(|finding| finding.class == Class::Regression);
        let scenarios: Vec<&str> = regressed.filter_map(|one| one.scenario.as_deref()).collect();
        let mut regressions = Vec::new();
        if scenarios.is_empty() {
            return Ok(regressions);
        }
        let planned = rounds::planned(db, round).await?;
        if !planned.feeds_history {
            return Ok(regressions);
        }

        let after = RoundNumber(round.0 + 1);
        for (scenario, memory) in memories::recall(db, &scenarios, planned.depth, after).await? {
            let Some(last_good) = memory.last_good() else { continue };
            let good = rounds::get(db, last_good).await?.ok_or(store::Error::RowNotFound)?.commit;
            if good != planned.commit {
                let found = bisections::after(db, &scenario, &good).await?;
                regressions.push(Self { scenario, good, bad: planned.commit.clone(), found });
            }
        }
        Ok(regressions)
    }
}
