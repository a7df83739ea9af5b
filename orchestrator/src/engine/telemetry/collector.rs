//! OTLP over HTTP.
//!
//! The queue must know whether to keep a batch, and `opentelemetry-otlp` gives its caller neither the
//! status nor the cause of a failure. So only the messages come from OpenTelemetry's crates.

use muster_chat::http;
use muster_protocol::prose;
use opentelemetry_proto::tonic::{
    collector::trace::v1::{ExportTraceServiceRequest, ExportTraceServiceResponse},
    common::v1::InstrumentationScope,
    resource::v1::Resource,
    trace::v1::{ResourceSpans, ScopeSpans, Span},
};
use prost::Message;
use reqwest::{Client, StatusCode, header::CONTENT_TYPE};
use serde_json::Value;

use super::{
    settings::{Encoding, Settings},
    span::attribute,
};

const MAX_ANSWER_BYTES: usize = 64 << 10;

pub(super) struct Collector<'a> {
    settings: &'a Settings,
    client: Client,
}

/// Spans that the collector will never take.
pub(super) struct Refusal {
    pub spans: usize,
    pub cause: String,
}

impl<'a> Collector<'a> {
    pub fn new(settings: &'a Settings) -> Result<Self, String> {
        Ok(Self { settings, client: http::client(&settings.url).map_err(describe)? })
    }

    /// An error is one that time or a change of settings may mend.
    pub async fn send(&self, spans: Vec<Span>) -> Result<Option<Refusal>, String> {
        let Settings { url, encoding, headers, timeout, .. } = self.settings;
        let (count, export) = (spans.len(), self.export_of(spans));
        let request = self.client.post(url.clone()).headers(headers.clone()).timeout(*timeout);
        let request = match encoding {
            Encoding::Json => request.json(&export),
            Encoding::Protobuf => {
                request.header(CONTENT_TYPE, "application/x-protobuf").body(export.encode_to_vec())
            }
        };
        let response = request.send().await.map_err(describe)?;
        let cause = format!("it answered {}", response.status());
        match response.status() {
            StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => {
                Ok(Some(Refusal { spans: count, cause }))
            }
            status if status.is_success() => {
                let answer = http::body(response, MAX_ANSWER_BYTES).await.unwrap_or_default();
                Ok(refusal_in(&answer, *encoding))
            }
            _ => Err(cause),
        }
    }

    fn export_of(&self, spans: Vec<Span>) -> ExportTraceServiceRequest {
        let attributes = self.settings.resource.iter();
        let attributes = attributes.filter_map(|(key, value)| attribute(key, &**value)).collect();
        let scope = InstrumentationScope {
            name: "muster".into(),
            version: env!("CARGO_PKG_VERSION").into(),
            ..Default::default()
        };
        let spans = ResourceSpans {
            resource: Some(Resource { attributes, ..Default::default() }),
            scope_spans: vec![ScopeSpans { scope: Some(scope), spans, ..Default::default() }],
            ..Default::default()
        };
        ExportTraceServiceRequest { resource_spans: vec![spans] }
    }
}

/// What an answer of success says was left out all the same.
fn refusal_in(answer: &[u8], encoding: Encoding) -> Option<Refusal> {
    let (spans, cause) = match encoding {
        Encoding::Protobuf => {
            let partial = ExportTraceServiceResponse::decode(answer).ok()?.partial_success?;
            (partial.rejected_spans.try_into().ok()?, partial.error_message)
        }
        Encoding::Json => {
            let partial = &serde_json::from_slice::<Value>(answer).ok()?["partialSuccess"];
            // The standard lets a number stand in quotes.
            let spans = partial["rejectedSpans"].to_string().trim_matches('"').parse().ok()?;
            (spans, partial["errorMessage"].as_str().unwrap_or_default().to_owned())
        }
    };
    (spans > 0).then(|| Refusal { spans, cause: prose::excerpt(&cause, 200) })
}

/// Without the URL, which may hold a key.
fn describe(error: reqwest::Error) -> String {
    http::root_cause(&error.without_url())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partial_success_is_read_from_json_however_it_is_spelled() {
        let refused =
            |answer: &str| refusal_in(answer.as_bytes(), Encoding::Json).map(|it| it.spans);
        assert_eq!(refused(r#"{"partialSuccess":{"rejectedSpans":"2"}}"#), Some(2));
        assert_eq!(refused(r#"{"partialSuccess":{"rejectedSpans":2}}"#), Some(2));
        for answer in [r#"{"partialSuccess":{}}"#, "[]", "OK", ""] {
            assert_eq!(refused(answer), None);
        }
    }
}
