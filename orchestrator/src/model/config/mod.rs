//! muster.toml: read, checked and resolved before anything runs.

mod agent;
mod cases;
mod chains;
mod check;
mod check_files;
mod document;
mod github;
mod grader;
mod host;
mod included;
mod json_schema;
mod keys;
mod load;
mod local_copies;
mod mistake;
mod order;
mod origins;
mod patterns;
mod pilot;
mod replay;
mod schedule;
mod source;
mod templates;
#[cfg(test)]
pub mod tests;
mod timetable;
mod validate;
mod variants;
mod verdict;
mod webhook;

use std::{collections::BTreeMap, iter::successors, path::PathBuf};

use indexmap::{IndexMap, IndexSet};
use muster_inspector::LocalCopy;
use muster_protocol::Digest;
use muster_verdict::Rules;

pub use self::{
    agent::Agent,
    cases::{Case, archive_folder},
    chains::Placed,
    check::{Check, Visit},
    github::GitHub,
    grader::Grader,
    host::{Deploy, Host},
    json_schema::json_schema,
    keys::{Project, Scenario, Suite},
    local_copies::{MAX_BYTES as MAX_COPY_BYTES, StoredCopy},
    mistake::{Mistake, Mistakes, choose_from},
    origins::Origins,
    patterns::{file_pattern, is_same_file, web_url, wildcards},
    pilot::{Endpoint, Pilot},
    replay::Replay,
    schedule::Schedule,
    source::Place,
    templates::host_variables,
    validate::{is_name, plain_path, unproven},
    variants::{is_named, runner_of, variant_of},
    verdict::{Allowance, Known},
    webhook::{Webhook, WebhookFormat},
};

pub const FILE_NAME: &str = "muster.toml";

/// A config in which every name refers to something and nothing waits for itself.
#[derive(Debug)]
pub struct Config {
    /// The folder of the main file, which its paths are relative to.
    pub folder: PathBuf,
    pub project: Project,
    /// One that has [`variants`] stands here once for each.
    pub hosts: IndexMap<String, Host>,
    pub agents: BTreeMap<String, Agent>,
    /// Each comes after its prerequisites, and otherwise in the order written. A task set
    /// stands here once for each case, as `SET[ID]`.
    pub scenarios: IndexMap<String, Placed>,
    pub suites: BTreeMap<String, Suite>,
    pub allowance: Allowance,
    pub measures: Rules,
    pub known: Vec<Known>,
    pub pilot: Option<Pilot>,
    /// The pilot's model, if the config names no other.
    pub grader: Option<Grader>,
    /// What `project.local_copies` names.
    pub local_copies: Vec<LocalCopy>,
    pub schedules: Vec<Schedule>,
    pub webhook: Option<Webhook>,
    pub github: Option<GitHub>,
    pub replay: Option<Replay>,
    /// The main file, for mistakes that only show later.
    pub place: Place,
    written: IndexMap<String, Written>,
    included: Vec<PathBuf>,
    case_files: cases::Files,
}

/// A scenario as it was written, and where.
#[derive(Debug)]
struct Written {
    scenario: Scenario,
    place: Place,
}

impl Config {
    /// The variables whose values must not be stored.
    pub fn secrets(&self) -> Vec<String> {
        let checks = self.written.values().flat_map(|written| &written.scenario.checks);
        let mut all: IndexSet<&str> = self.project.secrets.iter().map(String::as_str).collect();
        all.extend(self.agents.values().filter_map(Agent::token_env).map(String::as_str));
        all.extend(self.pilot.iter().flat_map(Pilot::secrets));
        all.extend(self.grader.iter().filter_map(|grader| grader.token_env.as_deref()));
        all.extend(self.own_secrets());
        all.extend(checks.flat_map(Check::secrets));
        all.into_iter().map(Into::into).collect()
    }

    /// The variables that only the coordinator has a use for.
    pub fn own_secrets(&self) -> impl Iterator<Item = &str> {
        let webhook = self.webhook.iter().map(|webhook| &*webhook.url_env);
        webhook.chain(self.github.iter().flat_map(GitHub::secrets))
    }

    /// Each host once, whatever its variants.
    pub fn runners(&self) -> IndexMap<&str, &Host> {
        self.hosts.iter().map(|(name, host)| (runner_of(name), host)).collect()
    }

    /// The scenarios' names as they were written, so a set's only once.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.written.keys()
    }

    /// As it was written. The name of a case gives its set.
    pub fn scenario(&self, name: &str) -> Option<&Scenario> {
        self.written(name).map(|written| &written.scenario)
    }

    /// Whether the scenario as written has cases: its own, or those of one that it continues.
    pub fn is_set(&self, name: &str) -> bool {
        let parent = |it: &&Written| self.written.get(it.scenario.continues.as_ref()?);
        successors(self.written.get(name), parent).any(|it| it.scenario.cases.is_some())
    }

    /// The case's or check's folder that had this content when the config was read.
    pub fn archived_folder(&self, digest: Digest) -> Option<&PathBuf> {
        self.case_files.archives.get(&digest)
    }

    /// Whether the scenario's failure fails a round. That of a deployment does.
    pub fn gates(&self, scenario: &str) -> bool {
        self.scenario(scenario).is_none_or(|scenario| scenario.gate)
    }

    /// The host that has this alias.
    pub fn host_called(&self, alias: &str) -> Option<&str> {
        let has_alias = |host: &Host| host.aliases.iter().any(|known| known == alias);
        self.hosts.iter().find(|(_, host)| has_alias(host)).map(|(name, _)| &**name)
    }

    /// Where a scenario is written, or else the main file.
    pub fn place_of(&self, scenario: &str) -> &Place {
        self.written(scenario).map_or(&self.place, |written| &written.place)
    }

    fn written(&self, name: &str) -> Option<&Written> {
        self.written.get(self.scenarios.get(name).map_or(name, Placed::name))
    }
}
