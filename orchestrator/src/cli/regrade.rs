//! `muster regrade`.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{
    Foreground, Global,
    arguments::Rendering,
    play::{Stage, conclude},
    preflight,
    setting::with_database,
};
use crate::{
    error::{Exit, Result},
    regrade,
};

#[derive(Args)]
pub(super) struct Regrade {
    /// The round's number
    round: i64,
}

impl Regrade {
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let (number, rendering) = (RoundNumber(self.round), Rendering::default());
        if let Some(remote) = global.remote()? {
            let start = remote.post(&format!("rounds/{number}/regrade"));
            return remote.play(start, global, rendering, &foreground.interrupted).await;
        }
        let (config, state) = global.config_and_state()?;

        let report = with_database(&state, async |pool| {
            let round = regrade::round(&mut *pool.acquire().await?, &config, number).await?;
            preflight::browser(&config, &round.planned.plan, &foreground.inspector).await?;
            Stage { config: &config, state: &state, pool, foreground }.play(&round).await
        });
        conclude(global, rendering, report.await?)
    }
}
