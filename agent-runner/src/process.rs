//! Runs a command within limits of time and output, and leaves nothing of it behind.

#[cfg(target_os = "linux")]
mod linux;
pub mod output;
mod process_tree;
// It is tested on Linux too, where it is not needed.
#[cfg(any(test, not(target_os = "linux")))]
mod portable;
mod tag;

use std::{
    convert::Infallible,
    fs::{self, File},
    future, io,
    os::unix::process::ExitStatusExt,
    path::PathBuf,
    process::{ExitStatus, Stdio},
    time::{Duration, Instant},
};

use muster_protocol::{
    Digest,
    evidence::{Ending, Execution},
};
use tokio::{io::AsyncWriteExt, process::Command, time::sleep};
use tokio_util::sync::CancellationToken;

#[cfg(target_os = "linux")]
use self::linux as platform;
#[cfg(not(target_os = "linux"))]
use self::portable as platform;
use self::{output::Capture, process_tree::ProcessTree};
pub use self::{process_tree::end_tagged, tag::Tag};
use crate::{
    abort::{Abort, OrError},
    files,
    live::Live,
    runtime::blocking,
    spool::Spool,
};

pub struct Process<'a> {
    /// The subject of the reason that a failure gives.
    pub name: &'a str,
    pub timeout: Duration,
    pub spool: &'a Spool,
    pub live: &'a Live,
    pub stop: &'a CancellationToken,
}

pub struct Finished {
    pub ending: Ending,
    /// Absent if it was killed, or timed out.
    pub exit_code: Option<i32>,
    pub duration: Duration,
    /// Redacted, and within [`output::MAX_OUTPUT_BYTES`].
    pub output: Vec<u8>,
}

impl Finished {
    /// `output` names the blob of what it printed.
    pub fn into_execution(self, output: Option<Digest>) -> Execution {
        let Self { ending, exit_code, duration, .. } = self;
        Execution { ending, status: exit_code.filter(|&code| code != 0), duration, output }
    }
}

enum Exit {
    Status(io::Result<ExitStatus>),
    TimedOut,
    Stopped,
}

