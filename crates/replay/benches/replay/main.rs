//! A corpus through two policies, against the time that Python needs just to parse its lines.

mod logs;

use std::{
    error::Error,
    fs,
    path::Path,
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use muster_guard::Policy;
use muster_replay::{Guard, Kind, Replay, Source};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// As in `muster`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LOGS: usize = 210;
const LOG_BYTES: usize = 480_000;
/// One log in this many begins with a rooted path, on which the two policies differ.
const ROOTED_EVERY: usize = 30;

/// The fastest of these counts, on both sides.
const RUNS: usize = 5;
const MOST: f64 = 0.5;

/// Neither starting Python nor reading the files is timed.
const PYTHON: &str = "
import json, pathlib, sys, time
spent = 0
for path in pathlib.Path(sys.argv[1]).iterdir():
    lines = path.read_text(encoding='utf-8').split('\\n')[:-1]
    started = time.perf_counter()
    for line in lines:
        json.loads(line)
    spent += time.perf_counter() - started
print(spent)
";

fn main() -> Result<ExitCode> {
    let folder = tempfile::tempdir()?;
    let (mut bytes, mut lines) = (0, 0);
    for number in 0..LOGS {
        let log = logs::generate(number as u64, LOG_BYTES, number % ROOTED_EVERY == 0);
        (bytes, lines) = (bytes + log.len(), lines + log.lines().count());
        fs::write(folder.path().join(format!("{number:03}.jsonl")), log)?;
    }

    let (mut ours, mut pythons) = (Duration::MAX, Duration::MAX);
    for _ in 0..RUNS {
        ours = ours.min(replay(folder.path())?);
        pythons = pythons.min(python(folder.path())?);
    }

    let ratio = ours.as_secs_f64() / pythons.as_secs_f64();
    println!(
        "{LOGS} logs of {} MB and {lines} lines, through two policies on {} cores, in {ours:.0?}; \
         over json.loads in {pythons:.0?}: {ratio:.2} (at most {MOST}){}",
        bytes / 1_000_000,
        rayon::current_num_threads(),
        if ratio <= MOST { "" } else { "  MISSED" },
    );
    Ok(if ratio <= MOST { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn replay(folder: &Path) -> Result<Duration> {
    let started = Instant::now();
    let guard = |rooted_paths| {
        let toml = format!("routing = {{ enabled = true, rooted_paths = {rooted_paths} }}");
        Policy::parse(&toml).map(|policy| Guard::Policy(policy.into()))
    };
    let (mut replayed, mut differing) = (0, 0);
    Replay::new(guard(false)?, Some(guard(true)?)).run(Source::under(folder), |session| {
        let Ok(session) = session else { return };
        // A turn that stopped early would leave its later calls unplayed.
        let mut turns = session.session.against.iter().flatten();
        replayed += usize::from(turns.all(|turn| turn.calls > 0 && turn.stopped_at.is_none()));
        differing +=
            usize::from(session.difference.is_some_and(|it| it.first.kind == Kind::Decision));
    });
    let time = started.elapsed();

    if (replayed, differing) != (LOGS, LOGS.div_ceil(ROOTED_EVERY)) {
        return Err(format!("{replayed} logs were replayed whole, and {differing} differ").into());
    }
    Ok(time)
}

fn python(folder: &Path) -> Result<Duration> {
    let output = Command::new("python3").args(["-c", PYTHON]).arg(folder).output();
    let output = output.map_err(|error| format!("cannot run python3: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    Ok(Duration::from_secs_f64(String::from_utf8(output.stdout)?.trim().parse()?))
}
