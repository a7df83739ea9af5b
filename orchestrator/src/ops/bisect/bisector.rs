//! Plays a round for each probe that the search asks for, and steps round what gives no result.

mod ends;

use std::{
    collections::{HashMap, HashSet},
    num::NonZeroU32,
};

use muster_protocol::{Commit, DEPLOY, Outcome, RoundNumber, RoundState, Trigger};
use muster_verdict::bisect::{Conclusion, Probe, Search, Subject};
use sqlx::PgPool;

use super::{
    Question,
    limits::Limits,
    question,
    scope::{Run, Scope},
};
use crate::{
    model::{
        bisection::{Bisection, Candidate},
        purpose::Purpose,
        round::NewRound,
    },
    ops::{
        error::{Error, Result},
        rounds,
    },
};

/// A prerequisite may fail by chance, and a host may stumble, but not this often in a row.
const MAX_MISSES: u32 = 4;
/// Fewer, so that a case that cannot run is given up before it takes its host with it.
const MAX_CASE_MISSES: u32 = MAX_MISSES - 1;

struct Bisector<'a, Play> {
    question: Question,
    pool: &'a PgPool,
    trigger: Trigger,
    play: Play,
    scope: Scope,
    search: Search,
    /// Set if it is a measure that is searched for.
    limits: Option<Limits>,
    /// The hosts and the commits that have given a result in this search.
    working_hosts: HashSet<usize>,
    working_commits: HashSet<usize>,
    /// By host and case, how often in a row it has given none on a commit that does.
    case_misses: HashMap<(usize, usize), u32>,
    runs: usize,
    reused: usize,
}

/// What a probe came to.
enum ProbeResult {
    /// Of some of its cases, at least.
    Runs(Vec<Run>),
    Undeployable,
    Blocked,
    HostDown,
    Error,
}

impl Question {
    /// `play` queues a round, and sees it to its end.
    pub async fn answer(
        self,
        pool: &PgPool,
        trigger: Trigger,
        play: impl AsyncFn(&NewRound) -> Result<RoundNumber>,
    ) -> Result<Bisection> {
        let mut db = pool.acquire().await?;
        let scope = Scope::of(&self, &mut db).await?;
        let (search, reused) = scope.search(&self, &mut db).await?;
        drop(db);
        let mut bisector = Bisector {
            question: self,
            pool,
            trigger,
            play,
            scope,
            search,
            limits: None,
            working_hosts: HashSet::new(),
            working_commits: HashSet::new(),
            case_misses: HashMap::new(),
            runs: 0,
            reused,
        };
        if let Some(measure) = bisector.question.measure.clone() {
            bisector.limits = Some(bisector.find_limits(&measure).await?);
        }
        bisector.run().await
    }
}

