//! The live guard, and that an audit of the log comes to the same stop.

use std::fs;

use muster_guard::{Limit, Policy, Stop, audit};
use muster_protocol::evidence::Ending;

use super::*;
use crate::support::{failure, run};

fn audited(rig: &Rig, evidence: &Evidence) -> Option<Stop> {
    audit(&Policy::default().live(), &logged(rig, evidence)).stop
}

#[tokio::test]
async fn each_limit_stops_the_turn_where_the_audit_says() {
    let rig = Rig::start().await;
    let missing = || read("missing");
    let mixed = (0..6).flat_map(|n| [write("a.txt", &n.to_string()), missing(), missing()]);
    let malformed = || Move::call("read", "{");
    for (moves, call, limit, reason) in [
        (
            vec![malformed(), Move::call("browse", ""), malformed(), missing()],
            4,
            Limit::Consecutive,
            "4 failures in a row (read: Failed: missing does not exist)",
        ),
        (mixed.collect(), 18, Limit::Total, "12 failures in all (read: "),
        (vec![read("."); 10], 10, Limit::NoProgress, "8 rounds without progress"),
    ] {
        let model = Actor::playing(moves).await;
        let evidence = rig.attempt(model.plain_turn()).await;

        let expected = format!("the guard stopped the turn at call {call} after {reason}");
        assert!(failure(&evidence).starts_with(&expected), "{evidence:?}");
        assert_eq!(audited(&rig, &evidence), Some(Stop { call, limit }));
        let last = model.requests().pop().unwrap();
        assert!(last.tools.is_empty() && last.last().contains("Answer the owner now"), "{last:?}");
        assert_eq!(rig.text(evidence.reply), DONE);
    }
}

#[tokio::test]
async fn nothing_runs_after_the_stop_and_a_notice_stands_in_for_no_answer() {
    let rig = Rig::start().await;
    let late = ("exec", json!({"command": "touch $MUSTER_VAR_DIR/made"}));
    let failures = vec![("read", json!({"path": "missing"})); 4];
    let round = Move::calls(failures.into_iter().chain([late.clone()]));
    for last_word in [Move::calls([late]), Move::refuse(404, "gone")] {
        let model = Actor::playing([round.clone(), last_word]).await;
        let evidence = rig.attempt(model.turn("Go on.", |turn| turn.exec = true)).await;

        assert!(failure(&evidence).starts_with("the guard stopped the turn at call 4 "));
        assert!(rig.text(evidence.reply).starts_with("This turn was stopped"));
        let turn = logged(&rig, &evidence);
        assert_eq!(timeline(&turn)[4], "exec refused");
        assert!(!matches!(turn.stop, Some(muster_transcript::Stop::Error { .. })));
        assert_eq!(model.requests().len(), 2);
    }
    assert!(!rig.path("made").exists());
}

#[tokio::test]
async fn free_corrections_and_retries_cost_nothing_live_or_in_the_audit() {
    let rig = Rig::start().await;
    let (slip, missing) = (wrapped("tool_describe", json!({})), wrapped("read", json!({})));
    let moves = [slip.clone(), missing.clone(), slip, Move::say(""), missing.clone(), missing];
    let model = Actor::playing(moves).await;
    let evidence = rig.attempt(model.turn("Go on.", |turn| turn.wrapped = true)).await;

    assert_eq!((&evidence.action.ending, audited(&rig, &evidence)), (&Ending::Completed, None));
}

#[tokio::test]
async fn the_commits_policy_routes_a_project_and_the_binding_outlives_the_turn() {
    let rig = Rig::start().await;
    let page = json!({"path": "/snake-game/index.html", "content": "<h1>Snake</h1>"});
    let model = Actor::playing([
        wrapped("write", page),
        wrapped("preview", json!({"relativeDirectory": "snake-game"})),
        done(),
        wrapped("write", json!({"path": "snake-game/game.js", "content": "go()"})),
    ]);
    let model = model.await;
    let turn = |prompt| {
        model.turn(prompt, |turn| {
            under_policy(turn);
            turn.wrapped = true;
        })
    };
    let steps = vec![
        tree_file("guard.toml", "[routing]\nenabled = true"),
        run("mkdir -p $MUSTER_WORKSPACE/Playground/snake-game"),
        turn("make me a snake game"),
        turn("Now let it move."),
    ];
    rig.job(steps, |job| job.workspace = Some("{{ host.vars.dir }}/workspace".into())).await;

    model.assert_results(&[
        "to Playground/snake-game-2/index.html",
        "Published Playground/snake-game-2 ",
        "to Playground/snake-game-2/game.js",
    ]);
    let script = rig.path("workspace/Playground/snake-game-2/game.js");
    assert_eq!(fs::read_to_string(script).unwrap(), "go()");
}

#[tokio::test]
async fn the_commit_may_bring_the_system_prompt() {
    let rig = Rig::start().await;
    let model = Actor::playing([]).await;
    let own = model.turn("Go on.", |turn| turn.instructions = Some("prompt.txt".into()));
    rig.job(vec![tree_file("prompt.txt", "Be brief."), own], |_| {}).await;
    rig.attempt(model.plain_turn()).await;

    let [own, default] = &model.requests()[..] else { panic!("expected two requests") };
    assert_eq!(own.messages[0].text(), "Be brief.\n");
    assert!(default.messages[0].text().starts_with("You do tasks"));
}

#[tokio::test]
async fn a_policy_that_is_unfit_is_the_commits_failure() {
    let rig = Rig::start().await;
    let model = Actor::playing([]).await;
    for (make, problem) in [
        ("true", "is missing"),
        ("printf '[budget]\\ntotl = 3' >guard.toml", "is no policy: line 2: unknown field `totl`"),
        ("printf '\\377' >guard.toml", "is not UTF-8"),
        ("yes '#' | head -c 300000 >guard.toml", "is larger than the limit of 256 KiB"),
        (
            "touch $MUSTER_VAR_DIR/own; ln -sf $MUSTER_VAR_DIR/own guard.toml",
            "leads out of its tree",
        ),
    ] {
        let evidence = rig.job(vec![run(make), model.turn("Go on.", under_policy)], |_| {}).await;
        let expected =
            format!("the commit's guard.toml, which the agent's `guard` names, {problem}");
        assert!(failure(&evidence[1]).starts_with(&expected), "{evidence:?}");
    }
    assert!(model.requests().is_empty());
}
