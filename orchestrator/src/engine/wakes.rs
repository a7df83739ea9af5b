//! Passes the database's wake-ups to whoever waits in this process.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use parking_lot::Mutex;
use sqlx::PgPool;
use tokio::{
    sync::watch::{Receiver, Sender},
    time::{Instant, sleep, sleep_until},
};

use crate::store::{
    self,
    wakes::{Listener, Wake},
};

/// How long a wake-up that got lost can go unnoticed.
const POLL_PERIOD: Duration = Duration::from_secs(5);
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

/// A channel for each host, so that the end of a job does not stir the whole fleet.
#[derive(Default)]
pub(super) struct Hub {
    all: Sender<()>,
    hosts: Mutex<HashMap<String, Sender<()>>>,
}

impl Hub {
    /// With no host, only wake-ups for everyone count.
    pub(super) fn waiter(&self, host: Option<&str>) -> Waiter {
        let all = self.all.subscribe();
        let own = host.map(|host| self.hosts.lock().entry(host.into()).or_default().subscribe());
        Waiter { own: own.unwrap_or_else(|| all.clone()), all }
    }

    pub(super) async fn relay(&self, pool: &PgPool) {
        loop {
            let Err(error) = self.listen(pool).await;
            tracing::debug!("not listening for wake-ups: {error}");
            sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn listen(&self, pool: &PgPool) -> store::Result<Infallible> {
        let mut listener = Listener::connect(pool).await?;
        // For whatever was sent while nobody listened.
        self.all.send_replace(());
        loop {
            self.pass_on(&listener.next().await?);
        }
    }

    pub(super) fn pass_on(&self, wake: &Wake) {
        match wake {
            Wake::All => self.all.send_replace(()),
            Wake::Host(host) => _ = self.hosts.lock().get(host).map(|own| own.send_replace(())),
        }
    }
}

/// Make one before looking at the database, so that no change slips in between.
pub struct Waiter {
    all: Receiver<()>,
    own: Receiver<()>,
}

impl Waiter {
    /// Waits until it is worth looking again. False once the deadline has passed.
    pub async fn wait(&mut self, deadline: Instant) -> bool {
        tokio::select! {
            Ok(()) = self.all.changed() => {}
            Ok(()) = self.own.changed() => {}
            () = sleep_until(deadline.min(Instant::now() + POLL_PERIOD)) => {}
        }
        // The query that follows covers every wake-up that has arrived by now.
        self.all.mark_unchanged();
        self.own.mark_unchanged();
        Instant::now() < deadline
    }
}
