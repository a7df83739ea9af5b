//! Shows a round as it runs: a line for each attempt, and on a terminal a live line for each host.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use console::style;
use indicatif::ProgressBar;
use muster_protocol::{AttemptId, JobId, Outcome, prose::plain, wire::LiveOutput};
use muster_transcript::terminal;

use super::{
    live_output::Shown,
    output::{LIVE, live, note, warn},
};
use crate::{
    ops::start::Remarks,
    report::{
        fleet::HostState,
        outage::Outage,
        progress::{GradedAttempt, HostProgress, RoundProgress},
        round::mark,
    },
};

/// The progress of a huge round takes long to load, and the round itself gets this many times as long.
const REST_FACTOR: u32 = 30;

#[derive(Default)]
pub(super) struct Display {
    /// For a receipt, whose job's log should name no host, branch or commit subject.
    is_hidden: bool,
    bars: Vec<ProgressBar>,
    attempts: HashSet<AttemptId>,
    outages: HashSet<(String, HostState)>,
    news: HashSet<String>,
    /// Set if it shows what the jobs print.
    outputs: Option<HashMap<JobId, Shown>>,
}

/// How long to wait for the next update, after one that `took` this long.
pub(super) fn rest(at_least: Duration, took: Duration) -> Duration {
    at_least.max(took * REST_FACTOR)
}

impl Display {
    pub fn new(is_hidden: bool) -> Self {
        let mut display = Self::default();
        display.is_hidden = is_hidden;
        display
    }

    pub fn with_output() -> Self {
        let mut display = Self::default();
        display.outputs = Some(HashMap::new());
        display
    }

    pub fn wants_output(&self) -> bool {
        self.outputs.is_some()
    }

    pub fn show_output(&mut self, job: JobId, output: &LiveOutput) {
        let Some(outputs) = &mut self.outputs else { return };
        let (skipped, text) = outputs.entry(job).or_default().advance(output, false);
        if skipped > 0 {
            note(format_args!("  │ [{skipped} bytes are left out here]"));
        }
        for line in terminal::shown(text).lines() {
            note(format_args!("  │ {}", plain(&line.replace('\t', "    "))));
        }
    }

    pub fn start(&self, Remarks { notes, warnings }: &Remarks) {
        if !self.is_hidden {
            warnings.iter().map(|text| plain(text)).for_each(warn);
            notes.iter().map(|text| plain(text)).for_each(note);
        } else if !warnings.is_empty() {
            warn("this round has warnings, which show only without --sanitize");
        }
    }

    pub fn show(&mut self, RoundProgress { attempts, hosts, news, .. }: &RoundProgress) {
        if self.is_hidden {
            return;
        }
        let width = hosts.iter().map(|host| host.name.len()).max().unwrap_or(0);
        let attempts = attempts.iter().filter(|attempt| self.attempts.insert(attempt.id));
        let mut lines = Vec::from_iter(attempts.map(|attempt| line(attempt, width)));
        lines.extend(news.iter().filter(|&it| self.news.insert(it.clone())).map(|it| plain(it)));

        self.bars.resize_with(hosts.len(), || bar(width));
        for (HostProgress { name, done, cells, activity, outage }, bar) in
            hosts.iter().zip(&self.bars)
        {
            bar.set_prefix(plain(name));
            bar.set_length(*cells as u64);
            bar.set_position(*done as u64);
            bar.set_message(plain(activity));
            bar.tick();
            let new = outage.iter().filter(|it| self.outages.insert((name.clone(), it.state)));
            lines.extend(new.map(|Outage { advice, health, .. }| match health {
                Some(line) => plain(&format!("{advice} Its `health` is `{line}`.")),
                None => plain(advice),
            }));
        }
        if !lines.is_empty() {
            note(lines.join("\n"));
        }
    }
}

fn bar(width: usize) -> ProgressBar {
    let template =
        format!("{{spinner}} {{prefix:{width}.bold}}  {{pos:>3}}/{{len:3}} {{wide_msg}}");
    live(ProgressBar::new(0), &template)
}

fn line(
    GradedAttempt { id, scenario, host, outcome, seconds }: &GradedAttempt,
    width: usize,
) -> String {
    let result = style(format!("{} {outcome:9}", mark(Some(*outcome)))).for_stderr();
    let result = if *outcome == Outcome::Passed { result.green() } else { result.red() };
    let time = seconds.map(|seconds| format!(" ({seconds:.1} s)")).unwrap_or_default();
    let id = if *outcome == Outcome::Passed { String::new() } else { format!(", attempt {id}") };
    format!("  {result} {:width$}  {}{time}{id}", plain(host), plain(scenario))
}

impl Drop for Display {
    fn drop(&mut self) {
        for bar in &self.bars {
            bar.finish_and_clear();
            LIVE.remove(bar);
        }
        if !self.bars.is_empty() {
            note("");
        }
    }
}
