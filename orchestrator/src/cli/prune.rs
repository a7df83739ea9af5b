//! `muster prune`.

use std::time::Duration;

use clap::Args;
use indicatif::HumanBytes;
use muster_protocol::prose;

use super::{database::Local, exit::Exit};
use crate::{model::config::Mistake, ops::Result, store::pruning};

#[derive(Args)]
pub(super) struct Prune {
    /// Such as 90d [default: the config's `project.keep_evidence`]
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    older_than: Option<Duration>,
    /// Only say how much would go
    #[arg(long)]
    dry_run: bool,
}

impl Prune {
    pub(super) async fn run(self, local: &Local<'_>) -> Result<Exit> {
        let global = local.global;
        let age = match self.older_than {
            Some(age) => Some(age),
            None => global.config_if_any()?.and_then(|config| config.project.keep_evidence),
        };
        let remedy = "give --older-than, such as 90d, or set `project.keep_evidence`";
        let age = age.ok_or_else(|| Mistake::new("nothing says which evidence is old", remedy))?;
        let pruned = pruning::prune(&mut *local.db().await?, age, self.dry_run).await?;

        let verb = if self.dry_run { "Would drop" } else { "Dropped" };
        let pieces = prose::count(pruned.pieces as usize, "piece");
        let bytes = HumanBytes(pruned.bytes.cast_unsigned());
        global.print(&pruned, &format!("{verb} {pieces} of evidence, {bytes}.\n"))?;
        Ok(Exit::Success)
    }
}
