//! `muster qualify`.

use clap::Args;

use super::{
    Global,
    arguments::{Choice, Rendering},
    backend::{Backend, Start},
    conflicts,
    exit::Exit,
    round::Play,
};
use crate::{
    model::plan::Selection,
    ops::{Error, Result, start::QualificationRequest},
};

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
    choice: Choice,
    #[command(flatten)]
    rendering: Rendering,
}

impl Qualify {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        let Self { head, base, with, prove, choice, rendering } = self;
        let Selection { suite, hosts, scenarios, cases, repeat } = choice.into();
        let request = QualificationRequest {
            head,
            base,
            with,
            prove,
            suite,
            hosts,
            scenarios,
            cases,
            repeat,
        };

        match Play(Start::Qualification(request), rendering).run(global, backend).await {
            // Its refs and files are what a receipt leaves out.
            Err(Error::Conflict(found)) if !rendering.sanitize => {
                // Whatever the list holds, the change did not merge.
                conflicts::conclude(&found, rendering.format(global)).map(|_| Exit::Failed)
            }
            ended => ended,
        }
    }
}
