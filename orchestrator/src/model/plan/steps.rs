//! Decides a job's next step, and spells it out for the runner.

use std::collections::HashSet;

use muster_protocol::{
    Commit, DEPLOY, JobId, Outcome, RoundNumber,
    job::{Action, Collect, CommandTurn, ModelTurn, OpenclawTurn, PortalTurn, Reload, Step},
    template::{Variables, var},
};
use uuid::Uuid;

use super::{Plan, Work};
use crate::model::config::{Agent, Check, Deploy, Placed, host_variables};

/// A counted attempt of the round, as far as the choice of a step needs it.
#[derive(Debug)]
pub struct Tried {
    pub scenario: String,
    pub host: String,
    pub job: JobId,
    /// That job's.
    pub session: Uuid,
    /// None until it is graded.
    pub outcome: Option<Outcome>,
}

/// One job of a plan, with the attempts at its scenarios and their prerequisites.
pub struct JobContext<'a> {
    pub plan: &'a Plan,
    pub round: RoundNumber,
    pub commit: &'a Commit,
    pub job: JobId,
    pub work: Work<'a>,
    pub marker: &'a str,
    pub session: Uuid,
    pub rerun_for: Option<&'a [String]>,
    pub tried: Vec<Tried>,
}

impl<'a> JobContext<'a> {
    /// The first scenario past those that this job has tried whose prerequisites allow it to run.
    pub fn next_scenario(&self) -> Option<&'a Placed> {
        let steps: Vec<&Placed> = self.plan.steps(self.work).collect();
        let done =
            steps.iter().rposition(|placed| self.has_tried(placed)).map_or(0, |last| last + 1);
        let wanted = self.wanted(&steps);
        steps[done..].iter().copied().filter(|placed| wanted.contains(&*placed.scenario.name)).find(
            |placed| {
                placed.scenario.run_after_failure
                    || (self.plan.prerequisites(placed, self.work.host))
                        .all(|(needed, host)| self.has_passed(needed, host))
            },
        )
    }

    /// Takes in the grade of this job's attempt at `scenario`.
    pub fn note(&mut self, scenario: &str, outcome: Outcome) {
        self.tried.retain(|tried| tried.job != self.job || tried.scenario != scenario);
        self.tried.push(Tried {
            scenario: scenario.into(),
            host: self.work.host.into(),
            job: self.job,
            session: self.session,
            outcome: Some(outcome),
        });
    }

    /// A rerun runs what it was asked for, the followers of that which have no pass yet, and
    /// whatever leads up to them. Any other job runs all of its `steps`.
    fn wanted(&self, steps: &[&'a Placed]) -> HashSet<&'a str> {
        let name = |placed: &&'a Placed| placed.scenario.name.as_str();
        let Some(asked) = self.rerun_for else { return steps.iter().map(name).collect() };
        let within_chain = |placed: &'a Placed| {
            let prerequisites = self.plan.prerequisites(placed, self.work.host);
            prerequisites
                .filter(|(needed, host)| Work { chain: &needed.chain, host } == self.work)
                .map(move |(needed, _)| name(&needed))
        };

        let mut wanted: HashSet<&str> = asked.iter().map(String::as_str).collect();
        for placed in steps {
            let has_pass = (self.attempts_at(placed, self.work.host))
                .any(|tried| tried.job != self.job && tried.outcome == Some(Outcome::Passed));
            if !has_pass && within_chain(placed).any(|needed| wanted.contains(needed)) {
                wanted.insert(name(placed));
            }
        }
        for placed in steps.iter().rev() {
            if wanted.contains(name(placed)) {
                wanted.extend(within_chain(placed));
            }
        }
        wanted
    }

    pub(super) fn attempts_at(&self, placed: &Placed, host: &str) -> impl Iterator<Item = &Tried> {
        let is_cell =
            move |tried: &&Tried| tried.scenario == placed.scenario.name && tried.host == host;
        self.tried.iter().filter(is_cell)
    }

    fn has_tried(&self, placed: &Placed) -> bool {
        self.attempts_at(placed, self.work.host).any(|tried| tried.job == self.job)
    }

    fn has_passed(&self, placed: &Placed, host: &str) -> bool {
        // A pass in another job of this chain left its work in a workspace that is gone.
        let in_this_job = Work { chain: &placed.chain, host } == self.work;
        (self.attempts_at(placed, host)).any(|tried| {
            tried.outcome == Some(Outcome::Passed) && (!in_this_job || tried.job == self.job)
        })
    }

    /// With every field of the case that the checks need.
    pub fn variables(&self, scenario: &str) -> Variables {
        let case = self.plan.scenarios.get(scenario).and_then(|placed| placed.case.as_ref());
        case.into_iter()
            .fold(self.variables_for_host(scenario), |all, case| all.and(&case.withheld))
    }

    fn variables_for_host(&self, scenario: &str) -> Variables {
        let placed = self.plan.scenarios.get(scenario);
        let of_case = placed.and_then(|placed| Some(placed.case.as_ref()?.sent.clone()));
        let is_earlier = |tried: &&Tried| {
            tried.scenario == scenario && tried.host == self.work.host && tried.job < self.job
        };
        let earlier = self.tried.iter().filter(is_earlier);
        (of_case.unwrap_or_default())
            .and(&host_variables(self.work.host, &self.plan.hosts[self.work.host]))
            .with(var::ROUND, self.round)
            .with(var::COMMIT, self.commit)
            .with(var::SCENARIO, placed.map_or(scenario, Placed::name))
            .with(var::ATTEMPT, earlier.count() + 1)
            .with(var::MARKER, self.marker)
            .with(var::SESSION, self.session)
    }

    /// How many prompts this job has sent, up to and including that of `placed`.
    pub fn prompts_through(&self, placed: &Placed) -> usize {
        let earlier = self
            .plan
            .steps(self.work)
            .take_while(|other| other.scenario.name != placed.scenario.name);
        (earlier.chain([placed]).filter(|one| one.scenario.prompt.is_some() && self.has_tried(one)))
            .count()
    }

    /// The agent that the job's prompts go to.
    pub fn agent(&self) -> Option<&'a Agent> {
        self.plan.agent_of(self.work)
    }

    /// A control is over once it has deployed, so its step only carries the variables.
    pub fn control_step(&self) -> Step {
        Step {
            scenario: DEPLOY.into(),
            variables: self.variables_for_host(DEPLOY),
            reload: None,
            action: Action::Run { line: "true".into() },
            timeout: Deploy::DEFAULT_TIMEOUT,
            collect: Collect::default(),
            leaves: None,
            is_last: false,
        }
    }

    /// None if the scenario has neither a command nor a prompt with an agent, which no config allows.
    pub fn step(&self, placed: &Placed) -> Option<Step> {
        let scenario = &placed.scenario;
        let mut collect = Collect { report: scenario.report.clone(), ..Collect::default() };
        for check in &scenario.checks {
            let (list, entry) = match check {
                Check::Browser { site, .. } | Check::Journey { site, .. } => match site {
                    Some(site) => (&mut collect.sites, site),
                    None => continue,
                },
                Check::File { path, .. } => (&mut collect.files, path),
                Check::Command { .. }
                | Check::Guard { .. }
                | Check::Measure { .. }
                | Check::Reply { .. }
                | Check::Rubric { .. }
                | Check::Tools { .. } => continue,
            };
            if !list.contains(entry) {
                list.push(entry.clone());
            }
        }
        for check in placed.command_checks() {
            if !collect.commands.contains(&check) {
                collect.commands.push(check);
            }
        }
        let restart = self.agent().and_then(Agent::restart).cloned();
        Some(Step {
            scenario: scenario.name.clone(),
            variables: self.variables_for_host(&scenario.name),
            reload: scenario.reload.then_some(Reload { restart }),
            action: self.action(placed)?,
            timeout: scenario.timeout(),
            collect,
            leaves: self.leaves(placed),
            is_last: self
                .plan
                .steps(self.work)
                .last()
                .is_some_and(|it| it.scenario.name == scenario.name),
        })
    }

    fn action(&self, placed: &Placed) -> Option<Action> {
        if let Some(guard) = self.plan.replayed_guard.clone() {
            return Some(Action::Replay { guard });
        }
        let Some(prompt) = placed.scenario.prompt.clone() else {
            return Some(Action::Run { line: placed.scenario.run.clone()? });
        };
        let agent = self.agent()?;
        Some(match agent.clone() {
            Agent::Openclaw { url, token_env, agent_id, state_dir, .. } => {
                Action::Openclaw(OpenclawTurn { prompt, url, token_env, agent_id, state_dir })
            }
            Agent::OdsPortal { url, token_env, state_dir, .. } => {
                Action::OdsPortal(PortalTurn { prompt, url, token_env, state_dir })
            }
            Agent::Command { command, resume, logs, env, scratch, .. } => {
                let under_way = (self.plan.steps(self.work))
                    .any(|other| other.scenario.prompt.is_some() && self.has_tried(other));
                let command = resume.filter(|_| under_way).unwrap_or(command);
                Action::Command(CommandTurn { prompt, command, logs, env, scratch })
            }
            Agent::Model {
                url,
                model,
                token_env,
                instructions,
                guard,
                exec,
                wrapped,
                tools,
                max_tokens,
                ..
            } => Action::Model(ModelTurn {
                prompt,
                url,
                model,
                token_env,
                instructions,
                guard,
                exec,
                wrapped,
                only_answers: !tools,
                max_tokens: max_tokens.map(u32::from),
                request: agent.request_settings(),
            }),
        })
    }
}
