//! `muster serve`.

use std::path::Path;

use clap::Args;
use serde_json::json;
use sqlx::PgPool;

use super::{
    Foreground, Global,
    output::{self, note, warn},
    preflight,
    service::{Listener, Service, local_hosts},
    setting::with_database,
};
use crate::{
    config::Config,
    error::{Exit, Result},
    plan::{Plan, Selection},
};

pub(super) const DEFAULT_ADDRESS: &str = "127.0.0.1:7420";

#[derive(Args)]
pub(super) struct Serve {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
}

impl Serve {
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let config = global.config()?;
        let state = global.state(&config.project.name)?;

        let everything = Plan::new(&config, &Selection::default())?;
        preflight::secrets(&config, &everything)?;
        let listener = Listener::bind(&self.listen).await?;
        preflight::browser(&config, &everything, &foreground.inspector).await?;
        if !listener.is_on_loopback() {
            warn("tokens and evidence cross the network unencrypted; use a VPN or a TLS proxy");
        }

        with_database(&state, async |pool| {
            if global.json {
                output::print_json(&json!({ "url": listener.url() }))?;
            }
            until_interrupted(pool, &config, &state, listener, foreground).await
        })
        .await?;
        Ok(Exit::Success)
    }
}

pub(super) async fn until_interrupted(
    pool: &PgPool,
    config: &Config,
    state: &Path,
    listener: Listener,
    foreground: &Foreground,
) -> Result<()> {
    note(format_args!("Serving {} at {} (Ctrl-C stops)", config.project.name, listener.url()));
    let Foreground { inspector, interrupted } = foreground;
    let local_hosts = local_hosts(&config.hosts);
    let service = Service { pool, state, listener, inspector, local_hosts, horizon: None };
    let served = service.run(async |_| {
        interrupted.cancelled().await;
        Ok(())
    });
    served.await
}
