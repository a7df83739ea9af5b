//! `muster bisect`.

mod trail;

use clap::Args;
use muster_protocol::{Commit, prose};
use serde::Serialize;

use self::trail::Trail;
use super::{Foreground, Global, output, play::Stage, preflight, setting::with_database};
use crate::{
    config::Mistake,
    error::{Exit, Result},
    git::Repository,
    launch,
    plan::{Plan, Selection},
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

#[derive(Serialize)]
struct Found {
    culprit: Option<Commit>,
    probability: f64,
    /// Those made for this search, and not the stored ones that it drew on.
    runs: usize,
    reused: usize,
    candidates: Vec<Candidate>,
    /// Whether every host gave out before the search was over.
    #[serde(skip)]
    was_cut_short: bool,
}

#[derive(Serialize)]
struct Candidate {
    commit: Commit,
    subject: String,
    probability: f64,
    /// False if it would not deploy, or the scenario's prerequisites fail on it.
    testable: bool,
}

impl Bisect {
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let config = global.config()?;
        let state = global.state(&config.project.name)?;
        let selection = Selection {
            hosts: self.hosts.clone(),
            scenarios: vec![self.scenario.clone()],
            ..Selection::default()
        };
        let plan = Plan::new(&config, &selection)?;
        preflight::secrets(&config, &plan)?;
        let repository = launch::repository(&config, &state).await?;
        let [good, bad] =
            [&self.good, &self.bad].map(|name| launch::commit(&config, &repository, Some(name)));
        let commits = self.commits(&repository, good?, &bad?)?;
        preflight::browser(&config, &plan, &foreground.inspector).await?;

        let found = with_database(&state, async |pool| {
            let stage = Stage { config: &config, state: &state, pool, foreground };
            let trail = Trail::start(&stage, &repository, &plan, &selection, commits).await?;
            trail.follow().await
        });
        let found = found.await?;

        if global.json {
            output::print_json(&found)
        } else {
            output::print(&found.to_text(&self.scenario))
        }?;
        Ok(match (&found.culprit, found.candidates.is_empty() && !found.was_cut_short) {
            (Some(_), _) => Exit::Failed,
            (None, true) => Exit::Success,
            (None, false) => Exit::Inconclusive,
        })
    }

    /// From the good commit to the bad one, along first parents.
    fn commits(&self, repository: &Repository, good: Commit, bad: &Commit) -> Result<Vec<Commit>> {
        let mut commits = repository.first_parents(bad, Some(&good), usize::MAX)?;
        if commits.is_empty() || !repository.is_ancestor(&good, bad) {
            let message = format!("`{}` does not come before `{}`", self.good, self.bad);
            return Err(
                Mistake::new(message, "give --good an earlier commit on the same branch").into()
            );
        }
        commits.push(good);
        commits.reverse();
        Ok(commits)
    }
}

impl Found {
    fn to_text(&self, scenario: &str) -> String {
        let runs = format!("{} and {} stored", prose::count(self.runs, "run"), self.reused);
        let mut text = match (&self.culprit, self.candidates.len()) {
            (Some(culprit), _) => {
                format!("The pass rate of {scenario} fell at {}, after {runs}.\n", culprit.short())
            }
            (None, _) if self.was_cut_short => {
                format!("No host could go on running {scenario}, after {runs}.\n")
            }
            (None, 0) => {
                format!("No fall in the pass rate of {scenario} was found, after {runs}.\n")
            }
            (None, number) => format!(
                "The pass rate of {scenario} fell within {}, after {runs}.\n",
                prose::count(number, "commit")
            ),
        };
        for Candidate { commit, subject, probability, testable } in &self.candidates {
            let untested = if *testable { "" } else { " (cannot be tested)" };
            text += &format!(
                "  {:3.0}%  {} {}{untested}\n",
                probability * 100.0,
                commit.short(),
                prose::excerpt(subject, 72)
            );
        }
        text
    }
}
