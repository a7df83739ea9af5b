//! `muster round`, `rerun` and `regrade`, and what every command that waits for a round does.

use clap::Args;
use muster_protocol::RoundNumber;

use super::{
    Foreground, Global,
    arguments::{Choice, Rendering},
    backend::{Backend, Start, Which},
    exit::Exit,
    progress::Display,
};
use crate::{
    model::plan::Selection,
    ops::{Result, start::RoundRequest},
};

#[derive(Args)]
pub(super) struct Round {
    /// The commit to test [default: HEAD of a local repository, or else the tip of `branch`]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    commit: Option<String>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    rendering: Rendering,
}

#[derive(Args)]
pub(super) struct Rerun {
    /// The round's number
    round: i64,
    #[command(flatten)]
    rendering: Rendering,
}

#[derive(Args)]
pub(super) struct Regrade {
    /// The round's number
    round: i64,
}

/// A round to start, and how to print its report.
pub(super) struct Play(pub Start, pub Rendering);

impl From<Round> for Play {
    fn from(Round { commit, choice, rendering }: Round) -> Self {
        let Selection { suite, hosts, scenarios, cases, repeat } = choice.into();
        Self(
            Start::Round(RoundRequest { commit, suite, hosts, scenarios, cases, repeat }),
            rendering,
        )
    }
}

impl From<Rerun> for Play {
    fn from(Rerun { round, rendering }: Rerun) -> Self {
        Self(Start::Rerun(RoundNumber(round)), rendering)
    }
}

impl From<Regrade> for Play {
    fn from(Regrade { round }: Regrade) -> Self {
        Self(Start::Regrade(RoundNumber(round)), Rendering::default())
    }
}

impl Play {
    /// Prints the report, and gives the exit code of its verdict.
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let Self(start, rendering) = self;
        Foreground::run(async |foreground| {
            let display = Display::new(rendering.sanitize);
            let (round, verdict) = backend.run_round(start, display, foreground).await?;
            rendering.print(global, backend, Which::Number(round)).await?;
            Ok(verdict.into())
        })
        .await
    }
}
