//! Starting, adopting and stopping the server. Callers hold the gate.
//!
//! The postmaster inherits a lock on the data folder and passes it on to all its children, so the
//! lock is free exactly when none of them is left. A process id cannot tell that: it may have been
//! reused, belong to a zombie, or have come with a copy of the folder.

use std::{
    fs::{self, File},
    io::ErrorKind,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};

use super::{
    account::Account,
    binaries::{Binaries, MINIMUM_VERSION, Search},
    data,
    error::{Error, cannot, ignore},
    lock, log,
    socket::{self, Socket},
    wait,
};

/// Leaves time to replay the write-ahead log after a crash.
const START_LIMIT: Duration = Duration::from_mins(5);
/// For each of the two ways to stop.
const STOP_LIMIT: Duration = Duration::from_mins(1);

const PID_FILE: &str = "postmaster.pid";

/// Given on the command line, where they override the files in the data folder.
const SETTINGS: [&str; 10] = [
    "fsync=on",
    "full_page_writes=on",
    // The usual sizes, which `initdb` shrinks along with the segments.
    "min_wal_size=80MB",
    "max_wal_size=1GB",
    "listen_addresses=",
    "unix_socket_directories=.",
    "unix_socket_permissions=0700",
    // Each concurrent command brings a pool of its own.
    "max_connections=200",
    // With these two a healthy server logs nothing, and a failed query's text is never logged.
    "log_min_messages=log",
    "log_checkpoints=off",
];

#[derive(Debug)]
pub(super) struct Server {
    folder: PathBuf,
    data: PathBuf,
    log: PathBuf,
    socket: Socket,
    search: Search,
}

enum State {
    /// No process of the server is left.
    Down,
    /// The postmaster takes connections.
    Ready(Pid),
    /// The postmaster is starting, recovering or stopping.
    Changing(Pid),
    /// The postmaster runs, but someone has removed its socket.
    Unreachable(Pid),
    /// There are processes but no known postmaster: it has only just begun, or it has died and
    /// its children are still exiting.
    Headless,
}

impl Server {
    pub(super) fn new(folder: &Path, search: Search) -> Result<Self, Error> {
        let data = folder.join("data");
        let socket = Socket::in_folder(&data)?;
        Ok(Self { folder: folder.to_owned(), data, log: folder.join("server.log"), socket, search })
    }

    pub(super) fn socket_folder(&self) -> PathBuf {
        self.socket.folder()
    }

    pub(super) fn ensure_running(&self) -> Result<(), Error> {
        self.socket.ensure_reachable()?;
        log::trim(&self.log).map_err(cannot("write", &self.log))?;
        let mut started = false;
        let ready = wait::until(START_LIMIT, || {
            match self.state()? {
                State::Ready(_) => return Ok(true),
                State::Changing(_) | State::Headless => {}
                State::Unreachable(_) => self.stop()?,
                State::Down if started => {
                    return Err(Error::Exited {
                        log: self.log.clone(),
                        tail: log::tail(&self.log),
                    });
                }
                State::Down => {
                    self.start()?;
                    started = true;
                }
            }
            Ok(false)
        })?;
        if ready { Ok(()) } else { Err(self.stuck("start", START_LIMIT)) }
    }

    /// Asks for a fast shutdown, and failing that an immediate one. Neither loses a commit.
    pub(super) fn stop(&self) -> Result<(), Error> {
        if self.stop_with(Signal::INT)? || self.stop_with(Signal::QUIT)? {
            return Ok(());
        }
        Err(self.stuck("stop", 2 * STOP_LIMIT))
    }

    fn stop_with(&self, signal: Signal) -> Result<bool, Error> {
        self.socket.ensure_reachable()?;
        let mut sent = false;
        wait::until(STOP_LIMIT, || {
            if sent {
                return Ok(!lock::is_held(&self.data)?);
            }
            match self.state()? {
                State::Down => return Ok(true),
                State::Headless => {}
                State::Ready(pid) | State::Changing(pid) | State::Unreachable(pid) => {
                    sent = kill_process(pid, signal).is_ok();
                }
            }
            Ok(false)
        })
    }

    fn state(&self) -> Result<State, Error> {
        if !lock::is_held(&self.data)? {
            return Ok(State::Down);
        }
        let Some((pid, ready)) = self.read_pid_file() else { return Ok(State::Headless) };
        if !ready {
            // Knocking now would make the server log a refusal.
            return Ok(State::Changing(pid));
        }
        // Only the postmaster keeps the socket open, so an answer proves that it is alive.
        Ok(match self.socket.knock() {
            Ok(()) => State::Ready(pid),
            Err(ErrorKind::NotFound) => State::Unreachable(pid),
            Err(_) => State::Headless,
        })
    }

    /// The postmaster's id, from the first line, and whether the last line calls it ready.
    fn read_pid_file(&self) -> Option<(Pid, bool)> {
        let bytes = fs::read(self.data.join(PID_FILE)).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        // A server in single-user mode writes its id negated.
        let id = text.lines().next()?.parse().ok().filter(|id| *id > 0)?;
        Some((Pid::from_raw(id)?, text.lines().last()?.trim() == "ready"))
    }

    fn start(&self) -> Result<(), Error> {
        let account = Account::choose()?;
        let binaries = self.prepare_data(account)?;

        let locked = File::open(&self.data).map_err(cannot("open", &self.data))?;
        locked.lock().map_err(cannot("lock", &self.data))?;
        let open_log = || log::open(&self.log).map_err(cannot("open", &self.log));
        let mut postmaster = account
            .command_on(&binaries.postgres, &self.data, locked)
            .args(["-p", &socket::PORT.to_string()])
            .args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]))
            .stdout(open_log()?)
            .stderr(open_log()?)
            // Ctrl-C must not reach it: cancelling a round needs the database.
            .process_group(0)
            .spawn()
            .map_err(cannot("run", &binaries.postgres))?;
        // Whichever command stops it, it must not stay behind as our zombie.
        thread::spawn(move || postmaster.wait());
        Ok(())
    }

    /// Makes the data folder fit to start from, and returns the binaries that can read it.
    fn prepare_data(&self, account: Account) -> Result<Binaries, Error> {
        let Some(version) = data::version(&self.data)? else {
            let binaries = self
                .search
                .find(account, |found| found >= MINIMUM_VERSION)
                .map_err(|passed_over| Error::NoBinaries { passed_over })?;
            data::create(&self.folder, &self.data, &binaries, account)?;
            return Ok(binaries);
        };
        // Postgres reads only the data of its own major version.
        let binaries =
            self.search.find(account, |found| found == version).map_err(|passed_over| {
                Error::VersionMissing { data: self.data.clone(), version, passed_over }
            })?;
        account.take_over(&self.data)?;
        // These are stale, but Postgres would believe them if their process id is in use.
        for name in [PID_FILE, socket::LOCK_FILE, socket::FILE] {
            let path = self.data.join(name);
            fs::remove_file(&path)
                .or_else(ignore(ErrorKind::NotFound))
                .map_err(cannot("remove", &path))?;
        }
        Ok(binaries)
    }

    fn stuck(&self, action: &'static str, limit: Duration) -> Error {
        let (data, log) = (self.data.clone(), self.log.clone());
        Error::Stuck { action, limit, data, tail: log::tail(&log), log }
    }
}
