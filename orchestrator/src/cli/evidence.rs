//! `muster evidence`.

use std::io::{self, BufRead, BufReader, IsTerminal, Read};

use muster_protocol::prose;

use super::{backend::Backend, exit::Exit, output};
use crate::ops::Result;

pub(super) async fn print(backend: &impl Backend, digest: &str) -> Result<Exit> {
    let content = backend.evidence(digest).await?;
    backend.close().await;
    write_plain(content).map(|()| Exit::Success)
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
