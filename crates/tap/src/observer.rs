//! Turns the exchanges of a job into what is told of each of its actions.

use std::sync::Arc;

use muster_protocol::evidence::Tapped;
use muster_transcript::redact::Redactor;

use crate::{
    Blame, Probe, Prompt, Session, Upstream,
    exchange::{Exchange, Outcome},
    meter::Meter,
    request::Request,
    secrets::Secrets,
};

const MAX_QUOTED_CHARS: usize = 300;

/// One for each job.
pub struct Observer {
    /// The last that the server took up, redacted. The next is compared with it.
    pub last_prompt: Option<Prompt>,
    /// The last that offered no tools, while `last_prompt` offers some. A request for a title is no
    /// measure of how the conversation is reused.
    last_aside: Option<Prompt>,
    /// With one, the exchanges are written down.
    pub session: Option<Session>,
    secrets: Secrets,
}

/// What the tap saw of one action.
pub struct Observed {
    /// With no refusal: that is for `blame` to find.
    pub tapped: Tapped,
    pub blame: Blame,
    /// Present if the model answered.
    pub probe: Option<Probe>,
}

impl Observer {
    pub fn new(redactor: Redactor) -> Self {
        Self { last_prompt: None, last_aside: None, session: None, secrets: Secrets::new(redactor) }
    }

    pub(crate) fn observe(
        &mut self,
        exchanges: impl Iterator<Item = Exchange>,
        upstream: Arc<Upstream>,
    ) -> Option<Observed> {
        let mut exchanges = exchanges.peekable();
        exchanges.peek()?;
        let (mut meter, mut blame) = (Meter::default(), Blame::new(upstream.origin()));
        let mut model = None;
        for exchange in exchanges {
            let Exchange { dialect, credentials, request, answer, mut outcome, timing } = exchange;
            self.secrets.learn(credentials);
            if let Outcome::Refused(words) | Outcome::Failed { what: words, .. } = &mut outcome {
                *words = self.secrets.quote(words, MAX_QUOTED_CHARS);
            }
            let request = request.and_then(|body| Request::read(dialect, body));
            let offers_tools = request.as_ref().map(|request| request.prompt.offers_tools());
            let is_aside = blame.add(outcome.clone(), timing, offers_tools);
            meter.add_call(&outcome, &timing, answer.as_ref());

            // A request that was turned away never reached the cache, and its retry reuses nothing.
            let was_taken_up = outcome == Outcome::Answered || timing.tokens.is_some();
            if was_taken_up && (!is_aside || model.is_none()) {
                let named = answer.as_ref().and_then(|answer| answer.model.clone());
                model = Some(named.or_else(|| Some(request.as_ref()?.model.clone())));
            }
            if let Some(session) = &mut self.session {
                session.add(request.as_ref(), answer, &outcome, is_aside, &self.secrets);
            }
            if was_taken_up {
                self.compare(request, &mut meter);
            }
        }
        if !blame.has_tools() && self.last_aside.is_some() {
            // The agent no longer offers any, so those were its conversation.
            self.last_prompt = self.last_aside.take();
        }
        let probe = model.map(|model| Probe { upstream, model, secrets: self.secrets.clone() });
        Some(Observed { tapped: meter.read(), blame, probe })
    }

    fn compare(&mut self, request: Option<Request>, meter: &mut Meter) {
        let Some(Request { mut prompt, is_partial: false, .. }) = request else {
            return self.last_prompt = None;
        };
        prompt.redact(|text| self.secrets.redact(text));
        let is_aside =
            !prompt.offers_tools() && self.last_prompt.as_ref().is_some_and(Prompt::offers_tools);
        let last = if is_aside { &mut self.last_aside } else { &mut self.last_prompt };
        if let Some(earlier) = last {
            meter.add_reuse(prompt.after(earlier));
        }
        *last = Some(prompt);
    }
}