impl Process<'_> {
    /// The output has both streams, in the order in which they were written.
    pub async fn run(self, mut command: Command) -> Result<Finished, Abort> {
        let (mut output, writer) = self.capture()?;
        command.stdin(Stdio::null()).stdout(self.started(writer.try_clone())?).stderr(writer);
        let process_tree = self.spawn(command, self.new_tag())?;

        let finished = self.supervise(process_tree, output.pump()).await?;
        Ok(Finished { output: output.finish(), ..finished })
    }

    /// Gives standard output separately, so the rest of the result has only standard error.
    pub async fn ask(
        self,
        mut command: Command,
        input: Option<&str>,
    ) -> Result<(Vec<u8>, Finished), Abort> {
        let (mut reply, stdout) = self.capture()?;
        let (mut output, stderr) = self.capture()?;
        let stdin = if input.is_some() { Stdio::piped() } else { Stdio::null() };
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        let mut process_tree = self.spawn(command, self.new_tag())?;

        let stdin = process_tree.leader.stdin.take();
        let feed = async {
            if let Some((mut stdin, input)) = stdin.zip(input) {
                // A program is free not to read its input.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
        };
        let streams = async {
            tokio::join!(feed, reply.pump(), output.pump());
        };
        let finished = self.supervise(process_tree, streams).await?;
        Ok((reply.finish(), Finished { output: output.finish(), ..finished }))
    }

    /// Spares what the command started in the background, provided that it exits by itself.
    ///
    /// The output goes to `log`, because a service that wrote to a pipe would die with the runner.
    pub async fn run_leaving_services(
        self,
        mut command: Command,
        log: PathBuf,
    ) -> Result<Finished, Abort> {
        let create = move || {
            // A new file, since the services of the last run may still be writing to theirs.
            files::unless_missing(fs::remove_file(&log))?;
            let writer = File::options().append(true).create_new(true).open(&log)?;
            io::Result::Ok((File::open(&log)?, writer.try_clone()?, writer))
        };
        let (reader, stdout, stderr) = self.started(blocking(create).await)?;
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        let tag = Tag::of_no_job();
        self.note_setup(Some(tag)).await?;
        let mut process_tree = self.spawn(command, tag)?;

        let (exit, duration) =
            output::following(&reader, self.live.feed(), self.wait(&mut process_tree)).await;
        match exit {
            Exit::Status(_) => process_tree.spare(),
            Exit::TimedOut | Exit::Stopped => process_tree.end().await,
        }
        self.note_setup(None).await?;
        let finished = self.finished(exit, duration)?;
        let redactor = self.spool.redactor.clone();
        let output = blocking(move || output::from_file(reader, &redactor)).await;
        let output = output.or_error(format_args!("the output of {} was lost", self.name))?;
        Ok(Finished { output, ..finished })
    }

    fn capture(&self) -> Result<(Capture, io::PipeWriter), Abort> {
        self.started(Capture::pipe(&self.spool.redactor, self.live.feed()))
    }

    fn new_tag(&self) -> Tag {
        Tag::of_job(self.spool.lease).for_command()
    }

    async fn note_setup(&self, running: Option<Tag>) -> Result<(), Abort> {
        let spool = self.spool.clone();
        let noted = blocking(move || spool.note_setup(running)).await;
        noted.or_error(format_args!("the runner cannot keep a record of {}", self.name))
    }

    fn spawn(&self, command: Command, tag: Tag) -> Result<ProcessTree, Abort> {
        if self.stop.is_cancelled() {
            return Err(Abort::Stopped);
        }
        self.started(ProcessTree::spawn(command, tag))
    }

    fn started<T>(&self, result: io::Result<T>) -> Result<T, Abort> {
        result.or_error(format_args!("{} could not be started", self.name))
    }

    /// Drives `streams` until the processes are gone, and not until they close: a process that
    /// escaped could hold them open for ever.
    async fn supervise(
        &self,
        mut process_tree: ProcessTree,
        streams: impl Future<Output = ()>,
    ) -> Result<Finished, Abort> {
        let life = async {
            let (exit, duration) = self.wait(&mut process_tree).await;
            process_tree.end().await;
            self.finished(exit, duration)
        };
        let streams = async {
            streams.await;
            future::pending::<Infallible>().await
        };
        tokio::select! {
            ended = life => ended,
            never = streams => match never {},
        }
    }

    async fn wait(&self, process_tree: &mut ProcessTree) -> (Exit, Duration) {
        let start = Instant::now();
        let exit = tokio::select! {
            biased;
            status = process_tree.leader.wait() => Exit::Status(status),
            () = self.stop.cancelled() => Exit::Stopped,
            () = sleep(self.timeout) => Exit::TimedOut,
        };
        (exit, start.elapsed())
    }

    /// With no output yet.
    fn finished(&self, exit: Exit, duration: Duration) -> Result<Finished, Abort> {
        let exit_code = if let Exit::Status(Ok(status)) = &exit { status.code() } else { None };
        Ok(Finished { ending: self.ending(exit)?, exit_code, duration, output: Vec::new() })
    }

    fn ending(&self, exit: Exit) -> Result<Ending, Abort> {
        let name = self.name;
        let status = match exit {
            Exit::Stopped => return Err(Abort::Stopped),
            Exit::TimedOut => return Ok(timed_out(name, self.timeout)),
            Exit::Status(status) => status.or_error(format_args!("{name} was lost"))?,
        };
        let reason = match (status.code(), status.signal()) {
            (Some(0), _) => return Ok(Ending::Completed),
            (Some(code), _) => format!("{name} exited with status {code}"),
            // A machine that is going down signals the runner and its children together.
            (None, _) if self.stop.is_cancelled() => return Err(Abort::Stopped),
            (None, signal) => format!("{name} was killed by signal {}", signal.unwrap_or_default()),
        };
        Ok(Ending::Failed { reason })
    }
}

pub fn timed_out(name: &str, timeout: Duration) -> Ending {
    let reason = format!("{name} timed out after {}", humantime::format_duration(timeout));
    Ending::Failed { reason }
}
