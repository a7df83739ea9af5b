//! A session with its texts uncut, for replays and fixtures.

use crate::{
    Call, Format, Origin, Session, Stop,
    builder::{LoggedCall, LoggedResult},
    facts::Details,
    json::{self, Json},
};

/// Unlike those of a [`Session`], its texts may be of any length and hold any character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WholeSession {
    pub format: Format,
    pub damaged_lines: usize,
    pub id: Option<String>,
    /// The agent's working directory.
    pub cwd: Option<String>,
    pub turns: Vec<WholeTurn>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WholeTurn {
    pub prompt: String,
    pub model_rounds: usize,
    pub calls: Vec<WholeCall>,
    pub stop: Option<Stop>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WholeCall {
    /// What [`read`](crate::read) makes of it, without the fingerprint: that takes a pass over the
    /// arguments, and only stands in for them where they are not kept.
    pub call: Call,
    pub id: String,
    /// As logged, which for a wrapped call is `tool_call`.
    pub name: String,
    /// As logged, usually JSON. Empty when the log has only the result.
    pub arguments: String,
    /// The inner tool's, for a wrapped call.
    pub inner_arguments: Option<String>,
    pub result: Option<WholeResult>,
}

/// Kept as JSON, since most results are never looked into.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WholeResult {
    /// A string or a list of blocks, as logged. Empty if there was none.
    pub content: String,
    /// As logged. Empty if there were none.
    pub details: String,
    /// The flag as logged, which many failures lack.
    pub is_error: bool,
}

impl WholeCall {
    /// The arguments that reach the tool.
    pub fn unwrapped(&self) -> &str {
        self.inner_arguments.as_deref().unwrap_or(&self.arguments)
    }

    /// What that tool returned. Empty if the log has no result.
    pub fn returned(&self) -> WholeResult {
        self.result.as_ref().map(WholeResult::unwrapped).unwrap_or_default()
    }
}

impl WholeResult {
    pub fn text(&self) -> String {
        Json::of(&self.content).prose()
    }

    /// The inner tool's result if this is one of `tool_call` and has it, or else a copy.
    pub fn unwrapped(&self) -> Self {
        let wrapper = json::object::<Details>(&self.details).filter(|it| it.tool.is_present());
        match wrapper.and_then(|details| details.result.fields(["content", "details", "isError"])) {
            Some([content, details, is_error]) => Self::new(content, details, is_error.is_true()),
            None => self.clone(),
        }
    }

    pub(crate) fn new(content: Json, details: Json, is_error: bool) -> Self {
        Self { content: content.source().into(), details: details.source().into(), is_error }
    }
}

/// What a session's excerpts leave out, at the same turns and calls.
#[derive(Default)]
pub(crate) struct Texts {
    turns: Vec<WholeTurn>,
}

impl Texts {
    pub fn prompt(&mut self, turn: usize, text: &str) {
        self.turn(turn).prompt = text.to_owned();
    }

    pub fn call(&mut self, turn: usize, id: &str, made: LoggedCall) {
        self.turn(turn).calls.push(WholeCall {
            id: id.to_owned(),
            name: made.name.unwrap_or_default(),
            arguments: made.arguments.to_owned(),
            inner_arguments: made.inner.map(|inner| inner.arguments.into_owned()),
            ..WholeCall::default()
        });
    }

    pub fn result(&mut self, turn: usize, call: usize, returned: &LoggedResult) {
        let result = WholeResult::new(returned.content, returned.details, returned.is_error);
        self.turns[turn].calls[call].result = Some(result);
    }

    pub fn join(mut self, session: Session, Origin { id, cwd, .. }: Origin) -> WholeSession {
        let Session { format, turns, damaged_lines } = session;
        for (index, turn) in turns.into_iter().enumerate() {
            let whole = self.turn(index);
            (whole.model_rounds, whole.stop) = (turn.model_rounds, turn.stop);
            for (whole, call) in whole.calls.iter_mut().zip(turn.calls) {
                whole.call = call;
            }
        }
        WholeSession { format, damaged_lines, id, cwd, turns: self.turns }
    }

    fn turn(&mut self, index: usize) -> &mut WholeTurn {
        if self.turns.len() <= index {
            self.turns.resize_with(index + 1, WholeTurn::default);
        }
        &mut self.turns[index]
    }
}
