//! The tap as a job has it, with `curl` and the `model` agent for agents.

use std::{fs, net::TcpListener, time::Duration};

use axum::{Json, Router, routing::get};
use muster_chat::scripted::Move;
use muster_protocol::{
    evidence::{Ending, Evidence, Log},
    job::{Action, CommandTurn, Deploy, Job, Step, Tap},
    measure::{MODEL_CALLS, PREFIX_REUSED, TOKENS_OUT},
};
use muster_transcript::CallResult;
use serde_json::{Value, json};

use crate::{
    coordinator::TOKEN,
    model::Actor,
    support::{PATIENCE, Rig, error, failure, run, serve, step},
};

/// A shell line that sends these messages to the tap.
fn ask(messages: Value) -> String {
    let body = json!({"model": "tiny", "messages": messages});
    let curl = "curl -fsS --noproxy '*' -H content-type:application/json";
    format!("{curl} \"$MUSTER_MODEL_URL/chat/completions\" -d '{body}'")
}

fn says(role: &str, content: &str) -> Value {
    json!({"role": role, "content": content})
}

fn hello() -> String {
    ask(json!([says("user", "Hello.")]))
}

fn agent(prompt: &str, script: &str) -> Step {
    let command = ["sh", "-c", script].map(Into::into).into();
    step(Action::Command(CommandTurn { prompt: prompt.into(), command, ..CommandTurn::default() }))
}

fn tapping(upstream: &str, address: Option<&str>) -> impl Fn(&mut Job) + use<> {
    let tap = Tap { upstream: upstream.into(), address: address.map(Into::into) };
    move |job| job.tap = Some(tap.clone())
}

fn measure(evidence: &Evidence, name: &str) -> Option<f64> {
    evidence.tapped.as_ref()?.measures.get(name).copied()
}

/// One that no other test is given meanwhile, being below the range of ports that the system picks.
fn free_address() -> String {
    let addresses =
        std::iter::repeat_with(|| format!("127.0.0.1:{}", fastrand::u16(10_000..30_000)));
    addresses.take(100).find(|address| TcpListener::bind(address).is_ok()).unwrap()
}

#[tokio::test]
async fn only_the_calls_of_a_steps_action_count_for_it() {
    let (rig, actor) = (Rig::start().await, Actor::playing([Move::say("Twelve bytes")]).await);
    let mut first = run(&hello());
    first.collect.commands = vec![hello().as_str().into()];
    let steps = vec![first, run("echo {{ model_url }}"), run(&format!("{0} && {0}", hello()))];

    let evidence = rig.job(steps, tapping(actor.url(), None)).await;
    let calls = Vec::from_iter(evidence.iter().map(|it| measure(it, MODEL_CALLS)));
    assert_eq!((calls, actor.requests().len()), (vec![Some(1.0), None, Some(2.0)], 4));
    assert_eq!(measure(&evidence[0], TOKENS_OUT), Some(3.0));
    assert_eq!(evidence[1].tapped, None);
}

#[tokio::test]
async fn the_server_answers_for_its_failures_and_the_agent_for_its_requests() {
    let rig = Rig::start().await;
    let moves = [Move::refuse(503, format!("busy, {TOKEN}")), Move::refuse(400, "no such role")];
    let actor = Actor::playing(moves.into_iter().chain([Move::Hang])).await;
    let attempt = async |step, url| rig.job(vec![step], tapping(url, None)).await.remove(0);

    let careless = attempt(run(&format!("{}; true", hello())), actor.url()).await;
    assert!(error(&careless).contains("answered 503 Service Unavailable (busy, [REDACTED])"));

    let refused =
        attempt(actor.turn("Go.", |it| it.url = "{{ model_url }}".into()), actor.url()).await;
    assert_eq!(
        failure(&refused),
        "the model server refused the agent's request (400 no such role)"
    );
    assert_eq!(refused.tapped.unwrap().refusal.unwrap(), "400 no such role");

    let stalled =
        attempt(Step { timeout: Duration::from_secs(3), ..run(&hello()) }, actor.url()).await;
    assert!(error(&stalled).contains("stalled: it was silent for"), "{stalled:?}");

    let nowhere = format!("http://{}", free_address());
    let down = attempt(run(&hello()), &nowhere).await;
    assert!(
        error(&down).starts_with(&format!("the model server at {nowhere} could not be reached"))
    );
    assert_eq!(measure(&down, MODEL_CALLS), Some(0.0));
}

#[tokio::test]
async fn a_jobs_first_prompt_is_compared_with_its_scenarios_last_under_an_earlier_runner() {
    let (mut rig, actor) = (Rig::start().await, Actor::playing([]).await);
    let at = |time: &str| {
        run(&ask(json!([
            says("system", &format!("It is {time}. Use {TOKEN}.")),
            says("user", "Hi.")
        ])))
    };
    let first = rig.job(vec![at("09:15")], tapping(actor.url(), None)).await.remove(0);
    assert_eq!(measure(&first, PREFIX_REUSED), None);
    let kept = fs::read_dir(rig.host_path("prompts")).unwrap().next().unwrap().unwrap().path();
    let kept = muster_transcript::decompress(fs::File::open(kept).unwrap()).unwrap();
    assert!(std::io::read_to_string(kept).unwrap().contains("Use [REDACTED]."));

    rig.stop_runner().await;
    rig.start_runner();
    let attempt = async |step| rig.job(vec![step], tapping(actor.url(), None)).await.remove(0);
    assert_eq!(measure(&attempt(at("09:15")).await, PREFIX_REUSED), Some(1.0));
    let other = attempt(Step { scenario: "other".to_owned(), ..at("11:11") }).await;
    assert_eq!(measure(&other, PREFIX_REUSED), None);

    let later = attempt(at("14:02")).await;
    assert_eq!(measure(&later, PREFIX_REUSED), Some(6.0 / 31.0));
    assert_eq!(
        later.tapped.unwrap().divergence.unwrap().to_string(),
        "the system prompt differs from character 7: `It is 14:02. Use [REDACTED].`"
    );
}

