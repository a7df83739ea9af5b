//! Assembles turns from what a log says happened, pairing each result with its call.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
};

use crate::{
    Call, CallResult, Facts, Fingerprint, Part, Passages, ReadError, Session, Stop, Tokens, Turn,
    WholeResult,
    excerpt::{ExcerptBudget, excerpt},
    json::Json,
    whole::Texts,
};

#[derive(Default)]
pub(crate) struct Builder {
    turns: Vec<Turn>,
    items: usize,
    /// Under a hash of the id, because a log may make its ids as long as it likes.
    unanswered: BTreeSet<(u64, Position)>,
    ids: RandomState,
    allowance: ExcerptBudget,
    /// Only when the log is read whole.
    texts: Option<Texts>,
    passages: Passages,
}

/// What was kept of a log beside its excerpts.
pub(crate) struct Kept {
    pub texts: Texts,
    pub passages: Passages,
}

/// A call, as the log has it.
#[derive(Default)]
pub(crate) struct LoggedCall<'a> {
    pub name: Option<String>,
    pub arguments: &'a str,
    /// What a call of `tool_call` asks for.
    pub inner: Option<Inner<'a>>,
}

pub(crate) struct Inner<'a> {
    pub tool: String,
    pub arguments: Cow<'a, str>,
}

/// A result, as the log has it, and what it comes to.
pub(crate) struct LoggedResult<'a> {
    pub result: CallResult,
    pub facts: Facts,
    pub content: Json<'a>,
    pub details: Json<'a>,
    pub is_error: bool,
}

/// The indices of a turn and of a call in it.
type Position = (u32, u32);

impl Builder {
    pub fn keeping_texts() -> Self {
        Self { texts: Some(Texts::default()), ..Self::default() }
    }

    pub fn keeping(passages: Passages) -> Self {
        Self { passages, ..Self::default() }
    }

    /// The first id and working directory that a log gives are its session's.
    pub fn identify(&mut self, id: Json, cwd: Json) {
        if let Some(texts) = &mut self.texts {
            texts.identify(id, cwd);
        }
    }

    pub fn prompt(&mut self, text: &str) -> Result<(), ReadError> {
        self.count_item()?;
        self.close_turn();
        let mut prompt = excerpt(text);
        self.allowance.fit(&mut prompt);
        self.turns.push(Turn { prompt, ..Turn::default() });
        self.passages.offer(Part::Prompt(self.turns.len() - 1), || text);
        if let Some(texts) = &mut self.texts {
            texts.prompt(self.turns.len() - 1, text);
        }
        Ok(())
    }

    pub fn model_round(&mut self) {
        self.turn().model_rounds += 1;
    }

    pub fn model_has_responded(&self) -> bool {
        self.turns.last().is_some_and(|turn| turn.model_rounds > 0)
    }

    pub fn say(&mut self, text: &str) {
        let answer = excerpt(text);
        if !answer.is_empty() {
            self.turn().answer = answer;
            let calls = self.turn().calls.len();
            self.passages.offer(Part::Said(self.turns.len() - 1, calls), || text);
        }
    }

    pub fn spend(&mut self, tokens: Tokens) {
        if tokens != Tokens::default() {
            let turn = self.turn();
            turn.tokens = turn.tokens + tokens;
        }
    }

    pub fn stop(&mut self, stop: Option<Stop>) {
        self.turn().stop = stop;
    }

    pub fn call(&mut self, id: &str, call: LoggedCall) -> Result<(), ReadError> {
        let position = self.push(id, call)?;
        self.unanswered.insert((self.ids.hash_one(id), position));
        Ok(())
    }

