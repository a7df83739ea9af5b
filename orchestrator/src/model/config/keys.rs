//! The keys of muster.toml.
//!
//! A round stores these same types as its plan, so a key that is added needs a default.

use std::{collections::BTreeMap, time::Duration};

use indexmap::IndexMap;
use muster_protocol::template::Template;
use muster_verdict::{Labels, Rules};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_untagged::UntaggedEnumVisitor;

use super::{
    Agent, Allowance, Check, Deploy, GitHub, Grader, Host, Known, Origins, Pilot, Replay, Webhook,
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
    pub measures: Rules,
    #[serde(default)]
    pub known: Vec<Known>,
    pub pilot: Option<Pilot>,
    pub grader: Option<Grader>,
    #[serde(default)]
    pub schedules: Vec<schedule::Written>,
    pub webhook: Option<Webhook>,
    pub github: Option<GitHub>,
    pub replay: Option<Replay>,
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
    /// Names the project and its default state folder. Give each project on a machine its own.
    pub name: String,
    /// A git URL, or a path relative to this file.
    pub repo: String,
    /// The branch whose commits feed baselines.
    ///
    /// If a local repository has no such branch, `origin/BRANCH` is used, or else its `HEAD`.
    #[serde(default = "named_main")]
    pub branch: String,
    /// Patterns for more files of `[[scenarios]]`, relative to this file.
    #[serde(default)]
    pub scenarios: Vec<String>,
    /// Environment variables whose values are redacted from evidence.
    #[serde(default)]
    pub secrets: Vec<String>,
    /// The servers that a check's `url` may be on, such as `"http://127.0.0.1:3000"`.
    #[serde(default)]
    pub origins: Origins,
    /// Outside URLs, each with the file that pages get in its place, relative to this file.
    #[serde(default)]
    pub local_copies: IndexMap<String, String>,
    /// The address of `muster serve`, for links in reports, webhooks and traces.
    pub dashboard_url: Option<String>,
    /// `muster serve` prunes evidence older than this. Default: never.
    ///
    /// It prunes when it starts, and every six hours.
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "String")]
    pub keep_evidence: Option<Duration>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// Any name except `deploy`.
    pub name: String,
    /// A line for `/bin/sh`, started in the job's tree.
    pub run: Option<Template>,
    /// The text of one turn.
    pub prompt: Option<Template>,
    /// The agent that gets the prompt.
    pub agent: Option<String>,
    /// The scenario whose conversation, workspace, agent and hosts this one takes over.
    ///
    /// Several scenarios may continue the same one, and run in the order written.
    pub continues: Option<String>,
    /// Makes a task set, from a file or a pattern of folders.
    ///
    /// The path is relative to the config file that names it, and is never read from the commit
    /// under test. Only the first scenario of a chain may have cases.
    // Once the scenario is placed, this is also that of its chain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cases: Option<String>,
    /// The share of cases, 0 to 1, that each required host must pass.
    ///
    /// It does not apply to a round that runs only some of the cases.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub min_score: Option<f64>,
    /// Scenarios that must pass first: names, or `{ scenario = "x", host = "y" }`.
    ///
    /// The job's tree has what they changed in theirs, if they ran on the same machine.
    ///
    /// A name alone means the same host. A job starts when everything that its chain needs has
    /// ended, so two chains cannot need each other. A needed scenario that does not apply on a host
    /// is not waited for there. A task set may need a plain scenario, but only its own chain may
    /// need a set.
    #[serde(default)]
    #[schemars(with = "Vec<WrittenNeed>")]
    pub needs: Vec<Need>,
    /// Host names, or a table of labels to match. Default: all.
    pub hosts: Option<Selector>,
    /// A folder in the commit that the workspace starts from.
    pub workspace_from: Option<Template>,
    /// Folders of the tree that are kept from job to job, such as `"target"`.
    ///
    /// They serve its whole chain, and are shared with any other job that names them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cache: Vec<String>,
    /// A pattern for the JUnit or TAP files that it writes.
    ///
    /// The pattern is relative to where the command or agent starts, and matches only what this
    /// step wrote.
    pub report: Option<Template>,
    /// Default: `"10m"`, or `"40m"` for an `ods-portal` prompt.
    ///
    /// It applies to the command or turn, and separately to a `restart` and to each `command`
    /// check. Running out of time is a failure.
    // Once the scenario is placed, this also holds its agent's default.
    #[serde(default, with = "humantime_serde")]
    #[schemars(with = "String")]
    pub timeout: Option<Duration>,
    /// Restart the agent and reconnect before this prompt.
    ///
    /// A chain's first prompt may have it only if the agent has a `restart`. No turn reuses a
    /// connection or a process, so without a `restart` it only waits until the agent is ready.
    #[serde(default)]
    pub reload: bool,
    /// With `false`, it is reported but never affects the verdict.
    #[serde(default = "yes")]
    pub gate: bool,
    /// Whether it may fail at random. Default: `true` for prompts and task sets.
    pub noisy: Option<bool>,
    /// Run even if a prerequisite did not pass.
    ///
    /// A failure is then still a cascade.
    #[serde(default)]
    pub run_after_failure: bool,
    /// All must pass. They run only if the command or turn succeeded.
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
    /// Names, with `*` and `?` as wildcards. Prerequisites are included.
    pub scenarios: Vec<String>,
    /// Deploy even where the commit is already installed.
    #[serde(default)]
    pub redeploy: bool,
    /// Let a change qualify although an inherited failure blocks some cells.
    #[serde(default)]
    pub allow_blocked: bool,
    /// Overrides `[verdict]`.
    pub max_reruns: Option<u32>,
    /// Overrides `[verdict]`.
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

pub(super) fn yes() -> bool {
    true
}
