//! What an attempt leaves behind. Content is in blobs; this is the index to them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    time::Duration,
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Digest, changes::Changes, environment::Environment, measure::Measures, template::Template,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The command, or the agent's turn.
    pub action: Execution,
    /// The agent's answer, unless it was empty.
    #[serde(default)]
    pub reply: Option<Digest>,
    #[serde(default)]
    pub log: Option<Log>,
    /// This and the next three are keyed by the entries of [`crate::job::Collect`], as they were sent.
    #[serde(default)]
    pub sites: BTreeMap<Template, Site>,
    #[serde(default)]
    pub files: BTreeMap<Template, Vec<File>>,
    #[serde(default)]
    pub commands: BTreeMap<Template, Execution>,
    /// The test reports of those commands that have a pattern for them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub command_reports: BTreeMap<Template, Vec<File>>,
    /// The test reports that the step wrote. With none, it wrote none.
    #[serde(default)]
    pub reports: Vec<File>,
    /// Of the whole job so far, if it was asked to keep them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
    /// The policy of the live guard, if the turn ran under Muster's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<serde_json::Value>,
    /// Those that its commands wrote down.
    #[serde(default, skip_serializing_if = "Measures::is_empty")]
    pub measures: Measures,
    /// Present if the action asked a model through the tap, or tried to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tapped: Option<Tapped>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
}

impl Evidence {
    /// Every blob that must be stored before this evidence is.
    pub fn blobs(&self) -> BTreeSet<Digest> {
        let executions = self.commands.values().chain([&self.action]);
        let files = self.files.values().chain(self.command_reports.values()).flatten();
        let subagents = self.log.iter().flat_map(Log::subagents);
        (executions.filter_map(|execution| execution.output))
            .chain(self.reply)
            .chain(self.log.as_ref().and_then(Log::content))
            .chain(self.sites.values().filter_map(Site::snapshot))
            .chain(self.changes.iter().flat_map(Changes::blobs))
            .chain(subagents.map(|subagent| subagent.content))
            .chain(files.chain(&self.reports).filter_map(|file| file.content))
            .collect()
    }
}

/// Something that ran on the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    pub ending: Ending,
    /// That of a command which exited with another than 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
    #[serde(with = "humantime_serde")]
    pub duration: Duration,
    /// What it printed, unless that was nothing. For a command agent, its standard error.
    #[serde(default)]
    pub output: Option<Digest>,
}

/// A `reason` is a clause that can follow a colon, such as "the command exited with status 2".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Completed,
    /// The product's fault: a non-zero exit, a timeout, a turn with no answer.
    Failed { reason: String },
    /// The host's fault: a program that cannot start, a gateway or model server that is down.
    Error { reason: String },
}

/// What the tap saw during an action. If the server failed it, its [`Ending`] is an error already.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tapped {
    /// Only those that it could tell.
    pub measures: Measures,
    /// The place at which most was lost to the server's cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub divergence: Option<Divergence>,
    /// The server's words, if it refused the last request for what that held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
}

/// Where a request first parts from the one before it, other than by adding to it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Divergence {
    /// Such as "the system prompt", "the list of tools" or "message 3".
    pub part: String,
    /// Counted from 1 in that part.
    pub character: usize,
    /// One short line of the request around there.
    pub excerpt: String,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { part, character, excerpt } = self;
        write!(f, "{part} differs from character {character}: `{excerpt}`")
    }
}

/// The session log of an agent that keeps one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Log {
    Collected {
        /// The whole conversation so far.
        content: Digest,
        /// How many turns it held before this attempt's prompt.
        earlier_turns: usize,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        subagents: Vec<SubagentLog>,
    },
    Missing {
        reason: String,
    },
}

impl Log {
    pub fn content(&self) -> Option<Digest> {
        match self {
            Self::Collected { content, .. } => Some(*content),
            Self::Missing { .. } => None,
        }
    }

    pub fn subagents(&self) -> &[SubagentLog] {
        match self {
            Self::Collected { subagents, .. } => subagents,
            Self::Missing { .. } => &[],
        }
    }
}

/// The log of a subagent that was at work during the turn, where that is a file of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SubagentLog {
    pub name: String,
    pub content: Digest,
    /// How many turns it held before this attempt's prompt.
    pub earlier_turns: usize,
}

impl SubagentLog {
    pub const MAX_PER_TURN: usize = 128;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Site {
    Collected {
        folder: String,
        snapshot: Digest,
    },
    /// The job left no such site, or one beyond the limits of a snapshot.
    Missing {
        reason: String,
    },
}

impl Site {
    pub fn snapshot(&self) -> Option<Digest> {
        match self {
            Self::Collected { snapshot, .. } => Some(*snapshot),
            Self::Missing { .. } => None,
        }
    }
}

/// A file that the job created or changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct File {
    /// Relative to the workspace, or for a report to where the action started.
    pub path: String,
    /// Absent for a file past one of the limits below.
    pub content: Option<Digest>,
}

impl File {
    pub const MAX_BYTES: u64 = 4 << 20;
    /// How many of a pattern's matches are sent with content. One more is listed without, so
    /// that the coordinator knows when it has not seen them all.
    pub const MAX_PER_PATTERN: usize = 128;

    /// The most bytes in all of a step's reports together.
    pub const MAX_REPORT_BYTES: u64 = 256 << 20;
    /// As [`Self::MAX_PER_PATTERN`], for reports. Some tools write one for each class of tests.
    pub const MAX_REPORTS: usize = 4096;
}
