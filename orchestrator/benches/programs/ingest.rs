//! `muster ingest` as a whole process: its memory on a huge log, and its time as logs multiply.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::Path,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use wait4::Wait4;

use crate::{harness::project, scores::Scores};

const MB: usize = 1_000_000;
const HUGE_LOG: usize = 200 * MB;
const FEW_LOGS: usize = 200;
const SMALL_LOG: usize = 100_000;

pub fn measure(scores: &mut Scores) {
    for (results, result_bytes) in [("1 KB", 1_000), ("1 MB", MB)] {
        let Cost { time, memory } = ingest(1, HUGE_LOG, result_bytes);
        let what = format_args!(
            "a 200 MB log of {results} results, in {time:.1?} and {} MB; memory over size",
            memory / MB
        );
        scores.at_most(what, memory as f64 / HUGE_LOG as f64, 0.5);
    }

    let [few, many] = [FEW_LOGS, 10 * FEW_LOGS].map(|logs| ingest(logs, SMALL_LOG, 1_000));
    let what = format_args!(
        "{} logs of 100 KB, in {} MB, over {FEW_LOGS}",
        10 * FEW_LOGS,
        many.memory / MB
    );
    scores.ratio(what, many.time, few.time, 12.0);
}

struct Cost {
    time: Duration,
    /// The peak resident size of `muster`.
    memory: usize,
}

/// Ingests new logs into an empty database.
fn ingest(logs: usize, log_bytes: usize, result_bytes: usize) -> Cost {
    let project = project("hosts.absent = {}\nscenarios = [{ name = 'unused', run = 'true' }]")
        .with_private_cluster();
    fs::create_dir(project.path("logs")).unwrap();
    for number in 0..logs {
        let log = project.path(&format!("logs/{number}.jsonl"));
        write_log(&log, number, log_bytes, result_bytes).unwrap();
    }
    // Another process starts Postgres, whose memory would otherwise be counted as a child's.
    let _server = project.serve();

    let summary = project.path("summary.json");
    let mut ingest = project.muster(&["ingest", "logs", "--json"]);
    ingest.stdout(File::create(&summary).unwrap());
    let started = Instant::now();
    let used = ingest.spawn().and_then(Wait4::wait4).unwrap();
    let time = started.elapsed();

    let summary: Value = serde_json::from_slice(&fs::read(summary).unwrap()).unwrap();
    assert_eq!(summary["sessions"], logs, "not every log was stored: {}", summary["refused"]);
    Cost { time, memory: used.rusage.maxrss.try_into().unwrap() }
}

/// An OpenClaw log with twenty calls to a turn, of which every fifth fails.
fn write_log(path: &Path, number: usize, log_bytes: usize, result_bytes: usize) -> io::Result<()> {
    let mut random = fastrand::Rng::with_seed(number as u64);
    // Random, so that compression cannot make light of it.
    let mut text = |bytes: usize| -> String {
        (0..bytes).map(|at| if at % 6 == 5 { ' ' } else { random.digit(16) }).collect()
    };
    let mut log = BufWriter::new(File::create(path)?);
    writeln!(log, "{}", json!({"type": "session", "version": 3, "id": number.to_string()}))?;

    let (mut written, mut call) = (0, 0);
    while written < log_bytes {
        let id = format!("call-{call}");
        let block = json!({"type": "toolCall", "id": id, "name": "exec", "arguments": {"command": text(80)}});
        let prompt = (call % 20 == 0).then(|| json!({"role": "user", "content": text(200)}));
        let messages = prompt.into_iter().chain([
            json!({"role": "assistant", "stopReason": "toolUse", "content": [block]}),
            json!({"role": "toolResult", "toolCallId": id, "toolName": "exec", "isError": call % 5 == 0,
                   "content": [{"type": "text", "text": text(result_bytes)}]}),
        ]);
        for message in messages {
            let line = json!({"type": "message", "message": message}).to_string();
            writeln!(log, "{line}")?;
            written += line.len() + 1;
        }
        call += 1;
    }
    log.flush()
}
