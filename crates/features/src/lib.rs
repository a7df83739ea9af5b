//! Empty on purpose: this crate's work is done by its `Cargo.toml`.
