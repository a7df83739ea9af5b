//! The loop of one turn: ask the model, carry out its calls, and ask again.

mod stop;

use std::time::Duration;

use muster_chat::{Error, Finish, Model, Reply, Tool, ToolCall};
use muster_guard::{Budget, Guard};
use muster_protocol::prose;
use muster_transcript::without_reasoning;
use tokio::time::Instant;

use super::{
    conversation::Conversation,
    instructions::written_calls,
    shorten::CUTS,
    tools::{Outcome, Request, Toolbox},
};
use crate::abort::Abort;

/// The guard stops a model that fails or repeats itself. This stops one that only keeps working.
const MAX_ROUNDS: usize = 100;
const MAX_LOG_BYTES: usize = 64 << 20;
const MAX_SHOWN_CHARS: usize = 200;

/// An empty reply is often a matter of chance.
const TRIES_FOR_WORDS: usize = 2;

const AFTER_UNPARSABLE_CALL: &str =
    "Your last tool call could not be parsed, and did not run. Send it again, as valid JSON.";

pub struct Turn<'a> {
    /// Whether the model has been shown calls as text, and so may write its own like that.
    pub takes_written_calls: bool,
    model: &'a Model,
    toolbox: &'a Toolbox<'a>,
    guard: Guard,
    budget: &'a Budget,
    conversation: &'a mut Conversation,
    timeout: Duration,
    deadline: Instant,
    /// How many calls were made before the guard's stop.
    calls: usize,
    /// The last of those calls that failed, as its tool and the start of its result.
    last_failure: Option<String>,
    answer: String,
    notes: String,
}

pub struct Taken {
    pub ended: Result<(), Abort>,
    /// What the owner is told, with any reasoning that the server left in it.
    pub reply: String,
    /// A line for each thing that the reply and the log do not show.
    pub notes: String,
}

/// Why the model gave no reply.
enum NoReply {
    Server(Error),
    Interrupted(Abort),
}

impl<'a> Turn<'a> {
    pub fn new(
        model: &'a Model,
        toolbox: &'a Toolbox<'a>,
        guard: Guard,
        budget: &'a Budget,
        conversation: &'a mut Conversation,
        timeout: Duration,
    ) -> Self {
        // Further off than this, a deadline could overflow.
        let deadline = Instant::now() + timeout.min(Duration::from_hours(24 * 365));
        Self {
            takes_written_calls: false,
            model,
            toolbox,
            guard,
            budget,
            conversation,
            timeout,
            deadline,
            calls: 0,
            last_failure: None,
            answer: String::new(),
            notes: String::new(),
        }
    }

    pub async fn take(mut self) -> Taken {
        let ended = self.rounds().await;
        self.conversation.end_turn(&self.answer);
        self.conversation.routing = self.guard.memory().clone();
        Taken { ended, reply: self.answer, notes: self.notes }
    }

    async fn rounds(&mut self) -> Result<(), Abort> {
        let tools = self.toolbox.catalog.offered();
        let mut rounds = 0;
        loop {
            let round = self.guard.begin_round();
            if let Some(limit) = self.guard.stopped() {
                self.ask_final_answer(round).await;
                return Err(Abort::Failed(self.stop_reason(limit)));
            }
            rounds += 1;
            let asked = match self.within_bounds(rounds) {
                Ok(()) => self.ask(&tools).await,
                Err(reason) => Err(NoReply::Interrupted(Abort::Failed(reason))),
            };
            let reply = match asked {
                Err(NoReply::Server(error @ Error::UnparsableCall(_))) => {
                    self.charge(&error);
                    continue;
                }
                asked => asked.map_err(|silence| self.log_silence(silence))?,
            };
            if reply.calls.is_empty() {
                return self.accept(reply);
            }
            self.carry_out(&reply).await.inspect_err(|_| self.conversation.log.aborted())?;
        }
    }

    fn within_bounds(&self, round: usize) -> Result<(), String> {
        if round > MAX_ROUNDS {
            Err(format!("the model had not answered at the limit of {MAX_ROUNDS} rounds"))
        } else if self.conversation.log.bytes().len() > MAX_LOG_BYTES {
            Err(format!("the conversation passed the limit of {} MiB", MAX_LOG_BYTES >> 20))
        } else {
            Ok(())
        }
    }

    /// One round, with its retries. Every reply is logged.
    async fn ask(&mut self, tools: &[Tool]) -> Result<Reply, NoReply> {
        let (mut cuts, mut tries) = (CUTS.into_iter(), 0);
        loop {
            self.check_running().map_err(NoReply::Interrupted)?;
            let stop = &self.toolbox.scope.stop;
            match stop.run_until_cancelled(self.request(tools)).await {
                Some(Ok(reply)) => {
                    self.conversation.reply(&reply);
                    let name = reply.model.as_deref().unwrap_or(self.model.name());
                    self.conversation.answered_by = Some(name.to_owned());
                    tries += 1;
                    let is_empty = reply.calls.is_empty() && says_nothing(&reply);
                    if !is_empty || reply.finish == Finish::Length || tries == TRIES_FOR_WORDS {
                        return Ok(reply);
                    }
                }
                Some(Err(Error::TimedOut)) => return Err(NoReply::Interrupted(self.timed_out())),
                Some(Err(error @ Error::ContextOverflow(_)))
                    if cuts.any(|cut| cut.apply(&mut self.conversation.messages)) =>
                {
                    let error = self.toolbox.scope.spool.redactor.text(&error.to_string());
                    self.notes += &format!("muster: {error}. Earlier results were shortened.\n");
                }
                Some(Err(error)) => return Err(NoReply::Server(error)),
                None => return Err(NoReply::Interrupted(Abort::Stopped)),
            }
        }
    }

