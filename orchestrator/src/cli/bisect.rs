//! `muster bisect`.

use clap::Args;
use muster_protocol::Trigger;

use super::{Foreground, Global, play::Stage, preflight, setting::with_database};
use crate::{
    bisection::{Question, Trail},
    config::Mistake,
    error::{Exit, Result},
    launch,
    store::{bisections, rounds::NewRound},
};

#[derive(Args)]
pub(super) struct Bisect {
    /// The scenario whose pass rate fell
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
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let Self { scenario, good, bad, hosts } = &self;
        let (config, state) = &global.config_and_state()?;
        let repository = &launch::repository(config, state).await?;
        let [first, last] = [good, bad].map(|name| launch::commit(config, repository, Some(name)));
        let commits = repository.line(&first?, &last?)?.ok_or_else(|| {
            let message = format!("`{good}` does not come before `{bad}`");
            Mistake::new(message, "give --good an earlier commit on the same branch")
        })?;
        let question =
            Question { config, repository, scenario, hosts, commits, trigger: Trigger::Manual };
        let plan = question.plan(hosts)?;
        preflight::secrets(config, &plan)?;
        preflight::browser(config, &plan, &foreground.inspector).await?;

        let found = with_database(state, async |pool| {
            let stage = Stage { config, state, pool, foreground };
            let play = async |round: &NewRound| stage.play(round).await;
            let found = Trail::start(question, pool, play).await?.follow().await?;
            bisections::insert(&mut *pool.acquire().await?, None, &found).await?;
            Ok(found)
        });
        let found = found.await?;

        global.print(&found, &found.to_text())?;
        Ok(match (&found.culprit, found.candidates.is_empty() && !found.cut_short) {
            (Some(_), _) => Exit::Failed,
            (None, true) => Exit::Success,
            (None, false) => Exit::Inconclusive,
        })
    }
}
