//! `muster evidence`.

use std::io::{self, BufRead, BufReader, IsTerminal, Read};

use clap::Args;
use muster_protocol::prose;

use super::{backend::Backend, exit::Exit, output};
use crate::ops::Result;

#[derive(Args)]
pub(super) struct Evidence {
    /// Its digest from a report, or the start of it
    digest: String,
}

impl Evidence {
    pub(super) async fn run(self, backend: &impl Backend) -> Result<Exit> {
        write_plain(backend.evidence(&self.digest).await?).map(|()| Exit::Success)
    }
}

/// A pipe or a file gets the exact bytes, but a terminal must not obey what an agent printed.
pub(super) fn write_plain(mut plain: impl Read) -> Result<()> {
    output::write(|out| {
        if !io::stdout().is_terminal() {
            return io::copy(&mut plain, out).map(drop);
        }
        BufReader::new(plain).split(b'\n').try_for_each(|line| {
            let line = String::from_utf8_lossy(&line?).replace('\t', "    ");
            writeln!(out, "{}", prose::plain(console::strip_ansi_codes(&line).trim_end()))
        })
    })
}
