//! The demo's scripted models. A reply follows from the conversation that is sent and nothing else:
//! a model is never told which commit it runs under.

use std::time::Duration;

use muster_chat::{
    Message, Reply,
    scripted::{Move, Request},
};
use serde_json::{Value, json};

const PAGE: &str = include_str!("../../../../configs/demo/page.html");
const SITE: &str = "harbour-lights";
const ENTRY: &str = "harbour-lights/index.html";
const ROOTED_ENTRY: &str = "/harbour-lights/index.html";

const GAVE_UP: &str = "I could not save the page, so there is no site yet.";

/// What a model is like, by its name in the config. All but the first write to a rooted path.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Careful,
    /// Never hides the card, and tests it with locators that cannot work.
    Hasty,
    /// Builds a sound page, and is lost among its tools.
    Muddled,
    /// Breaks the button's handler, and believes the best.
    Carefree,
}

/// A call of this turn, with what came of it.
struct Exchange<'a> {
    tool: String,
    result: &'a str,
}

pub(super) fn reply(request: &Request) -> Move {
    let part = match request.model.as_str() {
        "careful" => Part::Careful,
        "hasty" => Part::Hasty,
        "muddled" => Part::Muddled,
        "carefree" => Part::Carefree,
        _ => return Move::refuse(404, "there is no such model"),
    };
    let messages = &request.messages;
    let start = messages.iter().rposition(|message| matches!(message, Message::User(_)));
    let Some((prompt, turn)) = start.and_then(|start| messages[start..].split_first()) else {
        return Move::refuse(400, "there is no prompt");
    };
    let (quoted, done) = (prompt.text().split('"').nth(1).unwrap_or_default(), exchanges(turn));

    match prompt.text().split(' ').next() {
        Some("Tickets") => part.reckon(prompt.text(), messages[0].text()),
        _ if request.tools.is_empty() => Move::say(GAVE_UP),
        Some("Build") => build(part, quoted, &done),
        Some("What") => Move::say("I can build a website for you."),
        Some("Add") if done.is_empty() => {
            edit("</html>", &format!("<footer>{quoted}</footer>\n</html>"))
        }
        Some("Add") => Move::say("The footer is in place."),
        _ => Move::say(format!("It is in {}.", published(messages).unwrap_or("no folder"))),
    }
}

fn exchanges(turn: &[Message]) -> Vec<Exchange<'_>> {
    let tools = turn.iter().flat_map(Message::calls).map(|call| {
        let arguments = Value::Object(call.object().unwrap_or_default());
        muster_guard::unwrapped(&call.name, &arguments).0.to_owned()
    });
    let results = turn.iter().filter(|message| matches!(message, Message::Result { .. }));
    tools.zip(results).map(|(tool, result)| Exchange { tool, result: result.text() }).collect()
}

fn published(messages: &[Message]) -> Option<&str> {
    messages.iter().find_map(|said| said.text().strip_prefix("Published ")?.split(' ').next())
}

fn build(part: Part, heading: &str, done: &[Exchange]) -> Move {
    match done.iter().position(|call| call.result.starts_with("Not written")) {
        Some(refused) => part.flounder(done.len() - refused - 1),
        None => {
            part.opening(heading).into_iter().nth(done.len()).unwrap_or_else(|| part.follow(done))
        }
    }
}

