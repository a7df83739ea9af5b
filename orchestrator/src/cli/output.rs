//! Results go to standard output, and everything else to standard error.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::LazyLock,
};

use annotate_snippets::Renderer;
use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use muster_protocol::prose;
use serde::Serialize;
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{filter::Targets, prelude::*};

use super::Global;
use crate::ops::{Error, Result};

/// Whatever is drawn live on standard error, so that other lines can go above it.
pub(super) static LIVE: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Draws the `bar` until it is dropped.
pub(super) fn live(bar: ProgressBar, template: &str) -> ProgressBar {
    LIVE.add(bar.with_style(ProgressStyle::with_template(template).expect("a valid template")))
}

/// A reader that stops early, as `head` does, is no error.
pub fn write(produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    offer(produce).map(drop)
}

/// The same, and says whether the reader is still there.
pub fn offer(produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<bool> {
    let mut stdout = io::stdout().lock();
    match produce(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::io("write the output")(error))
        }
        written => Ok(written.is_ok()),
    }
}

pub fn print(text: &str) -> Result<()> {
    write(|out| out.write_all(text.as_bytes()))
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    write(|out| {
        let mut out = io::BufWriter::new(out);
        serde_json::to_writer_pretty(&mut out, document)?;
        writeln!(out).and_then(|()| out.flush())
    })
}

impl Global {
    /// Prints a command's result as the `document` if `--json` was given, or else as the `text`.
    pub(super) fn print(&self, document: &impl Serialize, text: &str) -> Result<()> {
        if self.json { print_json(document) } else { print(text) }
    }
}

/// Unlike `eprintln!`, this does not panic when the terminal is gone.
pub fn note(line: impl Display) {
    writeln!(AboveLive, "{line}").ok();
}

pub fn warn(message: impl Display) {
    note(format_args!("{}: {message}", style("warning").for_stderr().yellow().bold()));
}

pub fn error(error: &Error) {
    match error {
        Error::Input(mistakes) | Error::Missing(mistakes) | Error::Unmet(mistakes) => {
            let in_colour = console::colors_enabled_stderr();
            note(mistakes.render(&if in_colour { Renderer::styled() } else { Renderer::plain() }));
        }
        _ => note(format_args!("{}: {error}", style("error").for_stderr().red().bold())),
    }
}

/// Only a server logs more than warnings, and its lines have the time.
pub(super) fn start_log(level: LevelFilter) {
    let lines = tracing_subscriber::fmt::layer().with_target(false).with_writer(|| AboveLive);
    let lines =
        if level > LevelFilter::WARN { lines.boxed() } else { lines.without_time().boxed() };
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("muster", level))
        .init();
}

struct AboveLive;

impl Write for AboveLive {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Muster's own lines and colours pass. The log has no escape that a terminal would obey.
        let safe = |c| if matches!(c, '\n' | '\t' | '\x1b') { c } else { prose::printable(c) };
        let text: String = String::from_utf8_lossy(bytes).chars().map(safe).collect();
        LIVE.suspend(|| io::stderr().write_all(text.as_bytes())).map(|()| bytes.len())
    }

    fn write_fmt(&mut self, text: std::fmt::Arguments<'_>) -> io::Result<()> {
        self.write_all(text.to_string().as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
