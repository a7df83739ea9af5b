//! What a runner is asked to do.
//!
//! Templates arrive unrendered, because only the runner knows the values of `tree` and
//! `workspace`. A path may start with `~/`, the home folder of the runner's user.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Commit, Digest, JobId, RoundNumber,
    template::{Template, Variables},
};

/// One run of one chain on one host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub lease: Lease,
    pub round: RoundNumber,
    /// When the round was created, in microseconds. After a restore, its number may come again.
    #[serde(default)]
    pub round_created: i64,
    /// What the jobs of earlier rounds left for others is of no more use.
    #[serde(default)]
    pub oldest_open_round: Option<RoundNumber>,
    pub commit: Commit,
    /// The blob that holds the commit's tree as a tar archive.
    pub tree: Digest,
    #[serde(default)]
    pub view: View,
    /// How many jobs the host may run at once.
    pub slots: u32,
    /// How many bytes must be free in the state folder.
    #[serde(default)]
    pub min_free_disk: u64,
    pub lock: Option<Lock>,
    pub deploy: Option<Deploy>,
    /// A shell line that sets the host up for the job's variant, after the deployment.
    pub activate: Option<Template>,
    /// A shell line that must succeed, after the activation and before the first step.
    pub health: Option<Template>,
    /// The folder where the chain's agent writes. With none, the job gets an empty one.
    pub workspace: Option<Template>,
    /// Whether that agent outlives jobs, so that `tree` in its paths is the host's and not a job's.
    #[serde(default)]
    pub agent_is_server: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tap: Option<Tap>,
    /// A folder of the tree whose content the workspace starts with.
    pub workspace_from: Option<Template>,
    /// The blob of a tar archive whose content the workspace starts with, over that of the folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace_archive: Option<Digest>,
    /// Whether each step's evidence has what the job has changed in the workspace.
    #[serde(default)]
    pub keeps_changes: bool,
    /// Whether someone is following its output, who should get all of it however brief the job.
    #[serde(default)]
    pub is_followed: bool,
    /// Variables, in the runner's environment, whose values are redacted from all evidence.
    #[serde(default)]
    pub secrets: Vec<String>,
    /// Variables, in the runner's environment, that the job's commands do not get.
    #[serde(default)]
    pub withheld: Vec<String>,
    /// Later steps come one at a time, each in answer to the evidence of the one before.
    pub first_step: Step,
}

/// How a job's tree differs from the commit as it is deployed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    /// What the steps that it needs changed in their trees, in the order in which to apply it.
    pub needs: Vec<Leftovers>,
    /// Folders that stay as the last job that named them left them. None is inside another.
    pub cache: Vec<String>,
    /// Folders that hold its checks' own files, and that only those checks may see. A part of a
    /// path may be `*`.
    pub hidden: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Leftovers {
    pub scenario: String,
    /// The step's [`Step::leaves`].
    pub name: Digest,
    /// A step that did not pass may have ended before it left anything.
    pub has_passed: bool,
}

/// The runner's pass-through between the job's agent and its model server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tap {
    pub upstream: Template,
    /// A loopback address and port, for an agent that outlives jobs. With none, any free port.
    pub address: Option<Template>,
}

/// The right to work on a job. It lapses unless heartbeats renew it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    pub job: JobId,
    pub token: Uuid,
    #[serde(with = "humantime_serde")]
    pub period: Duration,
}

/// A file that the host's owner locks too, with `flock`, to have the machine alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    pub file: Template,
    #[serde(with = "humantime_serde")]
    pub max_wait: Duration,
}

/// How to put the commit on the host. Its shell lines start in the host's tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deploy {
    pub run: Template,
    /// Its output must name the commit.
    pub verify: Option<Template>,
    /// Undoes this deployment, before the host's next one.
    pub teardown: Option<Template>,
    /// Deploy once in this round even if the host already has the commit.
    pub again: bool,
    #[serde(with = "humantime_serde")]
    pub timeout: Duration,
}

/// One scenario's part in a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub scenario: String,
    /// For every template of the step. The first step's also serve the job's own templates.
    pub variables: Variables,
    #[serde(default)]
    pub reload: Option<Reload>,
    pub action: Action,
    /// For the action, and separately for a restart and for each command in `collect`.
    #[serde(with = "humantime_serde")]
    pub timeout: Duration,
    pub collect: Collect,
    /// The name under which to keep what it changes in its tree, if other jobs need it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leaves: Option<Digest>,
    /// Whether its chain has no later step on this host.
    #[serde(default)]
    pub is_last: bool,
}

