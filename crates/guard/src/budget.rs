//! The ledger of one turn: what it has spent of its budget, one call at a time.

mod repeats;

use muster_transcript::Fingerprint;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::repeats::Repeats;
use crate::{Correction, Outcome, Policy, Role, tool};

/// The part of a budget that ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// Also when both lanes have closed.
    Consecutive,
    Total,
    NoProgress,
}

/// How much of each limit a turn has used, or how much it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Spent {
    /// Failures in a row, in the lane that has the most.
    pub consecutive: u32,
    pub total: u32,
    /// Model rounds since the last progress.
    pub no_progress: u32,
}

/// What the ledger needs to know of a call.
#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub tool: String,
    /// Of its arguments, if they are known.
    pub fingerprint: Option<Fingerprint>,
    pub command: Option<String>,
}

/// Where a tool's failures in a row are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Lane {
    None,
    Workspace,
    Extension,
}

impl Lane {
    fn of(tool: &str, policy: &Policy) -> Self {
        let is_in = |tools: &[String]| tools.iter().any(|listed| listed == tool);
        if is_in(&policy.lanes.workspace) {
            Self::Workspace
        } else if is_in(&policy.lanes.extension) {
            Self::Extension
        } else {
            Self::None
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Streak {
    failures: u32,
    is_closed: bool,
}

/// A charge that would close its lane, held back until the next call shows what it is worth.
#[derive(Clone, Copy, Debug)]
struct Wait {
    lane: Lane,
    forgiven_by: Role,
}

/// Once it has stopped, nothing changes it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ledger {
    /// By [`Lane`].
    streaks: [Streak; 3],
    total: u32,
    rounds_without_progress: u32,
    repeats: Repeats,
    corrections: [u32; Correction::ALL.len()],
    waiting: Option<Wait>,
    corrected_attempts: u32,
    has_waited_for_write: bool,
    has_process: bool,
    stop: Option<Limit>,
}

impl Ledger {
    pub fn stop(&self) -> Option<Limit> {
        self.stop
    }

    pub fn spent(&self) -> Spent {
        let consecutive = self.streaks.iter().map(|streak| streak.failures).max().unwrap_or(0);
        Spent { consecutive, total: self.total, no_progress: self.rounds_without_progress }
    }

    pub fn begin_round(&mut self, policy: &Policy) {
        if self.stop.is_none() {
            self.rounds_without_progress = self.rounds_without_progress.saturating_add(1);
            if self.rounds_without_progress > policy.budget.no_progress {
                self.stop = Some(Limit::NoProgress);
            }
        }
    }

    /// Whether the tool's lane has closed. Looking things up and polling a process stay allowed.
    pub fn bars(&self, policy: &Policy, tool: &str) -> bool {
        let polls = Role::of(tool) == Role::Process && self.has_process;
        self.is_closed(Lane::of(tool, policy)) && !polls && !is_discovery(policy, tool)
    }

    /// Books a call that ran.
    pub fn book(&mut self, policy: &Policy, entry: &Entry, outcome: Outcome) {
        if self.stop.is_some() {
            return;
        }
        let tool = entry.tool.as_str();
        let is_excused = |exit_code| {
            let command = entry.command.as_deref();
            policy.excuses.iter().any(|excuse| excuse.covers(tool, exit_code, command))
        };
        match outcome {
            Outcome::Failed { correctable, exit_code } if !is_excused(exit_code) => {
                self.fail(policy, tool, correctable);
            }
            _ if is_discovery(policy, tool) => {}
            // It mends no streak, but nor is it evidence that the model is stuck.
            Outcome::Failed { .. } | Outcome::Unknown => self.note_progress(policy, entry),
            Outcome::Succeeded => {
                self.succeed(policy, tool);
                self.note_progress(policy, entry);
            }
            Outcome::Running => {
                self.succeed(policy, tool);
                self.has_process = true;
                self.rounds_without_progress = 0;
            }
        }
    }

    /// Books a failure, or a refusal.
    pub fn fail(&mut self, policy: &Policy, tool: &str, correctable: bool) {
        let may_wait = correctable
            && Role::of(tool) == Role::Inspect
            && self.corrected_attempts < policy.budget.corrected_attempts.unwrap_or(0);
        if self.charge(policy, tool, may_wait.then_some(Role::Inspect)) {
            self.corrected_attempts += 1;
        }
    }

    /// Books a response that could not be used, and so named no tool.
    pub fn fail_response(&mut self, policy: &Policy) {
        self.charge(policy, "", None);
    }

    /// Books the refusal of a command that came before the project's first write.
    pub fn fail_before_write(&mut self, policy: &Policy, tool: &str) {
        let may_wait = policy.routing.late_write && !self.has_waited_for_write;
        self.has_waited_for_write |= self.charge(policy, tool, may_wait.then_some(Role::Write));
    }

    /// Takes one of the free corrections of this kind, if any is left.
    pub fn take_free(&mut self, policy: &Policy, correction: Correction) -> bool {
        let made = &mut self.corrections[correction as usize];
        let is_free = *made < policy.budget.free_corrections.unwrap_or(0);
        *made += u32::from(is_free);
        is_free
    }

    pub fn failure_ends(&self, policy: &Policy, tool: &str, correctable: bool) -> bool {
        let mut future = self.clone();
        future.fail(policy, tool, correctable);
        future.begin_round(policy);
        future.stop.is_some() || future.is_closed(Lane::of(tool, policy))
    }

    /// Returns whether the charge now waits for a success of the tool that it is `forgiven_by`.
    fn charge(&mut self, policy: &Policy, tool: &str, forgiven_by: Option<Role>) -> bool {
        if self.stop.is_some() {
            return false;
        }
        let lane = Lane::of(tool, policy);
        let earlier = self.waiting.take();
        let streak = self.streaks[lane as usize];
        let closes = !streak.is_closed && streak.failures + 1 >= policy.budget.consecutive;
        self.waiting = forgiven_by
            .filter(|_| closes && earlier.is_none())
            .map(|forgiven_by| Wait { lane, forgiven_by });

        if let Some(earlier) = earlier {
            self.lengthen(policy, earlier.lane);
        }
        if self.waiting.is_none() {
            self.lengthen(policy, lane);
        }
        self.total += 1;
        if self.total >= policy.budget.total {
            self.stop.get_or_insert(Limit::Total);
        }
        self.waiting.is_some()
    }

    fn succeed(&mut self, policy: &Policy, tool: &str) {
        match self.waiting.take() {
            Some(wait) if wait.forgiven_by == Role::of(tool) => {
                self.streaks[wait.lane as usize].failures = 0;
            }
            Some(wait) => self.lengthen(policy, wait.lane),
            None => {}
        }
        for lane in [Lane::None, Lane::of(tool, policy)] {
            self.streaks[lane as usize].failures = 0;
        }
    }

    fn lengthen(&mut self, policy: &Policy, lane: Lane) {
        let streak = &mut self.streaks[lane as usize];
        streak.failures += 1;
        streak.is_closed |= streak.failures >= policy.budget.consecutive;
        if self.is_closed(Lane::None)
            || self.is_closed(Lane::Workspace) && self.is_closed(Lane::Extension)
        {
            self.stop.get_or_insert(Limit::Consecutive);
        }
    }

    fn is_closed(&self, lane: Lane) -> bool {
        self.streaks[lane as usize].is_closed
    }

    fn note_progress(&mut self, policy: &Policy, entry: &Entry) {
        let call = entry.fingerprint.map(|arguments| tool::hash((&entry.tool, arguments)));
        let times = call.map_or(1, |call| self.repeats.count(call));
        if times <= policy.budget.identical {
            self.rounds_without_progress = 0;
        }
    }
}

fn is_discovery(policy: &Policy, tool: &str) -> bool {
    policy.budget.discovery.iter().any(|listed| listed == tool)
}
