//! `muster accept`.

use clap::Args;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use sqlx::PgPool;

use super::Global;
use crate::{
    config::Mistake,
    error::{Exit, Result},
    store::memories,
};

#[derive(Args)]
pub(super) struct Accept {
    /// The scenario or set whose pass rate may stay as it is now, with any that fell together with it
    scenario: String,
}

impl Accept {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        let scenario = self.scenario;
        if let Some(remote) = global.remote()? {
            let name = utf8_percent_encode(&scenario, NON_ALPHANUMERIC);
            remote.bytes(remote.post(&format!("scenarios/{name}/accept"))).await?;
        } else {
            let accept = async |pool: &PgPool| {
                Ok(memories::accept(&mut *pool.acquire().await?, &scenario).await?)
            };
            if !global.with_stored(accept).await? {
                let message = format!("`{scenario}` has no history on the branch");
                return Err(Mistake::new(message, "check its name in `muster report`").into());
            }
        }

        let text = format!("The baseline of {scenario} starts anew with the next round.\n");
        global.print(&json!({ "accepted": scenario }), &text)?;
        Ok(Exit::Success)
    }
}
