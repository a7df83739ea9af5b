//! Puts what a round has stored before the judge.

use std::collections::HashMap;

use muster_protocol::{DEPLOY, Outcome, RoundNumber, RoundState, Verdict, wire::Fault};
use muster_verdict::{self as verdict, Finding, LastPass};

use crate::{
    plan::Plan,
    store::{self, Db, attempts, attempts::Attempt, hosts},
};

pub struct Observations {
    /// Oldest first.
    pub attempts: Vec<Attempt>,
    pub faults: HashMap<String, Fault>,
    /// By scenario and host.
    last_passes: HashMap<(String, String), LastPass>,
}

pub struct Judged {
    pub cells: Vec<JudgedCell>,
    pub findings: Vec<Finding>,
    pub verdict: Option<Verdict>,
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
        let verdict::Judgement { cells, findings, verdict } = verdict::judge(round);
        let cells = round.cells.iter().zip(cells).map(|(cell, standing)| JudgedCell {
            scenario: cell.scenario.clone(),
            host: round.hosts[cell.host].name.clone(),
            outcome: standing.outcome,
            cascade_of: standing.root.map(|root| round.cells[root].scenario.clone()),
            reason: standing.reason,
        });
        Self { cells: cells.collect(), findings, verdict }
    }
}

impl Observations {
    pub async fn load(db: &mut Db, round: RoundNumber) -> store::Result<Self> {
        Ok(Self {
            attempts: attempts::of_round(db, round).await?,
            faults: hosts::faults(db, round).await?.into_iter().collect(),
            last_passes: attempts::last_passes(db, round).await?,
        })
    }

    pub fn judge(&self, plan: &Plan, state: RoundState) -> Judged {
        Judged::of(&self.round(plan, state))
    }

    fn round(&self, plan: &Plan, state: RoundState) -> verdict::Round {
        let mut counted = self.counted();
        // Deployments get cells only when one went wrong; otherwise they are not news.
        let deployment_went_wrong = (counted
            .iter()
            .filter(|((scenario, _), _)| *scenario == DEPLOY))
        .any(|(_, attempts)| attempts.iter().any(|attempt| attempt.outcome != Outcome::Passed));
        let mut cell = |scenario: &str, host: usize, name: &str| verdict::Cell {
            scenario: scenario.to_owned(),
            host,
            gate: true,
            attempts: counted.remove(&(scenario.to_owned(), name.to_owned())).unwrap_or_default(),
            last_pass: self.last_passes.get(&(scenario.to_owned(), name.to_owned())).cloned(),
            ..verdict::Cell::default()
        };

        let mut round = verdict::Round { state, hosts: Vec::new(), cells: Vec::new() };
        for (index, (name, host)) in plan.hosts.iter().enumerate() {
            let deployment = Some(cell(DEPLOY, index, name))
                .filter(|cell| deployment_went_wrong && !cell.attempts.is_empty());
            round.hosts.push(verdict::Host {
                name: name.clone(),
                labels: host.labels.clone(),
                required: host.required,
                fault: self.faults.get(name).map(|fault| fault.reason.clone()),
                deployment: deployment.is_some().then_some(round.cells.len()),
            });
            round.cells.extend(deployment);
        }

        let mut positions = HashMap::new();
        for (scenario, placed) in &plan.scenarios {
            for (index, host) in plan.hosts.keys().enumerate() {
                let skipped = plan.skipped.get(scenario).is_some_and(|hosts| hosts.contains(host));
                if !skipped && !placed.runs_on(host) {
                    continue;
                }
                let prerequisites = (plan.prerequisites(placed, host))
                    .filter_map(|(needed, host)| {
                        positions.get(&(&*needed.scenario.name, host)).copied()
                    })
                    .collect();
                positions.insert((scenario.as_str(), host.as_str()), round.cells.len());
                round.cells.push(verdict::Cell {
                    skipped: skipped.then(|| format!("{host} is not among this scenario's hosts")),
                    gate: placed.scenario.gate,
                    run_after_failure: placed.scenario.run_after_failure,
                    prerequisites,
                    ..cell(scenario, index, host)
                });
            }
        }
        round
    }

    /// The graded attempts that count, by scenario and host.
    fn counted(&self) -> HashMap<(String, String), Vec<verdict::Attempt>> {
        let mut by_cell: HashMap<_, Vec<_>> = HashMap::new();
        for attempt in self.attempts.iter().filter(|attempt| attempt.counted) {
            if let Some(graded) = &attempt.graded {
                let seen = verdict::Attempt {
                    outcome: graded.outcome,
                    reason: graded.grade.reason.clone(),
                };
                by_cell
                    .entry((attempt.scenario.clone(), attempt.host.clone()))
                    .or_default()
                    .push(seen);
            }
        }
        by_cell
    }
}
