//! `muster export` of a million attempts: its memory, and that of a coordinator that serves it.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
    time::Instant,
};

use wait4::Wait4;

use crate::{history::History, scores::Scores, usage::Usage};

const ATTEMPTS: usize = 1_000_000;
const MOST_MEGABYTES: f64 = 100.0;

pub fn measure(scores: &mut Scores) {
    // Its server starts Postgres, whose memory would otherwise be counted as a child's.
    let History { server, project } = &History::with(ATTEMPTS);
    let stored: usize = project.sql("select count(*)::text from attempts")[0].parse().unwrap();
    let token = project.persons_token("export", "viewer");

    for (format, header, url) in
        [("jsonl", 0, None), ("csv", 1, None), ("csv", 1, Some(&server.url))]
    {
        let mut export = project.muster(&["export", "--format", format]);
        export.args(url.iter().flat_map(|url| ["--url", url])).env("MUSTER_TOKEN", &token);
        let started = Instant::now();
        let mut child = export.stdout(Stdio::piped()).spawn().unwrap();
        let (mut lines, mut of_server) = (0, 0.0_f64);
        for _ in BufReader::new(child.stdout.take().unwrap()).split(b'\n') {
            lines += 1;
            if url.is_some() && lines % 20_000 == 0 {
                of_server = of_server.max(Usage::of(&server.process).megabytes);
            }
        }
        let used = child.wait4().unwrap();
        assert!(used.status.success() && lines == stored + header, "{lines} lines of {stored}");

        let way = if url.is_some() { " through --url" } else { "" };
        let what = format_args!("{stored} rows of {format}{way}, in {:.1?}; MB", started.elapsed());
        scores.at_most(what, used.rusage.maxrss as f64 / 1e6, MOST_MEGABYTES);
        if url.is_some() {
            scores.at_most("the coordinator meanwhile; MB", of_server, MOST_MEGABYTES);
        }
    }
}
