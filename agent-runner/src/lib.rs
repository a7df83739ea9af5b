//! Runs Muster's jobs on one host
