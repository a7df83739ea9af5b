//! `muster report`.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{
    Global,
    backend::{Backend, Which},
    exit::Exit,
    rendering::Rendering,
};
use crate::{model::config::Mistake, ops::Result};

#[derive(Args)]
pub(super) struct Report {
    /// The round's number, or CAMPAIGN/N for an imported one [default: the latest]
    round: Option<String>,
    /// Report this commit's latest round that was not narrowed
    #[arg(long, value_name = "REF", conflicts_with = "round", allow_hyphen_values = true)]
    commit: Option<String>,
    #[command(flatten)]
    rendering: Rendering,
}

impl Report {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let round = match (&self.round, &self.commit) {
            (Some(name), _) => named(name)?,
            (None, Some(commit)) => Which::LatestOfCommit(commit),
            (None, None) => Which::Latest,
        };
        self.rendering.print(global, backend, round).await?;
        Ok(Exit::Success)
    }
}

fn named(name: &str) -> Result<Which<'_>, Mistake> {
    match (name.rsplit_once('/'), name.parse()) {
        (Some((campaign, round)), _) => Ok(Which::Imported { campaign, round }),
        (None, Ok(number)) => Ok(Which::Number(RoundNumber(number))),
        _ => Err(Mistake::new(format!("`{name}` names no round"), "give a number, or CAMPAIGN/N")),
    }
}
