//! Feeds the search: first with what is stored, then with a round for each probe.

use std::collections::{HashMap, HashSet};

use muster_protocol::{Commit, DEPLOY, Outcome, RoundState};
use muster_verdict::bisect::{Conclusion, Probe, Search};
use sqlx::PgPool;

use super::{Candidate, Found, Question};
use crate::{
    error::{Error, Result},
    judging::Observations,
    launch::Order,
    report::Report,
    store::{
        memories,
        rounds::{self, NewRound, Purpose},
    },
};

/// How many commits before the good one stand in for it, with their stored attempts.
const GOOD_ANCESTORS: usize = 30;
/// A prerequisite may fail by chance, and a host may stumble, but not this often in a row.
const MAX_MISSES: u32 = 4;

/// `play` queues a round and sees it to its end.
pub struct Trail<'a, Play> {
    question: Question<'a>,
    pool: &'a PgPool,
    play: Play,
    hosts: Vec<String>,
    search: Search,
    /// By host, whether it has given a result in this search.
    has_run: Vec<bool>,
    runs: usize,
    reused: usize,
}

impl<'a, Play: AsyncFn(&NewRound) -> Result<Report>> Trail<'a, Play> {
    pub async fn start(question: Question<'a>, pool: &'a PgPool, play: Play) -> Result<Self> {
        let Question { repository, scenario, ref commits, .. } = question;
        let plan = question.plan(question.hosts)?;
        let placed = &plan.scenarios[scenario];
        let mut db = pool.acquire().await?;

        let memory = memories::latest(&mut db, scenario).await?.unwrap_or_default();
        let is_open = |host: &&String| {
            question.hosts.is_empty() && memory.open_on().into_iter().any(|open| open == **host)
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
                let attempts = evidence.remove(&(scenario.into(), host.clone()));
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
        let has_run = vec![false; hosts.len()];
        Ok(Self { question, pool, play, has_run, hosts, search, runs: 0, reused })
    }

    pub async fn follow(mut self) -> Result<Found> {
        let (mut untestable, mut retired) = (HashSet::new(), 0);
        let (mut blocked, mut errors) =
            (vec![0; self.question.commits.len()], vec![0; self.hosts.len()]);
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

        let [good, bad] = self.question.ends().map(Commit::clone);
        let Question { repository, scenario, commits, .. } = self.question;
        let Conclusion { culprit, probability, candidates } = self.search.conclusion();
        let candidates = candidates.into_iter().map(|(index, probability)| {
            let commit = commits[index].clone();
            let subject = repository.subject(&commit)?;
            Ok(Candidate { commit, subject, probability, testable: !untestable.contains(&index) })
        });
        Ok(Found {
            scenario: scenario.into(),
            good,
            bad,
            culprit: culprit.map(|index| commits[index].clone()),
            probability,
            runs: self.runs,
            reused: self.reused,
            candidates: candidates.collect::<Result<_>>()?,
            cut_short: retired == self.hosts.len(),
        })
    }

    fn observe(&mut self, commit: usize, host: usize, passed: bool) {
        self.search.observe(commit, host, passed);
        self.has_run[host] = true;
        self.runs += 1;
    }

    async fn run(&self, commit: usize, host: usize) -> Result<Seen> {
        let host = &self.hosts[host];
        let Question { config, repository, scenario, ref commits, trigger, .. } = self.question;
        let mut plan = self.question.plan(std::slice::from_ref(host))?;
        plan.allowance.max_reruns = 0;
        // With no result to give, running anyway would only waste the host's time.
        plan.scenarios.values_mut().for_each(|placed| placed.scenario.run_after_failure = false);

        let order =
            Order { commit: commits[commit].clone(), plan, purpose: Purpose::Bisection, trigger };
        let report = (self.play)(&order.into_round(self.pool, config, repository).await?).await?;
        if report.round.state == RoundState::Cancelled {
            return Err(Error::Interrupted);
        }

        let outcome_of = |scenario: &str| {
            let mut cells =
                report.cells.iter().filter(|cell| cell.scenario == scenario && cell.host == *host);
            cells.next()?.attempts.iter().rfind(|attempt| attempt.counted)?.outcome
        };
        let any = |outcome| report.cells.iter().any(|cell| cell.outcome == Some(outcome));
        Ok(match outcome_of(scenario) {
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
