//! `muster token`, and the tokens of hosts.

use clap::{
    Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use muster_protocol::Role;
use serde_json::{Value, json};

use super::{Global, output, setting::with_database};
use crate::{
    config::{Config, Mistake, is_name},
    error::{Exit, Result},
    store::tokens::{self, Holder},
    token,
};

#[derive(Subcommand)]
pub(super) enum Token {
    /// Issue a token for a person or a program, replacing any earlier one of that name
    Issue {
        /// Whose it is
        name: String,
        /// A viewer reads; an operator also starts and cancels rounds, and pauses hosts
        #[arg(long, default_value = "viewer",
              value_parser = PossibleValuesParser::new(["viewer", "operator"]).try_map(|role| role.parse::<Role>()))]
        role: Role,
    },
    /// Take a person's or a program's token away
    Revoke {
        /// Whose it is
        name: String,
    },
    /// Show who has a token, hosts included
    List,
}

impl Token {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        match self {
            Self::Issue { name, .. } if !is_name(&name) => {
                let remedy = "use letters, digits, `.`, `_` and `-`";
                Err(Mistake::new(format!("`{name}` is not a valid name"), remedy).into())
            }
            Self::Issue { name, role } => {
                let token = issue(global, &global.config()?, &name, role).await?;
                output::note(
                    "This is shown only once. It goes in MUSTER_TOKEN, or into the dashboard's login:",
                );
                show(global, json!({ "name": name, "role": role, "token": token }), &token)
            }
            Self::Revoke { name } => revoke(global, &name, false).await,
            Self::List => list(global).await,
        }?;
        Ok(Exit::Success)
    }
}

pub(super) async fn issue_for_host(global: &Global, name: &str) -> Result<()> {
    let config = global.config()?;
    let runners = config.runners();
    let Some(host) = runners.get(name) else {
        let names: Vec<String> = runners.into_keys().map(Into::into).collect();
        return Err(Mistake::unknown("host", name, &names).into());
    };
    if host.local {
        let local = config.place.key("hosts").key(name).key("local");
        let message = format!("Muster runs the runner of `{name}` itself, so it needs no token");
        return Err(local.mistake(message, "to start its runner yourself, remove `local`").into());
    }
    let token = issue(global, &config, name, Role::Host).await?;
    output::note(format_args!(
        "On {name}, put this in MUSTER_TOKEN and run `muster-runner --url URL`:"
    ));
    show(global, json!({ "host": name, "token": token }), &token)
}

async fn issue(global: &Global, config: &Config, name: &str, role: Role) -> Result<String> {
    let token = token::generate();
    let store = async |pool: &sqlx::PgPool| {
        Ok(tokens::insert(&mut *pool.acquire().await?, name, role, &token).await?)
    };
    with_database(&global.state(&config.project.name)?, store).await.map(|()| token)
}

/// A host need not be in the config any more.
pub(super) async fn revoke(global: &Global, name: &str, of_host: bool) -> Result<()> {
    let revoked = global.with_stored(async |pool| {
        Ok(tokens::delete(&mut *pool.acquire().await?, name, of_host).await?)
    });
    if !revoked.await? {
        let remedy = match of_host {
            true => "`muster token list` shows who has one",
            false => {
                "`muster token list` shows who has one; a host's goes with `muster host revoke`"
            }
        };
        return Err(Mistake::new(format!("`{name}` has no such token"), remedy).into());
    }
    show(global, json!({ "revoked": name }), &format!("The token of {name} is revoked."))
}

async fn list(global: &Global) -> Result<()> {
    let holders =
        global.with_stored(async |pool| Ok(tokens::holders(&mut *pool.acquire().await?).await?));
    let holders = holders.await?;
    let rows = holders.iter().map(|Holder { name, role, created_at }| {
        format!("\n{role:8}  {}  {name}", created_at.format("%F"))
    });
    let table = format!("ROLE      ISSUED      NAME{}", rows.collect::<String>());
    show(global, json!({ "tokens": holders }), &table)
}

fn show(global: &Global, document: Value, text: &str) -> Result<()> {
    global.print(&document, &format!("{text}\n"))
}
