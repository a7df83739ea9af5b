//! Assembles turns from what a log says happened, pairing each result with its call.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
};

use crate::{Call, CallResult, ReadError, Session, Stop, Turn};

#[derive(Default)]
pub(crate) struct Builder {
    turns: Vec<Turn>,
    items: usize,
    /// Keyed by a hash of the id, because a log may make its ids as long as it likes.
    unanswered: HashMap<u64, Vec<Position>>,
    ids: RandomState,
}

struct Position {
    turn: usize,
    call: usize,
}

impl Builder {
    pub fn prompt(&mut self, prompt: String) -> Result<(), ReadError> {
        self.count_item()?;
        self.turns.push(Turn { prompt, ..Turn::default() });
        Ok(())
    }

    pub fn response(&mut self, stop: Option<Stop>) {
        let turn = self.current_turn();
        self.turns[turn].stop = stop;
    }

    pub fn call(&mut self, id: &str, call: Call) -> Result<(), ReadError> {
        let position = self.push(call)?;
        self.unanswered.entry(self.ids.hash_one(id)).or_default().push(position);
        Ok(())
    }

    /// Ids repeat, so a result goes to the nearest earlier call with its id that has none yet.
    /// Failing that, `missing_call` stands in for the call that the log left out.
    pub fn result(
        &mut self,
        id: &str,
        result: CallResult,
        missing_call: impl FnOnce() -> Call,
    ) -> Result<(), ReadError> {
        let waiting = self.unanswered.get_mut(&self.ids.hash_one(id)).and_then(Vec::pop);
        let Position { turn, call } = match waiting {
            Some(position) => position,
            None => self.push(missing_call())?,
        };
        self.turns[turn].calls[call].result = Some(result);
        Ok(())
    }

    pub fn finish(self) -> Vec<Turn> {
        self.turns
    }

    fn push(&mut self, call: Call) -> Result<Position, ReadError> {
        self.count_item()?;
        let turn = self.current_turn();
        let calls = &mut self.turns[turn].calls;
        calls.push(call);
        Ok(Position { turn, call: calls.len() - 1 })
    }

    fn current_turn(&mut self) -> usize {
        if self.turns.is_empty() {
            self.turns.push(Turn::default());
        }
        self.turns.len() - 1
    }

    fn count_item(&mut self) -> Result<(), ReadError> {
        self.items += 1;
        if self.items > Session::MAX_ITEMS { Err(ReadError::TooManyItems) } else { Ok(()) }
    }
}
