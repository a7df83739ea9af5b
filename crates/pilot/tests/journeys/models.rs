//! Scripted testers and pilots. They go by what they are sent, as a model would.

use muster_chat::{
    Message,
    scripted::{Move, Request},
};
use serde_json::{Value, json};

use crate::Script;

/// The newest outline in a request.
pub fn page(request: &Request) -> &str {
    let mut texts = request.messages.iter().rev().map(Message::text);
    texts.find_map(|text| text.rsplit_once("<page>\n")).unwrap().1
}

/// The number of the first usable control whose line has these words.
pub fn usable(request: &Request, words: &str) -> Option<usize> {
    let is_free = |line: &&str| !line.contains(" disabled") && !line.contains(" covered");
    page(request).lines().filter(|line| line.contains(words)).filter(is_free).find_map(number)
}

pub fn number(line: &str) -> Option<usize> {
    line.trim().strip_prefix('[')?.split_once(']')?.0.parse().ok()
}

/// Whether the tester has called this tool.
pub fn has_called(request: &Request, tool: &str) -> bool {
    request.messages.iter().flat_map(Message::calls).any(|call| call.name == tool)
}

pub fn click(control: usize) -> Move {
    Move::call("click", json!({"control": control}))
}

pub fn assert_shown(text: &str) -> Move {
    Move::call("assert", json!({"text": text, "expect": "shown"}))
}

pub fn finish() -> Move {
    Move::call("finish", json!({"summary": "All went splendidly"}))
}

pub fn answer(verdict: Value) -> Move {
    Move::say(verdict.to_string())
}

pub fn pass(text: &str, expect: &str) -> Move {
    answer(
        json!({"decision": "pass", "reason": "It shows", "proof": {"text": text, "expect": expect}}),
    )
}

pub fn fail() -> Move {
    answer(json!({"decision": "fail", "reason": "There is no way on"}))
}

pub fn go_on(control: impl Into<Value>) -> Move {
    answer(json!({"decision": "continue", "reason": "Not yet", "control": control.into()}))
}

/// Clicks this control for as long as the page offers it and lacks these words.
pub fn clicks_until(control: &'static str, words: &'static str) -> impl Script {
    move |request: &Request| match usable(request, control) {
        Some(control) if !page(request).contains(words) => click(control),
        _ => finish(),
    }
}

/// Clicks this control once, and after that only where the pilot says.
pub fn stops_early(control: &'static str) -> impl Script {
    move |request: &Request| match request.last().split_once("Next: use ") {
        Some((_, named)) => click(number(named).unwrap()),
        None if !has_called(request, "click") => click(usable(request, control).unwrap()),
        None => finish(),
    }
}

/// Passes a page with the proof, names the first of these controls that it may, or else fails.
pub fn fair_pilot(proof: &'static str, controls: &'static [&'static str]) -> impl Script {
    move |request: &Request| {
        let was_repeat = request.last().contains("no next step");
        match controls.iter().find_map(|control| usable(request, control)) {
            _ if page(request).contains(proof) => pass(proof, "shown"),
            Some(control) if !was_repeat => go_on(control),
            _ => fail(),
        }
    }
}
