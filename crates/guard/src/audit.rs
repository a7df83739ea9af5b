//! Runs a logged turn through the budget, to see where it would have been stopped.

use std::collections::HashMap;

use muster_transcript::{Call, CallResult, Turn};
use regex::regex;

use crate::{
    Correction, Limit, Outcome, Policy, Spent,
    budget::{Entry, Ledger},
    correction,
    routing::Refusal,
    tool,
};

/// How much of a refusal's text tells it from the others, and survives in the shortest excerpt.
const OPENING_BYTES: usize = 36;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Audit {
    pub calls: usize,
    /// Every failed call in the turn, also those that were excused or came after the stop.
    pub failed: usize,
    pub stop: Option<Stop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The last call before the stop, counted from 1.
    pub call: usize,
    pub limit: Limit,
}

/// What a logged turn gives a guard to do.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    Round,
    Call {
        /// Counted from 1.
        number: usize,
        call: &'a Call,
    },
}

/// A turn's own calls, and the rounds in which they were made. Of the responses with no call only
/// the last is a round: the others are retries, or pieces of one response that were logged apart.
pub fn events<'a>(
    calls: impl DoubleEndedIterator<Item = &'a Call> + Clone,
    model_rounds: usize,
) -> impl Iterator<Item = Event<'a>> {
    let last = goes_on(calls.clone(), model_rounds).then_some(Event::Round);
    let mut round = None;
    let own = (1..).zip(calls).filter(|(_, call)| call.subagent.is_none());
    let calls = own.flat_map(move |(number, call)| {
        let is_new = round.replace(call.model_round) != Some(call.model_round);
        is_new.then_some(Event::Round).into_iter().chain([Event::Call { number, call }])
    });
    calls.chain(last)
}

/// Whether the model responded again after its last call.
fn goes_on<'a>(mut calls: impl DoubleEndedIterator<Item = &'a Call>, model_rounds: usize) -> bool {
    model_rounds > calls.rfind(|call| call.subagent.is_none()).map_or(0, |call| call.model_round)
}

/// Applies the budget alone: what routing refused is in the log already. For a log that was written
/// under Muster's own guard, pass [`Policy::live`].
pub fn audit(policy: &Policy, turn: &Turn) -> Audit {
    itemised_audit(policy, turn).0
}

/// As [`audit`], with what was spent after each call up to the stop.
pub fn itemised_audit(policy: &Policy, turn: &Turn) -> (Audit, Vec<Spent>) {
    let mut accounts = Accounts { policy, ledgers: HashMap::new(), total: 0, spent: Vec::new() };
    let limit = accounts.follow(turn).err();
    let spent = accounts.spent;
    let stop = limit.map(|limit| Stop { call: spent.len(), limit });
    let failed = turn.calls.iter().filter(|call| call.failure().is_some()).count();
    (Audit { calls: turn.calls.len(), failed, stop }, spent)
}

/// The agent and each of its subagents have streaks of their own, and share the total.
struct Accounts<'a> {
    policy: &'a Policy,
    /// By subagent, each with the round of its last call.
    ledgers: HashMap<Option<&'a str>, (Ledger, Option<usize>)>,
    total: u32,
    spent: Vec<Spent>,
}

impl<'a> Accounts<'a> {
    fn follow(&mut self, turn: &'a Turn) -> Result<(), Limit> {
        let policy = self.policy;
        let mut failed_responses = turn.failed_responses.iter().peekable();
        for done in 0..=turn.calls.len() {
            while let Some(failed) = failed_responses.next_if(|it| it.after_calls <= done) {
                self.enter(failed.subagent.as_deref(), |ledger| ledger.fail_response(policy)).1?;
            }
            let Some(call) = turn.calls.get(done) else { break };
            let agent = call.subagent.as_deref();
            let (_, round) = self.ledgers.entry(agent).or_default();
            if round.replace(call.model_round) != Some(call.model_round) {
                self.enter(agent, |ledger| ledger.begin_round(policy)).1?;
            }
            let (spent, within) = self.enter(agent, |ledger| book(ledger, policy, call));
            self.spent.push(spent);
            within?;
        }
        if goes_on(turn.calls.iter(), turn.model_rounds) {
            self.enter(None, |ledger| ledger.begin_round(policy)).1?;
        }
        Ok(())
    }

    /// Gives what the agent has spent after the entry, and the limit that this reaches.
    fn enter(
        &mut self,
        agent: Option<&'a str>,
        entry: impl FnOnce(&mut Ledger),
    ) -> (Spent, Result<(), Limit>) {
        let (ledger, _) = self.ledgers.entry(agent).or_default();
        let others = self.total - ledger.spent().total;
        entry(ledger);
        self.total = others + ledger.spent().total;
        let is_out_together = others > 0 && self.total >= self.policy.budget.total;
        let limit = ledger.stop().or(is_out_together.then_some(Limit::Total));
        (Spent { total: self.total, ..ledger.spent() }, limit.map_or(Ok(()), Err))
    }
}

fn book(ledger: &mut Ledger, policy: &Policy, call: &Call) {
    let tool = call.tool.as_str();
    if ledger.bars(policy, tool) {
        ledger.fail(policy, tool, false);
    } else if let Some(slip) = slip(call).filter(|slip| slip.is_made_under(policy)) {
        if !ledger.take_free(policy, slip) {
            ledger.fail(policy, tool, false);
        }
    } else if was_refused_with(call, &Refusal::CommandBeforeWrite.to_string()) {
        ledger.fail_before_write(policy, tool);
    } else if matches!(call.result, Some(CallResult::Refused { .. })) {
        ledger.fail(policy, tool, false);
    } else {
        let entry = Entry {
            tool: tool.to_owned(),
            fingerprint: (!call.arguments.is_empty()).then_some(call.fingerprint),
            command: call.failure().and_then(|_| command(&call.arguments)),
        };
        ledger.book(policy, &entry, Outcome::of(call));
    }
}

fn slip(call: &Call) -> Option<Correction> {
    if call.wrapped && correction::is_control_tool(&call.tool) {
        return Some(Correction::WrappedControl);
    }
    Correction::ALL.into_iter().find(|slip| was_refused_with(call, slip.text()))
}

fn was_refused_with(call: &Call, text: &str) -> bool {
    call.failure().is_some_and(|reason| reason.contains(&text[..OPENING_BYTES]))
}

/// As much of a call's shell line as the excerpt of its arguments has.
fn command(excerpt: &str) -> Option<String> {
    if let Ok(arguments) = serde_json::from_str::<serde_json::Value>(excerpt) {
        return tool::command(arguments.get("args").unwrap_or(&arguments));
    }
    let start = regex!(
        r#"(?x) "(?: command | cmd )" \s* : \s* (?: \[ \s* "[^"]*" , \s* "-l?c" , \s* )?
          " ( (?: [^"\\] | \\ ["\\/bfnrt] | \\u [[:xdigit:]]{4} )* )"#
    );
    serde_json::from_str(&format!("\"{}\"", &start.captures(excerpt)?[1])).ok()
}
