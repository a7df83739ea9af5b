//! Passes the database's wake-ups to whoever waits in this process.

use std::time::Duration;

use sqlx::PgPool;
use tokio::{
    sync::broadcast::{self, error::RecvError},
    time::{Instant, sleep, timeout_at},
};

use crate::store::{
    self,
    wakes::{Listener, Wake},
};

/// How long a wake-up that got lost can go unnoticed.
const POLL_PERIOD: Duration = Duration::from_secs(5);
const RECONNECT_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct Hub(broadcast::Sender<Wake>);

impl Hub {
    pub(super) fn new() -> Self {
        Self(broadcast::Sender::new(1024))
    }

    pub(super) fn waiter(&self, host: Option<&str>) -> Waiter {
        Waiter { host: host.map(str::to_owned), wakes: self.0.subscribe() }
    }

    pub(super) async fn relay(&self, pool: &PgPool) {
        loop {
            let Err(error) = self.listen(pool).await;
            tracing::debug!("not listening for wake-ups: {error}");
            sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn listen(&self, pool: &PgPool) -> store::Result<std::convert::Infallible> {
        let mut listener = Listener::connect(pool).await?;
        // For whatever was sent while nobody listened.
        let mut wake = Wake::All;
        loop {
            self.0.send(wake).ok();
            wake = listener.next().await?;
        }
    }
}

/// Make one before looking at the database, so that no change slips in between.
pub struct Waiter {
    /// With none, only wake-ups for everyone count.
    host: Option<String>,
    wakes: broadcast::Receiver<Wake>,
}

impl Waiter {
    /// Waits until it is worth looking again. False once the deadline has passed.
    pub async fn wait(&mut self, deadline: Instant) -> bool {
        let woken = async {
            loop {
                match self.wakes.recv().await {
                    Ok(Wake::Host(host)) if self.host.as_ref() != Some(&host) => {}
                    Ok(_) | Err(RecvError::Lagged(_)) => break,
                    Err(RecvError::Closed) => std::future::pending().await,
                }
            }
        };
        timeout_at(deadline.min(Instant::now() + POLL_PERIOD), woken).await.ok();
        // The look that follows covers every wake-up that has arrived by now.
        self.wakes = self.wakes.resubscribe();
        Instant::now() < deadline
    }
}
