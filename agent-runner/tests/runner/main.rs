//! The runner against a stand-in coordinator, a stand-in gateway and scripted models, with real
//! processes and files.

#![expect(clippy::unwrap_used, reason = "the helpers of a test fail as the test does")]

mod binary;
mod command_agent;
mod coordinator;
mod delivery;
mod deploy;
mod install;
mod model;
mod openclaw;
mod processes;
mod reports;
mod secrets;
mod support;
mod workspace;
