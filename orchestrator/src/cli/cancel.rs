//! `muster cancel`.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{Global, arguments::Rendering, output, remote::Standing, report::no_such_round};
use crate::{
    coordinator,
    error::{Exit, Result},
    report::Report,
};

#[derive(Args)]
pub(super) struct Cancel {
    /// The round's number
    round: i64,
}

impl Cancel {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        let number = RoundNumber(self.round);
        if let Some(remote) = global.remote()? {
            let cancel = remote.post(&format!("rounds/{number}/cancel"));
            let Standing { state, .. } = remote.json(cancel).await?;
            if global.json {
                remote.print_report(&number.to_string(), &[], global, Rendering::default()).await?;
            } else {
                output::print(&format!("Round {number} is {state}.\n"))?;
            }
            return Ok(Exit::Success);
        }
        let report = global.with_stored(async |pool| {
            coordinator::cancel(pool, number).await?;
            Ok(Report::load(&mut *pool.acquire().await?, number).await?)
        });
        let report = report.await?.ok_or_else(|| no_such_round(number))?;
        global.print(&report, &format!("Round {number} is {}.\n", report.round.state))?;
        Ok(Exit::Success)
    }
}
