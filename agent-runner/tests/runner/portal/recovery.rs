//! Long turns, and connections that do not last as long.

use std::time::Duration;

use axum::http::StatusCode;
use muster_protocol::evidence::Ending;

use super::{
    Stage, clock,
    stand_in::{Link, Play},
};
use crate::support::{error, failure};

const TIMEOUT: Duration = Duration::from_mins(40);

fn late_answer(link: Link) -> Play {
    Play::answer("All done.").held().over(link)
}

impl Stage {
    fn look_ups(&self) -> usize {
        self.portal.records.borrow().look_ups
    }

    fn refuse(&self, status: Option<StatusCode>) {
        self.portal.records.send_modify(|records| records.refuse = status);
    }
}

#[tokio::test]
async fn comments_alone_keep_a_stream_alive_for_35_minutes() {
    let stage = Stage::start().await;
    let job = stage.begin(late_answer(Link::Sound), TIMEOUT).await;
    clock::pass(Duration::from_mins(35), || false).await;
    stage.portal.release();
    let evidence = stage.evidence(job).await;

    assert_eq!(evidence.action.ending, Ending::Completed);
    assert_eq!(stage.rig.text(evidence.reply), "All done.");
    assert!(evidence.action.duration >= Duration::from_mins(35));
    assert_eq!((stage.turns(), stage.look_ups()), (1, 0));
}

#[tokio::test]
async fn the_answer_of_a_dropped_stream_is_fetched_and_the_prompt_is_not_sent_again() {
    for link in [Link::Closes, Link::Resets, Link::ProxyGivesUp] {
        let stage = Stage::start().await;
        let job = stage.begin(late_answer(link), TIMEOUT).await;
        stage.until(|records| records.look_ups > 0).await;
        stage.portal.release();
        let evidence = stage.evidence(job).await;

        assert_eq!(evidence.action.ending, Ending::Completed, "{link:?}");
        assert_eq!(stage.rig.text(evidence.reply), "All done.");
        assert_eq!((stage.turns(), stage.portal.records.borrow().cancels), (1, 0));
    }
}

#[tokio::test]
async fn a_connection_that_dies_in_silence_is_noticed() {
    for link in [Link::FallsSilent, Link::NeverAnswers] {
        let stage = Stage::start().await;
        let job = stage.begin(late_answer(link), TIMEOUT).await;
        clock::pass(Duration::from_mins(2), || false).await;
        assert!(stage.look_ups() > 0, "{link:?}");
        stage.portal.release();

        assert_eq!(stage.rig.text(stage.evidence(job).await.reply), "All done.");
        assert_eq!(stage.turns(), 1);
    }
}

#[tokio::test]
async fn recovery_outlasts_a_long_turn_and_a_short_absence_late_in_it() {
    let stage = Stage::start().await;
    let job = stage.begin(late_answer(Link::Resets), TIMEOUT).await;
    clock::pass(Duration::from_mins(10), || false).await;
    stage.refuse(Some(StatusCode::BAD_GATEWAY));
    clock::pass(Duration::from_mins(4), || false).await;
    stage.portal.release();
    stage.refuse(None);

    assert_eq!(stage.evidence(job).await.action.ending, Ending::Completed);
    assert_eq!(stage.turns(), 1);
}

#[tokio::test]
async fn a_portal_that_stays_away_is_an_error_even_if_the_turns_time_runs_out_first() {
    for timeout in [TIMEOUT, Duration::from_mins(3)] {
        let stage = Stage::start().await;
        let job = stage.begin(late_answer(Link::Resets), timeout).await;
        stage.refuse(Some(StatusCode::BAD_GATEWAY));
        clock::pass(Duration::from_mins(6), || stage.rig.ledger.borrow().over.contains(&job)).await;

        let reason = "the Portal stopped answering during the turn (it answered 502 Bad Gateway)";
        assert!(error(&stage.evidence(job).await).starts_with(reason));
        assert_eq!(stage.turns(), 1);
    }
}

#[tokio::test]
async fn a_turn_that_the_portal_gives_up_at_its_own_deadline_fails() {
    let stage = Stage::start().await;
    let play = Play::error("interrupted", "Could not complete.").held();
    let job = stage.begin(play, TIMEOUT).await;
    clock::pass(Duration::from_mins(34), || false).await;
    stage.portal.release();

    let evidence = stage.evidence(job).await;
    assert_eq!(failure(&evidence), "the turn outlasted the Portal's own time limit");
}
