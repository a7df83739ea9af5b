//! What an agent did in one attempt, step by step, as its log tells it.

use std::io::Read;

use muster_transcript::{Call, Format, Stop, Tokens, WholeCall, WholeTurn};

use super::{stamps::Stamps, window::Window};
use crate::model::packed::Packed;

/// Ids, times and whole texts take the log's size in memory, so a longer one goes without them.
const MAX_DETAILED_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(super) struct Conversation {
    pub id: Option<String>,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub prompt: Option<String>,
    pub tokens: Tokens,
    /// Each with its time by the host's clock, if the log has that.
    pub steps: Vec<(Step, Option<Window>)>,
}

pub(super) enum Step {
    /// With how it ended, if the log says.
    Response(Option<Stop>),
    Call(Call, Option<Box<WholeCall>>),
}

impl Conversation {
    /// None if the log cannot be read, which the attempt's grade has dealt with. It blocks.
    pub fn read(mut log: Packed, earlier_turns: usize) -> Option<Self> {
        let (mut plain, mut bytes) = (log.plain().ok()?, Vec::new());
        plain.by_ref().take(MAX_DETAILED_BYTES + 1).read_to_end(&mut bytes).ok()?;
        // Only this reading has the tokens, and only this one goes on to the end of a long log.
        let session = muster_transcript::read(bytes.as_slice().chain(plain)).ok()?;
        if bytes.len() as u64 > MAX_DETAILED_BYTES {
            bytes.clear();
        }
        let mut stamps = Stamps::read(&bytes);
        let (id, whole_turns) = (muster_transcript::read_whole(&bytes[..]))
            .map_or_else(|_| Default::default(), |whole| (whole.id, whole.turns));
        let mut whole_turns = whole_turns.into_iter();
        for earlier in whole_turns.by_ref().take(earlier_turns).flat_map(|turn| turn.calls) {
            stamps.next_call(&earlier.id);
        }

        let only_provider = (session.format == Format::ClaudeCode).then(|| "anthropic".into());
        let provider = stamps.provider.take().or(only_provider);
        let mut this = Self { id, model: stamps.model.take(), provider, ..Self::default() };
        for turn in session.turns.into_iter().skip(earlier_turns) {
            let WholeTurn { prompt, calls: wholes, .. } = whole_turns.next().unwrap_or_default();
            this.prompt.get_or_insert(if prompt.is_empty() { turn.prompt } else { prompt });
            this.tokens = this.tokens + turn.tokens;

            let (mut calls, mut wholes) = (turn.calls.into_iter().peekable(), wholes.into_iter());
            for round in 1..=turn.model_rounds {
                let stop = turn.stop.clone().filter(|_| round == turn.model_rounds);
                let made = std::iter::from_fn(|| calls.next_if(|call| call.model_round <= round));
                this.add_response(stop, made.map(|call| (call, wholes.next())), &mut stamps);
            }
        }
        if let Some((Step::Response(_), time)) = this.steps.last_mut() {
            *time = stamps.last_response;
        }
        Some(this)
    }

    /// A response is found in the log by its calls, so one that made none has no time yet.
    fn add_response(
        &mut self,
        stop: Option<Stop>,
        calls: impl Iterator<Item = (Call, Option<WholeCall>)>,
        stamps: &mut Stamps,
    ) {
        let index = self.steps.len();
        self.steps.push((Step::Response(stop.clone()), None));
        let mut response: Option<Window> = None;
        for (call, whole) in calls {
            let stamp = whole.as_ref().and_then(|whole| stamps.next_call(&whole.id));
            response = response.or(stamp.map(|stamp| stamp.response));
            let time = stamp.and_then(|it| Some(Window::new(it.response.end, it.returned_at?)));
            self.steps.push((Step::Call(call, whole.map(Box::new)), time));
        }
        if self.steps.len() > index + 1 {
            self.steps[index] = (Step::Response(stop.or(Some(Stop::ToolUse))), response);
        }
    }
}