    /// Ids repeat, so a result goes to the nearest earlier call with its id that has none yet.
    /// Failing that, `missing_call` stands in for the call that the log left out.
    pub fn result<'a>(
        &mut self,
        id: &str,
        returned: LoggedResult,
        missing_call: impl FnOnce() -> LoggedCall<'a>,
    ) -> Result<(), ReadError> {
        let hash = self.ids.hash_one(id);
        let mut waiting = self.unanswered.range((hash, (0, 0))..=(hash, (u32::MAX, u32::MAX)));
        let (turn, call) = match waiting.next_back().copied() {
            Some(waiting @ (_, position)) => {
                self.unanswered.remove(&waiting);
                position
            }
            None => self.push(id, missing_call())?,
        };
        let (turn, call) = (turn as usize, call as usize);
        if let Some(texts) = &mut self.texts {
            texts.result(turn, call, &returned);
        }
        self.passages.offer(Part::Output(turn, call), || {
            WholeResult::new(returned.content, returned.details, returned.is_error)
                .unwrapped()
                .text()
        });

        let LoggedResult { mut result, mut facts, .. } = returned;
        if let CallResult::Failed { reason }
        | CallResult::Refused { reason }
        | CallResult::Cancelled { reason } = &mut result
        {
            self.allowance.fit(reason);
        }
        if let Some(code) = &mut facts.code {
            self.allowance.fit(code);
        }
        let call = &mut self.turns[turn].calls[call];
        call.result = Some(result);
        call.facts = (facts != *Facts::NONE).then(|| Box::new(facts));
        Ok(())
    }

    pub fn finish(mut self) -> (Vec<Turn>, Kept) {
        self.close_turn();
        (self.turns, Kept { texts: self.texts.unwrap_or_default(), passages: self.passages })
    }

    fn push(&mut self, id: &str, made: LoggedCall) -> Result<Position, ReadError> {
        self.count_item()?;
        let mut call = made.to_call();
        if self.texts.is_none() {
            call.fingerprint = Fingerprint::of(made.unwrapped());
        }
        self.allowance.fit(&mut call.tool);
        self.allowance.fit(&mut call.arguments);

        let turn = self.turn();
        // A result proves a response, even one that the log left out.
        turn.model_rounds = turn.model_rounds.max(1);
        let index = turn.calls.len();
        turn.calls.push(Call { model_round: turn.model_rounds, ..call });
        self.passages.offer(Part::Arguments(self.turns.len() - 1, index), || made.unwrapped());
        if let Some(texts) = &mut self.texts {
            texts.call(self.turns.len() - 1, id, made);
        }
        // Both are below the limit on items.
        Ok((self.turns.len() as u32 - 1, index as u32))
    }

    fn turn(&mut self) -> &mut Turn {
        if self.turns.is_empty() {
            self.turns.push(Turn::default());
        }
        let last = self.turns.len() - 1;
        &mut self.turns[last]
    }

    fn close_turn(&mut self) {
        if let Some(turn) = self.turns.last_mut() {
            self.allowance.fit(&mut turn.answer);
            turn.calls.shrink_to_fit();
        }
    }

    fn count_item(&mut self) -> Result<(), ReadError> {
        self.items += 1;
        if self.items > Session::MAX_ITEMS { Err(ReadError::TooManyItems) } else { Ok(()) }
    }
}

impl<'a> LoggedCall<'a> {
    pub fn direct(name: Option<String>, arguments: &'a str) -> Self {
        Self { name, arguments, inner: None }
    }

    fn unwrapped(&self) -> &str {
        self.inner.as_ref().map_or(self.arguments, |inner| &inner.arguments)
    }

    fn to_call(&self) -> Call {
        let tool = match &self.inner {
            Some(inner) => &inner.tool,
            None => self.name.as_deref().unwrap_or("unknown"),
        };
        Call {
            tool: excerpt(tool),
            wrapped: self.inner.is_some(),
            arguments: excerpt(self.arguments),
            ..Call::default()
        }
    }
}

impl<'a> LoggedResult<'a> {
    /// In a format whose results have no details.
    pub fn plain(result: CallResult, content: Json<'a>) -> Self {
        let is_error = result.reason().is_some();
        Self { result, facts: Facts::default(), content, details: Json::default(), is_error }
    }
}
