//! Muster as its users meet it: real processes, Postgres, git and Chromium.
//!
//! Run these with `--workspace`, so that the `muster-runner` beside `muster` is fresh.

#![expect(clippy::unwrap_used, reason = "the helpers of a test fail as the test does")]

mod harness;
#[path = "../support/mod.rs"]
mod support;

mod availability;
mod bad_input;
mod bisection;
mod cancelling;
mod checks;
mod cluster;
mod commits;
mod crashes;
mod demo;
mod fixture;
mod fleet;
mod hosts;
mod ingest;
mod inspect;
mod journeys;
mod model_agent;
mod protocol;
mod queue;
mod replay;
mod reports;
mod scenarios;
mod selection;
mod test_reports;
mod variants;
mod verdicts;
