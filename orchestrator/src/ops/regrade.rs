//! The round that grades an earlier one's evidence again.

use muster_protocol::{RoundNumber, Trigger, evidence::Evidence};

use super::{Error, error::Result};
use crate::{
    model::{
        config::{Config, Mistake},
        purpose::Purpose,
        round::{NewRound, Planned},
    },
    store::{Db, attempts, blobs, rounds},
};

/// A round of its own, so that the old one stays as it was.
pub(super) async fn round(db: &mut Db, config: &Config, number: RoundNumber) -> Result<NewRound> {
    let old = rounds::get(db, number).await?.ok_or_else(|| Error::no_round(number))?;
    if old.verdict.is_none() {
        let message = format!("there is no finished round {number}");
        return Err(Mistake::new(message, "see the latest with `muster report`").into());
    }
    if old.purpose == Purpose::Try {
        return Err(Error::only_tried(number));
    }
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
    super::trees::store_local_copies(db, config).await?;
    Ok(NewRound { project: old.project, subject: old.subject, parent: None, planned })
}
