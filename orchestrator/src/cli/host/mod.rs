//! `muster host`.

mod follow;
mod table;

use std::time::Duration;

use clap::{Args, Subcommand};
use muster_protocol::{JobId, wire::LiveOutput};
use sqlx::PgPool;

use super::{Global, output, remote::Remote, setting::with_database, token};
use crate::{
    config::{Config, Mistake, is_name},
    coordinator::{self, Command},
    error::{Exit, Result},
    report::fleet::{Fleet, HostState, HostStatus},
    store::live_outputs,
};

const POLL: Duration = Duration::from_millis(500);

#[derive(Subcommand)]
pub(super) enum Host {
    /// Show what each host is doing
    List,
    /// Show what a host's commands print, as they run
    Follow(Named),
    /// End a host's jobs now, and give it no more; they start again when it resumes
    Pause(Named),
    /// Give a host no more jobs, and wait until it has finished those that it has
    Drain(Named),
    /// Put a paused or drained host back to work
    Resume(Named),
    /// Issue the token for a host's runner, replacing any earlier one
    Token(Named),
    /// Take a host's token away
    Revoke(Named),
}

#[derive(Args)]
pub(super) struct Named {
    /// The host, as the config names it
    name: String,
}

/// Where the hosts are asked after.
enum Source<'a> {
    Database(&'a PgPool, &'a Config),
    Remote(Remote),
}

impl Host {
    pub(super) fn works_remotely(&self) -> bool {
        !matches!(self, Self::Token(_) | Self::Revoke(_))
    }

    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        match (&self, global.remote()?) {
            (Self::Token(Named { name }), _) => token::issue_for_host(global, name).await,
            (Self::Revoke(Named { name }), _) => token::revoke(global, name, true).await,
            (_, Some(remote)) => self.ask(global, &Source::Remote(remote)).await,
            (_, None) => {
                let config = global.config()?;
                let ask =
                    async |pool: &PgPool| self.ask(global, &Source::Database(pool, &config)).await;
                with_database(&global.state(&config.project.name)?, ask).await
            }
        }?;
        Ok(Exit::Success)
    }

    async fn ask(&self, global: &Global, source: &Source<'_>) -> Result<()> {
        let fleet = match self {
            Self::Follow(Named { name }) => {
                return follow::until_killed(source, name, global.json).await;
            }
            Self::Pause(Named { name }) => source.command(name, Command::Pause).await?,
            Self::Drain(Named { name }) => source.command(name, Command::Drain).await?,
            Self::Resume(Named { name }) => source.command(name, Command::Resume).await?,
            Self::List | Self::Token(_) | Self::Revoke(_) => source.fleet().await?,
        };
        global.print(&fleet, &table::table(&fleet))
    }
}

impl Source<'_> {
    async fn fleet(&self) -> Result<Fleet> {
        match self {
            Self::Database(pool, config) => {
                Ok(Fleet::load(&mut *pool.acquire().await?, config).await?)
            }
            Self::Remote(remote) => remote.json(remote.get("hosts")).await,
        }
    }

    async fn host(&self, name: &str) -> Result<HostStatus> {
        let Fleet { mut hosts } = self.fleet().await?;
        match hosts.iter().position(|host| host.name == name && is_name(name)) {
            Some(index) => Ok(hosts.swap_remove(index)),
            None => Err(Mistake::unknown("host", name, hosts.iter().map(|host| &host.name)).into()),
        }
    }

    async fn output(&self, job: JobId) -> Result<LiveOutput> {
        match self {
            Self::Database(pool, _) => {
                Ok(live_outputs::get(&mut *pool.acquire().await?, job).await?)
            }
            Self::Remote(remote) => remote.json(remote.get(&format!("jobs/{job}/output"))).await,
        }
    }

    /// Gives the host as it is once the command has had its effect.
    async fn command(&self, name: &str, command: Command) -> Result<Fleet> {
        self.host(name).await?;
        match self {
            Self::Database(pool, _) => coordinator::command(pool, name, command).await?,
            Self::Remote(remote) => {
                let route = format!("hosts/{name}/{}", command.as_str());
                remote.bytes(remote.post(&route)).await?;
            }
        }
        let mut notice =
            Some(format!("Waiting for the jobs of {name}. Ctrl-C ends only the wait."));
        loop {
            let host = self.host(name).await?;
            if host.state != HostState::Draining {
                return Ok(Fleet { hosts: vec![host] });
            }
            notice.take().into_iter().for_each(output::note);
            tokio::time::sleep(POLL).await;
        }
    }
}
