//! Finds a command's descendants in `/proc`.

use std::{
    collections::HashSet,
    fs, thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

use super::Tag;
use crate::files;

/// Too short a time for process ids to go all the way round.
const BRIEF: Duration = Duration::from_secs(1);
const MAX_PASSES: usize = 8;
const EXEC_PAUSE: Duration = Duration::from_millis(5);

/// Puts the tag into the limit on file locks, which is inherited and which Linux does not enforce.
///
/// The environment alone is not enough: `env -i` clears it, and servers such as nginx overwrite it
/// with their title. This alone is not either, since it comes a moment after the start.
pub fn brand(leader: Pid, tag: Tag) {
    let limit = Rlimit { current: Some(tag.number()), ..getrlimit(Resource::Locks) };
    let _ = prlimit(Some(leader), Resource::Locks, limit);
}

/// The live processes with the tag. If they all descend from one process, `origin` is that process
/// and its time of birth.
pub fn tagged(tag: Tag, origin: Option<(Pid, Instant)>) -> Vec<Pid> {
    let floor = origin.and_then(lowest_descendant).unwrap_or(0);
    let (name, mut examined, mut found) = (tag.to_string(), HashSet::new(), Vec::new());

    // A process may fork and exit between being listed and being read, so list until none is new.
    for _ in 0..MAX_PASSES {
        let new: Vec<_> = pids().filter(|pid| *pid >= floor && !examined.contains(pid)).collect();
        if new.is_empty() {
            break;
        }
        let mut is_any_starting = false;
        for pid in new {
            let is_branded = brand_of(pid).is_some_and(|brand| tag.covers(brand)) && is_live(pid);
            let Some(is_tagged) = is_branded.then_some(true).or_else(|| has_variable(pid, &name))
            else {
                is_any_starting = true;
                continue;
            };
            examined.insert(pid);
            found.extend(Pid::from_raw(pid).filter(|_| is_tagged));
        }
        if is_any_starting {
            thread::sleep(EXEC_PAUSE);
        }
    }
    found
}

fn brand_of(pid: i32) -> Option<u64> {
    let limits = fs::read_to_string(format!("/proc/{pid}/limits")).ok()?;
    let (_, values) = limits.split_once("Max file locks")?;
    values.split_whitespace().next()?.parse().ok()
}

fn is_live(pid: i32) -> bool {
    let stat = fs::read(format!("/proc/{pid}/stat")).unwrap_or_default();
    // The state follows the name, which is in parentheses and may hold anything.
    let state = stat.iter().rposition(|byte| *byte == b')').and_then(|end| stat.get(end + 2));
    state.is_some_and(|state| *state != b'Z')
}

/// `None` in the middle of `exec`, when it cannot be told.
fn has_variable(pid: i32, start_of_name: &str) -> Option<bool> {
    let Ok(environment) = fs::read(format!("/proc/{pid}/environ")) else { return Some(false) };
    // It is also empty for zombies and kernel threads, but those have no program.
    if environment.is_empty() && fs::read_link(format!("/proc/{pid}/exe")).is_ok() {
        return None;
    }
    let mut entries = environment.split(|byte| *byte == 0);
    Some(entries.any(|entry| entry.starts_with(start_of_name.as_bytes())))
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
