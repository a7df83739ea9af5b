//! `muster compare`.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{
    Foreground, Global,
    backend::{Backend, Start},
    exit::Exit,
    progress::Display,
};
use crate::ops::{Result, compare::CompareRequest};

#[derive(Args)]
#[command(mut_arg("contenders", |it| it.required_unless_present("round")))]
pub(super) struct Compare {
    /// Read this stored round, and run nothing
    #[arg(long, value_name = "N", conflicts_with_all = ["commit", "suite", "scenarios", "cases", "repeat", "max_runs"])]
    round: Option<i64>,
    #[command(flatten)]
    request: CompareRequest,
}

impl Compare {
    pub(super) async fn run(
        self,
        global: &Global,
        backend: &impl Backend,
        foreground: &Foreground,
    ) -> Result<Exit> {
        let Self { round, request } = self;
        let compared = match round.map(RoundNumber) {
            Some(round) => backend.comparison(round, &request.contenders, request.margin).await?,
            None => {
                let start = Start::Compare(request);
                let (round, _) = backend.run_round(start, Display::default(), foreground).await?;
                backend.comparison(round, &[], None).await?
            }
        };
        global.print(&compared, &compared.to_text())?;
        Ok(if compared.settled { Exit::Success } else { Exit::Inconclusive })
    }
}
