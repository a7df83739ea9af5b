//! Starts and ends a Chromium process.
//!
//! It is driven over a pipe, not a port: no other process can take control of it, and it quits
//! when this one ends, however that happens.

mod find;
mod orphans;
mod popups;
mod switches;

use std::{io, path::Path, process::Stdio, sync::Arc, time::Duration};

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use tempfile::TempDir;
use tokio::{
    io::AsyncReadExt,
    process::{Child, ChildStderr, Command},
    task::JoinHandle,
    time::timeout,
};

pub use self::find::find_chromium;
pub(crate) use self::{
    find::{INSTALL_COMMAND, VARIABLE},
    switches::{DEAD_PROXY, Reach},
};
use crate::{
    Error,
    devtools::{self, DevTools, browser},
    explain::excerpt,
};

const SUPERVISOR: &str = include_str!("chromium/supervise.sh");

/// How long Chromium has to quit before it is killed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(10);

/// How much of Chromium's error output is kept, to explain a failed launch.
const MAX_LOG_BYTES: u64 = 16 << 10;

pub(crate) struct Chromium {
    devtools: Arc<DevTools>,
    supervisor: Child,
    log: JoinHandle<String>,
    _profile: TempDir,
}

impl Chromium {
    pub async fn launch(program: &Path, reach: Reach) -> Result<Self, Error> {
        let failed = |reason| Error::Launch { program: program.to_owned(), reason };
        let chromium = Self::spawn(program, reach).map_err(|error| failed(error.to_string()))?;

        match chromium.greet(reach).await {
            Ok(()) => Ok(chromium),
            Err(error) => {
                let log = chromium.shut_down().await;
                Err(failed(complaint(&log).map_or_else(|| error.to_string(), excerpt)))
            }
        }
    }

    pub fn devtools(&self) -> &Arc<DevTools> {
        &self.devtools
    }

    /// Returns the start of Chromium's error output, once all its processes have ended.
    pub async fn shut_down(mut self) -> String {
        self.devtools.disconnect();
        let group = self.supervisor.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        if timeout(EXIT_TIMEOUT, self.supervisor.wait()).await.is_err()
            && group.is_some_and(|group| kill_process_group(group, Signal::KILL).is_ok())
        {
            self.supervisor.wait().await.ok();
        }
        // The crash handler leaves the group, but holds this pipe open until it has quit too.
        let log = timeout(EXIT_TIMEOUT, self.log).await;
        if let Some(group) = group {
            timeout(EXIT_TIMEOUT, orphans::reap(group)).await.ok();
        }
        log.ok().and_then(Result::ok).unwrap_or_default()
    }

    async fn greet(&self, reach: Reach) -> Result<(), devtools::Error> {
        let version = self.devtools.ask_browser(browser::version()).await?;
        tracing::debug!(version.product, ?reach, "launched the browser");
        match reach {
            Reach::Nothing => Ok(()),
            Reach::OneServer => popups::close_all(&self.devtools).await,
        }
    }

    fn spawn(program: &Path, reach: Reach) -> io::Result<Self> {
        let profile = TempDir::with_prefix("muster-chromium-")?;
        let mut supervisor = Command::new("/bin/sh")
            .args(["-c", SUPERVISOR, "muster-chromium"])
            .args([profile.path(), program])
            .args(switches::switches(profile.path(), reach, geteuid().is_root()))
            // Temporary files and crash dumps go when the profile does. The path is relative
            // because Chromium makes a socket there, and a socket's path must be short.
            .current_dir(&profile)
            .env("TMPDIR", ".")
            .env("BREAKPAD_DUMP_LOCATION", profile.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // A terminal's Ctrl-C is for Muster, which decides what becomes of running checks.
            .process_group(0)
            .spawn()?;

        let (Some(commands), Some(messages), Some(log)) =
            (supervisor.stdin.take(), supervisor.stdout.take(), supervisor.stderr.take())
        else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        Ok(Self {
            devtools: Arc::new(DevTools::new(commands, messages)),
            supervisor,
            log: tokio::spawn(read_log(log)),
            _profile: profile,
        })
    }
}

/// Reads to the end, so that Chromium never blocks on a full pipe.
async fn read_log(mut log: ChildStderr) -> String {
    let mut start = Vec::new();
    if (&mut log).take(MAX_LOG_BYTES).read_to_end(&mut start).await.is_ok() {
        tokio::io::copy(&mut log, &mut tokio::io::sink()).await.ok();
    }
    String::from_utf8_lossy(&start).into_owned()
}

/// The line most likely to say why Chromium quit. A stack trace follows a fatal one.
fn complaint(log: &str) -> Option<&str> {
    log.lines().find(|line| line.contains("FATAL")).or_else(|| log.trim_end().lines().last())
}
