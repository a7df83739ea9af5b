//! Muster's orchestrator, in layers. Each uses only those that are listed before it.
//!
//! | Layer | Holds |
//! |---|---|
//! | `model` | The config, plans, and the types that are stored |
//! | `git` | Repositories |
//! | `store` | Postgres, and all SQL |
//! | `engine` | The coordinator: dispatch, grading, judging and telemetry |
//! | `report` | What is shown, and its renderers |
//! | `ops` | What can be asked of Muster, whoever asks |
//! | `forge` | Pull requests |
//! | `server` | The API, the dashboard and the background tasks |
//! | `cli` | Arguments and printing |

mod cli;
mod engine;
mod forge;
mod git;
mod model;
mod ops;
mod report;
mod server;
mod store;

pub use self::cli::run;
