//! `muster accept`.

use clap::Args;
use serde_json::json;

use super::Global;
use crate::{
    config::Mistake,
    error::{Exit, Result},
    store::memories,
};

#[derive(Args)]
pub(super) struct Accept {
    /// The scenario whose pass rate may stay as it is now
    scenario: String,
}

impl Accept {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        let scenario = self.scenario;
        let accepted = global.with_stored(async |pool| {
            let mut tx = pool.begin().await?;
            memories::lock(&mut tx).await?;
            let Some(memory) = memories::latest(&mut tx, &scenario).await? else {
                let message = format!("`{scenario}` has no history on the branch");
                return Err(Mistake::new(message, "check its name in `muster report`").into());
            };
            memories::amend(&mut tx, &scenario, &memory.accept()).await?;
            Ok(tx.commit().await?)
        });
        accepted.await?;

        let text = format!("The baseline of {scenario} starts anew with the next round.\n");
        global.print(&json!({ "accepted": scenario }), &text)?;
        Ok(Exit::Success)
    }
}
