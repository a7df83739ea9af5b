//! `muster ingest` as a whole process: its memory on a huge log, and its time as logs multiply.

use std::{
    error::Error,
    fs::{self, File},
    io::{BufWriter, Read, Write},
    path::Path,
    process::{Command, ExitCode, Stdio},
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use wait4::Wait4;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const MB: usize = 1_000_000;
const HUGE_LOG: usize = 200 * MB;
const FEW_LOGS: usize = 200;
const SMALL_LOG: usize = 100_000;

const CONFIG: &str = "
    project = { name = 'bench', repo = '.' }
    hosts.absent = {}
    scenarios = [{ name = 'unused', run = 'true' }]
";

fn main() -> Result<ExitCode> {
    let mut held = true;
    let mut report = |what: String, ratio: f64, most: f64| {
        held &= ratio <= most;
        println!(
            "{what}: {ratio:.2} (at most {most}){}",
            if ratio <= most { "" } else { "  MISSED" }
        );
    };

    for (results, result_bytes) in [("1 KB", 1_000), ("1 MB", MB)] {
        let Cost { time, memory } = ingest(1, HUGE_LOG, result_bytes)?;
        let what = format!(
            "a 200 MB log of {results} results, in {time:.1?} and {} MB; memory over size",
            memory / MB
        );
        report(what, memory as f64 / HUGE_LOG as f64, 0.5);
    }

    let (few, many) =
        (ingest(FEW_LOGS, SMALL_LOG, 1_000)?, ingest(10 * FEW_LOGS, SMALL_LOG, 1_000)?);
    let what = format!(
        "{} logs of 100 KB in {:.1?} and {} MB, a tenth of them in {:.1?}; time over time",
        10 * FEW_LOGS,
        many.time,
        many.memory / MB,
        few.time,
    );
    report(what, many.time.as_secs_f64() / few.time.as_secs_f64(), 12.0);
    Ok(if held { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

struct Cost {
    time: Duration,
    /// The peak resident size of `muster`.
    memory: usize,
}

/// Ingests new logs into an empty database.
fn ingest(logs: usize, log_bytes: usize, result_bytes: usize) -> Result<Cost> {
    let folder = tempfile::tempdir()?;
    let file = |name: &str| folder.path().join(name);
    fs::write(file("muster.toml"), CONFIG)?;
    fs::create_dir(file("logs"))?;
    for number in 0..logs {
        write_log(&file(&format!("logs/{number}.jsonl")), number, log_bytes, result_bytes)?;
    }
    let muster = |arguments: &[&str]| {
        let mut muster = Command::new(env!("CARGO_BIN_EXE_muster"));
        muster.current_dir(&folder).env_remove("MUSTER_DATABASE_URL").stdin(Stdio::null());
        muster.args(arguments).args(["--json", "--state", "state"]);
        muster
    };

    // Another process starts Postgres, whose memory would otherwise be counted as a child's.
    let mut server = muster(&["serve", "--listen", "127.0.0.1:0"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    server.stdout.as_mut().ok_or("no pipe")?.read_exact(&mut [0])?;

    let started = Instant::now();
    let used = muster(&["ingest", "logs"])
        .stdout(File::create(file("summary.json"))?)
        .spawn()
        .and_then(Wait4::wait4);
    let time = started.elapsed();
    kill_process(Pid::from_child(&server), Signal::TERM)?;
    server.wait()?;

    let summary: Value = serde_json::from_slice(&fs::read(file("summary.json"))?)?;
    if summary["sessions"] != logs {
        return Err(format!("not every log was stored: {}", summary["refused"]).into());
    }
    Ok(Cost { time, memory: used?.rusage.maxrss.try_into()? })
}

/// An OpenClaw log with twenty calls to a turn, of which every fifth fails.
fn write_log(path: &Path, number: usize, log_bytes: usize, result_bytes: usize) -> Result<()> {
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
    Ok(log.flush()?)
}
