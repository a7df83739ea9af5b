//! Finds a command's descendants by their environment, wherever they have moved to.

use std::{
    collections::HashSet,
    fs, thread,
    time::{Duration, Instant},
};

use rustix::process::Pid;

use crate::files;

/// Too short a time for process ids to go all the way round.
const BRIEF: Duration = Duration::from_secs(1);
const MAX_PASSES: usize = 8;
const EXEC_PAUSE: Duration = Duration::from_millis(5);

/// The live processes with a variable whose name starts with `tag`. If they all descend from one
/// process, `origin` is that process and its time of birth.
pub fn tagged(tag: &str, origin: Option<(Pid, Instant)>) -> Vec<Pid> {
    let floor = origin.and_then(lowest_descendant).unwrap_or(0);
    let (mut examined, mut found) = (HashSet::new(), Vec::new());

    // A process may fork and exit between being listed and being read, so list until none is new.
    for _ in 0..MAX_PASSES {
        let new: Vec<_> = pids().filter(|pid| *pid >= floor && !examined.contains(pid)).collect();
        if new.is_empty() {
            break;
        }
        let mut is_any_starting = false;
        for pid in new {
            let environment = fs::read(format!("/proc/{pid}/environ"));
            // The environment is empty in the middle of `exec`. It is also empty for zombies and
            // kernel threads, but those have no program.
            if environment.as_ref().is_ok_and(Vec::is_empty)
                && fs::read_link(format!("/proc/{pid}/exe")).is_ok()
            {
                is_any_starting = true;
                continue;
            }
            examined.insert(pid);
            let environment = environment.unwrap_or_default();
            if environment.split(|byte| *byte == 0).any(|entry| entry.starts_with(tag.as_bytes())) {
                found.extend(Pid::from_raw(pid));
            }
        }
        if is_any_starting {
            thread::sleep(EXEC_PAUSE);
        }
    }
    found
}

/// Ids rise until they wrap, so a brief command need not pay for a look at every process.
fn lowest_descendant((leader, born): (Pid, Instant)) -> Option<i32> {
    let leader = leader.as_raw_nonzero().get();
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    let latest: i32 = load.split_whitespace().next_back()?.parse().ok()?;
    (born.elapsed() < BRIEF && latest >= leader).then_some(leader)
}

fn pids() -> impl Iterator<Item = i32> {
    files::children("/proc".as_ref()).filter_map(|path| path.file_name()?.to_str()?.parse().ok())
}
