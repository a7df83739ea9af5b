//! A command's processes: its process group, and those that left the group but carry its tag.

use std::{
    io,
    time::{Duration, Instant},
};

use rustix::process::{self, Pid, Signal};
use tokio::{
    process::{Child, Command},
    time::sleep,
};

use super::{Tag, platform};
use crate::runtime::blocking;

/// How long processes have to be gone after each signal.
const GRACE: Duration = Duration::from_secs(1);
const CHECK_INTERVAL: Duration = Duration::from_millis(10);

pub struct ProcessTree {
    pub leader: Child,
    /// Absent once the group is no longer this tree's to end.
    group: Option<Pid>,
    tag: Tag,
    born: Instant,
}

impl ProcessTree {
    pub fn spawn(mut command: Command, tag: Tag) -> io::Result<Self> {
        let born = Instant::now();
        let leader = command.env(tag.to_string(), "1").process_group(0).spawn()?;
        let group = leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
        #[cfg(target_os = "linux")]
        if let Some(leader) = group {
            platform::set_limit_tag(leader, tag);
        }
        Ok(Self { leader, group, tag, born })
    }

    pub fn spare(mut self) {
        self.group = None;
    }

    pub async fn end(mut self) {
        let (group, tag) = (self.group, self.tag);
        let origin = group.map(|leader| (leader, self.born));
        // Until the leader is reaped, its group lives on.
        end(group, tag, origin, || drop(self.leader.try_wait())).await;
        self.group = None;
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            let _ = process::kill_process_group(group, Signal::KILL);
        }
    }
}

pub async fn end_tagged(tag: Tag) {
    end(None, tag, None, || ()).await;
}

/// Asks once, insists after the grace, and returns as soon as nobody is left.
async fn end(group: Option<Pid>, tag: Tag, origin: Option<(Pid, Instant)>, mut reap: impl FnMut()) {
    let start = Instant::now();
    let mut signal = Some(Signal::TERM);
    while start.elapsed() < 2 * GRACE || signal != Some(Signal::KILL) {
        if signal.is_none() && start.elapsed() >= GRACE {
            signal = Some(Signal::KILL);
        }
        reap();
        if !blocking(move || reach(group, tag, origin, signal)).await {
            return;
        }
        signal = signal.filter(|signal| *signal == Signal::KILL);
        sleep(CHECK_INTERVAL).await;
    }
}

/// Sends `signal`, if there is one, and says whether any process was there to get it.
fn reach(
    group: Option<Pid>,
    tag: Tag,
    origin: Option<(Pid, Instant)>,
    signal: Option<Signal>,
) -> bool {
    let group_lives = group.is_some_and(|group| match signal {
        Some(signal) => process::kill_process_group(group, signal).is_ok(),
        None => process::test_kill_process_group(group).is_ok(),
    });
    let tagged = platform::tagged(tag, origin);
    if let Some(signal) = signal {
        for &pid in tagged.iter().filter(|&&pid| process::getpgid(Some(pid)).ok() != group) {
            let _ = process::kill_process(pid, signal);
        }
    }
    group_lives || !tagged.is_empty()
}
