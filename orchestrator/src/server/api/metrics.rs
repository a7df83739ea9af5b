//! `/metrics`. All of it is read from the database, so every coordinator gives the same.

use std::{collections::BTreeSet, sync::atomic::AtomicU64};

use axum::{extract::State, http::header, response::IntoResponse};
use chrono::{DateTime, Utc};
use muster_protocol::{Class, Verdict};
use prometheus_client::{
    encoding::prometheus_text,
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

use super::{Answer, App};
use crate::{
    model::{config::Schedule, measures::Totals},
    report::fleet::{Fleet, HostState},
    store::{
        gauges::{self, Backlog, LatestRound, OpenJobs},
        totals,
    },
};

const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub async fn scrape(app: State<App>) -> Answer<impl IntoResponse> {
    let config = app.config()?;
    let schedules: Vec<String> = config.schedules.iter().map(Schedule::key).collect();
    let suites: Vec<&str> = config.suites.keys().map(String::as_str).chain([""]).collect();

    let mut db = app.coordinator.db().await?;
    let fleet = Fleet::load(&mut db, &config).await?;
    let mut metrics = Metrics(Registry::with_prefix("muster"));
    metrics.add_hosts(&fleet);
    metrics.add_jobs(&fleet, &gauges::open_jobs(&mut db).await?);
    metrics.add_backlog(&gauges::backlog(&mut db, &schedules).await?);
    let latest_rounds = gauges::latest_rounds(&mut db, &suites).await?;
    metrics.add_branch(&latest_rounds);
    let mut costs = Vec::new();
    for latest in &latest_rounds {
        costs.push((&*latest.suite, totals::get(&mut db, latest.round).await?));
    }
    metrics.add_costs(&costs);

    let mut text = String::new();
    prometheus_text::encode(&mut text, &metrics.0).expect("a string takes any text");
    Ok(([(header::CONTENT_TYPE, CONTENT_TYPE)], text))
}

/// Each value of a state has a series even at zero, so that an alert need not ask what is absent.
struct Metrics(Registry);

impl Metrics {
    fn add_hosts(&mut self, fleet: &Fleet) {
        use HostState::{Away, Busy, Draining, Idle, Paused, Sick};
        let states = self.family("host_state", "1 for the state that the host is in");
        let seen =
            self.family("host_last_seen_timestamp_seconds", "When its runner was last heard from");
        for host in &fleet.hosts {
            for state in [Idle, Busy, Draining, Paused, Sick, Away] {
                let labels = [("host", &*host.name), ("state", state.as_str())];
                states.set(&labels, (host.state == state).into());
            }
            if let Some(time) = host.seen_at {
                seen.set(&[("host", &host.name)], timestamp(time));
            }
        }
    }

    /// A host that has left the config stays while it has jobs.
    fn add_jobs(&mut self, fleet: &Fleet, open: &[OpenJobs]) {
        let counts = self.family("jobs", "Jobs that have not ended");
        let ages = self.family("oldest_job_age_seconds", "How long a job has been in its state");
        let configured = fleet.hosts.iter().map(|host| &host.name);
        for host in configured.chain(open.iter().map(|jobs| &jobs.runner)).collect::<BTreeSet<_>>()
        {
            for (state, running) in [("queued", false), ("running", true)] {
                let labels = [("host", &**host), ("state", state)];
                let jobs = open.iter().find(|it| it.runner == *host && it.are_running == running);
                counts.set(&labels, jobs.map_or(0.0, |jobs| jobs.count as f64));
                ages.set(&labels, jobs.map_or(0.0, |jobs| jobs.oldest_seconds.max(0.0)));
            }
        }
    }

    fn add_backlog(&mut self, backlog: &Backlog) {
        let rounds = self.family("rounds", "Rounds that have not ended");
        rounds.set(&[("state", "queued")], backlog.queued_rounds as f64);
        rounds.set(&[("state", "running")], backlog.running_rounds as f64);
        for (name, help, count) in [
            ("ungraded_attempts", "Attempts that wait for a grade", backlog.ungraded_attempts),
            ("stuck_schedules", "Schedules that cannot start a round", backlog.stuck_schedules),
            (
                "unsent_webhooks",
                "Changes of verdict that the webhook lacks",
                backlog.unsent_notices,
            ),
            ("unsent_traces", "Ended rounds that the collector lacks", backlog.unsent_traces),
        ] {
            let gauge: Gauge = Gauge::default();
            gauge.set(count);
            self.0.register(name, help, gauge);
        }
    }

    fn add_branch(&mut self, latest_rounds: &[LatestRound]) {
        use Class::{Cheaper, Costlier, Drift, Failing, Flaky, Host, Known, Regression, Undecided};
        let rounds = self.family("branch_round", "The suite's latest round at the branch's tip");
        let durations = self.family("branch_round_duration_seconds", "How long that round took");
        let verdicts = self.family("branch_verdict", "1 for the verdict of that round");
        let ends = self.family("branch_verdict_timestamp_seconds", "When that round ended");
        let findings = self.family("branch_findings", "The findings of that round");
        for standing in latest_rounds {
            let suite = ("suite", &*standing.suite);
            rounds.set(&[suite], standing.round.0 as f64);
            durations.set(&[suite], (standing.ended_at - standing.created_at).as_seconds_f64());
            ends.set(&[suite], timestamp(standing.ended_at));
            for verdict in [Verdict::Qualified, Verdict::Failed, Verdict::Inconclusive] {
                let labels = [suite, ("verdict", verdict.as_str())];
                verdicts.set(&labels, (standing.verdict == verdict).into());
            }
            for class in
                [Regression, Failing, Drift, Flaky, Known, Undecided, Host, Costlier, Cheaper]
                    .map(Class::as_str)
            {
                let count = standing.classes.iter().filter(|found| *found == class).count();
                findings.set(&[suite, ("class", class)], count as f64);
            }
        }
    }

    /// Each with its suite.
    fn add_costs(&mut self, rounds: &[(&str, Totals)]) {
        let by_host =
            self.family("branch_host_measure", "That round's total of a measure on a host");
        let by_scenario = self.family("branch_scenario_measure", "The same in a scenario or set");
        for (suite, Totals { hosts, scenarios, .. }) in rounds {
            for (gauges, label, parts) in
                [(&by_host, "host", hosts), (&by_scenario, "scenario", scenarios)]
            {
                for (name, totals) in parts {
                    for (measure, &value) in totals {
                        gauges.set(&[("suite", suite), (label, name), ("measure", measure)], value);
                    }
                }
            }
        }
    }

    fn family(&mut self, name: &str, help: &str) -> Gauges {
        let family = Family::default();
        self.0.register(name, help, family.clone());
        Gauges(family)
    }
}

struct Gauges(Family<Vec<(&'static str, String)>, Gauge<f64, AtomicU64>>);

impl Gauges {
    fn set(&self, labels: &[(&'static str, &str)], value: f64) {
        let labels = labels.iter().map(|&(name, value)| (name, value.to_owned())).collect();
        self.0.get_or_create(&labels).set(value);
    }
}

fn timestamp(time: DateTime<Utc>) -> f64 {
    time.timestamp_millis() as f64 / 1000.0
}
