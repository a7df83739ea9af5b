//! The `ods-portal` agent, against a strict stand-in.

mod clock;
mod endings;
mod recovery;
mod stand_in;

use std::time::Duration;

use muster_protocol::{
    JobId,
    evidence::{Ending, Evidence, Log},
    job::{Action, PortalTurn, Step},
};
use tokio::time::timeout;

use self::stand_in::{Play, Portal, Records};
use crate::support::{PATIENCE, Rig, error, failure, serve, step};

/// Cargo sets it, and a test cannot safely set a variable of its own.
const KEY_VARIABLE: &str = "CARGO_PKG_NAME";

/// A runner, and a Portal that answers with all the prompts of the chat, unless told otherwise.
pub struct Stage {
    pub rig: Rig,
    pub portal: Portal,
    url: String,
}

impl Stage {
    pub async fn start() -> Self {
        let rig = Rig::start().await;
        let script = |prompts: &[&str]| Play::answer(&prompts.join(" "));
        let portal = Portal::new(env!("CARGO_PKG_NAME"), rig.path(""), script);
        Self { url: serve(portal.router()).await, rig, portal }
    }

    pub fn turn(&self, prompt: &str) -> Step {
        self.adjusted_turn(prompt, |_| {})
    }

    fn adjusted_turn(&self, prompt: &str, adjust: impl FnOnce(&mut PortalTurn)) -> Step {
        let mut turn = PortalTurn {
            prompt: prompt.into(),
            url: self.url.as_str().into(),
            token_env: Some(KEY_VARIABLE.to_owned()),
            state_dir: "{{ host.vars.dir }}".into(),
        };
        adjust(&mut turn);
        step(Action::OdsPortal(turn))
    }

    /// Returns once the Portal has begun the turn.
    async fn begin(&self, play: Play, timeout: Duration) -> JobId {
        let earlier = self.turns();
        self.portal.records.send_modify(|records| records.next = Some(play));
        let job = self.rig.queue(vec![Step { timeout, ..self.turn("Go.") }], |_| {});
        self.until(|records| records.turns.len() > earlier).await;
        job
    }

    async fn evidence(&self, job: JobId) -> Evidence {
        self.rig.finished(job).await.remove(0)
    }

    async fn play(&self, play: Play) -> Evidence {
        self.evidence(self.begin(play, PATIENCE).await).await
    }

    async fn until(&self, condition: impl FnMut(&Records) -> bool) {
        drop(timeout(PATIENCE, self.portal.records.subscribe().wait_for(condition)).await.unwrap());
    }

    pub fn turns(&self) -> usize {
        self.portal.records.borrow().turns.len()
    }

    fn last_state(&self) -> &'static str {
        self.portal.records.borrow().turns.last().unwrap().state
    }
}

#[tokio::test]
async fn the_turns_of_a_job_share_a_chat_and_a_log_though_the_portal_adds_to_each_prompt() {
    let stage = Stage::start().await;
    let mut turns = stage.rig.job(vec![stage.turn("one"), stage.turn("one")], |_| {}).await;
    turns.push(stage.rig.attempt(stage.turn("two")).await);

    for (evidence, (reply, earlier)) in
        turns.into_iter().zip([("one", 0), ("one one", 1), ("two", 0)])
    {
        assert_eq!(evidence.action.ending, Ending::Completed);
        assert_eq!(stage.rig.text(evidence.reply), reply);
        assert_eq!(stage.rig.text(evidence.action.output), "pixel_outcome.status: passed\n");
        let Some(Log::Collected { content, earlier_turns, .. }) = evidence.log else { panic!() };
        assert_eq!(earlier_turns, earlier);
        assert_eq!(stage.rig.text(Some(content)).matches("[ODS Portal").count(), earlier + 1);
    }
    let records = stage.portal.records.borrow();
    assert_ne!(records.turns[0].request_id, records.turns[1].request_id);
    assert_eq!((records.look_ups, records.cancels), (0, 0));
}

#[tokio::test]
async fn a_prompt_may_reach_the_limit_in_characters_and_a_longer_one_is_not_sent() {
    let stage = Stage::start().await;
    // The marker has two.
    let prompt = "é".repeat(PortalTurn::MAX_PROMPT_CHARS - 2) + "{{ marker }}";
    assert_eq!(stage.rig.attempt(stage.turn(&prompt)).await.action.ending, Ending::Completed);

    let evidence = stage.rig.attempt(stage.turn(&(prompt + "!"))).await;
    assert!(error(&evidence).contains("has 16385 characters, and the Portal takes at most 16384"));
    assert_eq!(stage.turns(), 1);
}

#[tokio::test]
async fn a_turn_that_outlasts_its_timeout_fails_and_is_cancelled_so_that_the_chat_can_go_on() {
    let stage = Stage::start().await;
    stage.portal.records.send_modify(|records| {
        (records.next, records.declines) = (Some(Play::answer("Late.").held()), 1);
    });
    let job = stage.rig.queue(vec![stage.turn("one"), stage.turn("two")], |_| {});
    stage.until(|records| !records.turns.is_empty()).await;
    clock::pass(2 * PATIENCE, || stage.portal.records.borrow().cancels > 0).await;
    let evidence = stage.rig.finished(job).await;

    assert_eq!(failure(&evidence[0]), "the turn timed out after 2m");
    assert!(stage.rig.text(evidence[0].log.as_ref().unwrap().content()).contains("aborted"));
    assert_eq!(stage.portal.records.borrow().turns[0].state, "cancelled");
    assert_eq!(stage.rig.text(evidence[1].reply), "one two");
}

#[tokio::test]
async fn a_job_that_is_over_cancels_its_turn() {
    let stage = Stage::start().await;
    let job = stage.begin(Play::answer("Late.").held(), 10 * PATIENCE).await;
    stage.rig.ledger.send_modify(|ledger| ledger.over.extend([job]));

    stage.until(|records| records.cancels > 0).await;
    assert_eq!(stage.last_state(), "cancelled");
}

#[tokio::test]
async fn a_runner_that_shuts_down_cancels_its_turn_first() {
    let mut stage = Stage::start().await;
    stage.begin(Play::answer("Late.").held(), 10 * PATIENCE).await;
    stage.rig.stop_runner().await;

    assert_eq!(stage.last_state(), "cancelled");
    assert!(stage.rig.ledger.borrow().attempts.is_empty());
}
