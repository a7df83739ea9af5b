//! `muster accept`.

use clap::Args;
use serde_json::json;

use super::{Global, backend::Backend, exit::Exit};
use crate::ops::Result;

#[derive(Args)]
pub(super) struct Accept {
    /// The scenario or set whose pass rate may stay as it is now, with any that fell together with it
    scenario: String,
}

impl Accept {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let scenario = self.scenario;
        backend.accept(&scenario).await?;
        let text = format!("The baseline of {scenario} starts anew with the next round.\n");
        global.print(&json!({ "accepted": scenario }), &text)?;
        Ok(Exit::Success)
    }
}
