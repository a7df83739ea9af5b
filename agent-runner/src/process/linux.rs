//! Finds a command's descendants in `/proc`.

use std::{
    collections::HashSet,
    fs,
    ops::RangeInclusive,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit, test_kill_process};

use super::Tag;
use crate::files;

/// Too short a time for process ids to go all the way round.
const BRIEF: Duration = Duration::from_secs(1);
const MAX_PASSES: u32 = 8;
/// It doubles with each pass. Most often another job's command is the one that is starting.
const FIRST_EXEC_PAUSE: Duration = Duration::from_micros(150);
/// To try this many ids takes no longer than to list `/proc`.
const FEW_IDS: i32 = 64;

/// Puts the tag into the limit on file locks, which is inherited and which Linux does not enforce.
///
/// The environment alone is not enough: `env -i` clears it, and servers such as nginx overwrite it
/// with their title. This alone is not either, since it comes a moment after the start.
pub fn set_limit_tag(leader: Pid, tag: Tag) {
    let limit = Rlimit { current: Some(tag.number()), ..getrlimit(Resource::Locks) };
    let _ = prlimit(Some(leader), Resource::Locks, limit);
}

/// The live processes with the tag. If they all descend from one process, `origin` is that process
/// and its time of birth.
pub fn tagged(tag: Tag, origin: Option<(Pid, Instant)>) -> Vec<Pid> {
    let (name, mut examined, mut found) = (tag.to_string(), HashSet::new(), Vec::new());

    // A process may fork and exit between being listed and being read, so list until none is new.
    for pass in 0..MAX_PASSES {
        let mut new = candidates(origin);
        new.retain(|pid| !examined.contains(pid));
        if new.is_empty() {
            break;
        }
        let mut is_any_starting = false;
        for pid in new {
            let has_limit_tag =
                limit_tag_of(pid).is_some_and(|number| tag.covers(number)) && is_live(pid);
            let Some(is_tagged) =
                has_limit_tag.then_some(true).or_else(|| has_variable(pid, &name))
            else {
                is_any_starting = true;
                continue;
            };
            examined.insert(pid);
            found.extend(Pid::from_raw(pid).filter(|_| is_tagged && !is_thread(pid)));
        }
        if is_any_starting {
            thread::sleep(FIRST_EXEC_PAUSE * (1 << pass));
        }
    }
    found
}

fn limit_tag_of(pid: i32) -> Option<u64> {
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

/// Ids rise until they wrap, so a brief command need not pay for a scan of every process.
fn candidates(origin: Option<(Pid, Instant)>) -> Vec<i32> {
    let listed = || files::children("/proc".as_ref()).filter_map(|path| id_in(&path));
    let Some(ids) = origin.and_then(ids_since) else { return listed().collect() };
    if ids.end() - ids.start() < FEW_IDS {
        let in_use = ids.clone().filter(|id| is_in_use(*id)).collect();
        // Or else one of them may have forked, and been gone before its turn.
        if origin.and_then(ids_since).as_ref() == Some(&ids) {
            return in_use;
        }
    }
    listed().filter(|id| id >= ids.start()).collect()
}

fn ids_since((leader, born): (Pid, Instant)) -> Option<RangeInclusive<i32>> {
    let leader = leader.as_raw_nonzero().get();
    let load = fs::read_to_string("/proc/loadavg").ok()?;
    let latest: i32 = load.split_whitespace().next_back()?.parse().ok()?;
    (born.elapsed() < BRIEF && latest >= leader).then_some(leader..=latest)
}

/// By a process or a thread.
fn is_in_use(id: i32) -> bool {
    Pid::from_raw(id).is_some_and(|pid| test_kill_process(pid).is_ok())
}

/// A signal for a thread goes to its process, which would then get several.
fn is_thread(id: i32) -> bool {
    let status = fs::read(format!("/proc/{id}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let process = status.lines().find_map(|line| line.strip_prefix("Tgid:"));
    process.is_some_and(|process| process.trim() != id.to_string())
}

fn id_in(path: &Path) -> Option<i32> {
    path.file_name()?.to_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_is_told_from_its_process() {
        let own_id = || id_in(&fs::read_link("/proc/thread-self").unwrap()).unwrap();

        assert!(thread::spawn(move || is_in_use(own_id()) && is_thread(own_id())).join().unwrap());
        assert!(!is_thread(std::process::id().cast_signed()));
    }
}
