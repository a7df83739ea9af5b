//! `muster compare`.

use std::num::NonZeroU32;

use clap::Args;
use muster_protocol::RoundNumber;

use super::{
    Foreground, Global,
    backend::{Backend, Start},
    exit::Exit,
    progress::Display,
};
use crate::ops::{Result, compare::CompareRequest};

#[derive(Args)]
pub(super) struct Compare {
    /// Hosts, or variants such as laptop/q4. A host's name stands for all of its variants
    #[arg(value_name = "HOST", required_unless_present = "round")]
    contenders: Vec<String>,
    /// Read this stored round, and run nothing
    #[arg(long, value_name = "N", conflicts_with_all = ["commit", "suite", "scenarios", "cases", "repeat", "max_runs"])]
    round: Option<i64>,
    /// The commit to run [default: HEAD of a local repository, or else the tip of `branch`]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    commit: Option<String>,
    /// Run this suite [default: every scenario]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Run only the scenarios that match, with `*` and `?`; may be repeated
    #[arg(long = "scenario", value_name = "PATTERN")]
    scenarios: Vec<String>,
    /// Run only the cases whose ids match; may be repeated
    #[arg(long = "case", value_name = "PATTERN", allow_hyphen_values = true)]
    cases: Vec<String>,
    /// Begin with this many runs of every case, which is the k of pass^k [default: 2, or more for few cases]
    #[arg(long, value_name = "K")]
    repeat: Option<NonZeroU32>,
    /// A difference of scores that is too small to matter [default: 0.05]
    #[arg(long, value_name = "SHARE")]
    margin: Option<f64>,
    /// Give up after this many runs of each contender [default: 8 for each case, and at least 100]
    #[arg(long, value_name = "N")]
    max_runs: Option<NonZeroU32>,
}

impl Compare {
    pub(super) async fn run(
        self,
        global: &Global,
        backend: &impl Backend,
        foreground: &Foreground,
    ) -> Result<Exit> {
        let Self { contenders, round, commit, suite, scenarios, cases, repeat, margin, max_runs } =
            self;
        let compared = match round {
            Some(round) => backend.comparison(RoundNumber(round), &contenders, margin).await?,
            None => {
                let request = CompareRequest {
                    contenders,
                    commit,
                    suite,
                    scenarios,
                    cases,
                    repeat,
                    margin,
                    max_runs,
                };
                let start = Start::Compare(request);
                let (round, _) = backend.run_round(start, Display::default(), foreground).await?;
                backend.comparison(round, &[], None).await?
            }
        };
        global.print(&compared, &compared.to_text())?;
        Ok(if compared.settled { Exit::Success } else { Exit::Inconclusive })
    }
}
