//! The three APIs through which agents call models. Each is read as leniently as servers differ.

mod chat;
mod messages;
mod responses;

use hyper::Method;
use serde_json::Value;
use sse_stream::Sse;

use crate::{
    answer::{Answer, Progress},
    request::Request,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Chat,
    Responses,
    Messages,
}

impl Dialect {
    /// `None` for anything but a model call. The API may be under any prefix.
    pub fn of<B>(request: &hyper::Request<B>) -> Option<Self> {
        let path = request.uri().path().trim_end_matches('/');
        let routes = [
            ("/chat/completions", Self::Chat),
            ("/responses", Self::Responses),
            ("/v1/messages", Self::Messages),
        ];
        let (_, dialect) = routes.into_iter().find(|(route, _)| path.ends_with(route))?;
        (request.method() == Method::POST).then_some(dialect)
    }

    pub fn read_request(self, body: &Value) -> Request {
        let mut request = Request::new(body);
        match self {
            Self::Chat => chat::read_request(body, &mut request),
            Self::Responses => responses::read_request(body, &mut request),
            Self::Messages => messages::read_request(body, &mut request),
        }
        request
    }

    /// For an answer in one piece. `None` if it is not of this dialect.
    pub fn read_answer(self, body: &Value) -> Option<Answer> {
        let mut answer = Answer::default();
        match self {
            _ if !body["error"].is_null() => answer.fail(&body["error"]),
            Self::Chat if body["choices"].is_array() => _ = chat::read_chunk(body, &mut answer),
            Self::Responses if body["output"].is_array() => {
                responses::read_whole(body, &mut answer);
            }
            Self::Messages if body["content"].is_array() => messages::read_whole(body, &mut answer),
            _ => return None,
        }
        answer.is_complete = true;
        Some(answer)
    }

    pub fn read_event(self, event: &Sse, answer: &mut Answer) -> Progress {
        let data = event.data.as_deref().unwrap_or_default().trim();
        let is_error = event.event.as_deref() == Some("error");
        if data == "[DONE]" {
            answer.is_complete = true;
            return Progress::OVER;
        }
        let event: Value = serde_json::from_str(data).unwrap_or_else(|_| data.into());
        if is_error || !event["error"].is_null() || event["type"] == "error" {
            answer.fail(event.get("error").filter(|error| !error.is_null()).unwrap_or(&event));
            return Progress::OVER;
        }
        match self {
            Self::Chat => chat::read_chunk(&event, answer),
            Self::Responses => responses::read_event(&event, answer),
            Self::Messages => messages::read_event(&event, answer),
        }
    }
}

/// None, if it is no list.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Empty, if it is no string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
