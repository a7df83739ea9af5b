//! Assembles turns from what a log says happened, pairing each result with its call.

use std::{
    collections::BTreeSet,
    hash::{BuildHasher, RandomState},
};

use crate::{
    Call, CallResult, ReadError, Session, Stop, Tokens, Turn,
    excerpt::{Allowance, excerpt},
};

#[derive(Default)]
pub(crate) struct Builder {
    turns: Vec<Turn>,
    items: usize,
    /// Under a hash of the id, because a log may make its ids as long as it likes.
    unanswered: BTreeSet<(u64, Position)>,
    ids: RandomState,
    allowance: Allowance,
}

/// The indices of a turn and of a call in it.
type Position = (u32, u32);

impl Builder {
    pub fn prompt(&mut self, text: &str) -> Result<(), ReadError> {
        self.count_item()?;
        self.close_turn();
        let mut prompt = excerpt(text);
        self.allowance.fit(&mut prompt);
        self.turns.push(Turn { prompt, ..Turn::default() });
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

    pub fn call(&mut self, id: &str, call: Call) -> Result<(), ReadError> {
        let position = self.push(call)?;
        self.unanswered.insert((self.ids.hash_one(id), position));
        Ok(())
    }

    /// Ids repeat, so a result goes to the nearest earlier call with its id that has none yet.
    /// Failing that, `missing_call` stands in for the call that the log left out.
    pub fn result(
        &mut self,
        id: &str,
        mut result: CallResult,
        missing_call: impl FnOnce() -> Call,
    ) -> Result<(), ReadError> {
        let id = self.ids.hash_one(id);
        let waiting = self.unanswered.range((id, (0, 0))..=(id, (u32::MAX, u32::MAX))).next_back();
        let (turn, call) = match waiting.copied() {
            Some(waiting @ (_, position)) => {
                self.unanswered.remove(&waiting);
                position
            }
            None => self.push(missing_call())?,
        };
        if let CallResult::Failed { reason }
        | CallResult::Refused { reason }
        | CallResult::Cancelled { reason } = &mut result
        {
            self.allowance.fit(reason);
        }
        self.turns[turn as usize].calls[call as usize].result = Some(result);
        Ok(())
    }

    pub fn finish(mut self) -> Vec<Turn> {
        self.close_turn();
        self.turns
    }

    fn push(&mut self, mut call: Call) -> Result<Position, ReadError> {
        self.count_item()?;
        self.allowance.fit(&mut call.tool);
        self.allowance.fit(&mut call.arguments);

        let turn = self.turn();
        // A result proves a response, even one that the log left out.
        turn.model_rounds = turn.model_rounds.max(1);
        let index = turn.calls.len();
        turn.calls.push(Call { model_round: turn.model_rounds, ..call });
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

/// A call that has no result yet.
pub(crate) fn call(tool: Option<&str>, arguments: &str) -> Call {
    let tool = excerpt(tool.unwrap_or("unknown"));
    Call { tool, arguments: excerpt(arguments), ..Call::default() }
}
