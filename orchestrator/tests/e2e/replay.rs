//! `muster replay`.
