//! A child process that cannot outlive its test.

use std::{
    fs,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

/// Only a hang takes this long, however loaded the machine is.
pub const DEADLINE: Duration = Duration::from_mins(5);

const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Leads a process group of its own, as a command in a terminal does.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().expect("a temporary file"));
        command.stdin(Stdio::null()).process_group(0);
        command.stdout(stdout.reopen().expect("a file")).stderr(stderr.reopen().expect("a file"));
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self { child, stdout, stderr }
    }

    pub fn id(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> Vec<u8> {
        fs::read(&self.stdout).expect("readable output")
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).expect("readable output")).into_owned()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().expect("our own child").is_some()
    }

    /// Waits for its exit code. There is none if a signal ended it.
    pub fn wait(&mut self) -> Option<i32> {
        let status = poll(|| self.child.try_wait().expect("our own child"));
        status.unwrap_or_else(|| panic!("the process never ended:\n{}", self.stderr())).code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Asked first, so that it ends what it has started.
        if let Ok(None) = self.child.try_wait() {
            kill_process(self.id(), Signal::TERM).ok();
            poll(|| self.child.try_wait().transpose());
            self.child.kill().ok();
            self.child.wait().ok();
        }
        if thread::panicking() {
            eprintln!("--- standard error of process {}\n{}", self.child.id(), self.stderr());
        }
    }
}

/// Looks until there is something to see, or the deadline has passed.
pub fn poll<T>(mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        let before = started.elapsed();
        let seen = look();
        let waited = started.elapsed();
        if seen.is_some() || waited >= DEADLINE {
            return seen;
        }
        // A short wait is overshot by little, and a costly look leaves time for what it awaits.
        thread::sleep((waited / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE).max(waited - before));
    }
}
