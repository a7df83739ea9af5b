//! A DevTools command, and the type of its reply.

use std::marker::PhantomData;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

/// `Reply` is given only if anything in it is read.
#[must_use]
pub(crate) struct Command<Reply = IgnoredAny> {
    pub(super) method: String,
    pub(super) params: Value,
    reply: PhantomData<Reply>,
}

impl<Reply> Command<Reply> {
    pub(super) fn new(method: impl Into<String>, params: Value) -> Self {
        Self { method: method.into(), params, reply: PhantomData }
    }
}

/// Has a domain, such as `Page`, send its events.
pub(crate) fn enable(domain: &str) -> Command {
    Command::new(format!("{domain}.enable"), json!({}))
}
