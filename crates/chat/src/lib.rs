//! A client for OpenAI-compatible model servers.
//!
//! This library is internal to Muster: its Rust API may change in any release.

pub mod http;
