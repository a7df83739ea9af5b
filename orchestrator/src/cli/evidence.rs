//! `muster evidence`.

use std::io::{self, BufRead, BufReader, IsTerminal, Read};

use clap::Args;
use muster_protocol::{Digest, prose};

use super::{Global, output};
use crate::{
    config::Mistake,
    error::{Error, Exit, Result},
    store::{
        Db,
        blobs::{self, Packed},
    },
};

#[derive(Args)]
pub(super) struct Evidence {
    /// Its digest from a report, or the start of it
    digest: String,
}

impl Evidence {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        if let Some(remote) = global.remote()? {
            let content = remote.evidence(&self.digest).await?;
            return write_plain(&content[..]).map(|()| Exit::Success);
        }
        let packed = global.with_stored(async |pool| {
            let mut db = pool.acquire().await?;
            let found = blobs::starting_with(&mut db, &self.digest.to_ascii_lowercase()).await?;
            let digest = only(&found, "evidence", &self.digest, "copy one from `muster report`")?;
            get(&mut db, digest).await
        });
        let plain = packed.await?.into_plain().map_err(Error::io("unpack the evidence"))?;
        write_plain(plain).map(|()| Exit::Success)
    }
}

/// For a digest that the database knows.
pub(super) async fn get(db: &mut Db, digest: Digest) -> Result<Packed> {
    if blobs::missing(db, [digest]).await?.is_some() {
        let remedy = "only a backup has it; `project.keep_evidence` says how long evidence stays";
        return Err(Mistake::new(format!("{digest:.10} has been pruned"), remedy).into());
    }
    Ok(blobs::get(db, digest).await?)
}

/// The one digest that was `found` to start with `prefix`.
pub(super) fn only(
    found: &[Digest],
    what: &str,
    prefix: &str,
    hint: &str,
) -> Result<Digest, Mistake> {
    match found {
        [only] => Ok(*only),
        [] => Err(Mistake::new(format!("there is no {what} that starts with `{prefix}`"), hint)),
        _ => Err(Mistake::new(
            format!("`{prefix}` could mean more than one {what}"),
            "give more of it",
        )),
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
