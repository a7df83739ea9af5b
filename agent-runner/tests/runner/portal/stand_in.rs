//! A stand-in for the ODS Portal, which refuses whatever its API is known to refuse.
//!
//! It is harsher in one way: a prompt that comes again counts as another turn, whatever its id.

#[path = "stand_in/play.rs"]
mod play;
#[path = "stand_in/routes.rs"]
mod routes;

use std::{
    fs::{self, File},
    io::Write,
    path::PathBuf,
};

use axum::{Router, http::StatusCode};
use muster_protocol::Digest;
use serde_json::{Map, Value, json};
use tokio::sync::watch;

pub use self::play::{DONE, Link, Play, data, model};

/// While this file is in the state folder, the Portal takes no prompt. It goes at the third probe.
const BOOTING: &str = "booting";
const NOTE: &str = "[ODS Portal note: this was appended to the prompt]";

/// Is given the prompts of a chat so far.
pub type Script = fn(&[&str]) -> Play;

#[derive(Clone)]
pub struct Portal {
    pub records: watch::Sender<Records>,
    key: &'static str,
    state_dir: PathBuf,
    script: Script,
}

#[derive(Default)]
pub struct Records {
    /// Played before the script is asked.
    pub next: Option<Play>,
    /// The answer to every request.
    pub refuse: Option<StatusCode>,
    /// How many requests to cancel are declined.
    pub declines: usize,

    pub turns: Vec<Turn>,
    pub look_ups: usize,
    pub cancels: usize,
    pub probes_while_booting: usize,
}

pub struct Turn {
    pub chat_id: String,
    pub request_id: String,
    pub prompt: String,
    pub state: &'static str,
    play: Play,
}

impl Portal {
    pub fn new(key: &'static str, state_dir: PathBuf, script: Script) -> Self {
        Self { records: watch::Sender::default(), key, state_dir, script }
    }

    pub fn router(&self) -> Router {
        routes::router(self.clone())
    }

    /// Lets the last turn come to the end that its play has for it.
    pub fn release(&self) {
        self.records.send_modify(|records| self.end(records.turns.last_mut().unwrap()));
    }

    fn begin(&self, records: &mut Records, chat_id: String, request_id: String, prompt: String) {
        let earlier = records.turns.iter().filter(|turn| turn.chat_id == chat_id);
        let prompts: Vec<&str> = earlier.map(|turn| &*turn.prompt).chain([&*prompt]).collect();
        let play = records.next.take().unwrap_or_else(|| (self.script)(&prompts));
        self.log(&chat_id, &json!({"role": "user", "content": format!("{prompt}\n\n{NOTE}")}));

        let turn = Turn { chat_id, request_id, prompt, state: "active", play };
        let turn = records.turns.push_mut(turn);
        if !turn.play.is_held {
            self.end(turn);
        }
    }

    fn end(&self, turn: &mut Turn) {
        turn.state = turn.play.state;
        if let Some(message) = &turn.play.logged {
            self.log(&turn.chat_id, message);
        }
    }

    fn log(&self, chat_id: &str, message: &Value) {
        let folder = self.state_dir.join("agents/pixel/sessions");
        fs::create_dir_all(&folder).unwrap();
        let (index, name) = (folder.join("sessions.json"), format!("{:.12}", Digest::of(chat_id)));
        let listed = fs::read(&index).map(|bytes| serde_json::from_slice(&bytes).unwrap());
        let mut sessions: Map<String, Value> = listed.unwrap_or_default();
        let key = format!("agent:pixel:openai-user:ods-{}", Digest::of(chat_id));
        sessions.insert(key, json!({"sessionId": name}));
        fs::write(index, Value::from(sessions).to_string()).unwrap();

        let path = folder.join(format!("{name}.jsonl"));
        let mut log = File::options().append(true).create(true).open(path).unwrap();
        writeln!(log, "{}", json!({"type": "message", "message": message})).unwrap();
    }
}
