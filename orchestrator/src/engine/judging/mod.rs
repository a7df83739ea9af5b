//! Puts what a round has stored before the judge.

mod controls;
mod deployments;
mod judged;
pub mod results;
pub mod seeds;
mod totals;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use muster_protocol::{
    Class, DEPLOY, JobId, Outcome, RoundNumber, RoundState,
    measure::{Measures, SECONDS},
    wire::Fault,
};
use muster_verdict as verdict;
use muster_verdict::{Finding, History, LastPass};

use self::controls::Controls;
use crate::{
    model::{
        config::{Placed, runner_of},
        grade::{Grade, Graded},
        judged::Judged,
        plan::Plan,
        purpose::Purpose,
        round::Planned,
        signature::Signature,
    },
    store::{
        self, Db,
        attempts::{self, Attempt},
        histories, hosts, imported_results, jobs, judgements,
        reruns::{self, Spent},
        rounds,
    },
};

pub use self::judged::Wanted;

/// A scenario and a host.
pub type CellKey = (String, String);
pub type ByCell<T> = HashMap<CellKey, T>;

pub struct Observations<'a> {
    number: RoundNumber,
    planned: &'a Planned,
    /// Oldest first.
    pub attempts: Vec<Attempt>,
    pub faults: HashMap<String, Fault>,
    earlier: Earlier,
}

/// What came before the round, and what it has spent. Only judging needs these.
#[derive(Default)]
struct Earlier {
    histories: HashMap<String, History>,
    /// Of the rounds whose measures those hold.
    commits: BTreeMap<RoundNumber, String>,
    imported: ByCell<Vec<bool>>,
    last_passes: ByCell<LastPass>,
    spent: Spent,
    controls: Controls,
    /// By host, if some host of a change has a fault.
    latest_jobs: HashMap<String, JobId>,
    pruned: Vec<RoundNumber>,
    /// For a regrade, the scenarios whose failures the original round could not blame either.
    unblamed: HashSet<String>,
}

impl<'a> Observations<'a> {
    /// Only the round's own attempts and faults.
    pub async fn load(
        db: &mut Db,
        number: RoundNumber,
        planned: &'a Planned,
    ) -> store::Result<Self> {
        let mut attempts = attempts::of_round(db, number).await?;
        for deployment in attempts.iter_mut().filter(|attempt| attempt.scenario == DEPLOY) {
            // It needs a cell, and gets that of its host's first variant.
            if let Some(first) = planned.plan.siblings(&deployment.host).next() {
                deployment.host = first.into();
            }
        }
        Ok(Self {
            number,
            planned,
            attempts,
            faults: hosts::faults(db, number).await?.into_iter().collect(),
            earlier: Earlier::default(),
        })
    }

    pub async fn with_history(mut self, db: &mut Db) -> store::Result<Self> {
        if self.planned.stands_alone() {
            return Ok(self);
        }
        let Planned { plan, depth, purpose, .. } = self.planned;
        let scenarios: Vec<&str> = plan.scenarios.keys().map(String::as_str).collect();
        // A round that is graded again is judged by what was known when it ran.
        let before = purpose.regrade_of().unwrap_or(RoundNumber::MAX);
        let original = purpose.regrade_of().unwrap_or(self.number);
        let mut findings = match purpose.regrade_of() {
            Some(original) => judgements::findings(db, original).await?,
            None => Vec::new(),
        };
        findings.retain(|finding| {
            finding.cost.is_none() && matches!(finding.class, Class::Undecided | Class::Drift)
        });
        if plan.change.is_some() {
            self.load_failures(db).await?;
        }
        // Other scenarios have a history to tell, except in a regrade.
        let only = purpose.regrade_of().is_none().then_some(DEPLOY);
        let is_retried = plan.change.is_some() && !self.faults.is_empty();
        let histories = histories::get(db, &scenarios, *depth, before).await?;
        let measured = BTreeSet::from_iter(histories.values().flat_map(History::measured_rounds));
        self.earlier = Earlier {
            unblamed: findings.iter().flat_map(Finding::subjects).map(Into::into).collect(),
            histories,
            commits: rounds::short_commits(db, measured).await?,
            imported: seeds::of_plan(plan, &imported_results::history(db, &scenarios).await?),
            last_passes: attempts::last_passes(db, self.number, original, *depth, only).await?,
            spent: reruns::spent(db, self.number).await?,
            controls: Controls::load(db, original, plan).await?,
            latest_jobs: if is_retried {
                jobs::latest(db, original).await?
            } else {
                HashMap::new()
            },
            pruned: Vec::new(),
        };
        Ok(self)
    }

