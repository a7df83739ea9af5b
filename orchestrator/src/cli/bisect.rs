//! `muster bisect`.

use super::{Foreground, Global, backend::Backend, exit::Exit};
use crate::ops::{Result, bisect::BisectionRequest};

pub(super) async fn run(
    request: BisectionRequest,
    global: &Global,
    backend: &impl Backend,
    foreground: &Foreground,
) -> Result<Exit> {
    let found = backend.bisect(request, foreground).await?;
    global.print(&found, &found.to_text())?;
    Ok(match (&found.culprit, found.candidates.is_empty() && !found.cut_short) {
        (Some(_), _) => Exit::Failed,
        (None, true) => Exit::Success,
        (None, false) => Exit::Inconclusive,
    })
}
