//! A journey from start to end: the tester works and the pilot reviews, by turns.

use std::future::pending;

use muster_chat::Model;
use muster_inspector::{Inspector, Site};
use muster_protocol::{
    Outcome,
    browser::{Plan, Viewport},
    prose::excerpt,
};

use crate::{
    Replay, Report, brakes::Brakes, record::Record, report::Ending, review::review, rules::Ruling,
    stage::JourneyPage, tester::Tester,
};

const MAX_GOAL_CHARS: usize = 4000;
const MAX_PROMPT_BYTES: usize = 32 << 10;
const MAX_REASON_CHARS: usize = 800;

#[derive(Clone, Copy, Debug)]
pub struct Journey<'a> {
    /// In plain words.
    pub goal: &'a str,
    pub viewport: Viewport,
    /// It must support tool calls.
    pub tester: &'a Model,
    pub pilot: &'a Model,
    /// Replaces the pilot's instructions. The format of its answer and the rules stay.
    pub pilot_prompt: Option<&'a str>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidJourney {
    #[error("the goal is empty; say in plain words what is to be done on the page")]
    NoGoal,
    #[error("the goal has {0} characters, and may have at most {MAX_GOAL_CHARS}")]
    LongGoal(usize),
    #[error(
        "the pilot's `instructions` are empty; write some, or leave the key out to use Muster's own"
    )]
    NoPrompt,
    #[error("the pilot's `instructions` have {0} bytes, and may have at most {max} KiB", max = MAX_PROMPT_BYTES >> 10)]
    LongPrompt(usize),
}

struct Pass {
    reason: String,
    plan: Plan,
    replay: Replay,
}

impl Journey<'_> {
    /// For refusing a goal before there is a journey to run.
    pub fn check_goal(goal: &str) -> Result<(), InvalidJourney> {
        match goal.trim().chars().count() {
            0 => Err(InvalidJourney::NoGoal),
            1..=MAX_GOAL_CHARS => Ok(()),
            length => Err(InvalidJourney::LongGoal(length)),
        }
    }

    /// The same, for the pilot's prompt.
    pub fn check_prompt(prompt: &str) -> Result<(), InvalidJourney> {
        match prompt.trim().len() {
            0 => Err(InvalidJourney::NoPrompt),
            1..=MAX_PROMPT_BYTES => Ok(()),
            length => Err(InvalidJourney::LongPrompt(length)),
        }
    }

    /// Whatever happens ends in a report, with the evidence up to that point.
    pub async fn run(&self, inspector: &Inspector, site: Site<'_>) -> Report {
        self.run_until(inspector, site, pending()).await
    }

    /// If `stop` resolves first, the outcome is `error`, for the reason that it gives.
    pub async fn run_until(
        &self,
        inspector: &Inspector,
        site: Site<'_>,
        stop: impl Future<Output = String>,
    ) -> Report {
        let (mut record, mut brakes) = (Record::new(self.tester), Brakes::new());
        let ended = tokio::select! {
            biased;
            reason = stop => {
                record.ensure_turn(&self.opening());
                record.log.aborted();
                Err(Ending::error(reason))
            }
            ended = self.travel(inspector, site, &mut brakes, &mut record) => ended,
        };
        let (outcome, reason, plan, replay) = match ended {
            Ok(Pass { reason, plan, replay }) => {
                let plan = (replay.outcome != Outcome::Failed).then_some(plan);
                (Outcome::Passed, reason, plan, Some(replay))
            }
            Err(Ending { outcome, reason }) => (outcome, reason, None, None),
        };
        Report {
            outcome,
            reason: excerpt(&reason, MAX_REASON_CHARS),
            iterations: brakes.iterations(),
            reviews: record.reviews,
            plan,
            replay,
            log: record.log.into_bytes(),
            screenshots: record.screenshots,
        }
    }

    async fn travel(
        &self,
        inspector: &Inspector,
        site: Site<'_>,
        brakes: &mut Brakes,
        record: &mut Record,
    ) -> Result<Pass, Ending> {
        let mut stage = self.begin(inspector, site).await.inspect_err(|ending| {
            record.ensure_turn(&self.opening());
            record.log.failure(&ending.reason);
        })?;
        if let Some(png) = stage.screenshot().await {
            record.keep(png);
        }
        match self.reach_goal(&mut stage, brakes, record).await {
            Ok(reason) => {
                let (plan, replay) = stage.replay().await;
                Ok(Pass { reason, plan, replay })
            }
            Err(ending) => Err(stage.explained(ending).await),
        }
    }

    /// Gives what proves it.
    async fn reach_goal(
        &self,
        stage: &mut JourneyPage<'_>,
        brakes: &mut Brakes,
        record: &mut Record,
    ) -> Result<String, Ending> {
        let (mut tester, mut prompt) = (Tester::new(self.tester), self.opening());
        loop {
            let halt = tester.work(prompt, stage, brakes, record).await?;
            let (ruling, reason) = review(self, halt, stage, record).await?;
            let guidance = match ruling {
                Ruling::Continue(guidance) => guidance,
                Ruling::Fail => return Err(Ending::failed(reason)),
                Ruling::Skipped => return Err(Ending { outcome: Outcome::Skipped, reason }),
                Ruling::Pass(proof) => return Ok(proof.finding()),
            };
            brakes.resume().map_err(|limit| {
                Ending::failed(format!(
                    "the tester was stopped after {limit}, short of the goal. {guidance}"
                ))
            })?;
            prompt =
                format!("The pilot sends you back, since the goal is not proven yet. {guidance}");
        }
    }

    fn opening(&self) -> String {
        format!("Goal: {}", self.goal.trim())
    }

    async fn begin<'a>(
        &self,
        inspector: &'a Inspector,
        site: Site<'a>,
    ) -> Result<JourneyPage<'a>, Ending> {
        let valid =
            Self::check_goal(self.goal).and(self.pilot_prompt.map_or(Ok(()), Self::check_prompt));
        valid.map_err(|invalid| Ending::error(invalid.to_string()))?;
        JourneyPage::open(inspector, site, self.viewport).await
    }
}