    /// The commit of that round can no longer be run as a control.
    pub fn note_pruned(&mut self, round: RoundNumber) {
        self.earlier.pruned.push(round);
    }

    pub fn judge(&self, state: RoundState) -> Judged {
        Judged::of(&self.round(state))
    }

    /// Of the hosts whose runners are not `busy`.
    pub fn wanted(&self, busy: &[String]) -> Wanted {
        let mut round = self.round(RoundState::Running);
        for host in &mut round.hosts {
            host.is_busy = is_among(&host.name, busy);
        }
        Wanted::of(&round)
    }

    pub fn has_control(&self, cell: &CellKey) -> bool {
        self.earlier.controls.cells.contains_key(cell)
    }

    fn round(&self, state: RoundState) -> verdict::Round {
        let Planned { plan, commit, purpose, .. } = self.planned;
        let has_verdict = matches!(purpose, Purpose::Qualification | Purpose::Regrade(_))
            && !self.planned.stands_alone();
        let mut round = verdict::Round {
            is_change: plan.change.is_some(),
            repeat: plan.repeat.get(),
            pruned: self.earlier.pruned.clone(),
            measures: has_verdict.then(|| plan.measures.clone()),
            is_whole: plan.is_whole(),
            commits: self.earlier.commits.clone(),
            ..verdict::Round::new(state, self.number, commit.short())
        };
        let mut evidence = self.evidence();
        self.add_hosts(&mut round, &mut evidence);
        let latest: HashMap<(&str, &str), JobId> =
            self.attempts.iter().map(|it| ((&*it.scenario, &*it.host), it.job)).collect();

        let mut positions = HashMap::new();
        for (name, placed) in &plan.scenarios {
            let scenario = self.scenario(placed, &mut round.sets);
            for (index, host) in plan.hosts.keys().enumerate() {
                let skipped = plan.skipped.get(name).is_some_and(|hosts| hosts.contains(host));
                if !skipped && !placed.runs_on(host) {
                    continue;
                }
                let prerequisites = (plan.prerequisites(placed, host))
                    .filter_map(|(needed, host)| {
                        positions.get(&(&*needed.scenario.name, host)).copied()
                    })
                    .collect();
                positions.insert((name.as_str(), host.as_str()), round.cells.len());
                let key = (name.clone(), host.clone());
                let latest_job = match self.faults.contains_key(host) {
                    true => self.earlier.latest_jobs.get(host),
                    false => latest.get(&(name.as_str(), host.as_str())),
                };
                let last_pass = self.earlier.last_passes.get(&key).filter(|_| scenario.is_final);
                round.cells.push(verdict::Cell {
                    scenario: round.scenarios.len(),
                    host: index,
                    skipped: skipped.then(|| format!("{host} is not among this scenario's hosts")),
                    prerequisites,
                    run_after_failure: placed.scenario.run_after_failure,
                    attempts: evidence.remove(&key).unwrap_or_default(),
                    edition: plan.edition(name, host),
                    imported: self.earlier.imported.get(&key).cloned().unwrap_or_default(),
                    last_pass: last_pass.cloned(),
                    control: self.control(&key, latest_job.copied()),
                });
            }
            round.scenarios.push(scenario);
        }
        round
    }

