//! The background task that sends what is due, syncs pull requests, and polls for changes.

use std::{convert::Infallible, mem, path::Path, sync::Arc, time::Duration};

use sqlx::{PgConnection, PgPool};
use tokio::time::{Instant, sleep};

use super::{
    Error, Result,
    github::{Client, Failure, WRITE_INTERVAL},
    poll,
    sync::Syncer,
};
use crate::{
    engine::trouble::LastTrouble,
    model::config::{Config, GitHub},
    ops::Project,
    store::{github_polls, outbox, pull_requests, side_rounds},
};

const TICK: Duration = Duration::from_millis(200);
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LATER_RETRY: Duration = Duration::from_secs(30);
/// How soon the same trouble is logged again.
const REMINDER: Duration = Duration::from_mins(15);

/// Works whenever the config says to and no other coordinator does.
pub async fn run(project: &Project, pool: &PgPool) -> Infallible {
    let (mut kept, mut trouble, mut logged_at) = (None, LastTrouble::default(), Instant::now());
    loop {
        // Ticks with nothing due succeed between the retries, so only time ends a trouble.
        if logged_at.elapsed() > REMINDER {
            trouble.clear();
        }
        if let Err(error) = tick(&mut kept, project, pool).await
            && let Some(new) = trouble.update(Some(error.to_string()))
        {
            tracing::warn!("pull requests are held up for now: {new}");
            logged_at = Instant::now();
        }
        sleep(TICK).await;
    }
}

async fn tick(kept: &mut Option<Reconciler>, project: &Project, pool: &PgPool) -> Result<()> {
    let config = project.config();
    let (Some(settings), old) = (&config.github, kept.take()) else { return Ok(()) };
    let mut reconciler = match old.filter(|old| old.settings == *settings) {
        Some(reconciler) => reconciler,
        None => Reconciler::new(settings, pool).await?,
    };
    // If the connection has gone, so has the lock, and the next tick starts anew.
    let is_ours = pull_requests::try_lock(&mut reconciler.lock).await?;
    if !mem::replace(&mut reconciler.has_lock, is_ours) {
        // Whoever had it may have written just now.
        reconciler.next_write = Instant::now() + WRITE_INTERVAL;
    }
    let reconciler = kept.insert(reconciler);
    if !is_ours || outbox::is_paused(&mut reconciler.lock).await? {
        return Ok(());
    }
    match reconciler.work(&config, &project.state, pool).await {
        Err(Error::Forge(Failure::Limited(pause))) => {
            outbox::pause(&mut reconciler.lock, pause).await?;
            tracing::warn!("{}", Failure::Limited(pause));
            Ok(())
        }
        worked => worked,
    }
}

/// One request at a time, as GitHub asks.
struct Reconciler {
    settings: GitHub,
    client: Client,
    /// Out of the pool, so that the lock ends with this.
    lock: PgConnection,
    has_lock: bool,
    has_poll_failed: bool,
    next_poll: Instant,
    next_write: Instant,
    /// When to look at the merge queue. News of any pull request may be news of that.
    queue_due: Option<Instant>,
    has_queue_failed: bool,
}

impl Reconciler {
    async fn new(settings: &GitHub, pool: &PgPool) -> Result<Self> {
        Ok(Self {
            settings: settings.clone(),
            client: Client::new(settings)?,
            lock: pool.acquire().await?.detach(),
            has_lock: false,
            has_poll_failed: false,
            next_poll: Instant::now(),
            next_write: Instant::now(),
            queue_due: None,
            has_queue_failed: false,
        })
    }

    async fn work(&mut self, config: &Arc<Config>, state: &Path, pool: &PgPool) -> Result<()> {
        let Self { settings, client, lock: db, .. } = self;
        let syncer = Syncer { config, settings, state, client, pool };
        if Instant::now() >= self.next_write
            && let Some(entry) = outbox::take(db).await?
        {
            let sent = client.deliver(db, &entry).await;
            self.next_write = Instant::now() + WRITE_INTERVAL;
            sent?;
        }
        if let Some(known) = pull_requests::next_due(db).await? {
            let (number, pause) = (known.number, retry_pause(known.reason.is_some()));
            self.queue_due.get_or_insert_with(Instant::now);
            if let Err(error) = syncer.sync(known).await {
                pull_requests::postpone(db, number, pause, &error.to_string()).await?;
                return Err(error);
            }
        }
        if Instant::now() >= self.next_poll {
            let polled = poll::for_news(client, db).await;
            github_polls::note(db, polled.as_ref().err().map(Error::to_string).as_deref()).await?;
            let has_failed = mem::replace(&mut self.has_poll_failed, polled.is_err());
            let longest = if polled.is_ok() { Duration::MAX } else { retry_pause(has_failed) };
            self.next_poll = Instant::now() + settings.poll.min(longest);
            polled?;
            self.queue_due.get_or_insert_with(Instant::now);
        }
        if let Some(ended) = side_rounds::next_ended(db).await? {
            syncer.conclude(ended).await?;
        }
        if self.queue_due.is_some_and(|due| due <= Instant::now()) {
            let synced = syncer.sync_merge_queue().await;
            let has_failed = mem::replace(&mut self.has_queue_failed, synced.is_err());
            self.queue_due = synced.is_err().then(|| Instant::now() + retry_pause(has_failed));
            synced?;
        }
        Ok(())
    }
}

fn retry_pause(has_failed_before: bool) -> Duration {
    if has_failed_before { LATER_RETRY } else { FIRST_RETRY }
}
