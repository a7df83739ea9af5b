//! Pull requests on GitHub.
//!
//! Webhooks and polls only say which pull request to look at. A look asks GitHub how it stands,
//! decides what should follow, and stores that with the writes that tell of it, in one transaction.
//! So nothing depends on the order or the number of events.

mod client;
mod commands;
mod look;
mod messages;
mod payloads;
mod poll;
mod rivals;
mod sender;
pub mod webhook;

use std::{convert::Infallible, mem, time::Duration};

use sqlx::{PgConnection, PgPool};
use tokio::time::{Instant, sleep};

pub use self::client::Failure;
use self::{client::Client, look::Look, payloads::Access};
use crate::{
    config::{Config, GitHub},
    duties::Project,
    error::{Error, Result},
    store::{outbox, pull_requests},
    trouble::LastTrouble,
};

const TICK: Duration = Duration::from_millis(200);
/// GitHub asks for this much between writes.
const WRITE_INTERVAL: Duration = Duration::from_secs(1);
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LATER_RETRY: Duration = Duration::from_secs(30);
/// How soon the same trouble is logged again.
const REMINDER: Duration = Duration::from_mins(15);

/// Talks to GitHub whenever the config says to and no other coordinator does.
pub async fn attend(project: &Project, pool: &PgPool) -> Infallible {
    let (mut liaison, mut trouble, mut logged_at) = (None, LastTrouble::default(), Instant::now());
    loop {
        // Ticks with nothing due succeed between the retries, so only time ends a trouble.
        if logged_at.elapsed() > REMINDER {
            trouble.clear();
        }
        if let Err(error) = tick(&mut liaison, project, pool).await
            && let Some(new) = trouble.update(Some(error.brief()))
        {
            tracing::warn!("pull requests are held up for now: {new}");
            logged_at = Instant::now();
        }
        sleep(TICK).await;
    }
}

/// What `muster doctor` can tell without writing anything.
pub async fn check(settings: &GitHub) -> Result<String, Failure> {
    let Access { permissions } = Client::new(settings)?.get("").await?;
    if permissions.is_some_and(|may| !may.push) {
        return Err(Failure::Transient(format!(
            "the token may only read {}; give it write access",
            settings.repo
        )));
    }
    Ok(format!("the token reaches {}", settings.repo))
}

async fn tick(kept: &mut Option<Liaison>, project: &Project, pool: &PgPool) -> Result<()> {
    let config = project.config();
    let (Some(settings), old) = (&config.github, kept.take()) else { return Ok(()) };
    let mut liaison = match old.filter(|old| old.settings == *settings) {
        Some(liaison) => liaison,
        None => Liaison::new(settings, pool).await?,
    };
    // If the connection has gone, so has the lock, and the next tick starts anew.
    let is_ours = pull_requests::try_lock(&mut liaison.lock).await?;
    if !mem::replace(&mut liaison.has_lock, is_ours) {
        // Whoever had it may have written just now.
        liaison.next_write = Instant::now() + WRITE_INTERVAL;
    }
    let liaison = kept.insert(liaison);
    if !is_ours || outbox::is_paused(&mut liaison.lock).await? {
        return Ok(());
    }
    match liaison.work(project, &config, pool).await {
        Err(Error::GitHub(Failure::Limited(pause))) => {
            outbox::pause(&mut liaison.lock, pause).await?;
            tracing::warn!("{}", Failure::Limited(pause));
            Ok(())
        }
        worked => worked,
    }
}

/// One request at a time, as GitHub asks.
struct Liaison {
    settings: GitHub,
    client: Client,
    /// Out of the pool, so that the lock ends with this.
    lock: PgConnection,
    has_lock: bool,
    has_poll_failed: bool,
    next_poll: Instant,
    next_write: Instant,
}

impl Liaison {
    async fn new(settings: &GitHub, pool: &PgPool) -> Result<Self> {
        let (client, lock, now) =
            (Client::new(settings)?, pool.acquire().await?.detach(), Instant::now());
        Ok(Self {
            settings: settings.clone(),
            client,
            lock,
            has_lock: false,
            has_poll_failed: false,
            next_poll: now,
            next_write: now,
        })
    }

    async fn work(&mut self, project: &Project, config: &Config, pool: &PgPool) -> Result<()> {
        if Instant::now() >= self.next_write
            && let Some(entry) = outbox::take(&mut self.lock).await?
        {
            let sent = sender::send(&self.client, &mut self.lock, &entry).await;
            self.next_write = Instant::now() + WRITE_INTERVAL;
            sent?;
        }
        if let Some(known) = pull_requests::next_due(&mut self.lock).await? {
            let (number, has_failed) = (known.number, known.reason.is_some());
            let look = Look {
                config,
                settings: &self.settings,
                state: &project.state,
                client: &self.client,
                pool,
            };
            if let Err(error) = look.at(known).await {
                let pause = retry_pause(has_failed);
                pull_requests::postpone(&mut self.lock, number, pause, &error.brief()).await?;
                return Err(error);
            }
        }
        if Instant::now() >= self.next_poll {
            let polled = poll::for_news(&self.client, &mut self.lock).await;
            let has_failed = mem::replace(&mut self.has_poll_failed, polled.is_err());
            let longest = if polled.is_ok() { Duration::MAX } else { retry_pause(has_failed) };
            self.next_poll = Instant::now() + self.settings.poll.min(longest);
            polled?;
        }
        Ok(())
    }
}

fn retry_pause(has_failed_before: bool) -> Duration {
    if has_failed_before { LATER_RETRY } else { FIRST_RETRY }
}
