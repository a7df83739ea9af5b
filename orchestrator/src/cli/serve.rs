//! `muster serve`.

use std::sync::Arc;

use clap::Args;
use serde_json::json;
use sqlx::PgPool;

use super::{
    Foreground,
    database::Local,
    exit::Exit,
    output::{self, note, warn},
};
use crate::{
    ops::{Project, Result, preflight},
    server::{
        background,
        listener::Listener,
        service::{Reach, Service},
    },
};

pub(super) const DEFAULT_ADDRESS: &str = "127.0.0.1:7420";

#[derive(Args)]
pub(super) struct Serve {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Ask for a token on loopback too, as behind a proxy or on a shared machine
    #[arg(long)]
    require_token: bool,
}

impl Serve {
    pub(super) async fn run(self, local: &Local<'_>, foreground: &Foreground) -> Result<Exit> {
        let project = local.global.project()?;
        let listener = Listener::bind(&self.listen).await?;
        preflight::for_serving(&project.config(), &foreground.inspector).await?;
        if !listener.is_on_loopback() {
            warn("tokens and evidence cross the network unencrypted; use a VPN or a TLS proxy");
        }

        let pool = local.pool(&project.state).await?;
        if local.global.json {
            output::print_json(&json!({ "url": listener.url() }))?;
        }
        until_interrupted(&project, listener, self.require_token, pool, foreground).await
    }
}

pub(super) async fn until_interrupted(
    project: &Arc<Project>,
    listener: Listener,
    require_token: bool,
    pool: &PgPool,
    Foreground { inspector, interrupted }: &Foreground,
) -> Result<Exit> {
    let name = project.config().project.name.clone();
    note(format_args!("Serving {name} at {} (Ctrl-C stops)", listener.url()));
    let reach = Reach::Project { project, require_token };
    let service = Service { pool, state: &project.state, listener, inspector, reach };
    let served = service.run(async |coordinator| {
        interrupted.run_until_cancelled(background::run(project, coordinator, inspector)).await;
        Ok(Exit::Success)
    });
    served.await
}
