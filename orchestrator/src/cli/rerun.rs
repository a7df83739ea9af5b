//! `muster rerun`.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{
    Foreground, Global,
    arguments::Rendering,
    play::{Stage, conclude},
    qualify,
    report::no_such_round,
    round::Prepared,
    setting::with_database,
};
use crate::{
    error::{Exit, Result},
    qualify::Request,
    store::{self, rounds},
};

#[derive(Args)]
pub(super) struct Rerun {
    /// The round's number
    round: i64,
    #[command(flatten)]
    rendering: Rendering,
}

impl Rerun {
    /// Under today's config, since a change to that is a common reason to try again.
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let number = RoundNumber(self.round);
        if let Some(remote) = global.remote()? {
            let start = remote.post(&format!("rounds/{number}/rerun"));
            return remote.play(start, global, self.rendering, &foreground.interrupted).await;
        }
        let (config, state) = global.config_and_state()?;

        let report = with_database(&state, async |pool| {
            let planned = match rounds::planned(&mut *pool.acquire().await?, number).await {
                Err(store::Error::RowNotFound) => return Err(no_such_round(number).into()),
                planned => planned?,
            };
            if let Some(request) = Request::again(&planned.plan) {
                let proposal = qualify::prepare(request, &config, &state, foreground).await?;
                let stage = Stage { config: &config, state: &state, pool, foreground };
                return qualify::play(proposal, stage).await;
            }
            let (commit, selection) = (Some(planned.commit.as_str()), planned.plan.selection);
            Prepared::new(commit, selection, &config, &state, foreground).await?.play(pool).await
        });
        conclude(global, self.rendering, report.await?)
    }
}
