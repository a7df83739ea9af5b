//! `muster export`.

use std::pin::pin;

use futures_util::TryStreamExt;
use muster_runner::runtime::blocking;

use super::{backend::Backend, exit::Exit, output};
use crate::ops::{Result, export::ExportRequest};

pub(super) async fn run(request: ExportRequest, backend: &impl Backend) -> Result<Exit> {
    let mut pieces = pin!(backend.export(request).await?);
    while let Some(piece) = pieces.try_next().await? {
        // In a thread of its own, so that Ctrl-C is heard while a pager holds it up.
        if !blocking(move || output::offer(|out| out.write_all(&piece))).await? {
            break;
        }
    }
    Ok(Exit::Success)
}
