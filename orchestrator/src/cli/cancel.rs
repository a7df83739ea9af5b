//! `muster cancel`.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{
    Global,
    arguments::Rendering,
    backend::{Backend, Which},
    exit::Exit,
    output,
};
use crate::ops::Result;

#[derive(Args)]
pub(super) struct Cancel {
    /// The round's number
    round: i64,
}

impl Cancel {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let number = RoundNumber(self.round);
        let state = backend.cancel(number).await?;
        if global.json {
            Rendering::default().print(global, backend, Which::Number(number)).await?;
        } else {
            output::print(&format!("Round {number} is {state}.\n"))?;
        }
        Ok(Exit::Success)
    }
}
