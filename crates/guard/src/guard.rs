//! The state machine that stands between a model and its tools.

mod admission;

use std::collections::BTreeMap;

use muster_transcript::WRAPPER;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Answer, Limit, Outcome, Policy, Role, Workspace, answer,
    budget::{Entry, Ledger},
    routing::{Intent, Router},
    tool,
};

/// One for each session. Calls go through it one at a time: [`Self::before`], and if the call ran,
/// [`Self::after`].
#[derive(Clone, Debug)]
pub struct Guard {
    policy: Policy,
    memory: Memory,
    turn: Turn,
}

/// What outlives a turn.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    router: Router,
    has_process: bool,
}

#[derive(Clone, Debug, Default)]
struct Turn {
    intent: Intent,
    ledger: Ledger,
    running: Option<Running>,
    /// A hash of what each file was last written with, while nothing else can have changed it.
    written: BTreeMap<String, u64>,
    pages: Vec<String>,
    forfeits_answer: bool,
    calls_since_stop: u32,
    has_had_answer_round: bool,
}

/// A call that was let through, and has no outcome yet.
#[derive(Clone, Debug)]
struct Running {
    entry: Entry,
    /// Where it acts, once routed.
    path: Option<String>,
    content: Option<u64>,
    page: Option<String>,
}

/// What the model may do when it next responds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Tools,
    /// The turn has stopped. Send this with no tools, and give the reply to [`Guard::answer`].
    Answer {
        instruction: &'static str,
    },
    /// Nothing more: deliver [`Guard::notice`].
    Over,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Run {
        /// All the arguments, in the shape that they came in, if a path in them was changed.
        routed: Option<Value>,
    },
    /// The refusal is already booked.
    Refuse { reason: String },
}

impl Guard {
    /// For a model that is running: see [`Policy::live`].
    pub fn live(policy: Policy) -> Self {
        Self::auditing(policy.live())
    }

    /// For a log.
    pub fn auditing(policy: Policy) -> Self {
        Self { policy, memory: Memory::default(), turn: Turn::default() }
    }

    /// Goes on with a session that another guard began.
    pub fn remembering(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn begin_turn(&mut self, prompt: &str) {
        let intent =
            if self.policy.routing.enabled { Intent::of(prompt) } else { Intent::Unrouted };
        self.turn = Turn { intent, ..Turn::default() };
    }

    /// Call this before each response of the model, but not again for a retry.
    pub fn begin_round(&mut self) -> Round {
        self.turn.ledger.begin_round(&self.policy);
        if self.stopped().is_none() {
            Round::Tools
        } else if self.may_answer() && !self.turn.has_had_answer_round {
            self.turn.has_had_answer_round = true;
            Round::Answer { instruction: answer::INSTRUCTION }
        } else {
            Round::Over
        }
    }

    /// Takes a call as the model made it, through `tool_call` or not.
    pub fn before(
        &mut self,
        tool: &str,
        arguments: &Value,
        workspace: &impl Workspace,
    ) -> Decision {
        let (inner_tool, inner) = tool::unwrapped(tool, arguments);
        let is_wrapped = tool == WRAPPER && arguments["id"].is_string();
        match self.before_unwrapped(inner_tool, inner, is_wrapped, workspace) {
            Decision::Run { routed: Some(routed) }
                if is_wrapped && arguments.get("args").is_some() =>
            {
                let mut outer = arguments.clone();
                outer["args"] = routed;
                Decision::Run { routed: Some(outer) }
            }
            decision => decision,
        }
    }

    /// As [`Self::before`], given the tool and arguments that a call comes down to.
    pub fn before_unwrapped(
        &mut self,
        tool: &str,
        arguments: &Value,
        is_wrapped: bool,
        workspace: &impl Workspace,
    ) -> Decision {
        self.turn.running = None;
        match self.admit(tool, arguments, is_wrapped, workspace) {
            Ok(routed) => Decision::Run { routed },
            // A model that is not told so goes on as if the file were there.
            Err(why) if Role::of(tool).changes_files() => {
                Decision::Refuse { reason: format!("Not written. {why}") }
            }
            Err(why) => Decision::Refuse { reason: format!("Not run. {why}") },
        }
    }

    /// Books the call that was last let through. A call counts once, so after a refusal or for a
    /// second time this does nothing.
    pub fn after(&mut self, outcome: Outcome) {
        let Some(call) = self.turn.running.take() else { return };
        self.turn.ledger.book(&self.policy, &call.entry, outcome);
        self.memory.has_process |= outcome == Outcome::Running;

        let succeeded = outcome == Outcome::Succeeded;
        match (Role::of(&call.entry.tool), call.path, call.content) {
            (Role::Read, Some(path), _) if succeeded => {
                self.memory.router.note_read(path);
            }
            (Role::Write, Some(path), Some(content)) if succeeded => {
                self.turn.written.insert(path, content);
            }
            (Role::Read | Role::Preview | Role::Inspect, ..) => {}
            _ => self.turn.written.clear(),
        }
        let pages = &mut self.turn.pages;
        if succeeded && pages.len() < answer::MAX_PAGES {
            let page = call.page.filter(|page| !pages.contains(page));
            pages.extend(page);
        }
    }

    /// Books a response whose call the model's server could not parse.
    pub fn fail_response(&mut self) {
        self.turn.ledger.fail_response(&self.policy);
    }

    /// Whether one more failure of this tool would stop the turn, leave its lane closed, or leave
    /// the next round over the limit. If so, its result should not offer another call.
    pub fn failure_ends(&self, tool: &str, correctable: bool) -> bool {
        self.turn.ledger.failure_ends(&self.policy, tool, correctable)
    }

    pub fn stopped(&self) -> Option<Limit> {
        self.turn.ledger.stop()
    }

    /// What to deliver for the model's reply to [`Round::Answer`], given whether that reply also
    /// called tools and which links were published. `None` if the turn has not stopped.
    pub fn answer(&self, text: &str, with_calls: bool, published: &[String]) -> Option<Answer> {
        let notice = self.notice()?;
        let published = self.policy.answer.verified_links.then_some(published);
        let own = answer::accept(text, with_calls, published).filter(|_| self.may_answer());
        Some(own.unwrap_or(notice))
    }

    /// What to deliver when the model has no answer. `None` if the turn has not stopped.
    pub fn notice(&self) -> Option<Answer> {
        self.stopped().map(|limit| answer::notice(limit, &self.turn.pages))
    }

    fn may_answer(&self) -> bool {
        self.policy.answer.enabled && !self.turn.forfeits_answer
    }
}
