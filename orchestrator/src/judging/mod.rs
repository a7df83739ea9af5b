//! Puts what a round has stored before the judge.

mod deployments;
pub mod results;
mod seeds;

use std::collections::{HashMap, HashSet};

use muster_protocol::{Class, DEPLOY, Outcome, RoundNumber, RoundState, Verdict, wire::Fault};
use muster_verdict::{self as verdict, Finding, LastPass, Memory, Mend};

use self::results::CellResult;
use crate::{
    plan::Plan,
    store::{
        self, Db,
        attempts::{self, Attempt},
        hosts, imported_results, judgements, memories,
        reruns::{self, Spent},
        rounds::{Planned, Purpose},
    },
};

/// By scenario and host.
pub type ByCell<T> = HashMap<(String, String), T>;

pub struct Observations<'a> {
    number: RoundNumber,
    planned: &'a Planned,
    /// Oldest first.
    pub attempts: Vec<Attempt>,
    pub faults: HashMap<String, Fault>,
    /// For a change, what is known of its base. It comes with the history.
    pub base: ByCell<CellResult>,
    history: History,
}

/// What came before the round, and what it has spent. Only judging needs these.
#[derive(Default)]
struct History {
    memories: HashMap<String, Memory>,
    imported: ByCell<Vec<bool>>,
    last_passes: ByCell<LastPass>,
    spent: Spent,
    /// For a regrade, the scenarios that the original round could not settle either.
    undecided: HashSet<String>,
}

pub struct Judged {
    pub cells: Vec<JudgedCell>,
    pub findings: Vec<Finding>,
    pub mends: Vec<Mend>,
    pub verdict: Option<Verdict>,
    /// Indices into `cells`.
    pub reruns: Vec<usize>,
    /// Those that have changed, by scenario.
    pub memories: Vec<(String, Memory)>,
}

pub struct JudgedCell {
    pub scenario: String,
    pub host: String,
    /// None while it has yet to run.
    pub outcome: Option<Outcome>,
    pub cascade_of: Option<String>,
    pub reason: Option<String>,
}

