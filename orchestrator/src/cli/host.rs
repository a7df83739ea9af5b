//! `muster host`.

use clap::Subcommand;
use serde_json::json;

use super::{Global, output, setting::with_database};
use crate::{
    config::Mistake,
    error::{Exit, Result},
    store::hosts,
    token,
};

#[derive(Subcommand)]
pub(super) enum Host {
    /// Issue the token for a host's runner, replacing any earlier one
    Token {
        /// The host, as the config names it
        name: String,
    },
}

impl Host {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        let Self::Token { name } = self;
        let config = global.config()?;
        let host = config
            .hosts
            .get(&name)
            .ok_or_else(|| Mistake::unknown("host", &name, config.hosts.keys()))?;
        if host.local {
            let local = config.place.key("hosts").key(&name).key("local");
            let message =
                format!("Muster runs the runner of `{name}` itself, so it needs no token");
            return Err(local
                .mistake(message, "to start its runner yourself, remove `local`")
                .into());
        }

        let token = token::generate();
        let store = async |pool: &sqlx::PgPool| {
            Ok(hosts::set_token(&mut *pool.acquire().await?, &name, &token).await?)
        };
        with_database(&global.state(&config.project.name)?, store).await?;

        output::note(format_args!(
            "On {name}, put this in MUSTER_TOKEN and run `muster-runner --url URL`:"
        ));
        if global.json {
            output::print_json(&json!({ "host": name, "token": token }))?;
        } else {
            output::print(&format!("{token}\n"))?;
        }
        Ok(Exit::Success)
    }
}
