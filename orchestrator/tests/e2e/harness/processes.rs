//! Signals the processes that a test started, and finds out which of them are left.

use std::collections::HashMap;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use sysinfo::{ProcessRefreshKind, ProcessStatus, RefreshKind, System};

use super::{Process, Project, read_if_there};
use crate::support::process::poll;

impl Process {
    /// Signals its whole process group, as a terminal does.
    pub fn press_ctrl_c(&self) {
        kill_process_group(self.id(), Signal::INT).unwrap();
    }

    /// Gives it no chance to clean up.
    pub fn crash(mut self) {
        kill_process(self.id(), Signal::KILL).unwrap();
        assert_eq!(self.wait(), None);
    }

    /// Holds it still, with its connections open, until the result is dropped.
    pub fn freeze(&self) -> Frozen<'_> {
        kill_process(self.id(), Signal::STOP).unwrap();
        Frozen(self)
    }
}

pub struct Frozen<'a>(&'a Process);

impl Drop for Frozen<'_> {
    fn drop(&mut self) {
        kill_process(self.0.id(), Signal::CONT).ok();
    }
}

impl Project {
    /// The main process of the private cluster, unless that has shut down.
    pub fn postmaster(&self) -> Option<Pid> {
        assert!(self.has_private_cluster(), "this project is on the shared server");
        let file = read_if_there(&self.path("state/postgres/data/postmaster.pid"))?;
        Pid::from_raw(file.lines().next()?.parse().unwrap())
    }

    pub fn crash_postmaster(&self) {
        kill_process(self.postmaster().unwrap(), Signal::KILL).unwrap();
    }

    /// The processes that have run `hold.sh NAME`.
    pub fn holders(&self, name: &str) -> Vec<Pid> {
        self.notes(name).iter().map(|id| Pid::from_raw(id.parse().unwrap()).unwrap()).collect()
    }
}

/// The names of some processes by their ids, as of one moment.
#[derive(Debug)]
pub struct Census(HashMap<sysinfo::Pid, String>);

impl Census {
    /// These processes and all their descendants.
    #[track_caller]
    pub fn of(roots: impl IntoIterator<Item = Pid>) -> Self {
        let roots: Vec<_> =
            roots.into_iter().map(|id| sysinfo::Pid::from_u32(id.as_raw_pid() as u32)).collect();
        assert!(!roots.is_empty(), "a census of nobody would prove nothing");
        let system = system();
        let is_ours = |id: sysinfo::Pid| {
            let parent = |id: &sysinfo::Pid| system.process(*id)?.parent().filter(|up| up != id);
            std::iter::successors(Some(id), parent).any(|ancestor| roots.contains(&ancestor))
        };
        let ours = system.processes().iter().filter(|(id, _)| is_ours(**id));
        Self(
            ours.map(|(id, process)| (*id, process.name().to_string_lossy().to_lowercase()))
                .collect(),
        )
    }

    pub fn includes(&self, part_of_name: &str) -> bool {
        self.0.values().any(|name| name.contains(part_of_name))
    }

    #[track_caller]
    pub fn named(mut self, part_of_name: &str) -> Self {
        assert!(self.includes(part_of_name), "{self:?}");
        self.0.retain(|_, name| name.contains(part_of_name));
        self
    }

    /// A process that was killed takes a moment to go, and one that is only unreaped has ended.
    #[track_caller]
    pub fn assert_ended(mut self) {
        poll(|| {
            let system = system();
            let runs = |process: &sysinfo::Process| process.status() != ProcessStatus::Zombie;
            self.0.retain(|id, _| system.process(*id).is_some_and(runs));
            self.0.is_empty().then_some(())
        });
        assert!(self.0.is_empty(), "left behind: {:?}", self.0);
    }
}

fn system() -> System {
    let processes = ProcessRefreshKind::nothing().without_tasks();
    System::new_with_specifics(RefreshKind::nothing().with_processes(processes)).unwrap()
}
