//! The hosts as they are now, outside of any round.

use std::time::Duration;

use chrono::{DateTime, Utc};
use muster_protocol::{JobId, RoundNumber, wire::Fault, words};
use muster_verdict::Labels;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    model::config::{Config, runner_of, variant_of},
    store::{self, Db, hosts, jobs, sick_hosts},
};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Fleet {
    pub hosts: Vec<HostStatus>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HostStatus {
    pub name: String,
    pub state: HostState,
    pub local: bool,
    pub required: bool,
    /// How long a round waits for it while it is paused. None if that ends with the required hosts.
    #[serde(skip)]
    pub awaited_for: Option<Duration>,
    /// Those that all of its variants share.
    pub labels: Labels,
    pub seen_at: Option<DateTime<Utc>>,
    /// That of its latest job.
    pub commit: Option<String>,
    /// What its latest deployment installed. Null if that did not succeed, or there has been none.
    pub deployed: Option<String>,
    /// Why its last try at a job failed, unless one has succeeded since.
    pub sickness: Option<Fault>,
    pub jobs: Vec<JobStatus>,
    /// The process and machine of the runner that last held it. Null for a local host.
    #[serde(default)]
    pub runner: Option<String>,
    /// Those of another runner that has its token, and is being refused.
    #[serde(default)]
    pub second_runner: Option<String>,
}

impl HostStatus {
    /// A clause with its remedy, if two runners have the host's token.
    pub fn rivalry(&self) -> Option<String> {
        let (holder, rival) = (self.runner.as_ref()?, self.second_runner.as_ref()?);
        Some(format!(
            "two runners have its token: {holder} holds it, and {rival} is refused; stop one, or \
             give that machine a host of its own"
        ))
    }
}

words! {
    HostState {
        Idle = "idle",
        Busy = "busy",
        Draining = "draining",
        Paused = "paused",
        Sick = "sick",
        Away = "away",
        /// One that only a newer coordinator knows.
        #[serde(other)]
        #[schemars(skip)]
        Unknown = "unknown",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JobStatus {
    pub job: JobId,
    pub round: RoundNumber,
    pub scenario: String,
    pub variant: Option<String>,
}

impl Fleet {
    pub async fn load(db: &mut Db, config: &Config) -> store::Result<Self> {
        let presences = hosts::presences(db).await?;
        let sick = sick_hosts::all(db).await?;
        let under_way = jobs::under_way(db).await?;
        let names = Vec::from_iter(config.runners().into_keys());
        let mut deployed = hosts::deployed(db, &names).await?;
        let has_required = config.hosts.values().any(|host| host.required);
        let unseen = hosts::Presence::default();

        let hosts = config.runners().into_iter().map(|(name, host)| {
            let presence = presences.iter().find(|one| one.name == name).unwrap_or(&unseen);
            let sickness = (sick.iter())
                .find(|one| runner_of(&one.host) == name && config.hosts.contains_key(&one.host));
            let jobs: Vec<JobStatus> = (under_way.iter())
                .filter(|job| runner_of(&job.host) == name)
                .map(|job| JobStatus {
                    job: job.job,
                    round: job.round,
                    scenario: job.scenario.clone(),
                    variant: variant_of(&job.host).map(Into::into),
                })
                .collect();
            let state = match (presence.is_paused, jobs.is_empty()) {
                (true, true) => HostState::Paused,
                (true, false) => HostState::Draining,
                (false, false) => HostState::Busy,
                // A local host has a runner only while some command has work for it.
                _ if !presence.is_there && !host.local => HostState::Away,
                _ if sickness.is_some() => HostState::Sick,
                _ => HostState::Idle,
            };
            let mut labels = host.labels.clone();
            for (_, variant) in config.hosts.iter().filter(|(other, _)| runner_of(other) == name) {
                labels.retain(|key, value| variant.labels.get(key) == Some(value));
            }
            HostStatus {
                required: host.required,
                awaited_for: (host.required || !has_required).then(|| host.max_wait()),
                labels,
                deployed: deployed.remove(name),
                name: name.into(),
                state,
                local: host.local,
                seen_at: presence.seen_at,
                commit: presence.commit.clone(),
                sickness: sickness.map(|one| one.fault.clone()),
                jobs,
                runner: presence.holder.clone().filter(|_| !host.local),
                second_runner: presence.rival.clone().filter(|_| !host.local),
            }
        });
        Ok(Self { hosts: hosts.collect() })
    }
}
