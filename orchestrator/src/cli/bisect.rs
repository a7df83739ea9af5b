//! `muster bisect`.

use clap::Args;

use super::{Foreground, Global, backend::Backend, exit::Exit};
use crate::ops::{Result, bisect::BisectionRequest};

#[derive(Args)]
pub(super) struct Bisect {
    /// The scenario whose pass rate fell, or the task set whose score did
    scenario: String,
    /// A commit from before the fall
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    good: String,
    /// A commit from after it
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    bad: String,
    /// Run on this host; may be repeated [default: those of its open regression, or else all]
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
}

impl Bisect {
    pub(super) async fn run(
        self,
        global: &Global,
        backend: &impl Backend,
        foreground: &Foreground,
    ) -> Result<Exit> {
        let Self { scenario, good, bad, hosts } = self;
        let found =
            backend.bisect(BisectionRequest { scenario, good, bad, hosts }, foreground).await?;
        global.print(&found, &found.to_text())?;
        Ok(match (&found.culprit, found.candidates.is_empty() && !found.cut_short) {
            (Some(_), _) => Exit::Failed,
            (None, true) => Exit::Success,
            (None, false) => Exit::Inconclusive,
        })
    }
}
