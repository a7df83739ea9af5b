//! A round's plan: the part of the config that it runs, frozen when the round is created.

pub mod change;
pub mod compare;
mod editions;
mod planner;
mod selection;
mod steps;
#[cfg(test)]
mod tests;
mod view;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    num::NonZeroU32,
    sync::OnceLock,
};

use indexmap::{IndexMap, map::serde_seq};
use muster_protocol::{Digest, RoundNumber, job::CommandCheck, prose, wire};
use muster_verdict::{Labels, Rules};
use serde::{Deserialize, Serialize};

use super::config::{
    Agent, Allowance, Check, Grader, Host, Known, Origins, Pilot, Placed, StoredCopy, Webhook,
    is_named, runner_of,
};

pub use self::{
    selection::Selection,
    steps::{JobContext, Tried},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub selection: Selection,
    // Stored as lists, because jsonb does not keep the order of keys.
    #[serde(with = "serde_seq")]
    pub hosts: IndexMap<String, Host>,
    /// Each comes after its prerequisites. A task set stands here once for each case.
    #[serde(with = "serde_seq")]
    pub scenarios: IndexMap<String, Placed>,
    /// By scenario, the round's hosts on which it does not apply.
    pub skipped: BTreeMap<String, Vec<String>>,
    pub agents: BTreeMap<String, Agent>,
    pub secrets: Vec<String>,
    /// Variables of the coordinator's that the jobs of local hosts must not inherit.
    pub withheld: Vec<String>,
    pub origins: Origins,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub local_copies: Vec<StoredCopy>,
    pub pilot: Option<Pilot>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grader: Option<Grader>,
    pub webhook: Option<Webhook>,
    pub dashboard_url: Option<String>,
    pub redeploy: bool,
    pub allow_blocked: bool,
    pub left_out: LeftOut,
    /// Set if the commit is a change merged with its base.
    pub change: Option<change::Change>,
    /// Set if the round compares hosts or variants.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compare: Option<compare::CompareTerms>,
    /// Whether the commit has code from a fork.
    #[serde(default)]
    pub from_fork: bool,
    /// Set if the one scenario is a replay through this guard file.
    replayed_guard: Option<String>,
    /// How many times each chain runs before any rerun.
    pub repeat: NonZeroU32,
    pub allowance: Allowance,
    #[serde(default, skip_serializing_if = "Rules::is_empty")]
    pub measures: Rules,
    /// Those that had not expired when the round was planned.
    pub known: Vec<Known>,
    /// Of each scenario as it was run, which a regrade leaves alone so that it keeps its baseline.
    definitions: HashMap<String, Digest>,
    #[serde(skip)]
    index: OnceLock<Index>,
}

/// What the config has and the round does not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LeftOut {
    /// By their written names. A set is here only if all of its cases were left out.
    pub scenarios: Vec<String>,
    pub hosts: Vec<(String, Labels)>,
}

/// Worked out once, so that the cost of one job does not grow with the round.
#[derive(Clone, Debug, Default)]
struct Index {
    /// Positions in [`Plan::scenarios`] by chain.
    chains: HashMap<String, Vec<usize>>,
    /// The same by the name as it was written.
    written: IndexMap<String, Vec<usize>>,
    needs_across_hosts: bool,
    /// The cells whose changes to their trees another job gets, each as its position and its host.
    needed: OnceLock<HashSet<(usize, String)>>,
}

/// A chain on a host: what a job is one run of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Work<'a> {
    pub chain: &'a str,
    pub host: &'a str,
}

