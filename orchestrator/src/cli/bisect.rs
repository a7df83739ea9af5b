//! `muster bisect`.

use clap::Args;
use muster_protocol::{BisectionState, Trigger, prose::plain};

use super::{
    Foreground, Global, output::note, play::Stage, preflight, remote::Remote,
    setting::with_database,
};
use crate::{
    api::BisectionRequest,
    bisection::{Found, Question, Trail},
    error::{Error, Exit, Result},
    launch,
    store::{bisection_orders::BisectionOrder, bisections, rounds::NewRound},
};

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
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let found = match global.remote()? {
            Some(remote) => self.order(&remote, foreground).await?,
            None => self.search(global, foreground).await?,
        };
        global.print(&found, &found.to_text())?;
        Ok(match (&found.culprit, found.candidates.is_empty() && !found.cut_short) {
            (Some(_), _) => Exit::Failed,
            (None, true) => Exit::Success,
            (None, false) => Exit::Inconclusive,
        })
    }

    async fn search(self, global: &Global, foreground: &Foreground) -> Result<Found> {
        let Self { scenario, good, bad, hosts } = &self;
        let (config, state) = &global.config_and_state()?;
        let repository = &launch::repository(config, state).await?;
        let commits = Question::line(config, repository, [good, bad])?;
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
        found.await
    }

    async fn order(self, remote: &Remote, foreground: &Foreground) -> Result<Found> {
        let Self { scenario, good, bad, hosts } = self;
        let start =
            remote.post("bisections").json(&BisectionRequest { scenario, good, bad, hosts });
        let started = foreground.interrupted.run_until_cancelled(remote.json(start)).await;
        let BisectionOrder { id, .. } = started.ok_or(Error::Interrupted)??;

        let mut shown = None;
        let is_over = |order: &BisectionOrder| {
            if let Some(probe) = order.probe.filter(|probe| shown.replace(*probe) != Some(*probe)) {
                note(format_args!("Probing in round {probe}"));
            }
            order.state.is_over()
        };
        let (name, route) = (format!("bisection {id}"), format!("bisections/{id}"));
        note(format_args!("Bisection {id} is queued at {}", remote.base()));
        let ended = remote.see_through(&name, &route, is_over, &foreground.interrupted).await?;
        ended.found.ok_or_else(|| match ended.state {
            BisectionState::Cancelled => Error::Interrupted,
            _ => Error::Outside(plain(&format!("{name}: {}", ended.reason.unwrap_or_default()))),
        })
    }
}
