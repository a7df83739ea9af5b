//! Spans that know their place in a trace, and stay inside their parents.

use std::fmt::Display;

use muster_protocol::{Digest, prose};
use opentelemetry_proto::tonic::{
    common::v1::{AnyValue, ArrayValue, KeyValue, any_value::Value as Any},
    trace::v1::{self as otlp, Status, span::Event, span::SpanKind, status::StatusCode},
};
use serde_json::Value;
use uuid::Uuid;

use super::window::{Time, Window};

const MAX_NAME_CHARS: usize = 200;
const MAX_VALUE_CHARS: usize = 4096;
const MAX_EVENTS: usize = 128;
const SAMPLED: u32 = 1;

#[derive(Clone, Copy)]
pub(super) struct SpanId {
    trace: Uuid,
    span: [u8; 8],
}

impl SpanId {
    pub fn root(trace: Uuid) -> Self {
        Self { trace, span: [0; 8] }.child(trace)
    }

    /// `key` tells it from its siblings.
    pub fn child(self, key: impl Display) -> Self {
        let digest = Digest::of(format!("{}/{key}", hex::encode(self.span))).to_string();
        let mut span = [0; 8];
        hex::decode_to_slice(&digest[..16], &mut span).expect("a digest is hexadecimal");
        Self { span, ..self }
    }

    /// In the form of W3C Trace Context.
    pub fn traceparent(self) -> String {
        format!("00-{}-{}-{SAMPLED:02x}", self.trace.simple(), hex::encode(self.span))
    }
}

pub(super) struct Span {
    id: SpanId,
    pub window: Window,
    pub otlp: otlp::Span,
}

impl Span {
    pub fn root(trace: Uuid, name: &str, window: Window) -> Self {
        Self::new(SpanId::root(trace), name, window).of_kind(SpanKind::Server)
    }

    pub fn child(&self, key: impl Display, name: &str, window: Window) -> Self {
        let mut child = Self::new(self.id.child(key), name, window.within(self.window));
        child.otlp.parent_span_id = self.id.span.into();
        child
    }

    fn new(id: SpanId, name: &str, window: Window) -> Self {
        let otlp = otlp::Span {
            trace_id: id.trace.into(),
            span_id: id.span.into(),
            flags: SAMPLED,
            name: prose::excerpt(name, MAX_NAME_CHARS),
            kind: SpanKind::Internal.into(),
            start_time_unix_nano: nanos(window.start),
            end_time_unix_nano: nanos(window.end),
            ..Default::default()
        };
        Self { id, window, otlp }
    }

    pub fn of_kind(mut self, kind: SpanKind) -> Self {
        self.otlp.set_kind(kind);
        self
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.otlp.attributes.extend(attribute(key, value));
        self
    }

    /// Marks it as gone wrong, if there is an `error_type`.
    pub fn with_error(mut self, error_type: Option<&str>, message: Option<&str>) -> Self {
        self.otlp.status = error_type.map(|_| Status {
            code: StatusCode::Error.into(),
            message: cut(message.unwrap_or_default()).into(),
        });
        self.with("error.type", error_type)
    }

    /// The event stands at the span's end.
    pub fn with_event(
        mut self,
        name: &str,
        attributes: impl IntoIterator<Item = Option<KeyValue>>,
    ) -> Self {
        if self.otlp.events.len() == MAX_EVENTS {
            self.otlp.dropped_events_count += 1;
            return self;
        }
        self.otlp.events.push(Event {
            time_unix_nano: self.otlp.end_time_unix_nano,
            name: name.into(),
            attributes: attributes.into_iter().flatten().collect(),
            ..Default::default()
        });
        self
    }
}

/// None if there is no value.
pub(super) fn attribute(key: &str, value: impl Into<Value>) -> Option<KeyValue> {
    Some(KeyValue { key: key.into(), value: Some(encode(value.into())?), ..Default::default() })
}

/// The start of a text that may be too long for a collector.
pub(super) fn cut(text: &str) -> &str {
    text.char_indices().nth(MAX_VALUE_CHARS).map_or(text, |(end, _)| &text[..end])
}

fn nanos(time: Time) -> u64 {
    time.timestamp_nanos_opt().and_then(|nanos| nanos.try_into().ok()).unwrap_or_default()
}

/// Null and an empty list are no value.
fn encode(value: Value) -> Option<AnyValue> {
    let value = match value {
        Value::Null => return None,
        Value::Bool(flag) => Any::BoolValue(flag),
        Value::Number(number) if number.is_f64() => Any::DoubleValue(number.as_f64()?),
        Value::Number(number) => Any::IntValue(number.as_i64().unwrap_or(i64::MAX)),
        Value::String(text) => Any::StringValue(cut(&text).into()),
        Value::Array(items) if items.is_empty() => return None,
        Value::Array(items) if items.iter().all(Value::is_string) => {
            Any::ArrayValue(ArrayValue { values: items.into_iter().filter_map(encode).collect() })
        }
        // Its texts must be cut already, since to cut the whole would break it.
        document => Any::StringValue(document.to_string()),
    };
    Some(AnyValue { value: Some(value) })
}
