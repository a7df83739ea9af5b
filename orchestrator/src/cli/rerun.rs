//! `muster rerun`.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{Foreground, Global, play::conclude, round::Round, setting::with_database};
use crate::{
    config::Mistake,
    error::{Exit, Result},
    store::{self, rounds},
};

#[derive(Args)]
pub(super) struct Rerun {
    /// The round's number
    round: i64,
}

impl Rerun {
    /// Under today's config, since a change to that is a common reason to try again.
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let number = RoundNumber(self.round);
        if let Some(remote) = global.remote()? {
            let start = remote.post(&format!("rounds/{number}/rerun"));
            return remote.play(start, global.format(), &foreground.interrupted).await;
        }
        let config = global.config()?;
        let state = global.state(&config.project.name)?;

        let report = with_database(&state, async |pool| {
            let planned = match rounds::planned(&mut *pool.acquire().await?, number).await {
                Err(store::Error::RowNotFound) => {
                    let message = format!("there is no round {number}");
                    return Err(Mistake::new(message, "see the latest with `muster report`").into());
                }
                planned => planned?,
            };
            let round = Round::on(planned.commit.as_str(), planned.plan.selection);
            round.prepare(&config, &state, foreground).await?.play(pool).await
        });
        conclude(global, &report.await?)
    }
}
