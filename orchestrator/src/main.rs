//! The `muster` command.

mod api;
mod bisection;
mod browsing;
mod cli;
mod cluster;
mod comparison;
mod config;
mod coordinator;
mod duties;
mod error;
mod git;
mod github;
mod grading;
mod ingest;
mod judging;
mod launch;
mod plan;
mod qualify;
mod regrade;
mod report;
mod server;
mod store;
mod telemetry;
mod token;
mod trouble;
mod views;
mod web;
mod webhook;

use std::process::ExitCode;

use clap::Parser;
use muster_runner::runtime::blocking;

/// Reading logs allocates a great deal, on every core at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let exit = cli::Cli::parse().run().await.unwrap_or_else(|error| {
        cli::output::note(error.for_terminal());
        error.exit()
    });
    exit.into()
}