#[tokio::test]
async fn an_agent_with_no_log_gets_its_exchanges_as_one() {
    let rig = Rig::start().await;
    let moves = [Move::call("read", json!({"path": "a"})), Move::say("Read."), Move::say("Again.")];
    let actor = Actor::playing(moves).await;
    let call = json!({"id": "call_0", "function": {"name": "read", "arguments": "{}"}});
    let with_result = ask(json!([
        says("system", "Be brief."),
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_0", "content": format!("{TOKEN} and the-agents-key")},
    ]));
    let script = format!("{} && {with_result} -H 'authorization: Bearer the-agents-key'", hello());
    let steps = vec![agent("One.", &script), agent("Two.", &hello()), agent("Three.", "true")];

    let evidence = rig.job(steps, tapping(actor.url(), None)).await;
    let Some(Log::Collected { content, earlier_turns: 1, .. }) = evidence[1].log else { panic!() };
    let log = rig.text(Some(content));
    assert!(log.contains("[REDACTED] and [REDACTED]") && !log.contains("Be brief."), "{log}");
    let turns = muster_transcript::read(log.as_bytes()).unwrap().turns;
    let told = turns.iter().map(|turn| (&*turn.prompt, &*turn.answer, turn.model_rounds));
    assert_eq!(Vec::from_iter(told), [("One.", "Read.", 2), ("Two.", "Again.", 1)]);
    let call = &turns[0].calls[0];
    assert_eq!((&*call.tool, &call.result), ("read", &Some(CallResult::Unknown)));
    assert!(
        matches!(&evidence[2].log, Some(Log::Missing { reason }) if reason.contains("model_url"))
    );
}

#[tokio::test]
async fn a_fixed_tap_is_there_for_the_deployment_and_after_the_job_and_jobs_take_turns_at_it() {
    let (rig, address) = (Rig::start().await, free_address());
    let actors = [Actor::playing([]).await, Actor::playing([]).await];
    let jobs = [1, 2].map(|calls| {
        let script = vec![hello(); calls].join(" && sleep 0.1 && ");
        rig.queue(vec![run(&script)], |job| {
            tapping(actors[calls - 1].url(), Some(&address))(job);
            let run = hello().as_str().into();
            job.deploy =
                Some(Deploy { run, verify: None, teardown: None, again: false, timeout: PATIENCE });
            job.slots = 2;
        })
    });
    for (job, calls) in jobs.into_iter().zip([1.0, 2.0]) {
        let evidence = rig.finished(job).await;
        assert!(evidence.iter().all(|it| it.action.ending == Ending::Completed), "{evidence:?}");
        assert_eq!(measure(evidence.last().unwrap(), MODEL_CALLS), Some(calls));
    }
    let asked = actors.each_ref().map(|actor| actor.requests().len());
    assert!(
        asked == [2, 2] || asked == [1, 3],
        "one of them also served the deployment: {asked:?}"
    );

    let between =
        rig.attempt(run(&format!("MUSTER_MODEL_URL=http://{address}/v1; {}", hello()))).await;
    assert_eq!((between.action.ending, between.tapped), (Ending::Completed, None));
}

#[tokio::test]
async fn a_tap_that_cannot_be_opened_is_an_error() {
    let rig = Rig::start().await;
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let (taken, free) = (holder.local_addr().unwrap().to_string(), free_address());
    for (upstream, address, cause) in [
        (&*rig.url, Some(&*taken), "stop what holds that port"),
        (&rig.url, Some("0.0.0.0:18080"), "give it a loopback address"),
        (&format!("http://{free}/v1"), Some(&free), "is its own tap"),
        ("localhost:8080", None, "not of the form http://HOST:PORT"),
    ] {
        let evidence = rig.job(vec![run("true")], tapping(upstream, address)).await;
        assert!(error(&evidence[0]).contains(cause), "{evidence:?}");
    }
}

#[tokio::test]
async fn a_model_server_tells_of_itself_with_a_tap_or_without() {
    let rig = Rig::start().await;
    let completion = json!({"model": "smol.gguf", "choices": [{"message": {"content": "Hi."}}]});
    let routes = Router::new()
        .route("/v1/chat/completions", axum::routing::post(Json(completion)))
        .route("/props", get(Json(json!({"build_info": format!("b1-{TOKEN}")}))));
    let url = serve(routes).await;
    let actor = Actor::playing([]).await;

    let tapped = rig.job(vec![run(&hello())], tapping(&format!("{url}/v1"), None)).await.remove(0);
    let direct = rig.attempt(actor.turn("Go.", |turn| turn.url = url.as_str().into())).await;
    for evidence in [tapped, direct] {
        let server = evidence.environment.unwrap().server.unwrap();
        assert_eq!(server.build.unwrap(), "llama.cpp b1-[REDACTED]");
        assert_eq!(server.model.unwrap(), "smol.gguf");
    }
}