/// A break in the conversation before a turn, which goes ahead once the agent answers again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reload {
    /// A shell line, started in the host's tree. What it starts in the background lives on.
    pub restart: Option<Template>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Action {
    /// A shell line, started in the job's tree.
    Run { line: Template },
    /// One turn of an agent that is a program.
    Command(CommandTurn),
    /// One turn of an OpenClaw agent, through its gateway.
    Openclaw(OpenclawTurn),
    /// One turn of the agent behind an ODS Portal, through the dashboard's API.
    OdsPortal(PortalTurn),
    /// One turn of a bare model, for which the runner is the agent.
    Model(ModelTurn),
    /// The tree's corpus through this guard file of its base and of its head. See [`crate::replay`].
    Replay { guard: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CommandTurn {
    pub prompt: Template,
    /// Started in the workspace. If no argument holds `{{ prompt }}`, it goes to standard input.
    pub command: Vec<Template>,
    /// A pattern for the session log, relative to the workspace unless it is absolute.
    pub logs: Option<Template>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, Template>,
    /// By their paths in the job's scratch folder, where they are written before the turn.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub scratch: BTreeMap<String, Template>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenclawTurn {
    pub prompt: Template,
    pub url: Template,
    /// The variable, in the runner's environment, that holds the gateway's token.
    pub token_env: Option<String>,
    pub agent_id: String,
    /// OpenClaw's state folder, which holds its session logs.
    pub state_dir: Template,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PortalTurn {
    pub prompt: Template,
    pub url: Template,
    /// The variable, in the runner's environment, that holds the dashboard's API key.
    pub token_env: Option<String>,
    /// The state folder of the OpenClaw behind the Portal, which holds its session logs.
    pub state_dir: Template,
}

impl PortalTurn {
    /// The Portal's limit for one message. Only one is sent at a time, so its limits on their
    /// number and total size are never reached.
    pub const MAX_PROMPT_CHARS: usize = 16_384;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelTurn {
    pub prompt: Template,
    /// The base of an OpenAI-compatible API, which usually ends in `/v1`.
    pub url: Template,
    pub model: Template,
    /// The variable, in the runner's environment, that holds the server's token.
    pub token_env: Option<String>,
    /// A file of the commit's tree that replaces the built-in system prompt.
    pub instructions: Option<Template>,
    /// A file of the commit's tree that replaces the guard's default policy.
    pub guard: Option<Template>,
    /// Whether the model may run commands.
    pub exec: bool,
    /// Whether the model reaches its tools through `tool_call`.
    pub wrapped: bool,
    /// Whether the model gets no tools at all.
    #[serde(default)]
    pub only_answers: bool,
    /// The most tokens in one reply. With none, the server decides.
    pub max_tokens: Option<u32>,
    /// More fields for each request, such as `temperature`.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    pub request: serde_json::Map<String, serde_json::Value>,
}

/// What the scenario's checks need from the workspace once the action has ended.
///
/// Patterns are relative to the workspace, and match only what this job changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collect {
    /// Patterns for the folder of a site, or [`NEWEST_SITE`].
    pub sites: Vec<Template>,
    /// Patterns for files.
    pub files: Vec<Template>,
    /// They run after the sites and files are read.
    pub commands: Vec<CommandCheck>,
    /// A pattern for test reports. Unlike the others, it is relative to where the action starts,
    /// and matches only what was written during this step.
    #[serde(default)]
    pub report: Option<Template>,
}

/// A shell line, started in the workspace. With nothing else to it, it is sent as the line alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "SentCheck", into = "SentCheck")]
pub struct CommandCheck {
    pub line: Template,
    /// Blobs of tar archives. With any, it runs in a copy of the workspace over which they are laid.
    pub files: Vec<Digest>,
    /// A pattern for the test reports that it writes, relative to where it starts.
    pub report: Option<Template>,
}

impl CommandCheck {
    /// The environment variable that names a file with the reply.
    pub const REPLY_VARIABLE: &str = "MUSTER_REPLY";

    pub fn reads_reply(line: &Template) -> bool {
        line.as_str().contains(Self::REPLY_VARIABLE)
    }

    pub fn is_plain(&self) -> bool {
        self.files.is_empty() && self.report.is_none()
    }

    /// What its evidence is kept under. The same line with other files is another check.
    pub fn key(&self) -> Template {
        let files = self.files.iter().map(|digest| format!("\n# files {digest:.16}"));
        let report = self.report.iter().map(|pattern| format!("\n# report {pattern}"));
        (self.line.to_string() + &String::from_iter(files.chain(report))).as_str().into()
    }
}

impl From<&str> for CommandCheck {
    fn from(line: &str) -> Self {
        SentCheck::Line(line.into()).into()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum SentCheck {
    Line(Template),
    Whole { line: Template, files: Vec<Digest>, report: Option<Template> },
}

impl From<SentCheck> for CommandCheck {
    fn from(sent: SentCheck) -> Self {
        match sent {
            SentCheck::Line(line) => Self { line, files: Vec::new(), report: None },
            SentCheck::Whole { line, files, report } => Self { line, files, report },
        }
    }
}

impl From<CommandCheck> for SentCheck {
    fn from(check: CommandCheck) -> Self {
        let (is_plain, CommandCheck { line, files, report }) = (check.is_plain(), check);
        if is_plain { Self::Line(line) } else { Self::Whole { line, files, report } }
    }
}

/// Stands for the folder of the `index.html` that the job wrote last.
pub const NEWEST_SITE: &str = "@new";
