//! The one shape of every error answer.

use std::error::Error as _;

use aide::{OperationOutput, generate::GenContext, openapi};
use axum::{
    Extension, Json,
    extract::{
        path::ErrorKind,
        rejection::{JsonRejection, PathRejection, QueryRejection},
    },
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use muster_protocol::{prose, wire::RefusalDetail};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    engine,
    model::conflicts::Conflicts,
    ops::Error,
    report::timeline,
    store::{self, Ailment},
};

pub struct ApiError {
    status: StatusCode,
    body: Body,
}

/// Why the request was refused. A 5xx is worth repeating; a 4xx is not.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Error")]
struct Body {
    error: RefusalDetail,
    #[serde(flatten)]
    conflicts: Option<Conflicts>,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &str, message: impl Into<String>) -> Self {
        let error = RefusalDetail { code: code.into(), message: message.into() };
        Self { status, body: Body { error, conflicts: None } }
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", message)
    }

    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub fn conflict(code: &str, message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, code, message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    }

    /// The cause goes to the log and not to the client, to whom it could show too much.
    pub fn unavailable(cause: impl std::fmt::Display) -> Self {
        tracing::warn!("a request failed: {cause}");
        let message = "the coordinator cannot answer now; try again, or see its log";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, r#"Bearer realm="Muster""#)]);
        // The dashboard makes a page of it.
        let detail = Extension(self.body.error.clone());
        (self.status, challenge, detail, Json(self.body)).into_response()
    }
}

impl OperationOutput for ApiError {
    type Inner = Self;

    fn operation_response(
        context: &mut GenContext,
        operation: &mut openapi::Operation,
    ) -> Option<openapi::Response> {
        Json::<Body>::operation_response(context, operation)
    }
}

impl From<timeline::Error> for ApiError {
    fn from(error: timeline::Error) -> Self {
        match error {
            timeline::Error::Store(error) => error.into(),
            other => Self::not_found(format!("there is no timeline: {other}")),
        }
    }
}

impl From<store::Error> for ApiError {
    fn from(error: store::Error) -> Self {
        Self::unavailable(error)
    }
}

/// Anyone may ask `/healthz`, so this names no path.
impl From<Ailment> for ApiError {
    fn from(ailment: Ailment) -> Self {
        let (code, what) = match ailment {
            Ailment::DiskFull { .. } => ("disk_full", "a disk of the coordinator's is full"),
            Ailment::Deleted(_) => ("state_deleted", "the coordinator's database has been deleted"),
            Ailment::Database(_) => return Self::unavailable(ailment),
        };
        let message = format!("{what}; run `muster doctor` there");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, code, message)
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(mistakes) => Self::bad_request(mistakes.brief()),
            Error::Missing(mistakes) => Self::not_found(mistakes.brief()),
            Error::Conflict(conflicts) => {
                let mut error = Self::conflict("conflict", conflicts.to_string());
                error.body.conflicts = Some(conflicts);
                error
            }
            other => Self::unavailable(other.brief()),
        }
    }
}

impl From<QueryRejection> for ApiError {
    fn from(rejection: QueryRejection) -> Self {
        // Its source has the parameter's name, and then the words of whatever read it.
        let detail = rejection.source().map(ToString::to_string).unwrap_or_default();
        Self::bad_request(match detail.split_once(": ") {
            Some((name, cause)) if is_about_a_number(cause) => {
                format!("`{name}` in this address must be a whole number")
            }
            Some((name, cause)) => format!("`{name}` in this address cannot be used: {cause}"),
            None => format!("this address cannot be used: {detail}"),
        })
    }
}

fn is_about_a_number(cause: &str) -> bool {
    let mut mistakes = ["", "x", "99999999999999999999"].into_iter().map(str::parse::<i64>);
    mistakes.any(|parsed| parsed.is_err_and(|error| error.to_string() == cause))
}

impl From<engine::Error> for ApiError {
    fn from(error: engine::Error) -> Self {
        use engine::Error::*;
        let (status, code) = match error {
            NotYours => (StatusCode::NOT_FOUND, "unknown_job"),
            UnexpectedScenario(_) => (StatusCode::CONFLICT, "unexpected_scenario"),
            MissingBlob(_) => (StatusCode::CONFLICT, "missing_blob"),
            HeldByAnother { .. } => (StatusCode::CONFLICT, "host_held"),
            Invalid(_) => (StatusCode::BAD_REQUEST, "bad_request"),
            Browser(_) => (StatusCode::SERVICE_UNAVAILABLE, "no_browser"),
            Store(error) => return error.into(),
        };
        Self::new(status, code, error.to_string())
    }
}

impl From<JsonRejection> for ApiError {
    fn from(rejection: JsonRejection) -> Self {
        match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Self::too_large(format!(
                "the body is larger than {} MiB",
                super::runner::MAX_JSON_BYTES >> 20
            )),
            _ => Self::bad_request(rejection.body_text()),
        }
    }
}

impl From<PathRejection> for ApiError {
    fn from(rejection: PathRejection) -> Self {
        let PathRejection::FailedToDeserializePathParams(failure) = rejection else {
            return Self::unavailable(rejection);
        };
        Self::bad_request(match failure.kind() {
            ErrorKind::ParseErrorAtKey { key, value, .. } => {
                format!("{} is no {key}'s number; check the address", prose::verbatim(value, 60))
            }
            ErrorKind::InvalidUtf8InPathParam { .. } => "this address is garbled; check it".into(),
            other => format!("this address cannot be used: {other}"),
        })
    }
}
