//! `muster evidence`.

use std::io::{self, IsTerminal, Read};

use clap::Args;
use muster_protocol::prose;

use super::{Global, output};
use crate::{
    config::Mistake,
    error::{Error, Exit, Result},
    store::blobs,
};

#[derive(Args)]
pub(super) struct Evidence {
    /// Its digest from a report, or the start of it
    digest: String,
}

impl Evidence {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        let digest = self.digest.to_ascii_lowercase();
        let packed = global.with_stored(async |pool| {
            let mut db = pool.acquire().await?;
            let (problem, remedy) = match blobs::starting_with(&mut db, &digest).await?[..] {
                [only] => return Ok(blobs::get(&mut db, only).await?),
                [] => ("no evidence has a digest", "copy one from `muster report`"),
                _ => ("several pieces of evidence have a digest", "give more of it"),
            };
            Err(Mistake::new(format!("{problem} that starts with `{digest}`"), remedy).into())
        });
        let mut plain = packed.await?.into_plain().map_err(Error::io("unpack the evidence"))?;

        output::write(|out| {
            if !io::stdout().is_terminal() {
                return io::copy(&mut plain, out).map(drop);
            }
            // A pipe gets the exact bytes, but a terminal must not obey what an agent printed.
            let mut bytes = Vec::new();
            plain.read_to_end(&mut bytes)?;
            let text = String::from_utf8_lossy(&bytes);
            let harmless = |c| if matches!(c, '\n' | '\t') { c } else { prose::printable(c) };
            out.write_all(
                console::strip_ansi_codes(&text)
                    .chars()
                    .map(harmless)
                    .collect::<String>()
                    .as_bytes(),
            )
        })?;
        Ok(Exit::Success)
    }
}