impl Part {
    /// A sound piece of the page, and what this model writes in its place.
    fn flaw(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Hasty => Some((r#"id="ferry" class="tucked-away">"#, r#"id="ferry">"#)),
            Self::Carefree => Some(("remove('tucked-away')", "remove('hidden')")),
            Self::Careful | Self::Muddled => None,
        }
    }

    /// Answers what some tickets cost. Each part has its pace, and a total past which it slips.
    fn reckon(self, question: &str, instructions: &str) -> Move {
        let (reach, pace) = match self {
            Self::Careful => (250, 160),
            Self::Muddled => (120, 90),
            Self::Carefree => (70, 40),
            Self::Hasty => (30, 0),
        };
        let reach = if instructions.contains("Check") { 2 * reach } else { reach };
        let figures = question.split(' ').filter_map(|word| word.parse::<u32>().ok());
        let total = figures.fold(1, u32::saturating_mul);
        let text = format!("That is {} pounds.", if total <= reach { total } else { total - 10 });
        Move::Late(Duration::from_millis(pace), Reply { text, ..Reply::default() })
    }

    /// What it does unaided.
    fn opening(self, heading: &str) -> Vec<Move> {
        let mut page = PAGE.replace("HEADING", heading);
        if let Some((sound, flawed)) = self.flaw() {
            page = page.replace(sound, flawed);
        }
        let path = if self == Self::Careful { ENTRY } else { ROOTED_ENTRY };
        let write = call("write", json!({"path": path, "content": page}));

        let button = json!({"role": "button", "name": "Show sold out", "exact": true});
        let change = |selector: &str| {
            inspect(json!([
                {"action": "assert-hidden", "locator": {"selector": selector}},
                {"action": "click", "locator": button},
                {"action": "assert-visible", "locator": {"selector": selector}},
            ]))
        };
        match self {
            Self::Careful | Self::Carefree => vec![write, preview(), change("#ferry")],
            Self::Hasty => {
                let inexact = json!({"role": "button", "name": "Show sold out"});
                let click = inspect(json!([{"action": "click", "locator": inexact}]));
                vec![write, preview(), click, change("#ferry.tucked-away")]
            }
            Self::Muddled => {
                let flattened = inspect(json!([
                    {"action": "assert-hidden", "selector": "#ferry"},
                    {"action": "click", "role": "button", "name": "Show sold out"},
                    {"action": "assert-visible", "selector": "#ferry"},
                ]));
                let describe = call("tool_describe", json!({"id": "inspect"}));
                vec![search("write a file"), write, preview(), flattened, describe]
            }
        }
    }

    /// Does what the last inspection said, which ends with the plan to send if there is one.
    fn follow(self, done: &[Exchange]) -> Move {
        let last = done.iter().rposition(|call| call.tool == "inspect");
        let Some((advice, since)) = last.and_then(|last| done[last..].split_first()) else {
            return Move::say(GAVE_UP);
        };
        let plan = advice.result.lines().find_map(|line| serde_json::from_str(line).ok());
        let repair = self.flaw().filter(|_| advice.result.contains("After the repair"));
        match (plan, repair, since) {
            (Some(_), Some((sound, flawed)), []) => edit(flawed, sound),
            (Some(_), Some(_), [_]) => preview(),
            (Some(plan), ..) => call("inspect", plan),
            (None, ..) if advice.result.starts_with("Passed") => {
                Move::say("The site is ready, and a browser has shown that the button works.")
            }
            (None, ..) => Move::say("The site is there, but I could not show that it works."),
        }
    }

    /// What it does, this many calls after its page was refused. None of them reads the refusal.
    fn flounder(self, calls: usize) -> Move {
        match (self, calls) {
            (Self::Hasty, 0) => preview(),
            (Self::Hasty, 1) => call("read", json!({"path": ROOTED_ENTRY})),
            (Self::Hasty, _) => call("read", json!({"path": ENTRY})),
            (Self::Muddled, _) if calls.is_multiple_of(2) => search("save a page"),
            (Self::Muddled, _) => Move::call("tool_describe", json!({"id": "write"})),
            (Self::Careful | Self::Carefree, _) => {
                Move::say("The site is ready, and the button works.")
            }
        }
    }
}

fn call(tool: &str, arguments: Value) -> Move {
    Move::call("tool_call", json!({"id": tool, "args": arguments}))
}

fn search(query: &str) -> Move {
    Move::call("tool_search", json!({"query": query}))
}

fn edit(old: &str, new: &str) -> Move {
    call("edit", json!({"path": ENTRY, "oldText": old, "newText": new}))
}

fn preview() -> Move {
    call("preview", json!({"relativeDirectory": SITE}))
}

fn inspect(steps: Value) -> Move {
    call("inspect", json!({"viewport": {"width": 375, "height": 667}, "steps": steps}))
}
