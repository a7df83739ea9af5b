//! The runner against stand-ins for the coordinator, a gateway and a Portal, and scripted models,
//! with real processes and files.

#![expect(clippy::unwrap_used, reason = "the helpers of a test fail as the test does")]

mod binary;
mod command_agent;
mod coordinator;
mod delivery;
mod deploy;
mod install;
mod measures;
mod model;
mod openclaw;
mod portal;
mod processes;
mod reload;
mod reports;
mod secrets;
mod support;
mod tap;
mod workspace;
