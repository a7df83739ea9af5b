//! Muster as its users meet it: real processes, Postgres, git and Chromium.
//!
//! Run these with `--workspace` and the target `runner`, so that the `muster-runner` beside
//! `muster` is fresh.

#![expect(clippy::unwrap_used, reason = "the helpers of a test fail as the test does")]

mod harness;
#[path = "../support/mod.rs"]
mod support;

mod access;
mod api;
mod availability;
mod backups;
mod bad_input;
mod bisection;
mod blame;
mod branch;
mod cancelling;
mod case_files;
mod checks;
mod cluster;
mod command_checks;
mod commits;
mod compare;
mod config_changes;
mod controls;
mod costs;
mod counting;
mod crashes;
mod crowds;
mod dashboard;
mod demo;
mod doctor;
mod examples;
mod export;
mod fixture;
mod fleet;
mod following;
mod github;
mod grading;
mod health;
mod hosts;
mod imported_sets;
mod ingest;
mod inspect;
mod isolation;
mod journeys;
mod judging;
mod layers;
mod measures;
mod metrics;
mod migrations;
mod model_agent;
mod namespaces;
mod outside_requests;
mod own_evidence;
mod pooler;
mod portal;
mod protocol;
mod qualify;
mod queue;
mod recipes;
mod remote;
mod replay;
mod reports;
mod retention;
mod rubrics;
mod runners;
mod scenarios;
mod schedules;
mod scores;
mod selection;
mod soak;
mod tap;
mod task_sets;
mod telemetry;
mod test_reports;
mod tls;
mod trees;
mod trying;
mod variants;
mod verdicts;
mod webhook;
mod workspaces;
