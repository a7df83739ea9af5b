//! `muster fixture`.
