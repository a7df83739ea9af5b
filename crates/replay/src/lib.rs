//! Logged sessions through one guard, or two.
//!
//! This library is internal to Muster: its Rust API may change in any release.

pub mod fixture;
