//! The round that grades an earlier one's evidence again, whether a command or the API asks.

use muster_protocol::{RoundNumber, Trigger, evidence::Evidence};

use crate::{
    config::{Config, Mistake},
    error::Result,
    store::{
        Db, attempts, blobs,
        rounds::{self, NewRound, Planned, Purpose},
    },
};

/// A round of its own, so that the old one stays as it was.
pub async fn round(db: &mut Db, config: &Config, number: RoundNumber) -> Result<NewRound> {
    let Some(old) = rounds::get(db, number).await?.filter(|old| old.verdict.is_some()) else {
        let message = format!("there is no finished round {number}");
        return Err(Mistake::new(message, "see the latest with `muster report`").into());
    };
    let attempts = attempts::of_round(db, number).await?;
    let evidence = attempts.iter().filter_map(|attempt| attempt.evidence.as_ref());
    if blobs::missing(db, evidence.flat_map(Evidence::blobs)).await?.is_some() {
        let message = format!("evidence of round {number} has been pruned");
        let remedy = format!("gather it anew with `muster rerun {number}`");
        return Err(Mistake::new(message, remedy).into());
    }

    let mut planned = Planned {
        purpose: Purpose::Regrade(old.purpose.regrade_of().unwrap_or(number)),
        trigger: Trigger::Manual,
        feeds_history: false,
        at_tip: false,
        ..rounds::planned(db, number).await?
    };
    planned.plan.adopt_checks(config);
    Ok(NewRound { project: old.project, subject: old.subject, planned })
}
