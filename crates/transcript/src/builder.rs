//! Assembles turns from what a log says happened, pairing each result with its call.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, HashSet},
    hash::{BuildHasher, Hash, RandomState},
    mem,
};

use chrono::{DateTime, Utc};
use foldhash::quality::FixedState;

use crate::{
    Call, CallResult, Facts, FailedResponse, Fingerprint, LongFailures, Origin, Part, Passages,
    ReadError, Session, Stop, Tokens, Trouble, Turn, WholeResult,
    excerpt::{ExcerptBudget, excerpt, reason},
    indexed::first_time,
    json::Json,
    terminal,
    whole::Texts,
    without_reasoning,
};

#[derive(Default)]
pub(crate) struct Builder {
    turns: Vec<Turn>,
    items: usize,
    has_calls: bool,
    /// How many of the last turn's calls are not its subagents'.
    own_calls: usize,
    /// Under a hash of the id, because a log may make its ids as long as it likes.
    unanswered: BTreeSet<(u64, Position)>,
    ids: RandomState,
    /// Hashes of the entries so far.
    seen: HashSet<u64, FixedState>,
    /// Set while the entries are a subagent's, whose calls and tokens join the last turn.
    subagent: Option<Box<str>>,
    /// Those of the last turn.
    subagents: BTreeMap<Box<str>, Progress>,
    /// How many more prompts a subagent's log must show before what it says belongs to this turn.
    prompts_to_skip: usize,
    allowance: ExcerptBudget,
    origin: Origin,
    keeps_prompts: bool,
    /// Only when the log is read whole.
    texts: Option<Texts>,
    passages: Passages,
    /// These two only when the log is indexed.
    long_failures: Option<LongFailures>,
    started_at: Option<DateTime<Utc>>,
}

/// How far a subagent has got.
#[derive(Default)]
struct Progress {
    model_rounds: usize,
    outage: Option<String>,
}

/// What was kept of a log beside its excerpts.
pub(crate) struct Kept {
    pub origin: Origin,
    pub texts: Texts,
    pub passages: Passages,
    pub long_failures: LongFailures,
    pub started_at: Option<DateTime<Utc>>,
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
    /// What the tool printed, where `content` has that inside JSON of its own.
    pub printed: Option<Json<'a>>,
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

    pub fn keeping_prompts() -> Self {
        Self { keeps_prompts: true, ..Self::default() }
    }

    pub fn indexing() -> Self {
        Self { long_failures: Some(LongFailures::default()), ..Self::default() }
    }

    pub fn identify(&mut self, id: Json, cwd: Json) {
        self.origin.identify(id, cwd);
    }

    pub fn date(&mut self, start_of_log: &[u8]) {
        self.started_at = self.long_failures.as_ref().and_then(|_| first_time(start_of_log));
    }

    /// Says that the whole log is that of a subagent of this session.
    pub fn belongs_to(&mut self, parent: Json) {
        self.origin.parent = self.origin.parent.take().or_else(|| parent.text());
    }

    /// Agents write entries again when they resume, compact or fork a session.
    pub fn is_repeat(&mut self, entry: impl Hash) -> bool {
        !self.seen.insert(FixedState::default().hash_one(entry))
    }

    /// All that follows is the log of this subagent, which had so many turns before this one.
    pub fn turn_to_subagent(&mut self, name: &str, earlier_turns: usize) {
        self.subagent = Some(excerpt(name).into());
        self.prompts_to_skip = if earlier_turns > 0 { earlier_turns + 1 } else { 0 };
    }

    /// For a subagent's entry that stands amid its parent's.
    pub fn as_subagent<T>(&mut self, name: &str, add: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.subagent.replace(excerpt(name).into());
        let added = add(self);
        self.subagent = outer;
        added
    }

    pub fn prompt(&mut self, text: &str) -> Result<(), ReadError> {
        if self.subagent.is_some() {
            self.prompts_to_skip = self.prompts_to_skip.saturating_sub(1);
            return Ok(());
        }
        self.count_item()?;
        self.close_turn();
        let mut prompt = excerpt(text);
        self.allowance.fit(&mut prompt);
        self.turns.push(Turn { prompt, ..Turn::default() });
        self.passages.offer(Part::Prompt(self.turns.len() - 1), || text);
        self.origin.prompts.extend(self.keeps_prompts.then(|| text.to_owned()));
        if let Some(texts) = &mut self.texts {
            texts.prompt(self.turns.len() - 1, text);
        }
        Ok(())
    }

    pub fn model_round(&mut self) {
        *self.model_rounds() += 1;
    }

    pub fn model_has_responded(&self) -> bool {
        self.turns.last().is_some_and(|turn| turn.model_rounds > 0)
    }

    pub fn has_calls(&self) -> bool {
        self.has_calls
    }

    /// `answered` is what the server calls the model, where the log has that too.
    pub fn model(&mut self, asked: Json, answered: Json) {
        let name = if answered.is_present() { answered } else { asked };
        if self.subagent.is_some() || self.turn().model.as_ref().is_some_and(|it| name.is(it)) {
            return;
        }
        let [asked, name] = [asked, name].map(|it| it.text().map(|name| excerpt(&name)));
        if let Some(mut name) = name.filter(|name| !name.is_empty()) {
            let mut asked = asked.filter(|asked| *asked != name);
            asked.iter_mut().chain([&mut name]).for_each(|it| self.allowance.fit(it));
            (self.turn().model, self.turn().asked_model) = (Some(name), asked);
        }
    }

