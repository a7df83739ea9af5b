//! Times a warm show-and-hide check, turn about with playwright-core on the same Chromium.

use std::{
    error::Error,
    process::{ExitCode, Stdio},
    time::{Duration, Instant},
};

use muster_inspector::{Inspector, Site, find_chromium};
use muster_protocol::{
    Snapshot,
    browser::{Locator, Plan, Step, Viewport},
};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
    time::sleep,
};

const MAX_RATIO: f64 = 0.75;
const WARM_UP_TURNS: usize = 3;
const TURNS: usize = 31;
/// Before the click, after it, and at the end. The baseline takes the same.
const SCREENSHOTS: usize = 3;
/// Lets one browser finish closing its context before the other is timed.
const PAUSE: Duration = Duration::from_millis(500);

const BASELINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/inspection/playwright.mjs");

#[tokio::main]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let chromium = find_chromium()?;
    let mut baseline = (Command::new("node").arg(BASELINE).arg(&chromium))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut turns = baseline.stdin.take().ok_or("no input")?;
    let mut times = BufReader::new(baseline.stdout.take().ok_or("no output")?).lines();

    let inspector = Inspector::with_program(chromium);
    let page = include_bytes!("page.html").to_vec();
    let snapshot = Snapshot::new([(Snapshot::ENTRY.to_owned(), page)].into())?;
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..WARM_UP_TURNS + TURNS {
        ours.push(time_one_check(&inspector, &snapshot).await?);
        sleep(PAUSE).await;
        turns.write_all(b"\n").await?;
        let time = times.next_line().await?.ok_or("the baseline quit; has `npm ci` been run?")?;
        theirs.push(time.parse()?);
        sleep(PAUSE).await;
    }
    drop(turns);
    baseline.wait().await?;
    inspector.close().await;

    println!(
        "Load, assert-hidden, click, assert-visible, {SCREENSHOTS} screenshots; {TURNS} turns"
    );
    let ratio = report("Muster", &mut ours) / report("playwright-core", &mut theirs);
    println!("ratio of medians {ratio:.2}, target at most {MAX_RATIO}");
    Ok(if ratio <= MAX_RATIO { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// In milliseconds.
async fn time_one_check(inspector: &Inspector, site: &Snapshot) -> Result<f64, Box<dyn Error>> {
    let named = |role: &str, name: &str| Locator::Role { role: role.into(), name: name.into() };
    let steps = vec![
        Step::AssertHidden { locator: named("heading", "Midnight ferry") },
        Step::Click { locator: named("button", "Show sold out") },
        Step::AssertVisible { locator: named("heading", "Midnight ferry") },
    ];
    let plan = Plan { viewport: Viewport { width: 1280, height: 720 }, steps };

    let start = Instant::now();
    let inspection = inspector.inspect(Site::snapshot(site), &plan).await?;
    let elapsed = start.elapsed();

    assert_eq!((inspection.receipt.failure(), inspection.screenshots.len()), (None, SCREENSHOTS));
    Ok(elapsed.as_secs_f64() * 1000.0)
}

/// Prints the quartiles, and returns the median.
fn report(name: &str, times: &mut [f64]) -> f64 {
    let times = &mut times[WARM_UP_TURNS..];
    times.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| times[times.len() * quarter / 4]);
    println!("{name:16} median {median:5.0} ms, middle half {low:.0} to {high:.0} ms");
    median
}
