//! `muster` and `muster-runner` as whole processes, each figure beside its baseline.
//!
//! Arguments choose among the benchmarks by name. `make bench` installs what they need.

#![expect(clippy::unwrap_used, reason = "a benchmark that cannot be set up has nothing to report")]

#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/e2e/harness/mod.rs"]
mod harness;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/mod.rs"]
mod support;

mod cases;
mod dispatch;
mod export;
mod history;
mod idle;
mod ingest;
mod memory;
mod overhead;
mod scores;
mod trees;
mod unlike;
mod usage;

use std::{env, process::ExitCode};

use crate::scores::Scores;

type Benchmark = fn(&mut Scores);

const BENCHMARKS: [(&str, Benchmark); 10] = [
    ("overhead", overhead::measure),
    ("trees", trees::measure),
    ("unlike", unlike::measure),
    ("dispatch", dispatch::measure),
    ("history", history::measure),
    ("cases", cases::measure),
    ("export", export::measure),
    ("idle", idle::measure),
    ("memory", memory::measure),
    ("ingest", ingest::measure),
];

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let chosen: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let names = BENCHMARKS.map(|(name, _)| name);
    if let Some(unknown) = chosen.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("there is no benchmark `{unknown}`; choose among {}", names.join(", "));
        return ExitCode::FAILURE;
    }

    let mut scores = Scores::default();
    for (name, measure) in BENCHMARKS {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            println!("\n{name}");
            measure(&mut scores);
        }
    }
    scores.exit_code()
}
