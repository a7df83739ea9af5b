//! What a job finds in its tree beside the commit and its deployment.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    path::Path,
};

use muster_protocol::{
    Digest, Outcome,
    job::{Leftovers, View},
};
use uuid::Uuid;

use super::{JobContext, Plan, Work};
use crate::model::config::{Placed, plain_path, runner_of};

impl Plan {
    /// The cells of other jobs on the same machine that `work` needs, directly or not, in the order
    /// in which they run.
    pub fn needed_here<'a>(&'a self, work: Work<'a>) -> Vec<(&'a Placed, &'a str)> {
        let cells = self.needed_positions(work).into_iter();
        cells.map(|(position, host)| (&self.scenarios[position], host)).collect()
    }

    fn needed_positions<'a>(&'a self, work: Work<'a>) -> BTreeSet<(usize, &'a str)> {
        let with_needs = self.steps(work).filter(|placed| !placed.scenario.needs.is_empty());
        let mut open = Vec::from_iter(with_needs.map(|placed| (placed, work.host)));
        let mut found = BTreeSet::new();
        while let Some((placed, host)) = open.pop() {
            for (needed, host) in self.prerequisites(placed, host) {
                let position = self.scenarios.get_index_of(&needed.scenario.name);
                let is_own = Work { chain: &needed.chain, host } == work;
                if !is_own && position.is_some_and(|position| found.insert((position, host))) {
                    open.push((needed, host));
                }
            }
        }
        found.retain(|(_, host)| runner_of(host) == runner_of(work.host));
        found
    }

    fn is_needed(&self, placed: &Placed, host: &str) -> bool {
        let needed = self.index().needed.get_or_init(|| {
            let cells = self.work().flat_map(|work| self.needed_positions(work));
            cells.map(|(position, host)| (position, host.to_owned())).collect()
        });
        let position = self.scenarios.get_index_of(&placed.scenario.name);
        position.is_some_and(|position| needed.contains(&(position, host.to_owned())))
    }
}

impl JobContext<'_> {
    pub fn view(&self) -> View {
        let steps = || self.plan.steps(self.work);
        let named = steps().flat_map(|placed| &placed.scenario.cache);
        let cache = named.chain(&self.plan.hosts[self.work.host].cache);
        let cache = BTreeSet::from_iter(cache.filter_map(|folder| plain_path(folder)));
        let is_outermost = |folder: &&String| {
            Path::new(folder).ancestors().skip(1).all(|it| !cache.contains(&*it.to_string_lossy()))
        };
        // The workspace could not start from a folder that is hidden.
        let seed = steps()
            .find_map(|placed| plain_path(placed.scenario.workspace_from.as_ref()?.as_str()));
        let hidden = steps().flat_map(|placed| &placed.hidden);
        let hidden = hidden.filter(|it| !seed.as_ref().is_some_and(|seed| may_be_inside(seed, it)));
        View {
            needs: self.leftovers(),
            cache: cache.iter().filter(is_outermost).cloned().collect(),
            hidden: hidden.cloned().collect(),
        }
    }

    /// The name under which this job's step keeps what it changes, if another job needs that.
    pub(super) fn leaves(&self, placed: &Placed) -> Option<Digest> {
        self.plan.is_needed(placed, self.work.host).then(|| leftovers_name(self.session, placed))
    }

    /// Of each needed cell, its first pass, on which the others' were built too, or else its first
    /// failure. The steps of one chain come from one job where they can.
    fn leftovers(&self) -> Vec<Leftovers> {
        let mut chosen_jobs = HashMap::new();
        let cells = self.plan.needed_here(self.work).into_iter().rev();
        let mut leftovers = Vec::from_iter(cells.filter_map(|(placed, host)| {
            let (work, attempts) =
                (Work { chain: &placed.chain, host }, self.attempts_at(placed, host));
            let passed = Some(Outcome::Passed);
            let best = attempts
                .filter(|it| it.outcome == passed || it.outcome == Some(Outcome::Failed))
                .max_by_key(|it| {
                    (chosen_jobs.get(&work) == Some(&it.job), it.outcome == passed, Reverse(it.job))
                })?;
            chosen_jobs.entry(work).or_insert(best.job);
            Some(Leftovers {
                scenario: placed.scenario.name.clone(),
                name: leftovers_name(best.session, placed),
                has_passed: best.outcome == passed,
            })
        }));
        leftovers.reverse();
        leftovers
    }
}

/// By the job's session, since its number may come again after a restore.
fn leftovers_name(session: Uuid, placed: &Placed) -> Digest {
    Digest::of(format!("{session} {}", placed.scenario.name))
}

/// A part of `path` may have a placeholder, and one of `folder` may be `*`.
fn may_be_inside(path: &str, folder: &str) -> bool {
    let mut parts = path.split('/');
    folder.split('/').all(|wanted| {
        parts.next().is_some_and(|it| it == wanted || wanted == "*" || it.contains("{{"))
    })
}
