//! The spans of an agent's turn, under the names of the GenAI conventions.

use std::time::Duration;

use chrono::TimeDelta;
use muster_protocol::evidence::{Ending, Evidence, Log};
use muster_runner::runtime::blocking;
use muster_transcript::{Call, CallResult, Stop, Tokens, WholeCall, WholeResult};
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use serde_json::json;

use super::{
    conversation::{Conversation, Step},
    round::Trace,
    span::{Span, cut},
    window::{Time, Window},
};
use crate::store::{self, Db, blobs, traces::Attempt};

/// An agent that is stuck in a loop must not flood the collector.
const MAX_STEPS: usize = 10_000;
const MAX_REPLY_BYTES: u64 = 16 << 10;

pub(super) struct Invocation<'a> {
    agent: &'a str,
    evidence: &'a Evidence,
    received_at: Time,
    conversation: Conversation,
    captures_content: bool,
    /// Only if content is captured.
    reply: Option<String>,
}

impl<'a> Invocation<'a> {
    /// None unless a prompt was sent, and evidence of it came back.
    pub async fn load(
        db: &mut Db,
        trace: &'a Trace,
        attempt: &'a Attempt,
    ) -> store::Result<Option<Self>> {
        let placed = trace.planned.plan.scenarios.get(&attempt.scenario);
        let agent =
            placed.filter(|it| it.scenario.prompt.is_some()).and_then(|it| it.agent.as_ref());
        let Some((agent, evidence)) = agent.zip(attempt.evidence.as_ref()) else { return Ok(None) };

        let mut conversation = None;
        if let Some(Log::Collected { content, earlier_turns, .. }) = evidence.log
            && let Some(log) = unless_pruned(blobs::get(db, content).await)?
        {
            conversation = blocking(move || Conversation::read(log, earlier_turns)).await;
        }
        let reply = match evidence.reply.filter(|_| trace.captures_content) {
            Some(reply) => unless_pruned(blobs::read(db, reply, MAX_REPLY_BYTES).await)?,
            None => None,
        };
        Ok(Some(Self {
            agent,
            evidence,
            received_at: attempt.received_at,
            conversation: conversation.unwrap_or_default(),
            captures_content: trace.captures_content,
            reply: reply.map(|reply| String::from_utf8_lossy(&reply).into_owned()),
        }))
    }

    pub fn spans(&self, attempt: &Span) -> Vec<Span> {
        let all = &self.conversation.steps;
        let steps = &all[..all.len().min(MAX_STEPS)];
        let omitted = (all.len() - steps.len()) as u64;
        let own = self.own(attempt).with("muster.omitted_spans", nonzero(omitted));

        let times: Vec<Option<Window>> = all.iter().map(|(_, time)| *time).collect();
        let placed = steps.iter().zip(own.window.lay_out(&times)).enumerate();
        let mut spans: Vec<Span> = placed
            .map(|(index, ((step, time), window))| {
                let span = match step {
                    Step::Response(stop) => self.chat(&own, index, window, stop.as_ref()),
                    Step::Call(call, whole) => {
                        self.tool(&own, index, window, call, whole.as_deref())
                    }
                };
                span.with("muster.time_estimated", time.is_none().then_some(true))
            })
            .collect();
        spans.push(own);
        spans
    }

    fn own(&self, attempt: &Span) -> Span {
        let Tokens { input, cached, output } = self.conversation.tokens;
        let (error_type, reason) = match &self.evidence.action.ending {
            Ending::Completed => (None, None),
            Ending::Failed { reason } => (Some("failed"), Some(&**reason)),
            Ending::Error { reason } => (Some("error"), Some(&**reason)),
        };
        let parts = |text| json!([{ "type": "text", "content": cut(text) }]);
        let prompt = self.conversation.prompt.as_deref().filter(|_| self.captures_content);
        let prompt = prompt.map(|text| json!([{ "role": "user", "parts": parts(text) }]));
        let finish = if error_type.is_some() { "error" } else { "stop" };
        let reply = (self.reply.as_deref()).map(
            |text| json!([{ "role": "assistant", "parts": parts(text), "finish_reason": finish }]),
        );

        let name = format!("invoke_agent {}", self.agent);
        self.with_model(attempt.child("agent", &name, self.window(attempt.window)))
            .with("gen_ai.operation.name", "invoke_agent")
            .with("gen_ai.agent.name", self.agent)
            .with("gen_ai.usage.input_tokens", nonzero(input))
            .with("gen_ai.usage.cache_read.input_tokens", nonzero(cached))
            .with("gen_ai.usage.output_tokens", nonzero(output))
            .with("gen_ai.input.messages", prompt)
            .with("gen_ai.output.messages", reply)
            .with_error(error_type, reason)
    }