impl Judged {
    pub fn of(round: &verdict::Round) -> Self {
        let verdict::Judgement { cells, findings, mends, verdict, reruns, memories } =
            verdict::judge(round);
        let scenario = |cell: &verdict::Cell| round.scenarios[cell.scenario].name.clone();
        let cells = round.cells.iter().zip(cells).map(|(cell, standing)| JudgedCell {
            scenario: scenario(cell),
            host: round.hosts[cell.host].name.clone(),
            outcome: standing.outcome,
            cascade_of: standing.root.map(|root| scenario(&round.cells[root])),
            reason: standing.reason,
        });
        let memories = (round.scenarios.iter().zip(memories))
            .filter(|(scenario, memory)| !scenario.is_final && scenario.memory != *memory)
            .map(|(scenario, memory)| (scenario.name.clone(), memory));
        Self {
            cells: cells.collect(),
            findings,
            mends,
            verdict,
            reruns,
            memories: memories.collect(),
        }
    }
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
            base: ByCell::new(),
            history: History::default(),
        })
    }

    pub async fn with_history(mut self, db: &mut Db) -> store::Result<Self> {
        let Planned { plan, depth, purpose, .. } = self.planned;
        let scenarios: Vec<&str> = plan.scenarios.keys().map(String::as_str).collect();
        // A round that is graded again is judged by what was known when it ran.
        let (before, earlier_than) = match purpose {
            Purpose::Regrade(original) => (*original, *original),
            _ => (RoundNumber::MAX, self.number),
        };
        let findings = match purpose.regrade_of() {
            Some(original) => judgements::findings(db, original).await?,
            None => Vec::new(),
        };
        let undecided = findings.into_iter().filter(|finding| finding.class == Class::Undecided);
        if let Some(change) = &plan.change {
            self.base = results::of_base(db, earlier_than, plan, change).await?;
            self.load_failures(db).await?;
        }
        self.history = History {
            undecided: undecided.filter_map(|finding| finding.scenario).collect(),
            memories: memories::recall(db, &scenarios, *depth, before).await?,
            imported: seeds::first_attempts(
                plan,
                &imported_results::history(db, &scenarios).await?,
            ),
            last_passes: attempts::last_passes(db, self.number, earlier_than, *depth).await?,
            spent: reruns::spent(db, self.number).await?,
        };
        Ok(self)
    }

    pub fn judge(&self, state: RoundState) -> Judged {
        let Planned { plan, commit, purpose, .. } = self.planned;
        let mut round = verdict::Round {
            state,
            number: self.number,
            commit: commit.short().into(),
            hosts: Vec::new(),
            scenarios: Vec::new(),
            cells: Vec::new(),
        };
        let mut evidence = self.evidence();
        self.add_hosts(&mut round, &mut evidence);

        let mut positions = HashMap::new();
        for (name, placed) in &plan.scenarios {
            let is_final = purpose.regrade_of().is_some() && !self.history.undecided.contains(name);
            let spent = self.history.spent.by_scenario.get(name).copied().unwrap_or(0);
            round.scenarios.push(verdict::Scenario {
                name: name.clone(),
                noisy: placed.scenario.is_noisy(),
                gate: placed.scenario.gate,
                reruns_left: plan.allowance.max_reruns.saturating_sub(spent),
                memory: self.history.memories.get(name).cloned().unwrap_or_default(),
                is_final,
                is_proposed: plan.change.is_some(),
                allow_blocked: plan.allow_blocked,
            });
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
                let base = self.base.get(&key);
                let control =
                    base.filter(|base| !base.is_remembered && base.outcome != Outcome::Blocked);
                round.cells.push(verdict::Cell {
                    base_fails: base.is_some_and(|base| base.fails),
                    control: control.into_iter().flat_map(CellResult::passes).collect(),
                    scenario: round.scenarios.len() - 1,
                    host: index,
                    skipped: skipped.then(|| format!("{host} is not among this scenario's hosts")),
                    prerequisites,
                    run_after_failure: placed.scenario.run_after_failure,
                    attempts: evidence.remove(&key).unwrap_or_default(),
                    edition: plan.edition(name, host),
                    imported: self.history.imported.get(&key).cloned().unwrap_or_default(),
                    last_pass: self.history.last_passes.get(&key).filter(|_| is_final).cloned(),
                });
            }
        }
        Judged::of(&round)
    }

    /// The graded attempts that count, as the judge sees them.
    pub fn evidence(&self) -> ByCell<Vec<verdict::Attempt>> {
        let plan = &self.planned.plan;
        let mut by_cell: ByCell<Vec<_>> = HashMap::new();
        let mut passes: HashMap<(&str, &str), Vec<&Attempt>> = HashMap::new();
        for attempt in self.attempts.iter().filter(|attempt| attempt.counted && !attempt.is_control)
        {
            let (Attempt { scenario, host, .. }, Some(graded)) = (attempt, &attempt.graded) else {
                continue;
            };
            let signature = graded.grade.signature.as_ref().map(|signature| signature.id.clone());
            let key = (scenario.clone(), host.clone());
            let is_as_on_base =
                self.base.get(&key).is_some_and(|base| base.has_failed_like(&graded.grade));
            by_cell.entry(key).or_default().push(verdict::Attempt {
                is_as_on_base,
                outcome: graded.outcome,
                reason: graded.grade.reason.clone(),
                after_failure: ran_after_failure(plan, attempt, &passes),
                known: signature
                    .as_ref()
                    .and_then(|signature| plan.excuse(scenario, host, signature)),
                signature,
            });
            if graded.outcome == Outcome::Passed {
                passes.entry((scenario, host)).or_default().push(attempt);
            }
        }
        by_cell
    }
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
