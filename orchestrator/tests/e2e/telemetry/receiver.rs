//! An OTLP receiver that decodes what it is sent, and answers as a test tells it to.

use std::{
    collections::{HashSet, VecDeque},
    env,
    process::Command,
    sync::{Arc, Mutex, MutexGuard},
};

use axum::{
    Router,
    body::Bytes,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use opentelemetry_proto::tonic::{
    collector::trace::v1::{
        ExportTracePartialSuccess, ExportTraceServiceRequest, ExportTraceServiceResponse,
    },
    common::v1::{KeyValue, any_value::Value},
    trace::v1::Span,
};
use prost::Message;

use crate::harness::*;

pub struct Receiver {
    server: Loopback,
    inbox: Arc<Mutex<Inbox>>,
}

#[derive(Default)]
pub struct Inbox {
    pub spans: Vec<Span>,
    /// This and the next are of the latest request.
    pub resource: Vec<KeyValue>,
    pub headers: HeaderMap,
    pub requests: usize,
    /// For the next requests. The last one stays.
    pub replies: VecDeque<Reply>,
}

#[derive(Clone, Copy)]
pub enum Reply {
    Accept,
    RejectOneSpan,
    Refuse(StatusCode),
    Hang,
}

impl Receiver {
    pub fn start() -> Self {
        let inbox = Arc::<Mutex<Inbox>>::default();
        let routes =
            Router::new().route("/v1/traces", post(receive)).with_state(Arc::clone(&inbox));
        Self { server: Loopback::serve(routes), inbox }
    }

    pub fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap()
    }

    pub fn reply(&self, replies: &[Reply]) {
        self.inbox().replies = replies.iter().copied().collect();
    }

    pub fn of<'a>(&self, muster: &'a mut Command) -> &'a mut Command {
        sending_to(&self.server.url, muster)
    }

    /// Waits until a running coordinator has nothing left to send.
    pub fn wait(&self, project: &Project) {
        eventually(|| project.sql("select 'unsent' from traces").is_empty().then_some(()));
    }

    /// Asserts that the round has one trace, which is a tree of spans that each came once and lie
    /// inside their parents.
    #[track_caller]
    pub fn trace(&self, round: u32) -> Trace {
        let mut spans = self.inbox().spans.clone();
        let is_root = |span: &&Span| span.get("cicd.pipeline.run.id") == Some(round.to_string());
        let roots: Vec<Span> = spans.iter().filter(is_root).cloned().collect();
        let [root] = &roots[..] else { panic!("round {round} has {} spans", roots.len()) };
        spans.retain(|span| span.trace_id == root.trace_id);

        let ids: HashSet<_> = spans.iter().map(|span| &span.span_id).collect();
        assert_eq!(ids.len(), spans.len(), "a span came twice");
        assert!(root.parent_span_id.is_empty());
        for span in spans.iter().filter(|span| *span != root) {
            let parent = spans.iter().find(|other| other.span_id == span.parent_span_id).unwrap();
            let times = [
                parent.start_time_unix_nano,
                span.start_time_unix_nano,
                span.end_time_unix_nano,
                parent.end_time_unix_nano,
            ];
            assert!(times.is_sorted(), "{} is outside {}: {times:?}", span.name, parent.name);
        }
        // Stable, so that spans which start together stay in the order in which they came.
        spans.sort_by_key(|span| span.start_time_unix_nano);
        Trace { root: root.clone(), spans }
    }
}

/// Whatever the tests' own environment says about telemetry is dropped.
pub fn sending_to<'a>(url: &str, muster: &'a mut Command) -> &'a mut Command {
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("OTEL_"))
    {
        muster.env_remove(name);
    }
    muster.env_remove("TRACEPARENT").env("OTEL_EXPORTER_OTLP_ENDPOINT", url)
}

async fn receive(
    State(inbox): State<Arc<Mutex<Inbox>>>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<Vec<u8>, StatusCode> {
    let reply = inbox.lock().unwrap().take(headers, &body);
    let partial_success = match reply {
        Reply::Accept => None,
        Reply::RejectOneSpan => {
            Some(ExportTracePartialSuccess { rejected_spans: 1, error_message: "too old".into() })
        }
        Reply::Refuse(status) => return Err(status),
        Reply::Hang => std::future::pending().await,
    };
    Ok(ExportTraceServiceResponse { partial_success }.encode_to_vec())
}

impl Inbox {
    fn take(&mut self, headers: HeaderMap, body: &[u8]) -> Reply {
        let export = match headers["content-type"].to_str().unwrap() {
            "application/x-protobuf" => ExportTraceServiceRequest::decode(body).unwrap(),
            "application/json" => serde_json::from_slice(body).unwrap(),
            other => panic!("OTLP has no encoding {other}"),
        };
        let reply = self.replies.front().copied().unwrap_or(Reply::Accept);
        if self.replies.len() > 1 {
            self.replies.pop_front();
        }
        (self.headers, self.requests) = (headers, self.requests + 1);
        for part in export.resource_spans.into_iter().filter(|_| matches!(reply, Reply::Accept)) {
            self.resource = part.resource.unwrap().attributes;
            self.spans.extend(part.scope_spans.into_iter().flat_map(|scope| scope.spans));
        }
        reply
    }
}

pub struct Trace {
    pub root: Span,
    pub spans: Vec<Span>,
}

impl Trace {
    /// The first of that name.
    #[track_caller]
    pub fn span(&self, name: &str) -> &Span {
        let found = self.spans.iter().find(|span| span.name == name);
        found.unwrap_or_else(|| panic!("no {name} in {}", self.outline(&self.root)))
    }

    pub fn children(&self, parent: &Span) -> Vec<&Span> {
        self.spans.iter().filter(|span| span.parent_span_id == parent.span_id).collect()
    }

    /// As in `attempt unit: failure [grade]`.
    pub fn outline(&self, span: &Span) -> String {
        let keys = ["cicd.pipeline.result", "cicd.pipeline.task.run.result", "error.type"];
        let mut text = span.name.clone();
        text.extend(keys.iter().find_map(|key| span.get(key)).map(|result| format!(": {result}")));
        let children: Vec<_> = self.children(span).iter().map(|it| self.outline(it)).collect();
        if children.is_empty() { text } else { format!("{text} [{}]", children.join(", ")) }
    }
}

pub trait Attributes {
    fn all(&self) -> &[KeyValue];

    fn get(&self, key: &str) -> Option<String> {
        fn text(value: &Value) -> String {
            match value {
                Value::StringValue(text) => text.clone(),
                Value::IntValue(number) => number.to_string(),
                Value::DoubleValue(number) => number.to_string(),
                Value::BoolValue(truth) => truth.to_string(),
                Value::ArrayValue(list) => {
                    let items = list.values.iter().map(|item| text(item.value.as_ref().unwrap()));
                    items.collect::<Vec<_>>().join("+")
                }
                other => panic!("Muster sends no {other:?}"),
            }
        }
        let found = self.all().iter().find(|attribute| attribute.key == key)?;
        Some(text(found.value.as_ref()?.value.as_ref()?))
    }

    #[track_caller]
    fn assert(&self, expected: &[(&str, &str)]) {
        for (key, value) in expected {
            assert_eq!(self.get(key).as_deref(), Some(*value), "{key}");
        }
    }
}

impl Attributes for Span {
    fn all(&self) -> &[KeyValue] {
        &self.attributes
    }
}

impl Attributes for Vec<KeyValue> {
    fn all(&self) -> &[KeyValue] {
        self
    }
}
