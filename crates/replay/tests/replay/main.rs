//! Replays of small logs, through policies and real programs.

#![cfg(test)]

mod adapter;
mod differences;
mod log;
mod programs;
mod simulation;

use std::path::Path;

use muster_replay::{
    Guard, GuardFile, Program, Replay, Replayed, SessionReport, Source, TurnReport, Unreplayed,
};
use serde_json::json;

use self::log::Log;

const ROUTING: &str = "routing.enabled = true";
const NO_ROOTED_PATHS: &str = "routing = { enabled = true, rooted_paths = false }";

/// From a guard file's text. A program runs in `folder`.
fn guard_in(folder: &Path, toml: &str) -> Guard {
    match GuardFile::parse(toml).unwrap() {
        GuardFile::Policy(policy) => Guard::Policy(policy),
        GuardFile::Program { command, timeout } => {
            Guard::Program(Program::new("it".into(), &command, timeout, folder, None).unwrap())
        }
    }
}

fn guard(toml: &str) -> Guard {
    guard_in(Path::new("."), toml)
}

/// A program that answers `before` and `after` with what this function body returns, or else
/// allows. The body has the message as `m`, the session's as `session`, and `fs`.
fn scripted(body: &str) -> Guard {
    let script = format!(
        "const fs = require('node:fs'); let session;
         const decide = (m) => {{ {body} }};
         require('node:readline').createInterface({{ input: process.stdin }}).on('line', (line) => {{
             const m = JSON.parse(line);
             session ??= m;
             const answer = m.tool ? decide(m) ?? {{ decision: 'allow' }} : {{ protocol: 1 }};
             console.log(JSON.stringify({{ id: m.id, ...answer }}));
         }});"
    );
    guard(&format!("timeout = '2m'\ncommand = {}", json!(["node", "-e", script])))
}

fn source(log: &Log) -> Source {
    let text = log.text.clone();
    Source::new("log".into(), move || Ok(muster_transcript::read_whole(text.as_bytes())?))
}

fn attempt(log: &Log, guard: Guard, against: Option<Guard>) -> Result<Replayed, Unreplayed> {
    let mut report = None;
    Replay::new(guard, against).run([source(log)], |session| report = Some(session));
    report.unwrap()
}

fn replay(log: &Log, guard: Guard) -> SessionReport {
    attempt(log, guard, None).unwrap().session
}

/// Each as in `3 rewrite Playground/a/b succeeded*`, where the star marks a simulated result.
fn interventions(turn: &TurnReport) -> Vec<String> {
    let describe = |it: &muster_replay::Intervention| {
        let step = json!(it.step);
        let set = step["arguments"].as_object().into_iter().flat_map(|all| all.values());
        let words = [&step["decision"]].into_iter().chain(set).chain([&step["result"]]);
        let words: Vec<_> = words.filter_map(|word| word.as_str()).collect();
        format!("{} {}{}", it.call, words.join(" "), if it.step.simulated { "*" } else { "" })
    };
    turn.interventions.iter().map(describe).collect()
}

#[test]
fn reports_come_in_order_and_few_sources_are_open_at_once() {
    use std::{cell::Cell, thread, time::Duration};

    let (taken, mut names, mut lead) = (Cell::new(0), Vec::new(), 0);
    let count = 40 * rayon::current_num_threads();
    let sources = (0..count).inspect(|_| taken.set(taken.get() + 1)).map(|number| {
        Source::new(number.to_string(), move || {
            thread::sleep(Duration::from_millis(if number % 7 == 0 { 10 } else { 0 }));
            Err("unreadable".into())
        })
    });
    Replay::new(Guard::default(), None).run(sources, |session| {
        lead = lead.max(taken.get() - names.len());
        names.push(session.unwrap_err().file);
    });

    assert_eq!(names, (0..count).map(|number| number.to_string()).collect::<Vec<_>>());
    assert!(lead < count / 2, "{lead} of {count}");
}
