//! Reads a response as it passes, in bounded memory.

use std::{convert::Infallible, time::Instant};

use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures_util::{FutureExt, StreamExt};
use hyper::{
    HeaderMap, StatusCode,
    body::Bytes,
    header::{CONTENT_ENCODING, CONTENT_TYPE},
};
use muster_chat::wire::complaint_in;
use sse_stream::SseByteStream;

use crate::{
    answer::{Answer, Progress},
    dialect::Dialect,
    exchange::{End, Outcome, Timing},
    request::decoded,
};

/// For one event, or for a body that can only be read whole.
const MAX_HELD_BYTES: usize = 2 << 20;

pub(crate) struct Reader {
    dialect: Dialect,
    status: StatusCode,
    is_stream: bool,
    state: State,
}

enum State {
    Following(Box<Stream>),
    /// One piece of JSON, an error, or anything compressed.
    Holding(Vec<u8>),
    GivenUp,
}

impl Reader {
    pub fn new(dialect: Dialect, status: StatusCode, headers: &HeaderMap) -> Self {
        let kind = headers.get(CONTENT_TYPE).map(|kind| kind.as_bytes().to_ascii_lowercase());
        let is_stream = kind.is_some_and(|kind| kind.starts_with(b"text/event-stream"));
        let is_plain = headers.get(CONTENT_ENCODING).is_none_or(|coding| coding == "identity");
        let state = if status.is_success() && is_stream && is_plain {
            State::Following(Box::new(Stream::new(dialect)))
        } else {
            State::Holding(Vec::new())
        };
        Self { dialect, status, is_stream, state }
    }

    /// Tells whether this held the last event of a stream.
    pub fn read(&mut self, data: &Bytes, timing: &mut Timing) -> bool {
        let now = Instant::now();
        match &mut self.state {
            State::Following(stream) => match stream.feed(data.clone()) {
                Some(progress) => {
                    if progress.has_tokens {
                        timing.token(now);
                    }
                    return progress.is_over;
                }
                None => self.state = State::GivenUp,
            },
            State::Holding(held) if held.len() + data.len() <= MAX_HELD_BYTES => {
                held.extend_from_slice(data);
            }
            State::Holding(_) | State::GivenUp => self.state = State::GivenUp,
        }
        timing.hear(now);
        false
    }

    pub fn finish(self, end: End) -> (Outcome, Option<Answer>) {
        let Self { dialect, status, is_stream, state } = self;
        if status.is_redirection() {
            // If the agent follows it, that is another call.
            return (Outcome::Dropped, None);
        }
        if !status.is_success() {
            let body = if let State::Holding(held) = state { decoded(held) } else { None };
            return (Outcome::of_error(status, &complaint_in(&body.unwrap_or_default())), None);
        }
        let answer = match state {
            State::Following(stream) => Some(stream.answer),
            State::Holding(held) => decoded(held).and_then(|it| read_whole(dialect, is_stream, it)),
            State::GivenUp => None,
        };
        let outcome = match (&answer, end) {
            (Some(answer), end) => answer.outcome(end),
            (None, End::Whole) => Outcome::Answered,
            (None, end) => end.unanswered(),
        };
        (outcome, answer)
    }
}

fn read_whole(dialect: Dialect, is_stream: bool, body: Vec<u8>) -> Option<Answer> {
    if !is_stream {
        return dialect.read_answer(&serde_json::from_slice(&body).ok()?);
    }
    // What is not text is in a coding that cannot be undone here, such as Brotli.
    let (text, mut stream) = (String::from_utf8(body).ok()?, Stream::new(dialect));
    stream.feed(text.into()).map(|_| stream.answer)
}

/// An answer that comes as server-sent events.
struct Stream {
    dialect: Dialect,
    /// The parser pulls, and the tap has to push.
    chunks: UnboundedSender<Result<Bytes, Infallible>>,
    events: SseByteStream<UnboundedReceiver<Result<Bytes, Infallible>>>,
    /// Since the last event.
    held_bytes: usize,
    answer: Answer,
}

impl Stream {
    fn new(dialect: Dialect) -> Self {
        let (chunks, received) = mpsc::unbounded();
        let events = SseByteStream::new(received);
        Self { dialect, chunks, events, held_bytes: 0, answer: Answer::default() }
    }

    /// `None` if the stream can be read no further.
    fn feed(&mut self, chunk: Bytes) -> Option<Progress> {
        self.held_bytes += chunk.len();
        self.chunks.unbounded_send(Ok(chunk)).ok()?;
        let mut progress = Progress::default();
        while !progress.is_over
            && let Some(event) = self.events.next().now_or_never()
        {
            self.held_bytes = 0;
            let next = self.dialect.read_event(&event?.ok()?, &mut self.answer);
            progress = Progress { has_tokens: progress.has_tokens || next.has_tokens, ..next };
        }
        (self.held_bytes <= MAX_HELD_BYTES).then_some(progress)
    }
}