    /// Adds its set to `sets`, if it is the first case of one.
    fn scenario(&self, placed: &Placed, sets: &mut Vec<verdict::Set>) -> verdict::Scenario {
        let (Planned { plan, purpose, .. }, scenario) = (self.planned, &placed.scenario);
        let case = placed.case.as_ref().map(|case| {
            let set = sets.iter().rposition(|set| set.name == case.set).unwrap_or_else(|| {
                sets.push(verdict::Set {
                    name: case.set.clone(),
                    min_score: scenario.min_score,
                    is_narrowed: plan.is_narrowed(&case.set) || purpose.serves().is_some(),
                });
                sets.len() - 1
            });
            verdict::Case { set, id: case.id.clone() }
        });
        let spent = self.earlier.spent.by_scenario.get(&scenario.name).copied().unwrap_or(0);
        verdict::Scenario {
            name: scenario.name.clone(),
            case,
            noisy: scenario.is_noisy(),
            gate: scenario.gate,
            reruns_left: plan.allowance.max_reruns.saturating_sub(spent),
            history: self.earlier.histories.get(&scenario.name).cloned().unwrap_or_default(),
            is_final: purpose.regrade_of().is_some()
                && !self.earlier.unblamed.contains(placed.name()),
            allow_blocked: plan.allow_blocked,
        }
    }

    fn control(&self, cell: &CellKey, latest_job: Option<JobId>) -> verdict::Control {
        let control = self.earlier.controls.cells.get(cell);
        control.map(|control| control.for_judge(latest_job)).unwrap_or_default()
    }

    /// The graded attempts at its own commit that count, oldest first.
    pub fn graded(&self) -> impl Iterator<Item = (&Attempt, &Graded)> {
        let own = self.attempts.iter().filter(|attempt| attempt.counted && !attempt.is_control);
        own.filter_map(|attempt| Some((attempt, attempt.graded.as_ref()?)))
    }

    /// The same, as the judge sees them.
    pub fn evidence(&self) -> ByCell<Vec<verdict::Attempt>> {
        let plan = &self.planned.plan;
        let mut by_cell: ByCell<Vec<_>> = HashMap::new();
        let mut passes: HashMap<(&str, &str), Vec<&Attempt>> = HashMap::new();
        for (attempt, graded) in self.graded() {
            let Attempt { scenario, host, .. } = attempt;
            let mut ids = graded.grade.signature.iter().flat_map(Signature::ids).peekable();
            let own = ids.peek().copied();
            // By the id that is listed, which is the one that earlier rounds know it by.
            let (listed, known) =
                ids.find_map(|id| Some((id, plan.excuse(scenario, host, id)?))).unzip();
            let key = (scenario.clone(), host.clone());
            let control = self.earlier.controls.cells.get(&key);
            by_cell.entry(key).or_default().push(verdict::Attempt {
                is_as_on_base: control.is_some_and(|it| it.has_failed_like(&graded.grade)),
                follows_control: control.is_some_and(|it| it.came_before(attempt.job)),
                commit: self.planned.commit.short().into(),
                measures: judged_measures(plan, scenario, &graded.grade),
                divergence: graded.grade.divergence.clone(),
                outcome: graded.outcome,
                reason: graded.grade.reason.clone(),
                after_failure: ran_after_failure(plan, attempt, &passes),
                known,
                signature: listed.or(own).cloned(),
            });
            if graded.outcome == Outcome::Passed {
                passes.entry((scenario, host)).or_default().push(attempt);
            }
        }
        by_cell
    }
}

pub fn is_among(host: &str, runners: &[String]) -> bool {
    runners.iter().any(|runner| runner == runner_of(host))
}

/// The time of an attempt that timed out tells only its limit.
fn judged_measures(plan: &Plan, scenario: &str, grade: &Grade) -> Measures {
    let limit = plan.scenarios.get(scenario).map(|it| it.scenario.timeout().as_secs_f64());
    let mut measures = grade.measures.clone();
    measures.retain(|name, value| name != SECONDS || limit.is_none_or(|limit| *value < limit));
    measures
}

/// Within a chain, only a pass in the same job is something to build on.
fn ran_after_failure(
    plan: &Plan,
    attempt: &Attempt,
    passes: &HashMap<(&str, &str), Vec<&Attempt>>,
) -> bool {
    let Some(placed) = plan.scenarios.get(&attempt.scenario) else {
        return false;
    };
    !plan.prerequisites(placed, &attempt.host).all(|(needed, host)| {
        let in_chain = needed.chain == placed.chain && host == attempt.host;
        let mut passes = passes.get(&(&*needed.scenario.name, host)).into_iter().flatten();
        passes.any(|pass| !in_chain || pass.job == attempt.job)
    })
}
