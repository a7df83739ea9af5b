//! The tap: a pass-through on loopback between an agent and its model server.
//!
//! Bytes pass as they come, whatever they are. Those of a model call are also read, within bounds,
//! to tell what the call cost and whose fault a failure was. Reading may give up; passing never does.
//!
//! This library is internal to Muster: its Rust API may change in any release.

mod answer;
mod blame;
mod body;
mod call;
mod dialect;
mod exchange;
mod last_prompts;
mod meter;
mod observer;
mod pass;
mod probe;
mod prompt;
mod recording;
mod request;
mod response;
mod secrets;
mod server;
mod session;
#[cfg(test)]
mod tests;
mod upstream;

use std::{io, net::SocketAddr};

pub use blame::Blame;
pub use last_prompts::LastPrompts;
pub use observer::{Observed, Observer};
pub use probe::Probe;
pub use prompt::Prompt;
pub use recording::Recording;
pub use server::{Tap, loopback_address};
pub use session::Session;
pub use upstream::Upstream;

/// Each is a clause with its cause and its remedy. None is ever the commit's fault.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the agent's upstream is {url:?}, but {cause}; correct it")]
    Upstream { url: String, cause: String },
    #[error(
        "the agent's tap is {0:?}; give it a loopback address and a port, as in 127.0.0.1:18080"
    )]
    Address(String),
    #[error("the agent's upstream is its own tap, {0}; give the tap another port")]
    Loop(SocketAddr),
    #[error(
        "the tap cannot listen on {address}: {cause}; stop what holds that port, or give the agent \
         another `tap`"
    )]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("the tap lost its record of the model calls: {0}; run it again, and report this")]
    Lost(String),
}
