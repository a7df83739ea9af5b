//! Whose fault a failed deployment is: the commit's if the last good one still deploys there.

use std::collections::{HashMap, HashSet};

use muster_protocol::{DEPLOY, Outcome, RoundNumber, wire::Fault};
use muster_verdict as verdict;
use muster_verdict::LastPass;

use super::{ByCell, Observations, is_among};
use crate::model::{config::runner_of, purpose::Purpose};

impl Observations<'_> {
    /// The hosts on which the commit of an earlier round should be deployed, as a control.
    pub fn deployments_wanted(&self, busy: &[String]) -> Vec<(String, RoundNumber)> {
        let hosts = self.planned.plan.hosts.keys().map(String::as_str);
        hosts
            .filter(|host| self.planned.purpose == Purpose::Qualification && !is_among(host, busy))
            .filter(|host| self.deployments(host, false).any(|outcome| outcome == Outcome::Failed))
            .filter(|host| !self.faults.contains_key(*host) && !self.is_controlled(host))
            .filter_map(|host| Some((host, self.last_good(host)?)))
            .filter(|(_, good)| good.commit != self.planned.commit.short())
            .map(|(host, good)| (host.to_owned(), good.round))
            .collect()
    }

    /// Adds the hosts, and their deployments if one went wrong; otherwise those are not news.
    pub(super) fn add_hosts(
        &self,
        round: &mut verdict::Round,
        evidence: &mut ByCell<Vec<verdict::Attempt>>,
    ) {
        let plan = &self.planned.plan;
        let went_wrong: HashSet<&str> = (plan.hosts.keys())
            .filter(|host| self.deployments(host, false).any(|outcome| outcome != Outcome::Passed))
            .map(|host| runner_of(host))
            .collect();
        let is_news = !went_wrong.is_empty();
        if is_news {
            round.scenarios.push(verdict::Scenario {
                name: DEPLOY.into(),
                gate: true,
                is_final: true,
                ..Default::default()
            });
        }

        let mut cells: HashMap<&str, usize> = HashMap::new();
        for (index, (name, host)) in plan.hosts.iter().enumerate() {
            let runner = runner_of(name);
            let attempts = evidence.remove(&(DEPLOY.into(), name.clone())).filter(|_| is_news);
            cells.extend(attempts.is_some().then_some((runner, round.cells.len())));
            let spent = self.earlier.spent.by_host.get(runner).copied().unwrap_or_default();
            round.hosts.push(verdict::Host {
                name: name.clone(),
                labels: host.labels.clone(),
                required: host.required,
                is_busy: false,
                fault: self.faults.get(name).map(|fault| fault.reason.clone()),
                deployment: cells.get(runner).copied(),
                failed_a_command: self.faults.get(name).is_some_and(Fault::is_of_a_command),
                // On the branch, a deployment has a control of its own kind.
                can_control: self.planned.purpose == Purpose::Qualification
                    && self.earlier.controls.can_run_on(name)
                    && (round.is_change || !went_wrong.contains(runner)),
                can_rerun: spent < plan.allowance.max_rerun_time && !went_wrong.contains(runner),
            });
            round.cells.extend(attempts.map(|attempts| {
                verdict::Cell {
                    host: index,
                    attempts: attempts
                        .into_iter()
                        .map(|attempt| self.blamed(name, attempt, round.state.is_over()))
                        .collect(),
                    last_pass: self.last_good(name).cloned(),
                    control: self.control(&(DEPLOY.into(), name.clone()), None),
                    ..Default::default()
                }
            }));
        }
    }

    /// Turns a failed deployment into an error if it is the host that has changed.
    fn blamed(&self, host: &str, attempt: verdict::Attempt, is_over: bool) -> verdict::Attempt {
        let Some(good) = self.last_good(host).filter(|_| attempt.outcome == Outcome::Failed) else {
            return attempt;
        };
        let control_failed = is_over
            && self.is_controlled(host)
            && !self.deployments(host, true).any(|outcome| outcome == Outcome::Passed);
        let proof = if good.commit == self.planned.commit.short() {
            format!("this same commit deployed there in round {}", good.round)
        } else if control_failed {
            format!("the last good commit, {}, no longer deploys there either", good.commit)
        } else {
            return attempt;
        };
        let reason = attempt.reason.map(|reason| format!("{reason}, and {proof}"));
        verdict::Attempt {
            outcome: Outcome::Error,
            reason,
            signature: None,
            known: None,
            ..attempt
        }
    }

    fn deployments(&self, host: &str, of_control: bool) -> impl Iterator<Item = Outcome> {
        (self.attempts.iter())
            .filter(move |one| one.scenario == DEPLOY && one.host == host)
            .filter(move |one| one.counted && one.is_control == of_control)
            .filter_map(|one| Some(one.graded.as_ref()?.outcome))
    }

    fn last_good(&self, host: &str) -> Option<&LastPass> {
        self.earlier.last_passes.get(&(DEPLOY.into(), runner_of(host).into()))
    }

    fn is_controlled(&self, host: &str) -> bool {
        is_among(host, &self.earlier.spent.controlled)
    }
}
