//! `muster doctor`.

mod agents;

use std::iter::successors;

use chrono::{DateTime, Utc};
use console::style;
use futures_util::{FutureExt, future::join_all};
use muster_protocol::prose::{count, plain};
use muster_runner::runtime::blocking;
use serde::Serialize;

use self::agents::Post;
use super::{Foreground, database::Local, exit::Exit};
use crate::{
    forge::github,
    model::{
        config::{Config, Schedule},
        plan::{Plan, Selection},
    },
    ops::{Error, Project, Result, ownership, preflight},
    report::{
        fleet::{Fleet, HostState, HostStatus},
        table::aligned,
    },
    store::{
        Storage, leases,
        schedules::{self, Progress},
    },
};

const FIRINGS_SHOWN: usize = 3;
/// A firing that is older than this and has no round is not merely on its way.
const OVERDUE: chrono::TimeDelta = chrono::TimeDelta::minutes(5);

#[derive(Default, Serialize)]
struct Findings {
    checks: Vec<Check>,
    schedules: Vec<Firings>,
}

#[derive(Serialize)]
struct Check {
    subject: String,
    ok: bool,
    /// What was found, and for a fault how to mend it.
    detail: String,
}

#[derive(Serialize)]
struct Firings {
    cron: String,
    timezone: &'static str,
    suite: Option<String>,
    next: Vec<DateTime<Utc>>,
}

/// A config that cannot be read ends it as it ends any command, since nothing else can be told.
pub(super) async fn run(local: &Local<'_>, foreground: &Foreground) -> Result<Exit> {
    let project = local.global.project()?;
    let config = project.config();
    let mut found = Findings::default();

    let plan = Plan::new(&config, &Selection::default())?;
    found.add("config", Ok(plan.describe()));
    found.add("secrets", secrets(&config, &plan).map_err(|error| error.brief()));
    let storage = local.storage(&project.state).await;
    let repository = repository(&project, storage.as_ref().ok()).await;
    found.add("repository", repository.map_err(|error| error.brief()));
    if let Some(settings) = &config.github {
        let checked = async { github::Client::new(settings)?.check().await };
        found.add("github", checked.await.map_err(|failure| failure.to_string()));
    }
    let browser = preflight::browser(&config, &plan, &foreground.inspector).await;
    let is_needed = plan.checks().any(|(.., check)| check.visit().is_some());
    let detail = if is_needed { "Chromium starts" } else { "no check needs one" };
    found.add("browser", browser.map(|()| detail.into()).map_err(|error| error.brief()));

    let stored = async { stored(&storage?, &config).await }.await;
    let detail = "it answers, has room, and its schema is up to date";
    found.add("database", stored.as_ref().map(|_| detail.into()).map_err(Error::brief));
    let Stored { hosts, posts, progress, clock_lead } = stored.unwrap_or_default();
    if clock_lead.abs() > OVERDUE {
        let minutes = count(clock_lead.num_minutes().abs(), "minute");
        let fault =
            format!("the database's clock, which times schedules, is {minutes} off this machine's");
        found.add("clock", Err(format!("{fault}; set both right")));
    }
    foreground.unless_interrupted()?;
    for status in &hosts {
        found.add(&format!("host {}", status.name), host(status));
    }
    let checks = join_all(posts.iter().map(|post| post.check(&config)));
    let checked = foreground.interruptible(checks.map(Ok)).await?;
    for (Post { agent, host, .. }, result) in posts.iter().zip(checked) {
        found.add(&format!("agent {agent} on {host}"), result);
    }
    for (index, schedule) in config.schedules.iter().enumerate() {
        found.add_schedule(schedule, progress.get(index).and_then(Option::as_ref));
    }

    local.global.print(&found, &found.to_text())?;
    Ok(if found.checks.iter().all(|check| check.ok) { Exit::Success } else { Exit::Failed })
}

fn secrets(config: &Config, plan: &Plan) -> Result<String> {
    preflight::secrets(config, plan)?;
    preflight::webhook(config)?;
    preflight::github(config)?;
    preflight::grader(config, plan)?;
    let variables = count(plan.secrets.len(), "variable");
    Ok(format!("{variables} named, and those that this machine needs are set"))
}

