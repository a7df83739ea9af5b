//! The cells that a search may run, and what is already known of them.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use muster_protocol::{Commit, Outcome, RoundNumber};
use muster_verdict::bisect::{Search, Subject};

use super::Question;
use crate::{
    engine::judging::Observations,
    model::plan::Plan,
    ops::error::Result,
    store::{Db, histories, rounds},
};

/// How many commits before the good one stand in for it, with their stored attempts.
const GOOD_ANCESTORS: usize = 30;

/// The search knows hosts and cases by their positions here.
pub(super) struct Scope {
    pub hosts: IndexSet<String>,
    /// Each as `SET[ID]`, or else the one scenario.
    pub cases: IndexSet<String>,
    pub subject: Subject,
    /// The hosts and cases that have an open regression.
    open: Vec<(usize, usize)>,
    plan: Plan,
    measure: Option<String>,
}

/// An attempt that passed or failed.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub host: usize,
    pub case: usize,
    pub passed: bool,
    /// How many of its cell's came before it in its round.
    pub earlier: u32,
    /// Of the measure that is searched for, if it passed.
    pub value: Option<f64>,
}

impl Scope {
    pub(super) async fn of(question: &Question, db: &mut Db) -> Result<Self> {
        let plan = &question.plan;
        let mut placed = Vec::from_iter(plan.cases_of(&question.scenario));
        let subject = if placed.is_empty() {
            placed.push(&plan.scenarios[&question.scenario]);
            if placed[0].scenario.is_noisy() || question.measure.is_some() {
                Subject::Noisy
            } else {
                Subject::Steady
            }
        } else {
            Subject::Set(placed.len())
        };
        let names = Vec::from_iter(placed.iter().map(|placed| placed.scenario.name.as_str()));

        let histories =
            histories::with_open_findings(db, &names, i64::MAX, RoundNumber::MAX).await?;
        let mut open: HashMap<&String, BTreeSet<usize>> = HashMap::new();
        for (case, name) in names.iter().enumerate() {
            for open_on in histories.get(*name).into_iter().flat_map(|history| history.open_on()) {
                if let Some(host) = placed[case].hosts.iter().find(|&host| *host == open_on) {
                    open.entry(host).or_default().insert(case);
                }
            }
        }
        open.retain(|_, _| question.measure.is_none());
        let takes_all = open.is_empty() || !question.hosts.is_empty();
        let hosts: IndexSet<String> = (placed[0].hosts.iter())
            .filter(|host| takes_all || open.contains_key(host))
            .cloned()
            .collect();
        let open = (hosts.iter().enumerate())
            .flat_map(|(at, host)| {
                open.get(host).into_iter().flatten().map(move |&case| (at, case))
            })
            .collect();
        let cases = names.into_iter().map(Into::into).collect();
        Ok(Self {
            hosts,
            cases,
            subject,
            open,
            plan: plan.clone(),
            measure: question.measure.clone(),
        })
    }

    /// A search that has taken in the stored attempts, and how many those were.
    pub(super) async fn search(
        &self,
        Question { project, commits, .. }: &Question,
        db: &mut Db,
    ) -> Result<(Search, usize)> {
        let mut search = Search::new(commits.len(), self.hosts.len(), self.subject);
        if self.measure.is_some() {
            // Stored values were taken while the hosts may have been otherwise.
            return Ok((search, 0));
        }
        self.open.iter().for_each(|&(host, case)| search.prefer(host, case));

        let ancestors = project.repository.first_parents(&commits[0], None, GOOD_ANCESTORS)?;
        let positions: HashMap<&Commit, usize> =
            ancestors.iter().map(|commit| (commit, 0)).chain(commits.iter().zip(0..)).collect();
        let cases = Vec::from_iter(self.cases.iter().map(String::as_str));
        let mut reused = 0;
        for round in rounds::that_ran(db, positions.keys().copied(), &cases).await? {
            let (commit, runs) = self.runs_in(round, db).await?;
            reused += runs.len();
            for Run { host, case, passed, .. } in runs {
                search.observe(positions[&commit], host, case, passed);
            }
        }
        Ok((search, reused))
    }

    /// All that are stored of one commit.
    pub(super) async fn stored_runs(&self, commit: &Commit, db: &mut Db) -> Result<Vec<Run>> {
        let (cases, mut runs) = (Vec::from_iter(self.cases.iter().map(String::as_str)), Vec::new());
        for round in rounds::that_ran(db, [commit].into_iter(), &cases).await? {
            runs.extend(self.runs_in(round, db).await?.1);
        }
        Ok(runs)
    }

    /// A round's commit, and its runs of these cells as they are defined today.
    pub(super) async fn runs_in(
        &self,
        round: RoundNumber,
        db: &mut Db,
    ) -> Result<(Commit, Vec<Run>)> {
        let planned = rounds::planned(db, round).await?;
        let evidence = Observations::load(db, round, &planned).await?.evidence();
        let mut runs = Vec::new();
        for ((scenario, host_name), attempts) in evidence {
            let (Some(case), Some(host)) =
                (self.cases.get_index_of(&scenario), self.hosts.get_index_of(&host_name))
            else {
                continue;
            };
            let edition = |plan: &Plan| plan.edition(&scenario, &host_name);
            if edition(&planned.plan) != edition(&self.plan) {
                continue;
            }
            let results = attempts.iter().filter(|it| {
                !it.after_failure && matches!(it.outcome, Outcome::Passed | Outcome::Failed)
            });
            runs.extend(results.zip(0..).map(|(attempt, earlier)| {
                let passed = attempt.outcome == Outcome::Passed;
                let value = self.measure.as_ref().and_then(|name| attempt.measures.get(name));
                Run { host, case, passed, earlier, value: value.copied().filter(|_| passed) }
            }));
        }
        Ok((planned.commit, runs))
    }
}
