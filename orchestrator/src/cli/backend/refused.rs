//! An answer that is no success, from a coordinator or a proxy before it.

use muster_protocol::{prose::plain, wire::Refusal};
use reqwest::StatusCode;
use url::Url;

use crate::{model::config::Mistake, ops::Error};

pub(super) struct Refused {
    pub status: StatusCode,
    pub body: Vec<u8>,
}

impl Refused {
    pub(super) fn is_of_the_body(&self) -> bool {
        matches!(self.status, StatusCode::UNPROCESSABLE_ENTITY | StatusCode::PAYLOAD_TOO_LARGE)
    }

    pub(super) fn message(&self, base: &Url) -> String {
        match serde_json::from_slice::<Refusal>(&self.body) {
            Ok(refusal) => plain(&refusal.error.message),
            Err(_) => format!("{base} answered {}", self.status),
        }
    }

    pub(super) fn into_error(self, base: &Url) -> Error {
        if self.status == StatusCode::CONFLICT
            && let Ok(conflicts) = serde_json::from_slice(&self.body)
        {
            return Error::Conflict(conflicts);
        }
        let remedy = match self.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => "put the token in MUSTER_TOKEN",
            status if status.is_server_error() => return Error::Outside(self.message(base)),
            _ => "check the arguments, and --url",
        };
        Mistake::new(self.message(base), remedy).into()
    }
}
