//! Shows a round as it runs: a line for each attempt, and on a terminal a live line for each host.

use std::{collections::HashSet, time::Duration};

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use muster_protocol::{AttemptId, Outcome, RoundNumber, prose};
use tokio::time::Instant;

use super::output::{LIVE, note};
use crate::{
    config::{Host, runner_of},
    coordinator::Coordinator,
    plan::Plan,
    report::{Cell, Report, mark},
    store::{
        self,
        hosts::{self, Awaited},
        jobs::{self, UnderWay},
        rounds::{self, Errand, Planned},
    },
};

const REFRESH: Duration = Duration::from_millis(200);
/// A look at a huge round takes long, and must leave this many times as long for the round itself.
const REST_FACTOR: u32 = 30;
/// How long a remote host may take to show up before the user is told what it needs.
const PATIENCE: Duration = Duration::from_secs(3);

/// Returns when the round is over. A database that is away for a while only pauses the display.
pub(super) async fn follow(coordinator: &Coordinator, number: RoundNumber, planned: &Planned) {
    let plan = &planned.plan;
    let mut display = Display::new(plan);
    let mut waiter = coordinator.waiter(None);
    loop {
        let started = Instant::now();
        if let Ok(look) = Look::take(coordinator, number, planned).await {
            display.show(&look, plan);
            if look.report.round.state.is_over() {
                return;
            }
        }
        waiter.wait(Instant::now() + REFRESH.max(started.elapsed() * REST_FACTOR)).await;
    }
}

struct Look {
    number: RoundNumber,
    report: Report,
    under_way: Vec<UnderWay>,
    awaited: Vec<Awaited>,
    errands: Vec<(Errand, RoundNumber)>,
}

impl Look {
    async fn take(
        coordinator: &Coordinator,
        number: RoundNumber,
        planned: &Planned,
    ) -> store::Result<Self> {
        let mut db = coordinator.db().await?;
        let round = rounds::get(&mut db, number).await?.ok_or(store::Error::RowNotFound)?;
        Ok(Self {
            number,
            report: Report::of(&mut db, round, planned).await?,
            under_way: jobs::under_way(&mut db).await?,
            awaited: hosts::awaited(&mut db).await?,
            errands: rounds::errands(&mut db, number).await?,
        })
    }

    /// What the host is out for, and how to bring it back.
    fn hindrance(&self, name: &str, host: &Host) -> Option<(&'static str, String)> {
        let awaited =
            self.awaited.iter().find(|one| one.round == self.number && one.host == name)?;
        if awaited.paused_for.is_some() && !awaited.holds_lease {
            let remedy = format!("`muster host resume {}` puts it back to work", runner_of(name));
            return Some(("paused", remedy));
        }
        if !host.local && awaited.is_away() && awaited.round_age > PATIENCE {
            let remedy = "it needs `muster serve` on this state and a `muster-runner` pointed at \
                          that, or `local = true` if it is this machine";
            return Some(("away", remedy.into()));
        }
        // Not in the reason itself, which pull requests get to see.
        let check = host.health.as_ref().map(|line| format!("; `health` is `{line}`"));
        Some(("sick", prose::plain(&(awaited.sickness.clone()? + &check.unwrap_or_default()))))
    }

    fn activity(&self, host: &str, is_done: bool, hindrance: Option<&str>) -> String {
        let (ours, others): (Vec<_>, Vec<_>) =
            (self.under_way.iter().filter(|job| runner_of(&job.host) == runner_of(host)))
                .partition(|job| job.round == self.number && job.host == host);
        match (&ours[..], others.first()) {
            ([], _) if is_done => "done".into(),
            ([], Some(job)) if job.round != self.number => format!("busy with round {}", job.round),
            ([], _) => hindrance.unwrap_or("waiting").into(),
            (jobs, _) => jobs.iter().map(|job| &*job.scenario).collect::<Vec<_>>().join(", "),
        }
    }
}

struct Display {
    /// In the order of the plan's hosts.
    bars: Vec<ProgressBar>,
    width: usize,
    shown: HashSet<Option<AttemptId>>,
    missed: HashSet<(String, &'static str)>,
    errands: HashSet<RoundNumber>,
}

impl Display {
    fn new(plan: &Plan) -> Self {
        let width = plan.hosts.keys().map(String::len).max().unwrap_or(0);
        let template =
            format!("{{spinner}} {{prefix:{width}.bold}}  {{pos:>3}}/{{len:3}} {{wide_msg}}");
        let style = ProgressStyle::with_template(&template).expect("a valid template");
        let bar = |host: &String| {
            LIVE.add(ProgressBar::new(0).with_style(style.clone()).with_prefix(host.clone()))
        };
        Self {
            bars: plan.hosts.keys().map(bar).collect(),
            width,
            shown: HashSet::new(),
            missed: HashSet::new(),
            errands: HashSet::new(),
        }
    }

    fn show(&mut self, look: &Look, plan: &Plan) {
        let mut lines: Vec<(Option<AttemptId>, String)> = Vec::new();
        for cell in &look.report.cells {
            for attempt in cell.attempts.iter().filter(|attempt| attempt.counted) {
                if let Some(outcome) = attempt.outcome.filter(|_| self.shown.insert(attempt.id)) {
                    lines.push((attempt.id, self.line(cell, outcome, attempt.seconds)));
                }
            }
        }
        lines.sort();
        if !lines.is_empty() {
            note(lines.into_iter().map(|(_, line)| line).collect::<Vec<_>>().join("\n"));
        }

        for (errand, round) in look.errands.iter().filter(|(_, round)| self.errands.insert(*round))
        {
            let work = match errand {
                Errand::Base => "runs the base",
                Errand::Control => "runs the last good commit",
                Errand::Proof => "runs the change's tests on the base",
                Errand::Replay => "replays the guards",
            };
            note(format_args!("Round {round} {work}."));
        }

        for ((name, host), bar) in plan.hosts.iter().zip(&self.bars) {
            let cells = look.report.cells.iter().filter(|cell| cell.host == *name);
            let outcomes: Vec<_> = cells
                .map(|cell| cell.outcome)
                .filter(|outcome| *outcome != Some(Outcome::Skipped))
                .collect();
            let done = outcomes.iter().flatten().count();
            bar.set_length(outcomes.len() as u64);
            bar.set_position(done as u64);
            let hindrance = look.hindrance(name, host);
            let word = hindrance.as_ref().map(|(word, _)| *word);
            bar.set_message(look.activity(name, done == outcomes.len(), word));
            bar.tick();

            if let Some((word, remedy)) = hindrance
                && self.missed.insert((name.clone(), word))
            {
                let wait = if word == "sick" { host.max_sickness(true) } else { host.max_wait() };
                let wait = humantime::format_duration(wait);
                note(format_args!("Waiting up to {wait} for {name}, which is {word}: {remedy}."));
            }
        }
    }

    fn line(&self, cell: &Cell, outcome: Outcome, seconds: Option<f64>) -> String {
        let result = style(format!("{} {outcome:9}", mark(Some(outcome)))).for_stderr();
        let result = if outcome == Outcome::Passed { result.green() } else { result.red() };
        let time = seconds.map(|seconds| format!(" ({seconds:.1} s)")).unwrap_or_default();
        format!(
            "  {result} {:width$}  {}{time}",
            cell.host,
            prose::plain(&cell.name()),
            width = self.width
        )
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        for bar in &self.bars {
            bar.finish_and_clear();
            LIVE.remove(bar);
        }
        note("");
    }
}
