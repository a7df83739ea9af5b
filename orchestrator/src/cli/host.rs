//! `muster host`.

use std::time::Duration;

use clap::Subcommand;
use muster_protocol::{Commit, prose::plain};
use serde_json::json;
use sqlx::PgPool;

use super::{Global, output, setting::with_database};
use crate::{
    config::{Config, Mistake},
    coordinator::{self, Pause},
    error::{Exit, Result},
    report::fleet::{Fleet, HostState, HostStatus},
    store::tokens,
    token,
};

const DRAIN_POLL: Duration = Duration::from_millis(500);

#[derive(Subcommand)]
pub(super) enum Host {
    /// Show what each host is doing
    List,
    /// Issue the token for a host's runner, replacing any earlier one
    Token(Named),
    /// End a host's jobs now, and give it no more; they start again when it resumes
    Pause(Named),
    /// Give a host no more jobs, and wait until it has finished those that it has
    Drain(Named),
    /// Put a paused or drained host back to work
    Resume(Named),
}

#[derive(clap::Args)]
pub(super) struct Named {
    /// The host, as the config names it
    name: String,
}

impl Host {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        let config = global.config()?;
        let name = self.name(&config)?;
        with_database(&global.state(&config.project.name)?, async |pool| {
            match &self {
                Self::List => {}
                Self::Token(Named { name }) => return token(global, &config, pool, name).await,
                Self::Pause(Named { name }) => coordinator::pause(pool, name, Pause::Now).await?,
                Self::Drain(Named { name }) => drain(pool, &config, name).await?,
                Self::Resume(Named { name }) => coordinator::resume(pool, name).await?,
            }
            let mut fleet = Fleet::load(&mut *pool.acquire().await?, &config).await?;
            fleet.hosts.retain(|host| name.is_none_or(|name| host.name == name));
            if global.json { output::print_json(&fleet) } else { output::print(&table(&fleet)) }
        })
        .await?;
        Ok(Exit::Success)
    }

    fn name(&self, config: &Config) -> Result<Option<&str>, Mistake> {
        let (Self::Token(host) | Self::Pause(host) | Self::Drain(host) | Self::Resume(host)) = self
        else {
            return Ok(None);
        };
        let runners = config.runners();
        if !runners.contains_key(&*host.name) {
            let names: Vec<String> = runners.into_keys().map(Into::into).collect();
            return Err(Mistake::unknown("host", &host.name, names.iter()));
        }
        Ok(Some(&host.name))
    }
}

async fn token(global: &Global, config: &Config, pool: &PgPool, name: &str) -> Result<()> {
    if config.runners()[name].local {
        let local = config.place.key("hosts").key(name).key("local");
        let message = format!("Muster runs the runner of `{name}` itself, so it needs no token");
        return Err(local.mistake(message, "to start its runner yourself, remove `local`").into());
    }
    let token = token::generate();
    tokens::set_token(&mut *pool.acquire().await?, name, &token).await?;

    output::note(format_args!(
        "On {name}, put this in MUSTER_TOKEN and run `muster-runner --url URL`:"
    ));
    if global.json {
        output::print_json(&json!({ "host": name, "token": token }))
    } else {
        output::print(&format!("{token}\n"))
    }
}

async fn drain(pool: &PgPool, config: &Config, name: &str) -> Result<()> {
    coordinator::pause(pool, name, Pause::Drained).await?;
    let mut notice = Some(format!("Waiting for the jobs of {name}. Ctrl-C ends only the wait."));
    loop {
        let Fleet { hosts } = Fleet::load(&mut *pool.acquire().await?, config).await?;
        if !hosts.iter().any(|host| host.name == name && host.state == HostState::Draining) {
            return Ok(());
        }
        notice.take().into_iter().for_each(output::note);
        tokio::time::sleep(DRAIN_POLL).await;
    }
}

fn table(Fleet { hosts }: &Fleet) -> String {
    let width = hosts.iter().map(|host| host.name.len()).fold("HOST".len(), usize::max);
    let row = |[host, state, commit, seen, doing]: [&str; 5]| {
        format!("{host:width$}  {state:8}  {commit:7}  {seen:20}  {doing}").trim_end().to_owned()
            + "\n"
    };
    let rows = hosts.iter().map(|host| {
        let commit = host.commit.as_deref().map_or("-", Commit::abbreviate);
        let seen = host.seen_at.map(|at| humantime::format_rfc3339_seconds(at.into()).to_string());
        row([
            &host.name,
            host.state.as_str(),
            commit,
            seen.as_deref().unwrap_or("never"),
            &doing(host),
        ])
    });
    row(["HOST", "STATE", "COMMIT", "LAST SEEN", "DOING"]) + &rows.collect::<String>()
}

fn doing(host: &HostStatus) -> String {
    let jobs = host.jobs.iter().map(|job| {
        let variant = job.variant.as_ref().map(|name| format!(" as {name}")).unwrap_or_default();
        format!("{}{variant} in round {}", job.scenario, job.round)
    });
    let sickness = host.sickness.clone().filter(|_| host.jobs.is_empty());
    plain(&jobs.chain(sickness).collect::<Vec<_>>().join(", "))
}