async fn repository(project: &Project, storage: Option<&Storage>) -> Result<String> {
    let project = project.snapshot().await?;
    let (tip, branch) = (project.tip()?, &project.config.project.branch);
    let (git, commit) = (project.repository.clone(), tip.clone());
    blocking(move || git.survey(&commit)).await?;
    if let Some(storage) = storage {
        ownership::check(&mut *storage.pool.acquire().await?, &project).await?;
    }
    let tip = tip.short();
    Ok(if project.repository.tips(branch)?.is_empty() {
        format!("it has no branch {branch}, so HEAD ({tip}) stands in; set `project.branch`")
    } else {
        format!("{branch} is at {tip}")
    })
}

#[derive(Default)]
struct Stored<'a> {
    hosts: Vec<HostStatus>,
    posts: Vec<Post<'a>>,
    /// Of each schedule.
    progress: Vec<Option<Progress>>,
    /// Of the database's clock over this machine's.
    clock_lead: chrono::TimeDelta,
}

async fn stored<'a>(storage: &Storage, config: &'a Config) -> Result<Stored<'a>> {
    storage.check().await?;
    let (mut db, mut progress) = (storage.pool.acquire().await?, Vec::new());
    let clock_lead = leases::now(&mut db).await? - Utc::now();
    for schedule in &config.schedules {
        progress.push(schedules::progress(&mut db, &schedule.key()).await?);
    }
    let Fleet { hosts } = Fleet::load(&mut db, config).await?;
    Ok(Stored { hosts, posts: agents::posts(&mut db, config).await?, progress, clock_lead })
}

/// An optional host that is out is no fault.
fn host(status: &HostStatus) -> Result<String, String> {
    let HostStatus { name, state, seen_at, sickness, required, .. } = status;
    status.rivalry().map_or(Ok(()), Err)?;
    let trouble = match (state, seen_at) {
        (HostState::Idle | HostState::Busy | HostState::Unknown, _) => {
            return Ok(state.as_str().into());
        }
        (HostState::Paused | HostState::Draining, _) => {
            format!("paused; `muster host resume {name}` puts it back to work")
        }
        (HostState::Sick, _) => {
            let reason = sickness.as_ref().map_or("", |sickness| &sickness.reason);
            format!("at its last job, {reason}")
        }
        (HostState::Away, Some(at)) => format!(
            "last heard from at {}; check that `muster serve` and its runner are running",
            at.format("%F %R UTC")
        ),
        (HostState::Away, None) => {
            format!("never heard from; run there what `muster host add {name}` prints")
        }
    };
    if *required { Err(trouble) } else { Ok(format!("optional, and {trouble}")) }
}

impl Findings {
    fn add(&mut self, subject: &str, result: Result<String, String>) {
        let (ok, Ok(detail) | Err(detail)) = (result.is_ok(), result);
        self.checks.push(Check { subject: subject.into(), ok, detail });
    }

    fn add_schedule(&mut self, schedule: &Schedule, progress: Option<&Progress>) {
        let now = progress.map_or_else(Utc::now, |progress| progress.now);
        let next = successors(schedule.next(now), |last| schedule.next(*last));
        let next: Vec<_> = next.take(FIRINGS_SHOWN).collect();
        let local = |at: &DateTime<Utc>| {
            at.with_timezone(&schedule.timezone).format("%a %F %R %Z").to_string()
        };
        let firings = next.iter().map(local).collect::<Vec<_>>().join(", ");
        let missed = progress.and_then(|progress| schedule.next(progress.settled_until));

        let detail = format!("{schedule} fires next on {firings}");
        let result = match (progress.and_then(|it| it.trouble.as_ref()), missed) {
            (Some(trouble), _) => Err(format!("{detail}. It is due, and has no round: {trouble}")),
            (None, Some(due)) if due + OVERDUE < now => {
                Err(format!("{detail}. It missed {}; keep `muster serve` running", local(&due)))
            }
            _ => Ok(detail),
        };
        self.add("schedule", result);
        let Schedule { cron, timezone, suite, .. } = schedule;
        let (cron, timezone, suite) = (cron.clone(), timezone.name(), suite.clone());
        self.schedules.push(Firings { cron, timezone, suite, next });
    }

    fn to_text(&self) -> String {
        let row = |Check { subject, ok, detail }: &Check| {
            let mark = if *ok { style('✓').green() } else { style('✗').red() };
            [format!("{mark} {subject}"), plain(detail)]
        };
        aligned(self.checks.iter().map(row)).join("\n") + "\n"
    }
}
