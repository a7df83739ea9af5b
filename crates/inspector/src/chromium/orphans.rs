//! Collects Chromium's helpers when Muster is a container's first process.
//!
//! They outlive their parent by a moment, and so become children of process 1. Where that is no
//! init, each would stay a zombie. Only Chromium's are waited for: the rest have owners.

use std::{fs, time::Duration};

use rustix::process::{Pid, WaitOptions, getpid, waitpgid, waitpid};
use tokio::time::sleep;

/// As the kernel shortens it.
const CRASH_HANDLER: &str = "chrome_crashpad";

const PAUSE: Duration = Duration::from_millis(10);
const HANDLER_LOOKS: usize = 10;
const HANDLER_PAUSE: Duration = Duration::from_millis(100);

/// For a process group whose leader has been waited for, and whose members have been killed.
pub(super) async fn reap(group: Pid) {
    if !getpid().is_init() {
        return;
    }
    while let Ok(reaped) = waitpgid(group, WaitOptions::NOHANG) {
        if reaped.is_none() {
            sleep(PAUSE).await;
        }
    }
    // A crash handler has a group of its own. One that runs on belongs to another browser.
    for _ in 0..HANDLER_LOOKS {
        let is_running =
            |&handler: &Pid| matches!(waitpid(Some(handler), WaitOptions::NOHANG), Ok(None));
        // Not `any`: each check also collects a handler that has quit, so all must be made.
        if crash_handlers().filter(is_running).count() == 0 {
            return;
        }
        sleep(HANDLER_PAUSE).await;
    }
}

fn crash_handlers() -> impl Iterator<Item = Pid> {
    fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| {
        let entry = entry.ok()?;
        let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let name = fs::read_to_string(entry.path().join("comm")).ok()?;
        (name.trim_end() == CRASH_HANDLER).then_some(process)
    })
}
