//! The keys of muster.toml.
//!
//! A round stores these same types as its plan, so a key that is added needs a default.

use std::{collections::BTreeMap, time::Duration};

use indexmap::IndexMap;
use muster_protocol::template::Template;
use muster_verdict::Labels;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_untagged::UntaggedEnumVisitor;

use super::{
    Agent, Allowance, Check, Deploy, GitHub, Host, Known, Origins, Pilot, Replay, Webhook,
    json_schema::WrittenNeed, patterns::name_matches, schedule, variants::is_named,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MainFile {
    pub project: Project,
    #[serde(default)]
    pub hosts: IndexMap<String, Host>,
    #[serde(default)]
    pub deploy: Deploy,
    #[serde(default)]
    pub agents: BTreeMap<String, Agent>,
    #[serde(default)]
    pub scenarios: Vec<Scenario>,
    #[serde(default)]
    pub suites: BTreeMap<String, Suite>,
    #[serde(default)]
    pub verdict: Allowance,
    #[serde(default)]
    pub known: Vec<Known>,
    pub pilot: Option<Pilot>,
    #[serde(default)]
    pub schedules: Vec<schedule::Written>,
    pub webhook: Option<Webhook>,
    pub github: Option<GitHub>,
    pub replay: Option<Replay>,
}

impl MainFile {
    pub fn has_host(&self, name: &str) -> bool {
        self.hosts.keys().any(|host| is_named(host, name))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ScenarioFile {
    #[serde(default)]
    pub scenarios: Vec<Scenario>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub name: String,
    pub repo: String,
    #[serde(default = "named_main")]
    pub branch: String,
    #[serde(default)]
    pub scenarios: Vec<String>,
    /// Environment variables whose values are kept out of evidence.
    #[serde(default)]
    pub secrets: Vec<String>,
    #[serde(default)]
    pub origins: Origins,
    /// Where people reach `muster serve`, for links.
    pub dashboard_url: Option<String>,
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "String")]
    pub keep_evidence: Option<Duration>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    pub name: String,
    pub run: Option<Template>,
    pub prompt: Option<Template>,
    pub agent: Option<String>,
    pub continues: Option<String>,
    /// A file or a pattern of folders. Once the scenario is placed, this is also that of its chain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cases: Option<String>,
    /// The share of its cases that must pass on each required host.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub min_score: Option<f64>,
    #[serde(default)]
    #[schemars(with = "Vec<WrittenNeed>")]
    pub needs: Vec<Need>,
    pub hosts: Option<Selector>,
    pub workspace_from: Option<Template>,
    pub report: Option<Template>,
    /// Once the scenario is placed, this also holds its agent's default.
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Option<Duration>,
    #[serde(default)]
    pub reload: bool,
    #[serde(default = "yes")]
    pub gate: bool,
    pub noisy: Option<bool>,
    #[serde(default)]
    pub run_after_failure: bool,
    #[serde(default)]
    pub checks: Vec<Check>,
}

impl Scenario {
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_mins(10))
    }

    /// Whether it may fail at random. Unless the config says, only an agent or a set does.
    pub fn is_noisy(&self) -> bool {
        self.noisy.unwrap_or(self.prompt.is_some() || self.cases.is_some())
    }

    /// What it continues and what it needs, as (scenario, host), when it runs on `host`.
    pub fn prerequisites<'a>(&'a self, host: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let needs = self
            .needs
            .iter()
            .map(move |need| (&*need.scenario, need.host.as_deref().unwrap_or(host)));
        self.continues.iter().map(move |parent| (parent.as_str(), host)).chain(needs)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Need {
    pub scenario: String,
    /// With none, the host on which the needing scenario runs.
    pub host: Option<String>,
}

impl<'de> Deserialize<'de> for Need {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Table {
            scenario: String,
            host: Option<String>,
        }
        UntaggedEnumVisitor::new()
            .expecting("a scenario's name, or a table with `scenario` and `host`")
            .string(|name| Ok(Self { scenario: name.to_owned(), host: None }))
            .map(|table| {
                table.deserialize().map(|Table { scenario, host }| Self { scenario, host })
            })
            .deserialize(deserializer)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Selector {
    Names(Vec<String>),
    Labels(Labels),
}

impl Selector {
    pub(super) fn matches(&self, name: &str, host: &Host) -> bool {
        match self {
            Self::Names(names) => names.iter().any(|listed| is_named(name, listed)),
            Self::Labels(labels) => {
                labels.iter().all(|(label, value)| host.labels.get(label) == Some(value))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Selector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        UntaggedEnumVisitor::new()
            .expecting("a list of host names, or a table of labels")
            .seq(|names| names.deserialize().map(Self::Names))
            .map(|labels| labels.deserialize().map(Self::Labels))
            .deserialize(deserializer)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// Names, in which `*` and `?` are wildcards.
    pub scenarios: Vec<String>,
    #[serde(default)]
    pub redeploy: bool,
    #[serde(default)]
    pub allow_blocked: bool,
    pub max_reruns: Option<u32>,
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "String")]
    pub max_rerun_time: Option<Duration>,
}

impl Suite {
    pub fn includes(&self, scenario: &str) -> bool {
        self.scenarios.iter().any(|pattern| name_matches(pattern, scenario))
    }
}

pub(super) fn named_main() -> String {
    "main".to_owned()
}

fn yes() -> bool {
    true
}