    pub fn say(&mut self, text: &str) {
        let answer = excerpt(&without_reasoning(text));
        if !answer.is_empty() && self.subagent.is_none() {
            self.turn().answer = answer;
            self.passages.offer(Part::Said(self.turns.len() - 1, self.own_calls), || text);
        }
    }

    pub fn spend(&mut self, tokens: Tokens) {
        if tokens != Tokens::default() && self.prompts_to_skip == 0 {
            let turn = self.turn();
            turn.tokens = turn.tokens + tokens;
        }
    }

    pub fn stop(&mut self, stop: Option<Stop>) {
        match self.progress() {
            Some(subagent) => subagent.outage = None,
            None => {
                self.turn().stop = stop;
                self.long_failures.iter_mut().for_each(|it| it.forget(self.turns.len() - 1, None));
            }
        }
    }

    /// The model's server, or the agent, ended a response with an error in these words.
    pub fn fail(&mut self, words: &str) -> Result<(), ReadError> {
        let words = reason(words, None);
        let whole = terminal::shown(&words);
        let mut message = excerpt(&whole);
        let trouble = Trouble::of(&message);
        match self.progress() {
            Some(it) => it.outage = (trouble == Trouble::Server).then(|| message.clone()),
            None => {
                self.stop(Some(Stop::Error { message: message.clone() }));
                let turn = self.turns.len() - 1;
                if let Some(failures) = &mut self.long_failures {
                    failures.note(turn, None, &whole, &message)?;
                }
            }
        }
        if trouble.is_failed_response() && self.prompts_to_skip == 0 {
            self.count_item()?;
            self.allowance.fit(&mut message);
            let subagent = self.subagent.clone();
            let Turn { calls, failed_responses, .. } = self.turn();
            failed_responses.push(FailedResponse {
                after_calls: calls.len(),
                reason: message,
                subagent,
            });
        }
        Ok(())
    }

    pub fn call(&mut self, id: &str, call: LoggedCall) -> Result<(), ReadError> {
        if self.prompts_to_skip == 0 {
            let position = self.push(id, call)?;
            self.unanswered.insert((self.ids.hash_one((&self.subagent, id)), position));
        }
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
        if self.prompts_to_skip > 0 {
            return Ok(());
        }
        let hash = self.ids.hash_one((&self.subagent, id));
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
            let content = returned.printed.unwrap_or(returned.content);
            WholeResult::new(content, returned.details, returned.is_error).unwrapped().text()
        });

        let LoggedResult { mut result, mut facts, .. } = returned;
        if let CallResult::Failed { reason }
        | CallResult::Refused { reason }
        | CallResult::Cancelled { reason } = &mut result
        {
            let logged = mem::take(reason);
            let (raw, whole) = (excerpt(&logged), terminal::shown(&logged));
            *reason = excerpt(&whole);
            facts.raw_reason = (raw != *reason).then_some(raw);
            self.allowance.fit(reason);
            if let Some(failures) = &mut self.long_failures {
                failures.note(turn, Some(call), &whole, reason)?;
            }
        }
        facts.code.iter_mut().chain(&mut facts.raw_reason).for_each(|it| self.allowance.fit(it));
        let call = &mut self.turns[turn].calls[call];
        call.result = Some(result);
        call.facts = (facts != *Facts::NONE).then(|| Box::new(facts));
        Ok(())
    }

    pub fn finish(mut self) -> (Vec<Turn>, Kept) {
        self.close_turn();
        let Self { turns, origin, texts, passages, long_failures, started_at, .. } = self;
        let (texts, long_failures) = (texts.unwrap_or_default(), long_failures.unwrap_or_default());
        (turns, Kept { origin, texts, passages, long_failures, started_at })
    }

    fn push(&mut self, id: &str, made: LoggedCall) -> Result<Position, ReadError> {
        self.count_item()?;
        let mut call = made.to_call();
        if self.texts.is_none() {
            call.fingerprint = Fingerprint::of(made.unwrapped());
        }
        self.allowance.fit(&mut call.tool);
        self.allowance.fit(&mut call.arguments);

        // A result proves a response, even one that the log left out.
        let rounds = self.model_rounds();
        *rounds = 1.max(*rounds);
        (call.model_round, call.subagent) = (*rounds, self.subagent.clone());
        self.has_calls = true;
        self.own_calls += usize::from(call.subagent.is_none());
        let index = self.turn().calls.len();
        self.turn().calls.push(call);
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

    /// None unless the entries are a subagent's.
    fn progress(&mut self) -> Option<&mut Progress> {
        Some(self.subagents.entry(self.subagent.clone()?).or_default())
    }

    fn model_rounds(&mut self) -> &mut usize {
        match self.subagent.clone() {
            Some(name) => &mut self.subagents.entry(name).or_default().model_rounds,
            None => &mut self.turn().model_rounds,
        }
    }

    fn close_turn(&mut self) {
        let subagents = mem::take(&mut self.subagents);
        self.own_calls = 0;
        if let Some(turn) = self.turns.last_mut() {
            turn.subagent_outage = subagents.into_values().find_map(|subagent| subagent.outage);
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
        let (facts, details, printed) = Default::default();
        Self { result, facts, content, details, is_error, printed }
    }
}