    async fn request(&mut self, tools: &[Tool]) -> Result<Reply, Error> {
        let Conversation { messages, cuts, .. } = self.conversation;
        let mut reply = self.model.complete_by(messages, tools, &mut self.deadline).await?;
        cuts.check(self.model, messages, tools, &reply).await?;
        if self.takes_written_calls && reply.calls.is_empty() && reply.finish == Finish::Stop {
            reply.calls = written_calls(&without_reasoning(&reply.text));
            if !reply.calls.is_empty() {
                (reply.text, reply.finish) = (String::new(), Finish::ToolCalls);
            }
        }
        Ok(reply)
    }

    /// A call that the server could not parse costs what a failed call does.
    fn charge(&mut self, error: &Error) {
        self.conversation.log.failure(&error.to_string());
        self.conversation.instruct(AFTER_UNPARSABLE_CALL);
        self.guard.fail_response();
        self.last_failure = Some(prose::excerpt(&error.to_string(), 200));
    }

    fn log_silence(&mut self, silence: NoReply) -> Abort {
        let log = &mut self.conversation.log;
        match silence {
            NoReply::Interrupted(abort) => {
                log.aborted();
                abort
            }
            NoReply::Server(error @ Error::ContextOverflow(_)) => {
                // These words tell a reader of the log that the server was not at fault.
                log.failure(&format!("Context overflow: {error}"));
                Abort::Failed(error.to_string())
            }
            NoReply::Server(error) => {
                log.failure(&error.to_string());
                Abort::Error(error.to_string())
            }
        }
    }

    fn accept(&mut self, reply: Reply) -> Result<(), Abort> {
        self.answer = reply.text.trim().to_owned();
        self.show(&self.answer);
        let mut problem = match reply.finish {
            Finish::Length => "the model's answer was cut off at its token limit".to_owned(),
            _ if says_nothing(&reply) => "the model's answer was empty, twice".to_owned(),
            _ => return Ok(()),
        };
        if self.calls == 0 {
            problem += ", and it made no tool calls";
        }
        Err(Abort::Failed(problem))
    }

    /// Calls that were made together run one after another. Each gets a result, whatever happens.
    async fn carry_out(&mut self, reply: &Reply) -> Result<(), Abort> {
        for (index, call) in reply.calls.iter().enumerate() {
            let is_last = index + 1 == reply.calls.len();
            if let Err(abort) = self.call(call, is_last && reply.finish == Finish::Length).await {
                for call in &reply.calls[index..] {
                    self.conversation.result(call, &Outcome::cancelled());
                }
                return Err(abort);
            }
        }
        Ok(())
    }

    async fn call(&mut self, call: &ToolCall, may_be_cut: bool) -> Result<(), Abort> {
        let counts = self.guard.stopped().is_none();
        if counts {
            self.check_running()?;
        }
        let request = Request::read(call, may_be_cut, self.toolbox.catalog);
        let (guard, sites) = (&mut self.guard, &mut self.conversation.sites);
        let outcome = self.toolbox.serve(&request, guard, sites, &mut self.deadline).await?;
        // Half of a secret cannot be recognised, so they are redacted before they are cut.
        let [asked, got] =
            [&format!("{} {}", call.name, call.arguments), &outcome.text].map(|text| {
                prose::excerpt(&self.toolbox.scope.spool.redactor.text(text), MAX_SHOWN_CHARS)
            });
        self.show(&format!("> {asked}\n  {got}"));
        if counts {
            self.calls += 1;
            if outcome.is_error() {
                let failure = format!("{}: {}", request.tool(), outcome.text);
                self.last_failure = Some(prose::excerpt(&failure, 100));
            }
        }
        self.conversation.result(call, &request.wrap(outcome));
        Ok(())
    }

    /// To whoever follows the job.
    fn show(&self, text: &str) {
        self.toolbox.scope.live.feed().finish(text.as_bytes());
    }

    fn check_running(&self) -> Result<(), Abort> {
        if self.toolbox.scope.stop.is_cancelled() {
            Err(Abort::Stopped)
        } else if Instant::now() >= self.deadline {
            Err(self.timed_out())
        } else {
            Ok(())
        }
    }

    fn timed_out(&self) -> Abort {
        let timeout = humantime::format_duration(self.timeout);
        Abort::Failed(format!("the turn timed out after {timeout}"))
    }
}

fn says_nothing(reply: &Reply) -> bool {
    without_reasoning(&reply.text).trim().is_empty()
}
