//! Notices when the machine has slept, or the runner has been stopped, in the middle of some work.

use std::{
    pin::pin,
    time::{Duration, Instant, SystemTime},
};

use humantime::format_duration;
use muster_protocol::evidence::Ending;
use tokio::time::timeout;

const TICK: Duration = Duration::from_secs(1);

/// How long the runner was not running.
#[derive(Clone, Copy)]
pub struct Suspended(Duration);

/// A gap under `shortest` is put down to a busy machine.
pub async fn during<T>(shortest: Duration, work: impl Future<Output = T>) -> (T, Suspended) {
    let (mut work, mut slept) = (pin!(work), Duration::ZERO);
    loop {
        let (steady, wall) = (Instant::now(), SystemTime::now());
        let tick = timeout(TICK, &mut work).await;
        // The steady clock stands still in a suspended machine, and the wall clock can be set back.
        let gap = steady.elapsed().max(wall.elapsed().unwrap_or_default()).saturating_sub(TICK);
        if gap >= shortest {
            slept += gap;
        }
        if let Ok(done) = tick {
            return (done, Suspended(slept));
        }
    }
}

impl Suspended {
    /// Timers run out and connections die in a sleep, so a failure after one proves nothing.
    pub fn excuse(self, ending: &mut Ending) {
        if let Ending::Failed { reason } = ending
            && !self.0.is_zero()
        {
            let slept = format_duration(Duration::from_secs(self.0.as_secs().max(1)));
            *ending = Ending::Error { reason: format!("{reason}, but the host slept for {slept}") };
        }
    }
}
