//! The flags that say how a report is printed.

use clap::Args;

use super::{
    Global,
    backend::{Backend, Which},
    output,
};
use crate::{ops::Result, report::Format};

#[derive(Args, Clone, Copy, Default)]
pub(super) struct Rendering {
    /// How to print the report [default: text]
    #[arg(long, value_enum, conflicts_with = "json")]
    format: Option<Format>,
    /// Print a receipt that is fit to publish: no host names, addresses, user names or paths
    #[arg(long)]
    pub sanitize: bool,
}

impl Rendering {
    pub fn format(self, global: &Global) -> Format {
        if global.json { Format::Json } else { self.format.unwrap_or(Format::Text) }
    }

    pub async fn print(
        self,
        global: &Global,
        backend: &impl Backend,
        round: Which<'_>,
    ) -> Result<()> {
        let report = backend.report(round, self.format(global), self.sanitize).await?;
        backend.close().await;
        output::write(|out| out.write_all(&report))
    }
}
