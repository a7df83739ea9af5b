//! Feeds the search: first with what is stored, then with a round for each probe.

use std::collections::{HashMap, HashSet};

use muster_protocol::{Commit, DEPLOY, Outcome, RoundState, Trigger};
use muster_verdict::bisect::{Conclusion, Probe, Search};

use super::{Candidate, Found};
use crate::{
    cli::play::Stage,
    error::{Error, Result},
    git::Repository,
    judging::Observations,
    launch::Order,
    plan::{Plan, Selection},
    store::{
        memories,
        rounds::{self, Purpose},
    },
};

/// How many commits before the good one stand in for it, with their stored attempts.
const GOOD_ANCESTORS: usize = 30;
/// A prerequisite may fail by chance, and a host may stumble, but not this often in a row.
const MAX_MISSES: u32 = 4;

pub(super) struct Trail<'a> {
    stage: &'a Stage<'a>,
    repository: &'a Repository,
    scenario: &'a str,
    commits: Vec<Commit>,
    hosts: Vec<String>,
    search: Search,
    /// By host, whether it has given a result in this search.
    has_run: Vec<bool>,
    runs: usize,
    reused: usize,
}

impl<'a> Trail<'a> {
    pub(super) async fn start(
        stage: &'a Stage<'a>,
        repository: &'a Repository,
        plan: &Plan,
        selection: &'a Selection,
        commits: Vec<Commit>,
    ) -> Result<Self> {
        let scenario = &selection.scenarios[0];
        let placed = &plan.scenarios[scenario];
        let mut db = stage.pool.acquire().await?;

        let memory = memories::latest(&mut db, scenario).await?.unwrap_or_default();
        let is_open = |host: &&String| {
            selection.hosts.is_empty() && memory.open_on().into_iter().any(|open| open == **host)
        };
        let mut hosts: Vec<String> = placed.hosts.iter().filter(is_open).cloned().collect();
        if hosts.is_empty() {
            hosts.clone_from(&placed.hosts);
        }
        let mut search = Search::new(commits.len(), hosts.len(), placed.scenario.is_noisy());

        let ancestors = repository.first_parents(&commits[0], None, GOOD_ANCESTORS)?;
        let positions: HashMap<&Commit, usize> =
            ancestors.iter().map(|commit| (commit, 0)).chain(commits.iter().zip(0..)).collect();
        let mut reused = 0;
        for number in rounds::that_ran(&mut db, positions.keys().copied(), scenario).await? {
            let planned = rounds::planned(&mut db, number).await?;
            let mut evidence = Observations::load(&mut db, number, &planned).await?.evidence();
            for (index, host) in hosts.iter().enumerate() {
                let attempts = evidence.remove(&(scenario.clone(), host.clone()));
                let is_same =
                    |_: &_| planned.plan.edition(scenario, host) == plan.edition(scenario, host);
                for attempt in attempts.filter(is_same).into_iter().flatten() {
                    if matches!(attempt.outcome, Outcome::Passed | Outcome::Failed)
                        && !attempt.after_failure
                    {
                        search.observe(
                            positions[&planned.commit],
                            index,
                            attempt.outcome == Outcome::Passed,
                        );
                        reused += 1;
                    }
                }
            }
        }
        Ok(Self {
            stage,
            repository,
            scenario,
            commits,
            has_run: vec![false; hosts.len()],
            hosts,
            search,
            runs: 0,
            reused,
        })
    }

    pub(super) async fn follow(mut self) -> Result<Found> {
        let (mut untestable, mut retired) = (HashSet::new(), 0);
        let (mut blocked, mut errors) = (vec![0; self.commits.len()], vec![0; self.hosts.len()]);
        while let Some(Probe { commit, host }) = self.search.next() {
            let mut seen = self.run(commit, host).await?;
            // A host that cannot deploy even the good commit rules out itself, and no commit.
            if matches!(seen, Seen::Undeployable) && !self.has_run[host] {
                match if commit == 0 { Seen::Undeployable } else { self.run(0, host).await? } {
                    Seen::Result { passed } => self.observe(0, host, passed),
                    Seen::Undeployable | Seen::HostDown => seen = Seen::HostDown,
                    Seen::Blocked | Seen::Error => {}
                }
            }
            match seen {
                Seen::Result { passed } => {
                    self.observe(commit, host, passed);
                    (blocked[commit], errors[host]) = (0, 0);
                }
                Seen::Undeployable => blocked[commit] = MAX_MISSES,
                Seen::Blocked => blocked[commit] += 1,
                Seen::HostDown => errors[host] = MAX_MISSES,
                Seen::Error => errors[host] += 1,
            }
            if blocked[commit] == MAX_MISSES {
                self.search.exclude(commit);
                untestable.insert(commit);
            }
            if errors[host] == MAX_MISSES {
                self.search.retire(host);
                retired += 1;
            }
        }

        let Conclusion { culprit, probability, candidates } = self.search.conclusion();
        let candidates = candidates.into_iter().map(|(index, probability)| {
            let commit = self.commits[index].clone();
            let subject = self.repository.subject(&commit)?;
            Ok(Candidate { commit, subject, probability, testable: !untestable.contains(&index) })
        });
        Ok(Found {
            culprit: culprit.map(|index| self.commits[index].clone()),
            probability,
            runs: self.runs,
            reused: self.reused,
            candidates: candidates.collect::<Result<_>>()?,
            was_cut_short: retired == self.hosts.len(),
        })
    }

    fn observe(&mut self, commit: usize, host: usize, passed: bool) {
        self.search.observe(commit, host, passed);
        self.has_run[host] = true;
        self.runs += 1;
    }

    async fn run(&self, commit: usize, host: usize) -> Result<Seen> {
        let host = &self.hosts[host];
        let selection = Selection {
            hosts: vec![host.clone()],
            scenarios: vec![self.scenario.into()],
            ..Selection::default()
        };
        let mut plan = Plan::new(self.stage.config, &selection)?;
        plan.allowance.max_reruns = 0;
        // With no result to give, running anyway would only waste the host's time.
        plan.scenarios.values_mut().for_each(|placed| placed.scenario.run_after_failure = false);

        let commit = self.commits[commit].clone();
        let order = Order { commit, plan, purpose: Purpose::Bisection, trigger: Trigger::Manual };
        let round = order.into_round(self.stage.pool, self.stage.config, self.repository).await?;
        let report = self.stage.play(&round).await?;
        if report.round.state == RoundState::Cancelled {
            return Err(Error::Interrupted);
        }

        let outcome_of = |scenario: &str| {
            let mut cells =
                report.cells.iter().filter(|cell| cell.scenario == scenario && cell.host == *host);
            cells.next()?.attempts.iter().rfind(|attempt| attempt.counted)?.outcome
        };
        let any = |outcome| report.cells.iter().any(|cell| cell.outcome == Some(outcome));
        Ok(match outcome_of(self.scenario) {
            Some(Outcome::Passed) => Seen::Result { passed: true },
            Some(Outcome::Failed) => Seen::Result { passed: false },
            _ if report.hosts.iter().any(|host| host.fault.is_some()) => Seen::HostDown,
            _ if any(Outcome::Error) => Seen::Error,
            _ if outcome_of(DEPLOY) == Some(Outcome::Failed) => Seen::Undeployable,
            _ => Seen::Blocked,
        })
    }
}

enum Seen {
    Result { passed: bool },
    Undeployable,
    Blocked,
    HostDown,
    Error,
}