impl Plan {
    /// Each chain on each host, in the order in which they should be handed out.
    pub fn work(&self) -> impl Iterator<Item = Work<'_>> {
        let roots = self.scenarios.values().filter(|placed| placed.scenario.continues.is_none());
        roots.flat_map(|root| root.hosts.iter().map(|host| Work { chain: &root.chain, host }))
    }

    /// All of its first jobs. A comparison repeats only what it compares, and not what that needs.
    pub fn repeated_work(&self) -> impl Iterator<Item = Work<'_>> {
        let compared =
            self.compare.as_ref().and_then(|it| self.compared_chains(&it.contenders).ok());
        let compared = compared.map(HashSet::<&str>::from_iter);
        let again =
            self.work().filter(|work| compared.as_ref().is_none_or(|it| it.contains(work.chain)));
        self.work().chain(Vec::from_iter(again).repeat(self.repeat.get() as usize - 1))
    }

    /// Each as its scenario and its host.
    pub fn cells(&self) -> impl Iterator<Item = (&str, &str)> {
        (self.scenarios.iter())
            .flat_map(|(name, placed)| placed.hosts.iter().map(move |host| (&**name, &**host)))
    }

    /// Each scenario as it was written: a plain one itself, and a set by its first case.
    pub fn written(&self) -> impl Iterator<Item = &Placed> {
        self.index().written.values().map(|positions| &self.scenarios[positions[0]])
    }

    /// There are none unless `set` names a task set.
    pub fn cases_of<'a>(&'a self, set: &str) -> impl Iterator<Item = &'a Placed> + use<'a> {
        let positions = self.index().written.get(set).into_iter().flatten();
        positions.map(|&index| &self.scenarios[index]).filter(|placed| placed.case.is_some())
    }

    /// The name of a case's set. Any other name stays as it is.
    pub fn written_name<'a>(&'a self, scenario: &'a str) -> &'a str {
        self.scenarios.get(scenario).map_or(scenario, Placed::name)
    }

    /// Whether only some cases of the set were asked for, by their ids or by their names.
    pub fn is_narrowed(&self, set: &str) -> bool {
        let named = self.selection.scenarios.iter().filter_map(|name| self.scenarios.get(name));
        let chains: HashSet<_> = named.map(|placed| &placed.chain).collect();
        let mut cases = self.scenarios.values().filter(|placed| placed.name() == set);
        !self.selection.cases.is_empty() || cases.all(|case| chains.contains(&case.chain))
    }

    /// Whether nothing of the config was left out.
    pub fn is_whole(&self) -> bool {
        self.left_out.scenarios.is_empty()
            && self.left_out.hosts.is_empty()
            && self.selection.cases.is_empty()
    }

    /// The id of the case that this scenario is, if it is one.
    pub fn case_id(&self, scenario: &str) -> Option<&str> {
        Some(&self.scenarios.get(scenario)?.case.as_ref()?.id)
    }

    /// The blob that the jobs of a case's chain start with.
    pub fn workspace_of(&self, chain: &str) -> Option<Digest> {
        self.scenarios.get(chain)?.case.as_ref()?.workspace
    }

    /// The blobs of its cases' workspaces and its checks' files.
    pub fn archives(&self) -> BTreeSet<Digest> {
        let workspaces = self.scenarios.values().filter_map(|it| it.case.as_ref()?.workspace);
        let files = self.scenarios.values().flat_map(|it| it.check_files.values().flatten());
        workspaces.chain(files.copied()).collect()
    }

    /// The scenarios of a job, in the order in which they run.
    pub fn steps<'a>(&'a self, work: Work<'a>) -> impl Iterator<Item = &'a Placed> {
        let members = self.index().chains.get(work.chain).into_iter().flatten();
        members.map(|&index| &self.scenarios[index]).filter(move |placed| placed.runs_on(work.host))
    }

    /// The cells that must pass before `placed` runs on `host`. A needed scenario that does not
    /// apply on that host holds nothing up.
    pub fn prerequisites<'a>(
        &'a self,
        placed: &'a Placed,
        host: &'a str,
    ) -> impl Iterator<Item = (&'a Placed, &'a str)> {
        placed.scenario.prerequisites(host).filter_map(|(name, host)| {
            let needed = self.scenarios.get(name)?;
            needed.runs_on(host).then_some((needed, host))
        })
    }

    /// The other work that must have ended before `work` starts.
    pub fn awaited_by<'a>(&'a self, work: Work<'a>) -> BTreeSet<Work<'a>> {
        self.steps(work)
            .flat_map(|placed| self.prerequisites(placed, work.host))
            .map(|(needed, host)| Work { chain: &needed.chain, host })
            .filter(|other| *other != work)
            .collect()
    }

    /// The config's reason for accepting this failure, if it has one.
    pub fn excuse(&self, scenario: &str, host: &str, signature: &str) -> Option<String> {
        let scenario = self.written_name(scenario);
        let Known { reason, link, .. } = self.known.iter().find(|known| {
            (known.scenario == scenario && known.signature == signature)
                && (known.hosts.is_empty() || known.hosts.iter().any(|name| is_named(host, name)))
        })?;
        Some(link.as_ref().map_or(reason.clone(), |link| format!("{reason} ({link})")))
    }

    /// What a runner must have beyond the protocol's first release to do `work` rightly, as the
    /// feature's name and in words.
    pub fn features_for(&self, work: Work) -> Vec<(&'static str, &'static str)> {
        let is_case = self.steps(work).any(|placed| placed.case.is_some());
        let has_new_keys = self.steps(work).any(|placed| {
            let agent = placed.agent.as_ref().and_then(|name| self.agents.get(name));
            placed.command_checks().any(|check| !check.is_plain())
                || agent.is_some_and(Agent::has_settings)
        });
        let has_tap = self.agent_of(work).and_then(Agent::tap).is_some();
        let mut checks = self.steps(work).flat_map(|placed| &placed.scenario.checks);
        let reads_changes = checks.any(|check| match check {
            Check::Command { run, error_status, .. } => {
                error_status.is_some() || CommandCheck::reads_reply(run)
            }
            check => matches!(check, Check::Rubric { .. }),
        });
        let only_answers = self.agent_of(work).is_some_and(Agent::only_answers);
        let features = [
            (is_case, wire::FEATURE_CASES, "task sets"),
            (
                has_new_keys,
                wire::FEATURE_ISOLATION,
                "a check's `files` or `report`, or for an agent's settings",
            ),
            (has_tap, wire::FEATURE_MEASURES, "the tap"),
            (reads_changes, wire::FEATURE_CHANGES, "a rubric, `error_status` or `MUSTER_REPLY`"),
            (only_answers, wire::FEATURE_ANSWERS, "`tools = false`"),
        ];
        features.into_iter().filter(|it| it.0).map(|(_, feature, words)| (feature, words)).collect()
    }

    /// Whether anyone could want what `work` changes in its workspace. Plain commands are spared that.
    pub fn keeps_changes(&self, work: Work) -> bool {
        self.steps(work).any(|Placed { scenario, .. }| {
            scenario.prompt.is_some()
                || scenario.checks.iter().any(|check| matches!(check, Check::Rubric { .. }))
        })
    }

    /// The agent that the prompts of `work` go to.
    pub fn agent_of(&self, work: Work) -> Option<&Agent> {
        self.agents.get(self.steps(work).find_map(|placed| placed.agent.as_deref())?)
    }

    /// Whether the host may not run this round's commit.
    pub fn bars(&self, host: &Host) -> bool {
        self.from_fork && host.local && !host.allow_forks
    }

    /// The variants that take turns with `host`, itself included.
    pub fn siblings<'a>(&'a self, host: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let runner = runner_of(host).to_owned();
        self.hosts.keys().map(String::as_str).filter(move |other| runner_of(other) == runner)
    }

    pub fn needs_across_hosts(&self) -> bool {
        self.index().needs_across_hosts
    }

    /// Each with its scenario's written name, and its position among that scenario's checks.
    pub fn checks(&self) -> impl Iterator<Item = (&str, usize, &Check)> {
        self.written().flat_map(|placed| {
            let checks = placed.scenario.checks.iter().enumerate();
            checks.map(move |(index, check)| (placed.name(), index, check))
        })
    }

    pub fn link_to(&self, round: RoundNumber) -> Option<String> {
        Some(round_url(self.dashboard_url.as_ref()?, round))
    }

    /// Such as "3 scenarios on 6 hosts", or "3 scenarios (80 cases) on 6 hosts".
    pub fn describe(&self) -> String {
        let mut scenarios = prose::count(self.written().count(), "scenario");
        let starts = self.scenarios.values().filter(|placed| placed.scenario.continues.is_none());
        if let cases @ 1.. = starts.filter(|placed| placed.case.is_some()).count() {
            scenarios += &format!(" ({})", prose::count(cases, "case"));
        }
        let runners: BTreeSet<&str> = self.hosts.keys().map(|host| runner_of(host)).collect();
        format!("{scenarios} on {}", prose::count(runners.len(), "host"))
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            for (position, placed) in self.scenarios.values().enumerate() {
                let Placed { chain, scenario, .. } = placed;
                index.written.entry(placed.name().to_owned()).or_default().push(position);
                index.chains.entry(chain.clone()).or_default().push(position);
                index.needs_across_hosts |= scenario.needs.iter().any(|need| need.host.is_some());
            }
            index
        })
    }
}

pub fn round_url(dashboard: &str, round: RoundNumber) -> String {
    format!("{}/rounds/{round}", dashboard.trim_end_matches('/'))
}
