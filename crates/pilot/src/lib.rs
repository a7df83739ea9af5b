//! Goal-driven browser runs, and the pilot that judges them.
//!
//! This library is internal to Muster: its Rust API may change in any release.
