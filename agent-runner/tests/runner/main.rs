//! The runner against a stand-in coordinator and a stand-in gateway, with real processes and files.

#![expect(clippy::unwrap_used, reason = "the helpers of a test fail as the test does")]

mod binary;
mod command_agent;
mod coordinator;
mod delivery;
mod deploy;
mod openclaw;
mod processes;
mod reports;
mod secrets;
mod support;
mod workspace;
