//! What holds for any policy and any calls, tried on seeded random ones.

use std::collections::BTreeSet;

use fastrand::Rng;
use muster_guard::{Outcome, Policy, Role, Round, Stop, audit};
use serde_json::{Value, json};

use crate::bench::{Bench, CORRECTABLE, LANES, ROOT};

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn any_policy(rng: &mut Rng) -> String {
    format!(
        "[budget]\nconsecutive = {}\ntotal = {}\nno_progress = {}\ncorrected_attempts = {}\n{}",
        rng.u32(1..5),
        rng.u32(3..16),
        rng.u32(2..9),
        rng.u32(0..3),
        pick(rng, &["", LANES]),
    )
}

#[test]
fn the_forecast_is_what_one_more_failure_does() {
    let mut seen = BTreeSet::new();
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let mut bench = Bench::new(&any_policy(rng), "");
        while bench.guard.begin_round() == Round::Tools {
            for (tool, mark) in
                [("inspect", 'c'), ("inspect", 'f'), ("install", 'E'), ("read", 'x')]
            {
                let forecast = bench.guard.failure_ends(tool, mark == 'c');
                let mut future = bench.clone();
                future.mark(mark).ok();
                let has_round = future.guard.begin_round() == Round::Tools;
                let may_retry = future.mark(mark).is_ok();
                assert_eq!(forecast, !(has_round && may_retry), "seed {seed}, {mark}");

                let waits = !forecast && bench.guard.failure_ends(tool, false);
                seen.insert((waits, has_round, may_retry));
            }
            bench.mark(pick(rng, b"cccffxxWE.=pwedr").into()).ok();
        }
    }
    // A stop, a closed lane, an ordinary failure, and a charge that waits.
    assert_eq!(seen.len(), 4, "{seen:?}");
}

#[test]
fn no_routed_path_leaves_the_workspace() {
    let starts = ["", "", "", "/", "//", "./", "\\", "C:\\", "~/", "/workspace/", ROOT, "../"];
    let parts = [
        "tides",
        "tides",
        "Playground",
        "playground",
        "a.js",
        "etc",
        "..",
        ".",
        "",
        " ",
        "..a",
        "é",
        "a\0",
        "con",
        "%2e%2e",
        "workspace",
        "a\nb",
    ];
    let mut routed = 0;
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let policy = "routing.enabled = true\n[budget]\nconsecutive = 99\ntotal = 99";
        let mut bench = Bench::new(policy, "make a game");
        for _ in 0..12 {
            let parts: Vec<&str> = (0..rng.usize(1..5)).map(|_| pick(rng, &parts)).collect();
            let path = pick(rng, &starts).to_owned() + &parts.join(pick(rng, &["/", "/", "\\"]));
            let tool = pick(rng, &["write", "write", "write", "read", "edit", "preview", "exec"]);
            match bench.at(tool, &path) {
                Ok(ran) if ran != path => {
                    let is_odd = |c: char| c.is_control() || "\\:".contains(c);
                    assert!(ran.starts_with("Playground/") && !ran.contains(is_odd), "{ran}");
                    assert_eq!(bench.disk.relative(&ran), Some(ran), "seed {seed}: {path}");
                    routed += 1;
                }
                Err(refusal) if tool == "write" => assert!(refusal.starts_with("Not written")),
                _ => {}
            }
        }
    }
    assert!(routed > 300, "{routed}");
}

/// A call, and how it goes if it runs.
fn any_call(rng: &mut Rng) -> (&'static str, Value, Outcome) {
    let exit = |code| Outcome::Failed { correctable: false, exit_code: Some(code) };
    let (tool, arguments) = match rng.u32(..12) {
        0 | 1 => ("write", json!({"path": pick(rng, &["a.py", "tides/a.py"]), "content": "x"})),
        2..5 => ("exec", json!({"command": pick(rng, &["rg tide", "make", "pytest > log"])})),
        5 => ("process", json!({"action": "poll"})),
        6 => ("tool_call", json!({"id": pick(rng, &["tool_describe", "install"]), "args": {}})),
        7 => ("tool_search", json!({})),
        _ => ("inspect", json!({"steps": rng.u32(..3)})),
    };
    let outcome = match Role::of(tool) {
        Role::Exec => pick(rng, &[Outcome::Succeeded, Outcome::Running, exit(1), exit(2)]),
        Role::Inspect => pick(rng, &[Outcome::Succeeded, Outcome::FAILED, CORRECTABLE]),
        _ => pick(rng, &[Outcome::Succeeded, Outcome::Succeeded, Outcome::FAILED]),
    };
    (tool, arguments, outcome)
}

fn logged_result(ran: Result<Value, String>, outcome: Outcome) -> Value {
    let details = match (&ran, outcome) {
        (Err(_), _) => json!({"status": "blocked"}),
        (_, Outcome::Running) => json!({"status": "running", "sessionId": "one"}),
        (_, Outcome::Failed { correctable, exit_code }) => json!({
            "status": "failed",
            "exitCode": exit_code,
            "errorCode": correctable.then_some("no_match"),
        }),
        _ => json!({}),
    };
    json!({"role": "toolResult", "content": ran.err(), "details": details})
}

#[test]
fn an_audit_of_a_live_turns_log_finds_the_same_stop() {
    let mut limits = BTreeSet::new();
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let policy = format!(
            "{}[routing]\nenabled = {}\nlate_write = {}\n\
             [[excuses]]\ntool = 'exec'\nexit_code = 1\ncommand = '^rg '",
            any_policy(rng),
            rng.bool(),
            rng.bool(),
        );
        let mut bench = Bench::new(&policy, "write a script");
        let (mut messages, mut ran_calls) = (vec![json!({"role": "user", "content": "go"})], 0);
        while bench.guard.begin_round() == Round::Tools {
            let (mut blocks, mut results) = (Vec::new(), Vec::new());
            for id in 0..rng.u32(1..3) {
                let (tool, arguments, outcome) = any_call(rng);
                let id = id.to_string();
                blocks.push(
                    json!({"type": "toolCall", "id": id, "name": tool, "arguments": arguments}),
                );
                ran_calls += usize::from(bench.guard.stopped().is_none());
                let mut result = logged_result(bench.force(tool, arguments, outcome), outcome);
                result["toolCallId"] = id.into();
                results.push(result);
            }
            messages.push(json!({"role": "assistant", "content": blocks}));
            messages.extend(results);
        }
        messages.push(json!({"role": "assistant", "content": "It did not work."}));

        let line = |message| json!({"type": "message", "message": message}).to_string() + "\n";
        let log: String = messages.iter().map(line).collect();
        let turn = &muster_transcript::read(log.as_bytes()).unwrap().turns[0];
        let live = bench.guard.stopped().map(|limit| Stop { call: ran_calls, limit });
        assert_eq!(audit(&Policy::parse(&policy).unwrap().live(), turn).stop, live, "seed {seed}");
        limits.insert(format!("{:?}", bench.guard.stopped()));
    }
    assert_eq!(limits.len(), 3);
}
