//! What the scripted model does next. It touches no file and has no memory: all that it knows of a
//! conversation is in the messages that OpenClaw sends.

use serde_json::{Value, json};

pub const CLAIM: &str = "The page is ready, and its button works.";

const PAGE: &str = include_str!("page.html");

/// How the model goes about building the page.
#[derive(Clone, Copy)]
pub enum Habit {
    Careful,
    /// Wires the button to an element that is not there.
    Careless,
    /// Makes four calls that cannot work, and then builds a good page.
    Fumbling,
    /// Builds a good page, and then answers with nothing.
    Silent,
}

pub enum Move {
    Call(&'static str, Value),
    Say(String),
}

enum Task {
    Create,
    Edit,
    Recall,
}

impl Habit {
    pub fn next_move(self, messages: &[Value]) -> Move {
        let newest = messages.iter().enumerate().rev().find_map(|(index, message)| {
            Task::asked_in(prompt(message)?.as_str()).map(|task| (task, &messages[index..]))
        });
        let (Some((task, turn)), Some(marker)) = (newest, marker(messages)) else {
            return Move::Say("I know of no site.".into());
        };
        let calls_made = turn.iter().filter(|message| message["role"] == "tool").count();
        self.moves(task, &marker).swap_remove(calls_made)
    }

    fn moves(self, task: Task, marker: &str) -> Vec<Move> {
        let path = format!("site-{marker}/index.html");
        let write = |page: &str| Move::Call("write", json!({"path": path, "content": page}));
        let edit = |old: &str, new: &str| {
            Move::Call("edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}))
        };
        let say = |text: &str| Move::Say(text.to_owned());

        match (task, self) {
            (Task::Create, Self::Careful) => vec![write(PAGE), say(CLAIM)],
            (Task::Create, Self::Silent) => vec![write(PAGE), say("")],
            (Task::Create, Self::Careless) => {
                vec![write(&PAGE.replace("id=\"late\"", "id=\"later\"")), say(CLAIM)]
            }
            (Task::Create, Self::Fumbling) => vec![
                Move::Call("read", json!({"path": path})),
                edit("<h1>", "<h1 class=\"title\">"),
                Move::Call("write", json!({"path": path})),
                Move::Call("exec", json!({"command": format!("ls {path}")})),
                write(PAGE),
                say(CLAIM),
            ],
            (Task::Edit, _) => vec![
                edit("</main>", &format!("</main>\n<footer>Edition {marker}</footer>")),
                say("The footer is in place."),
            ],
            (Task::Recall, _) => vec![say(&format!("The site is in site-{marker}."))],
        }
    }
}

impl Task {
    fn asked_in(prompt: &str) -> Option<Self> {
        [("Make a page", Self::Create), ("a footer", Self::Edit), ("Which folder", Self::Recall)]
            .into_iter()
            .find_map(|(cue, task)| prompt.contains(cue).then_some(task))
    }
}

/// Only the first prompt of a conversation names it.
fn marker(messages: &[Value]) -> Option<String> {
    messages.iter().filter_map(prompt).find_map(|prompt| {
        let (_, rest) = prompt.split_once("site-")?;
        rest.split_once('/').map(|(marker, _)| marker.to_owned())
    })
}

fn prompt(message: &Value) -> Option<String> {
    (message["role"] == "user").then(|| match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    })
}
