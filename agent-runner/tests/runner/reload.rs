//! A break in a conversation, with each kind of agent.

use std::{fs, path::PathBuf, time::Duration};

use axum::{Router, http::StatusCode, routing::get};
use muster_protocol::{
    evidence::Ending,
    job::{Action, CommandTurn, OpenclawTurn, Reload, Step},
};

use crate::{
    model::Actor,
    portal::Stage,
    support::{Rig, error, failure, is_alive, run, serve, step},
};

fn reloaded(step: Step, restart: Option<&str>) -> Step {
    Step { reload: Some(Reload { restart: restart.map(Into::into) }), ..step }
}

fn program(script: &str) -> Step {
    let command = ["sh", "-c", script].map(Into::into).into();
    step(Action::Command(CommandTurn { prompt: "Go.".into(), command, ..CommandTurn::default() }))
}

/// A turn for a gateway that is not ready while the file `down` exists, and takes no prompt.
async fn gateway_turn(down: PathBuf) -> Step {
    let ready = async move || {
        if down.exists() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }
    };
    let url = serve(Router::new().route("/readyz", get(ready))).await;
    let turn = step(Action::Openclaw(OpenclawTurn {
        prompt: "Go.".into(),
        url: url.as_str().into(),
        token_env: None,
        agent_id: "main".to_owned(),
        state_dir: "{{ host.vars.dir }}".into(),
    }));
    Step { timeout: Duration::from_secs(3), ..turn }
}

#[tokio::test]
async fn a_portal_is_awaited_after_its_restart_and_the_chat_goes_on() {
    let stage = Stage::start().await;
    let steps = vec![
        stage.turn("one"),
        reloaded(stage.turn("two"), None),
        reloaded(stage.turn("three"), Some("touch {{ host.vars.dir }}/booting")),
    ];
    let evidence = stage.rig.job(steps, |_| {}).await;

    assert_eq!(evidence[2].action.ending, Ending::Completed);
    assert_eq!(stage.rig.text(evidence[2].reply), "one two three");
    assert_eq!(stage.portal.records.borrow().probes_while_booting, 3);
}

#[tokio::test]
async fn a_restart_runs_in_the_tree_and_what_it_starts_outlives_the_runner() {
    let mut rig = Rig::start().await;
    // The service ends with the test's folder.
    let restart = "test -f agent.sh || exit
        while [ -d {{ host.vars.dir }} ]; do sleep 0.1; done &
        echo $! > {{ host.vars.dir }}/pid";
    let evidence = rig.attempt(reloaded(program("cat $MUSTER_VAR_DIR/pid"), Some(restart))).await;
    rig.stop_runner().await;

    assert!(is_alive(&rig.text(evidence.reply)).await);
}

#[tokio::test]
async fn a_restart_that_fails_is_the_products_failure_and_no_prompt_is_sent() {
    let stage = Stage::start().await;
    for turn in [stage.turn("one"), program("echo prompted")] {
        let evidence = stage.rig.attempt(reloaded(turn, Some("echo no such unit; exit 5"))).await;

        assert_eq!(failure(&evidence), "the agent's `restart` exited with status 5");
        assert_eq!(stage.rig.text(evidence.action.output), "no such unit\n");
        assert_eq!((evidence.reply, stage.turns()), (None, 0));
    }
}

#[tokio::test]
async fn an_agent_that_does_not_come_back_fails_only_if_its_restart_took_it_down() {
    let rig = Rig::start().await;
    let turn = gateway_turn(rig.path("down")).await;
    let restart = Some("touch {{ host.vars.dir }}/down");
    let absence = "the agent was not ready within 3s (it answered 503 Service Unavailable)";

    let taken_down = rig.attempt(reloaded(turn.clone(), restart)).await;
    assert_eq!(failure(&taken_down), format!("after its `restart`, {absence}"));
    for restart in [restart, None] {
        assert!(error(&rig.attempt(reloaded(turn.clone(), restart)).await).contains(absence));
    }
}

#[tokio::test]
async fn a_bare_model_keeps_its_conversation_and_its_server_is_the_hosts_to_restart() {
    let (rig, actor) = (Rig::start().await, Actor::playing([]).await);
    let turn = |prompt| actor.turn(prompt, |_| {});
    let steps = vec![
        turn("Remember me."),
        reloaded(turn("Who?"), Some("echo done > {{ host.vars.dir }}/restarted")),
        reloaded(turn("And now?"), Some("exit 1")),
    ];
    let evidence = rig.job(steps, |_| {}).await;

    assert_eq!(evidence[1].action.ending, Ending::Completed);
    assert_eq!(rig.line_in("restarted").await, "done");
    assert!(actor.requests()[1].messages.iter().any(|said| said.text() == "Remember me."));
    assert_eq!(error(&evidence[2]), "the agent's `restart` exited with status 1");
}

#[tokio::test]
async fn a_restart_waits_for_the_step_of_another_job() {
    let rig = Rig::start().await;
    let busy = "cd {{ host.vars.dir }}; echo > busy
        until [ -e released ]; do sleep 0.05; done; rm busy";
    rig.queue(vec![run(busy)], |job| job.slots = 2);
    rig.line_in("busy").await;

    let steps = vec![run("true"), reloaded(program("true"), Some("! ls {{ host.vars.dir }}/busy"))];
    let job = rig.queue(steps, |job| job.slots = 2);
    rig.until(|ledger| ledger.attempts.iter().any(|(id, _)| *id == job)).await;
    // Heartbeats measure out time in which a restart that did not wait would have failed.
    let beats = rig.ledger.borrow().count("heartbeat");
    rig.until(|ledger| ledger.count("heartbeat") > beats + 5).await;
    fs::write(rig.path("released"), "").unwrap();

    assert_eq!(rig.finished(job).await[1].action.ending, Ending::Completed);
}

#[tokio::test]
async fn a_runner_that_shuts_down_ends_a_restart_that_is_under_way() {
    let mut rig = Rig::start().await;
    let restart = "echo $$ > {{ host.vars.dir }}/pid; exec sleep 600";
    rig.queue(vec![reloaded(program("true"), Some(restart))], |_| {});
    let pid = rig.line_in("pid").await;
    rig.stop_runner().await;

    assert!(!is_alive(&pid).await);
    assert!(rig.ledger.borrow().attempts.is_empty());
}
