//! `muster regrade`.

use clap::Args;
use muster_protocol::{RoundNumber, Trigger, evidence::Evidence};

use super::{
    Foreground, Global,
    arguments::Rendering,
    play::{Stage, conclude},
    preflight,
    setting::with_database,
};
use crate::{
    config::Mistake,
    error::{Exit, Result},
    store::{
        attempts, blobs,
        rounds::{self, NewRound, Planned, Purpose},
    },
};

#[derive(Args)]
pub(super) struct Regrade {
    /// The round's number
    round: i64,
}

impl Regrade {
    /// The result is a round of its own, so that the old one stays as it was.
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let number = RoundNumber(self.round);
        let (config, state) = global.config_and_state()?;

        let report = with_database(&state, async |pool| {
            let mut db = pool.acquire().await?;
            let Some(old) = rounds::get(&mut db, number).await?.filter(|old| old.verdict.is_some())
            else {
                let message = format!("there is no finished round {number}");
                return Err(Mistake::new(message, "see the latest with `muster report`").into());
            };
            let mut planned = rounds::planned(&mut db, number).await?;
            let attempts = attempts::of_round(&mut db, number).await?;
            let evidence = attempts.iter().filter_map(|attempt| attempt.evidence.as_ref());
            if blobs::missing(&mut db, evidence.flat_map(Evidence::blobs)).await?.is_some() {
                let message = format!("evidence of round {number} has been pruned");
                let remedy = format!("gather it anew with `muster rerun {number}`");
                return Err(Mistake::new(message, remedy).into());
            }
            drop(db);
            planned.plan.adopt_checks(&config);
            preflight::browser(&config, &planned.plan, &foreground.inspector).await?;

            let planned = Planned {
                purpose: Purpose::Regrade(old.purpose.regrade_of().unwrap_or(number)),
                trigger: Trigger::Manual,
                feeds_history: false,
                at_tip: false,
                ..planned
            };
            let round = NewRound { project: old.project, subject: old.subject, planned };
            Stage { config: &config, state: &state, pool, foreground }.play(&round).await
        });
        conclude(global, Rendering::default(), report.await?)
    }
}