    /// The host says only how long the turn took. It ended before the commands of the checks
    /// began, and those before the evidence came. If the log's times agree, they say when.
    fn window(&self, attempt: Window) -> Window {
        let back = |time: Time, by: Duration| {
            let earlier = TimeDelta::from_std(by).ok().and_then(|by| time.checked_sub_signed(by));
            earlier.unwrap_or(attempt.start).max(attempt.start)
        };
        let commands = self.evidence.commands.values().map(|command| command.duration);
        let latest_end = commands.fold(self.received_at, back);
        let latest_start = back(latest_end, self.evidence.action.duration);

        let first_step = self.conversation.steps.iter().find_map(|(_, time)| *time);
        let logged = first_step.map(|step| step.start);
        let start = logged.filter(|time| (attempt.start..latest_start).contains(time));
        let start = start.unwrap_or(latest_start);
        Window::new(start, start + (latest_end - latest_start))
    }

    fn chat(&self, agent: &Span, index: usize, window: Window, stop: Option<&Stop>) -> Span {
        let name = format!("chat {}", self.conversation.model.as_deref().unwrap_or_default());
        let finish = stop.map(|stop| match stop {
            Stop::Answered => "stop",
            Stop::ToolUse => "tool_call",
            other => other.as_str(),
        });
        let error = if let Some(Stop::Error { message }) = stop { Some(&**message) } else { None };
        self.with_model(agent.child(index, &name, window).of_kind(SpanKind::Client))
            .with("gen_ai.operation.name", "chat")
            .with("gen_ai.response.finish_reasons", finish.as_slice())
            .with_error(error.map(|_| "error"), error.filter(|_| self.captures_content))
    }

    fn tool(
        &self,
        agent: &Span,
        index: usize,
        window: Window,
        call: &Call,
        whole: Option<&WholeCall>,
    ) -> Span {
        let failure = call.result.as_ref().filter(|result| result.reason().is_some());
        let content = whole.filter(|_| self.captures_content);
        let result = content.and_then(|it| it.result.as_ref()).map(WholeResult::unwrapped);
        // A tool's complaint is part of its result, and often repeats its arguments.
        let reason = failure.and_then(CallResult::reason).filter(|_| self.captures_content);
        (agent.child(index, &format!("execute_tool {}", call.tool), window))
            .with("gen_ai.operation.name", "execute_tool")
            .with("gen_ai.tool.name", &*call.tool)
            .with("gen_ai.tool.call.id", whole.map(|whole| &*whole.id).filter(|id| !id.is_empty()))
            .with("gen_ai.tool.call.arguments", content.map(WholeCall::unwrapped))
            .with("gen_ai.tool.call.result", result.as_ref().map(WholeResult::text).as_deref())
            .with_error(failure.map(CallResult::as_str), reason)
    }

    fn with_model(&self, span: Span) -> Span {
        let Conversation { id, model, provider, .. } = &self.conversation;
        span.with("gen_ai.provider.name", provider.as_deref().unwrap_or("unknown"))
            .with("gen_ai.request.model", model.as_deref())
            .with("gen_ai.conversation.id", id.as_deref())
    }
}

fn nonzero(count: u64) -> Option<u64> {
    (count > 0).then_some(count)
}

fn unless_pruned<T>(blob: store::Result<T>) -> store::Result<Option<T>> {
    if let Err(store::Error::RowNotFound) = blob { Ok(None) } else { blob.map(Some) }
}
