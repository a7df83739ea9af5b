//! The tester's part: it acts on the page until it finishes or is stopped.

use muster_chat::{Message, Model, Reply, ToolCall};
use muster_inspector::outline::Outline;
use muster_protocol::prose::excerpt;
use muster_transcript::without_reasoning;

use crate::{
    brakes::{Brakes, MAX_IDLE, ReviewCause},
    claim::Claim,
    record::{Record, Status, ToolReply},
    report::Ending,
    stage::JourneyPage,
    tools::{self, ToolRequest},
    trail::{Effect, is_same},
    view,
};

const INSTRUCTIONS: &str = include_str!("../prompts/tester.md");
const REMINDER: &str = "Answer with a tool call. If you are done, call finish.";

/// How many replies in a row may have no call that can be carried out. With more, a stall would put
/// the blame for them on the page.
const MAX_NONSENSE: usize = MAX_IDLE - 1;

/// What is kept in the conversation of one reply.
const MAX_CALLS: usize = 8;
const MAX_ARGUMENT_BYTES: usize = 4096;
const MAX_REMARK_CHARS: usize = 300;

pub(crate) struct Tester<'a> {
    model: &'a Model,
    /// It holds no outline: only the newest is sent, after the last message.
    conversation: Vec<Message>,
    nonsense_in_a_row: usize,
}

impl<'a> Tester<'a> {
    pub fn new(model: &'a Model) -> Self {
        let conversation = vec![Message::System(INSTRUCTIONS.to_owned())];
        Self { model, conversation, nonsense_in_a_row: 0 }
    }

    /// `prompt` is the goal at first, and later the pilot's guidance.
    pub async fn work(
        &mut self,
        prompt: String,
        stage: &mut JourneyPage<'_>,
        brakes: &mut Brakes,
        record: &mut Record,
    ) -> Result<ReviewCause, Ending> {
        self.tell(prompt, stage, record);
        loop {
            let shown = stage.trail.now().clone();
            let calls = self.ask(stage, record).await?;
            if calls.is_empty() {
                self.tell(REMINDER.to_owned(), stage, record);
                continue;
            }

            let mut halt = None;
            for (index, call) in calls.iter().enumerate() {
                let (told, screenshot) = if halt.is_some() {
                    (ToolReply::not_run("the pilot has taken over."), None)
                } else if index > 0 && !has_same_controls(&shown, stage.trail.now()) {
                    (ToolReply::not_run("the controls have changed. Choose again."), None)
                } else {
                    let (told, finished) =
                        obey(call, &shown, stage).await.inspect_err(|ending| {
                            record.result(call, &ending.reason, Status::Failed, None);
                        })?;
                    halt = finished.or(brakes.iterate(stage.trail.states()));
                    (told, stage.screenshot().await.map(|png| record.keep(png)))
                };
                record.result(call, &with_page(&told.text, stage), told.status, screenshot);
                self.conversation.push(call.result(told.text));
            }
            if let Some(halt) = halt {
                return Ok(halt);
            }
        }
    }

    fn tell(&mut self, prompt: String, stage: &JourneyPage<'_>, record: &mut Record) {
        record.begin_turn(&with_page(&prompt, stage));
        self.conversation.push(Message::User(prompt));
    }

    /// The calls of the next reply.
    async fn ask(
        &mut self,
        stage: &JourneyPage<'_>,
        record: &mut Record,
    ) -> Result<Vec<ToolCall>, Ending> {
        let mut messages = self.conversation.clone();
        if let Some(Message::User(text) | Message::Result { text, .. }) = messages.last_mut() {
            *text = with_page(text, stage);
        }
        let mut reply = record.ask("tester", self.model, &messages, &tools::offered()).await?;
        if reply.calls.is_empty() {
            reply.calls.extend(tools::call_in(&reply.text, format!("text{:05}", messages.len())));
        }
        record.log.reply(&reply);
        reply.calls.truncate(MAX_CALLS);

        let makes_sense =
            reply.calls.iter().any(|call| ToolRequest::read(call, stage.trail.now()).is_ok());
        self.nonsense_in_a_row = if makes_sense { 0 } else { self.nonsense_in_a_row + 1 };
        if self.nonsense_in_a_row > MAX_NONSENSE {
            return Err(Ending::error(format!(
                "the tester answered {} times in a row with no call that can be carried out; use a \
                 model and a server that support tool calls",
                self.nonsense_in_a_row
            )));
        }
        self.conversation.push(abridged(&reply));
        Ok(reply.calls)
    }
}

async fn obey(
    call: &ToolCall,
    shown: &Outline,
    stage: &mut JourneyPage<'_>,
) -> Result<(ToolReply, Option<ReviewCause>), Ending> {
    let told = match ToolRequest::read(call, shown) {
        Ok(ToolRequest::Finish) => {
            let told = ToolReply::passed("The pilot reviews the page.");
            return Ok((told, Some(ReviewCause::Finished)));
        }
        Ok(ToolRequest::Assert(claim)) => check(claim, stage).await?,
        Ok(ToolRequest::Act(step, control)) => {
            match stage.act(step, control.map(|control| *control)).await? {
                Effect::Failed(reason) => {
                    ToolReply::failed(format!("It failed: {}.", view::quote(&reason)))
                }
                Effect::Nothing => ToolReply::passed("Done, but nothing changed."),
                Effect::Changed | Effect::MovedOn => {
                    ToolReply::passed("Done, and the page changed.")
                }
            }
        }
        Err(problem) => ToolReply::failed(format!("Not done: {problem}.")),
    };
    Ok((told, None))
}

async fn check(claim: Claim, stage: &mut JourneyPage<'_>) -> Result<ToolReply, Ending> {
    let holds = stage.wait_for(|page| claim.holds(page)).await?;
    let told = if !holds {
        ToolReply::failed(format!("It is not so that {claim}."))
    } else if claim.holds(stage.trail.start()) {
        ToolReply::passed(format!("Yes, {claim}, but that was already so at the start."))
    } else {
        ToolReply::passed(format!("Yes, {claim}."))
    };
    stage.trail.checked(claim, holds);
    Ok(told)
}

fn with_page(text: &str, stage: &JourneyPage<'_>) -> String {
    format!("{text}\n\n{}", view::page(stage.trail.now(), stage.trail.start()))
}

fn has_same_controls(one: &Outline, other: &Outline) -> bool {
    one.controls().count() == other.controls().count()
        && one.controls().zip(other.controls()).all(|(one, other)| is_same(one, other))
}

fn abridged(reply: &Reply) -> Message {
    let call = |call: &ToolCall| {
        let fits = call.arguments.len() <= MAX_ARGUMENT_BYTES;
        let arguments = if fits { call.arguments.clone() } else { String::new() };
        ToolCall { id: call.id.clone(), name: excerpt(&call.name, MAX_REMARK_CHARS), arguments }
    };
    let text = excerpt(&without_reasoning(&reply.text), MAX_REMARK_CHARS);
    Message::Assistant { text, calls: reply.calls.iter().map(call).collect() }
}
