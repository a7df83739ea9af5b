//! The `model` agent, behind scripted models that are as strict as a real server.

mod endings;
mod files;
mod guard;
mod pages;
mod replies;

use std::sync::{Arc, Mutex};

use muster_chat::scripted::{Move, Request, ScriptedModel};
use muster_protocol::{
    evidence::Evidence,
    job::{Action, ModelTurn, Step},
};
use muster_transcript::Turn;
use serde_json::{Value, json};

use crate::support::{Rig, step};

/// A scripted model that remembers what it was sent.
pub struct Actor {
    server: ScriptedModel,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Actor {
    /// Makes these moves, and then answers.
    pub async fn playing(moves: impl IntoIterator<Item = Move>) -> Self {
        let mut moves = Vec::from_iter(moves).into_iter();
        Self::new(move |_| moves.next().unwrap_or_else(done)).await
    }

    async fn new(mut script: impl FnMut(&Request) -> Move + Send + 'static) -> Self {
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let record = requests.clone();
        let server = ScriptedModel::start(move |request| {
            record.lock().unwrap().push(request.clone());
            script(request)
        });
        Self { server: server.await.unwrap(), requests }
    }

    pub fn url(&self) -> &str {
        self.server.url()
    }

    pub fn turn(&self, prompt: &str, adjust: impl FnOnce(&mut ModelTurn)) -> Step {
        let mut turn = ModelTurn {
            prompt: prompt.into(),
            url: self.server.url().into(),
            model: "tiny-{{ marker }}".into(),
            token_env: None,
            instructions: None,
            guard: None,
            exec: false,
            wrapped: false,
            only_answers: false,
            max_tokens: None,
            request: serde_json::Map::new(),
        };
        adjust(&mut turn);
        step(Action::Model(turn))
    }

    fn plain_turn(&self) -> Step {
        self.turn("Go on.", |_| {})
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The results of its calls, as it last saw them.
    fn results(&self) -> Vec<String> {
        let messages = self.requests().pop().unwrap().messages.into_iter();
        let results = messages.filter(|said| matches!(said, muster_chat::Message::Result { .. }));
        results.map(|result| result.text().to_owned()).collect()
    }

    /// Each result must hold the text at its place.
    #[track_caller]
    fn assert_results(&self, expected: &[&str]) {
        let results = self.results();
        assert_eq!(results.len(), expected.len(), "{results:#?}");
        for (result, expected) in results.iter().zip(expected) {
            assert!(result.contains(expected), "{result:.500}\nlacks\n{expected}");
        }
    }
}

const DONE: &str = "The work is done as far as it could be.";

fn done() -> Move {
    Move::say(DONE)
}

pub fn write(path: &str, content: &str) -> Move {
    Move::call("write", json!({"path": path, "content": content}))
}

fn read(path: &str) -> Move {
    Move::call("read", json!({"path": path}))
}

pub fn exec(command: &str) -> Move {
    Move::call("exec", json!({"command": command}))
}

fn wrapped(id: &str, args: Value) -> Move {
    Move::call("tool_call", json!({"id": id, "args": args}))
}

/// A step that leaves a file in the commit's tree for the steps after it.
fn tree_file(name: &str, content: &str) -> Step {
    crate::support::run(&format!("cat >{name} <<'END'\n{content}\nEND"))
}

/// A policy under which a test can show many failures in one turn.
fn lenient() -> Step {
    tree_file("guard.toml", "[budget]\nconsecutive = 99\ntotal = 99\nno_progress = 99")
}

fn under_policy(turn: &mut ModelTurn) {
    turn.guard = Some("guard.toml".into());
}

/// The last turn of the evidence's log, as the coordinator would read it.
fn logged(rig: &Rig, evidence: &Evidence) -> Turn {
    let log = rig.text(evidence.log.as_ref().unwrap().content());
    let mut session = muster_transcript::read(log.as_bytes()).unwrap();
    assert_eq!(session.damaged_lines, 0);
    session.turns.pop().unwrap()
}

/// Each call as in `write succeeded`.
fn timeline(turn: &Turn) -> Vec<String> {
    let went = |call: &muster_transcript::Call| call.result.as_ref().unwrap().as_str();
    turn.calls.iter().map(|call| format!("{} {}", call.tool, went(call))).collect()
}
