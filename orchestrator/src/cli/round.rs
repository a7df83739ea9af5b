//! The commands on rounds and their results: `round`, `qualify`, `regrade`, `cancel`, `accept`.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{
    Foreground, Global,
    backend::{Backend, Start, Which},
    conflicts,
    exit::Exit,
    output,
    progress::Display,
    rendering::Rendering,
};
use crate::{
    model::plan::Selection,
    ops::{
        Error, Result,
        start::{QualificationRequest, RoundRequest},
    },
};

#[derive(Args)]
pub(super) struct Round {
    /// The commit to test [default: HEAD of a local repository, or else the tip of `branch`]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    commit: Option<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    pub rendering: Rendering,
}

#[derive(Args)]
pub(super) struct Qualify {
    /// The change: a branch, a tag or a hash
    #[arg(allow_hyphen_values = true)]
    head: String,
    /// What to merge it into and judge it against [default: the tip of `branch`]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    base: Option<String>,
    /// Merge this too; may be repeated
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    with: Vec<String>,
    /// Show that the changed files which match this make the base fail; may be repeated
    #[arg(long, value_name = "GLOB")]
    prove: Vec<String>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    pub rendering: Rendering,
}

#[derive(Args)]
pub(super) struct Numbered {
    /// The round's number
    round: i64,
}

impl Round {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let Selection { suite, hosts, scenarios, cases, repeat } = self.selection;
        let request = RoundRequest { commit: self.commit, suite, hosts, scenarios, cases, repeat };
        play(Start::Round(request), self.rendering, global, backend).await
    }
}

impl Qualify {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let Self { head, base, with, prove, selection, rendering } = self;
        let request = QualificationRequest { head, base, with, prove, ..Default::default() };
        let request = request.selecting(selection);
        match play(Start::Qualification(request), rendering, global, backend).await {
            // Its refs and files are what a receipt leaves out.
            Err(Error::Conflict(_)) if rendering.sanitize => {
                output::note("The change does not merge. Leave out --sanitize to see where.");
                Ok(Exit::Failed)
            }
            Err(Error::Conflict(found)) => {
                // Whatever the list holds, the change did not merge.
                conflicts::conclude(&found, rendering.format(global)).map(|_| Exit::Failed)
            }
            ended => ended,
        }
    }
}

impl Numbered {
    pub(super) async fn regrade(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        play(Start::Regrade(RoundNumber(self.round)), Rendering::default(), global, backend).await
    }

    pub(super) async fn cancel(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let number = RoundNumber(self.round);
        let state = backend.cancel(number).await?;
        if global.json {
            Rendering::default().print(global, backend, Which::Number(number)).await?;
        } else {
            output::print(&format!("Round {number} is {state}.\n"))?;
        }
        Ok(Exit::Success)
    }
}

/// Prints the report, and gives the exit code of its verdict.
pub(super) async fn play(
    start: Start,
    rendering: Rendering,
    global: &Global,
    backend: &impl Backend,
) -> Result<Exit> {
    Foreground::run(async |foreground| {
        let display = Display::new(rendering.sanitize);
        let (round, verdict) = backend.run_round(start, display, foreground).await?;
        rendering.print(global, backend, Which::Number(round)).await?;
        Ok(verdict.into())
    })
    .await
}
