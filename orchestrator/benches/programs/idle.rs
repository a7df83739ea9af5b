//! What a runner costs its host between jobs, beside a process that only sleeps.

use std::{thread::sleep, time::Duration};

use serde_json::json;

use crate::{
    harness::{Process, project},
    scores::Scores,
    usage::Usage,
};

/// Three long polls.
const WATCH: Duration = Duration::from_mins(1);
const MOST_MEGABYTES: f64 = 20.0;
/// Two of the ticks in which Linux counts a process's time, one for each mode.
const MOST_CPU_MILLISECONDS: f64 = 20.0;

pub fn measure(scores: &mut Scores) {
    let project = project(
        "hosts.laptop.slots = 4
        scenarios = [
            { name = 'print', run = 'seq 500000' },
            { name = 'act', agent = 'actor', prompt = 'call read; call write', checks = [
                { kind = 'reply', contains = 'Done' },
            ] },
        ]
        $ACTOR",
    )
    .with_private_cluster();
    let server = project.serve();
    let runner = project.runner("laptop", &server);
    let sleeper = Process::start(project.command("sleep").arg("1000"));
    // One that has worked, and may have kept some of the memory.
    assert_eq!(server.ended(server.queue(&json!({ "repeat": 10 })))["verdict"], "qualified");
    sleep(Duration::from_secs(15));

    let before = [&runner, &sleeper].map(Usage::of);
    sleep(WATCH);
    let after = [&runner, &sleeper].map(Usage::of);

    let what = format_args!("MB resident, where `sleep` has {:.2}", after[1].megabytes);
    scores.at_most(what, after[0].megabytes, MOST_MEGABYTES);
    let [ours, theirs] = [0, 1].map(|it| after[it].cpu_milliseconds - before[it].cpu_milliseconds);
    let what = format_args!("ms of CPU in {WATCH:?}, where `sleep` has {theirs}");
    scores.at_most(what, ours as f64, MOST_CPU_MILLISECONDS);
}
