//! The flags that several commands have.

use std::num::NonZeroU32;

use clap::{Args, builder::TypedValueParser, value_parser};

use super::{
    Global,
    backend::{Backend, Which},
    output,
};
use crate::{model::plan::Selection, ops::Result, report::Format};

/// What a round runs.
#[derive(Args)]
pub(super) struct Choice {
    /// Run this suite [default: every scenario]
    #[arg(long, value_name = "NAME")]
    pub suite: Option<String>,
    /// Run only on this host; may be repeated
    #[arg(long = "host", value_name = "NAME")]
    pub hosts: Vec<String>,
    /// Run only this scenario and its prerequisites; may be repeated
    #[arg(long = "scenario", value_name = "NAME")]
    pub scenarios: Vec<String>,
    /// Run only the cases of task sets whose ids match, with `*` and `?`; may be repeated
    #[arg(long = "case", value_name = "PATTERN", allow_hyphen_values = true)]
    pub cases: Vec<String>,
    /// Run everything this many times, and show pass rates with their intervals
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Selection::MAX_REPEAT)).try_map(NonZeroU32::try_from))]
    pub repeat: Option<NonZeroU32>,
}

/// How its report is printed.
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
        output::write(|out| out.write_all(&report))
    }
}
