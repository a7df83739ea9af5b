//! An outside guard's process: a line in and a line out, within limits of time and size.

use std::{
    collections::VecDeque,
    io,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use muster_protocol::prose;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command},
    runtime::{self, Runtime},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{Program, QUOTED_CHARS, scratch::Scratch};

/// Twice the longest line of a log, so that any call can be rewritten.
const MAX_LINE_BYTES: u64 = 32 << 20;

const STDERR_BYTES: usize = 2000;

/// For the last of standard error, which a process that left the group can hold open.
const LINGER: Duration = Duration::from_secs(1);

/// Dropping it ends its whole process group.
pub(super) struct Process {
    pipes: Pipes,
    waiter: Waiter,
    group: Option<Pid>,
    /// Last, because the rest is registered with it.
    runtime: Runtime,
}

struct Pipes {
    child: Child,
    stdin: Option<ChildStdin>,
    stdout: BufReader<ChildStdout>,
}

/// What goes on while an answer is awaited.
struct Waiter {
    stderr: ChildStderr,
    tail: VecDeque<u8>,
    timeout: Duration,
    interrupted: CancellationToken,
}

impl Process {
    pub fn start(
        program: &Program,
        scratch: &Scratch,
        interrupted: &CancellationToken,
    ) -> Result<Self, String> {
        let unstarted = |error: io::Error| {
            let name = scratch.conceal(&program.program.to_string_lossy());
            format!("cannot start `{name}`: {error}; check the guard file's command")
        };
        let runtime = runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(unstarted)?;
        let mut command = Command::new(&program.program);
        command.args(&program.arguments).current_dir(&program.folder);
        for (name, value) in &program.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.env("TMPDIR", scratch.temporary()).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = runtime.block_on(async { command.spawn() }).map_err(unstarted)?;

        let stdout = BufReader::new(child.stdout.take().expect("standard output was piped"));
        Ok(Self {
            group: child.id().and_then(|id| Pid::from_raw(id.cast_signed())),
            waiter: Waiter {
                stderr: child.stderr.take().expect("standard error was piped"),
                tail: VecDeque::new(),
                timeout: program.timeout,
                interrupted: interrupted.clone(),
            },
            pipes: Pipes { stdin: child.stdin.take(), stdout, child },
            runtime,
        })
    }

    pub fn exchange(&mut self, question: String) -> Result<String, String> {
        self.runtime.block_on(self.waiter.wait("answer", self.pipes.exchange(question + "\n")))
    }

    /// Closes its input, at which it must exit with success and say nothing more.
    pub fn finish(&mut self) -> Result<(), String> {
        self.runtime.block_on(self.waiter.wait("exit", self.pipes.finish()))
    }

    /// Gives the end of its standard error.
    pub fn end(&mut self) -> String {
        self.kill();
        self.runtime.block_on(async { timeout(LINGER, self.waiter.listen()).await }).ok();
        String::from_utf8_lossy(self.waiter.tail.make_contiguous()).trim().to_owned()
    }

    fn kill(&mut self) {
        if let Some(group) = self.group.take() {
            kill_process_group(group, Signal::KILL).ok();
            // By its own id too, in case it has joined another group.
            self.runtime.block_on(self.pipes.child.kill()).ok();
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Pipes {
    async fn exchange(&mut self, question: String) -> Result<String, String> {
        let Self { child, stdin, stdout } = self;
        // If this fails the program has gone, and what it said or how it ended tells more.
        let write = async { stdin.as_mut()?.write_all(question.as_bytes()).await.ok() };
        let read = async {
            let line = tokio::select! {
                biased;
                line = read_line(stdout) => line?,
                // A child that it left behind may hold the pipe open.
                () = async { child.wait().await.ok(); sleep(LINGER).await } => None,
            };
            match line {
                Some(line) => Ok(line),
                None => Err(format!("it {} without answering", ending(child.wait().await))),
            }
        };
        let (_, line) = tokio::try_join!(async { Ok(write.await) }, read)?;
        Ok(line)
    }

    async fn finish(&mut self) -> Result<(), String> {
        self.stdin = None;
        let Self { child, stdout, .. } = self;
        let line = tokio::select! {
            biased;
            line = read_line(stdout) => line?,
            _ = child.wait() => None,
        };
        if let Some(line) = line {
            return Err(format!("it printed `{}` unasked", prose::excerpt(&line, QUOTED_CHARS)));
        }
        match child.wait().await {
            Ok(status) if status.success() => Ok(()),
            status => Err(format!("it {}", ending(status))),
        }
    }
}

impl Waiter {
    async fn wait<T>(
        &mut self,
        verb: &str,
        work: impl Future<Output = Result<T, String>>,
    ) -> Result<T, String> {
        let (limit, interrupted) = (self.timeout, self.interrupted.clone());
        let listen = async {
            self.listen().await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = interrupted.cancelled() => Err("it was interrupted".into()),
            done = work => done,
            () = sleep(limit) => Err(format!(
                "it did not {verb} within the limit of {}; if it is only slow, raise `timeout`",
                humantime::format_duration(limit)
            )),
            never = listen => never,
        }
    }

    /// Keeps the end of standard error, until that is closed.
    async fn listen(&mut self) {
        let mut chunk = [0; 8192];
        while let Ok(count @ 1..) = self.stderr.read(&mut chunk).await {
            self.tail.extend(&chunk[..count]);
            self.tail.drain(..self.tail.len().saturating_sub(STDERR_BYTES));
        }
    }
}

/// None at the end of the output.
async fn read_line(stdout: &mut BufReader<ChildStdout>) -> Result<Option<String>, String> {
    let mut line = Vec::new();
    let read = stdout.take(MAX_LINE_BYTES + 1).read_until(b'\n', &mut line).await;
    match read.map_err(|error| format!("its output cannot be read: {error}"))? as u64 {
        0 => Ok(None),
        1..=MAX_LINE_BYTES => Ok(Some(String::from_utf8_lossy(&line).into_owned())),
        _ => {
            Err(format!("it printed a line longer than the limit of {} MiB", MAX_LINE_BYTES >> 20))
        }
    }
}

fn ending(status: io::Result<ExitStatus>) -> String {
    match status {
        Ok(status) => match status.code() {
            Some(code) => format!("exited with code {code}"),
            None => format!("was ended by {status}"),
        },
        Err(error) => format!("was lost ({error})"),
    }
}