impl<Play: AsyncFn(&NewRound) -> Result<RoundNumber>> Bisector<'_, Play> {
    async fn run(mut self) -> Result<Bisection> {
        let (mut blocked, mut errors) =
            (vec![0; self.question.commits.len()], vec![0; self.scope.hosts.len()]);
        while let Some(probe) = self.search.next() {
            let Probe { commit, host, .. } = probe;
            match self.probe_and_check_host(&probe).await? {
                ProbeResult::Runs(runs) => {
                    self.observe(&probe, &runs);
                    (blocked[commit], errors[host]) = (0, 0);
                }
                ProbeResult::Undeployable => blocked[commit] = MAX_MISSES,
                ProbeResult::HostDown => errors[host] = MAX_MISSES,
                ProbeResult::Blocked if self.blames_cases(commit) => self.observe(&probe, &[]),
                ProbeResult::Blocked => blocked[commit] += 1,
                ProbeResult::Error => {
                    self.observe(&probe, &[]);
                    errors[host] += 1;
                }
            }
            if blocked[commit] == MAX_MISSES {
                self.search.exclude(commit);
            }
            if errors[host] == MAX_MISSES {
                self.search.retire(host);
            }
        }

        let [good, bad] = self.question.ends().map(Commit::clone);
        let Question { project, scenario, measure, commits, .. } = self.question;
        let Conclusion { culprit, probability, candidates } = self.search.conclusion();
        let candidates = candidates.into_iter().map(|(index, probability)| {
            let commit = commits[index].clone();
            let subject = project.repository.subject(&commit)?;
            Ok(Candidate { commit, subject, probability, testable: blocked[index] < MAX_MISSES })
        });
        Ok(Bisection {
            scenario,
            measure,
            cases: if let Subject::Set(cases) = self.scope.subject { Some(cases) } else { None },
            good,
            bad,
            culprit: culprit.map(|index| commits[index].clone()),
            probability,
            runs: self.runs,
            reused: self.reused,
            candidates: candidates.collect::<Result<_>>()?,
            cut_short: self.search.has_retired_all(),
        })
    }

    /// Whether a case with no result is itself at fault, since others have run on that commit.
    fn blames_cases(&self, commit: usize) -> bool {
        self.scope.cases.len() > 1 && self.working_commits.contains(&commit)
    }

    fn observe(&mut self, &Probe { commit, host, ref cases }: &Probe, runs: &[Run]) {
        let mut missed: HashSet<usize> = cases.iter().copied().collect();
        for &Run { case, passed, .. } in runs {
            self.search.observe(commit, host, case, passed);
            self.working_hosts.insert(host);
            self.working_commits.insert(commit);
            self.case_misses.remove(&(host, case));
            missed.remove(&case);
        }
        self.runs += runs.len();
        if self.blames_cases(commit) {
            for case in missed {
                let misses = self.case_misses.entry((host, case)).or_default();
                *misses += 1;
                if *misses == MAX_CASE_MISSES {
                    self.search.retire_case(host, case);
                }
            }
        }
    }

    /// A host that cannot deploy even the good commit rules out itself, and no commit.
    async fn probe_and_check_host(&mut self, probe: &Probe) -> Result<ProbeResult> {
        let seen = self.probe(probe).await?;
        if !matches!(seen, ProbeResult::Undeployable) || self.working_hosts.contains(&probe.host) {
            return Ok(seen);
        }
        if probe.commit == 0 {
            return Ok(ProbeResult::HostDown);
        }
        let on_good = Probe { commit: 0, ..probe.clone() };
        match self.probe(&on_good).await? {
            ProbeResult::Runs(runs) => self.observe(&on_good, &runs),
            ProbeResult::Undeployable | ProbeResult::HostDown => return Ok(ProbeResult::HostDown),
            ProbeResult::Blocked | ProbeResult::Error => {}
        }
        Ok(seen)
    }

    async fn probe(&self, probe: &Probe) -> Result<ProbeResult> {
        let Some(limits) = &self.limits else { return self.play(probe, 0, 1).await };
        Ok(match self.play(probe, limits.warm_up, 1).await? {
            ProbeResult::Runs(runs) => {
                match Vec::from_iter(runs.iter().filter_map(|it| limits.apply(it))) {
                    runs if runs.is_empty() => ProbeResult::Blocked,
                    runs => ProbeResult::Runs(runs),
                }
            }
            none => none,
        })
    }

    /// Runs each case so many `times`, after some more to `warm_up`.
    async fn play(
        &self,
        Probe { commit, host, cases }: &Probe,
        warm_up: u32,
        times: u32,
    ) -> Result<ProbeResult> {
        let Question { project, commits, .. } = &self.question;
        let name = &self.scope.hosts[*host];
        let cases = cases.iter().map(|&case| self.scope.cases[case].clone()).collect();
        let mut plan = question::plan(&project.config, cases, vec![name.clone()])?;
        plan.allowance.max_reruns = 0;
        plan.repeat = NonZeroU32::new(warm_up + times).unwrap_or(plan.repeat);
        // With no result to give, running anyway would only waste the host's time.
        plan.scenarios.values_mut().for_each(|placed| placed.scenario.run_after_failure = false);

        let commit = commits[*commit].clone();
        let new = project.new_round(self.pool, commit, plan, Purpose::Bisection, self.trigger);
        let round = (self.play)(&new.await?).await?;
        let report = rounds::report(self.pool, round).await?;
        if report.round.state == RoundState::Cancelled {
            return Err(Error::Interrupted);
        }

        let (_, runs) = self.scope.runs_in(round, &mut *self.pool.acquire().await?).await?;
        let runs = Vec::from_iter(
            runs.into_iter().filter(|run| run.host == *host && run.earlier >= warm_up),
        );
        let deployment = || {
            let cell = report.cells.iter().find(|it| it.scenario == DEPLOY && it.host == *name)?;
            cell.attempts.iter().rfind(|attempt| attempt.counted)?.outcome
        };
        Ok(if !runs.is_empty() {
            ProbeResult::Runs(runs)
        } else if report.hosts.iter().any(|host| host.fault.is_some()) {
            ProbeResult::HostDown
        } else if report.cells.iter().any(|cell| cell.outcome == Some(Outcome::Error)) {
            ProbeResult::Error
        } else if deployment() == Some(Outcome::Failed) {
            ProbeResult::Undeployable
        } else {
            ProbeResult::Blocked
        })
    }
}
