//! A client for OpenAI-compatible model servers, such as llama.cpp, Ollama and vLLM.
//!
//! This library is internal to Muster: its Rust API may change in any release.

pub mod answer;
mod conversation;
mod draft;
pub mod http;
pub mod log;
mod model;
mod ollama;
#[cfg(any(test, feature = "scripted"))]
pub mod scripted;
pub mod sse;
mod stream;
#[cfg(test)]
mod tests;
pub mod trust;
pub mod wire;

pub use conversation::{Finish, Message, Reply, Tool, ToolCall};
pub use draft::Draft;
pub use model::Model;
pub use ollama::{CutDetector, OLLAMA_FINGERPRINT, loaded_in_ollama};

/// Each is a clause with its cause and its remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The address or the token could not be used at all.
    #[error("{0}")]
    Address(String),
    /// This and the next two are the conversation's fault, and not the server's or the config's.
    #[error("the conversation no longer fits the model's context: {0}")]
    ContextOverflow(String),
    /// In the server's words.
    #[error("{} ({})", muster_transcript::Trouble::UnparsableCall.describe(), .0)]
    UnparsableCall(String),
    #[error("the model had not finished its reply in time")]
    TimedOut,
    /// It stayed down or busy through every retry.
    #[error("the model server {0}; see that it is running, and look at its log")]
    Unavailable(String),
    #[error("the model server {0}")]
    Refused(String),
    #[error("the model server's answer is not a chat completion: {0}; check its url")]
    Garbled(String),
}
