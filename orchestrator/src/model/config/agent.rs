//! The kinds of agent, and the keys of each.

use std::{collections::BTreeMap, num::NonZeroU32, time::Duration};

use muster_protocol::{
    job::Tap,
    template::{Template, var},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::keys::named_main;

/// An agent that scenarios can prompt. Its paths are on the host, and may start with `~/`.
// Written with a `kind` key, which [`super::document`] turns into the variant.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(tag = "kind")]
pub enum Agent {
    /// An OpenClaw gateway.
    ///
    /// A job is one conversation, under the session key `agent:AGENT_ID:muster-SESSION`. The
    /// gateway answers HTTP 200 even when a turn goes wrong, so Muster reads the outcome from both
    /// the stream and the log. A turn is `failed` if it has no answer, is abandoned, overflows the
    /// context, is cut off at the token limit or times out. It is an `error` if the gateway is down
    /// or refuses the token, or if the model server fails.
    Openclaw {
        /// The gateway's address.
        url: Template,
        /// The runner's variable that holds the token or key.
        token_env: Option<String>,
        /// Which of the gateway's agents to use.
        #[serde(default = "named_main")]
        agent_id: String,
        /// OpenClaw's state folder, which holds its sessions.
        ///
        /// They may be JSONL files or, from OpenClaw 2026.8, SQLite. For ODS on native macOS, the
        /// folder is `INSTALL/data/pixel-native/home/.openclaw`.
        #[serde(default = "openclaw_state_dir")]
        state_dir: Template,
        /// The model server. The agent then reaches it through the tap, at `{{ model_url }}`.
        #[serde(skip_serializing_if = "Option::is_none")]
        upstream: Option<Template>,
        /// A fixed loopback address for the tap, such as `"127.0.0.1:18080"`.
        ///
        /// It is for an agent that outlives jobs. Jobs that share it take turns.
        #[serde(skip_serializing_if = "Option::is_none")]
        tap: Option<Template>,
        /// Where the agent writes and checks look. Default: an empty folder for each job.
        ///
        /// Jobs that share a workspace take turns in it, and outside the tree it is never cleaned.
        workspace: Option<Template>,
        /// A shell line that restarts the agent for a `reload`.
        ///
        /// It starts in the host's tree, and must not exit while the old process still answers.
        /// Its background processes are left running, but the tree outlasts the round only on a
        /// host with a deployment. It has the scenario's `timeout`, and the wait for the agent has
        /// that again, up to 10 minutes. With several `slots`, it runs between the other jobs'
        /// steps.
        restart: Option<Template>,
    },
    /// The agent behind the Portal of ODS. It has been tested only against a stand-in.
    ///
    /// A job is one chat, with the id `muster-SESSION`. Each prompt is sent once. If its stream
    /// breaks or is silent for 60 seconds, Muster polls for the stored result, and waits up to 5
    /// minutes for an absent Portal. Muster cancels a turn that times out, whose job or runner is
    /// stopped, or whose result it cannot learn. If the runner is killed, the turn runs on to the
    /// Portal's limit of 34 minutes.
    ///
    /// A turn is `failed` if it has no answer, overflows the context, is cut off at the token
    /// limit, is still `active` at the timeout, or gets an error frame after the model answered or
    /// after 30 minutes. It is an `error` if the Portal is down or refuses the prompt, the model
    /// server fails, any other error frame arrives, or the state is `interrupted`, `unresolved`,
    /// `rejected`, `unknown` or `cancelled` by someone else.
    OdsPortal {
        /// The dashboard's API, without `/api/pixel`.
        url: Template,
        /// The runner's variable that holds the token or key.
        token_env: Option<String>,
        /// OpenClaw's state folder, which holds its sessions.
        ///
        /// They may be JSONL files or, from OpenClaw 2026.8, SQLite. For ODS on native macOS, the
        /// folder is `INSTALL/data/pixel-native/home/.openclaw`.
        #[serde(default = "openclaw_state_dir")]
        state_dir: Template,
        /// The model server. The agent then reaches it through the tap, at `{{ model_url }}`.
        #[serde(skip_serializing_if = "Option::is_none")]
        upstream: Option<Template>,
        /// A fixed loopback address for the tap, such as `"127.0.0.1:18080"`.
        ///
        /// It is for an agent that outlives jobs. Jobs that share it take turns.
        #[serde(skip_serializing_if = "Option::is_none")]
        tap: Option<Template>,
        /// Where the agent writes and checks look. Default: an empty folder for each job.
        ///
        /// Jobs that share a workspace take turns in it, and outside the tree it is never cleaned.
        workspace: Option<Template>,
        /// A shell line that restarts the agent for a `reload`.
        ///
        /// It starts in the host's tree, and must not exit while the old process still answers.
        /// Its background processes are left running, but the tree outlasts the round only on a
        /// host with a deployment. It has the scenario's `timeout`, and the wait for the agent has
        /// that again, up to 10 minutes. With several `slots`, it runs between the other jobs'
        /// steps.
        restart: Option<Template>,
    },
    /// An agent with a command line.
    Command {
        /// The program and its arguments, started in the workspace without a shell.
        command: Vec<Template>,
        /// Replaces `command` for a job's later turns.
        resume: Option<Vec<Template>>,
        /// A pattern for the session log, relative to the workspace.
        ///
        /// Of the matches that changed during the turn, the one that has the job's session, marker,
        /// workspace or prompt is collected, with the logs of its subagents.
        logs: Option<Template>,
        /// Environment variables to set.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        env: BTreeMap<String, Template>,
        /// Files to write in `{{ scratch }}` before each turn, as names and texts.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        scratch: BTreeMap<String, Template>,
        /// The model server. The agent then reaches it through the tap, at `{{ model_url }}`.
        #[serde(skip_serializing_if = "Option::is_none")]
        upstream: Option<Template>,
        /// A fixed loopback address for the tap, such as `"127.0.0.1:18080"`.
        ///
        /// It is for an agent that outlives jobs. Jobs that share it take turns.
        #[serde(skip_serializing_if = "Option::is_none")]
        tap: Option<Template>,
        /// Where the agent writes and checks look. Default: an empty folder for each job.
        ///
        /// Jobs that share a workspace take turns in it, and outside the tree it is never cleaned.
        workspace: Option<Template>,
        /// A shell line that restarts the agent for a `reload`.
        ///
        /// It starts in the host's tree, and must not exit while the old process still answers.
        /// Its background processes are left running, but the tree outlasts the round only on a
        /// host with a deployment. It has the scenario's `timeout`, and the wait for the agent has
        /// that again, up to 10 minutes. With several `slots`, it runs between the other jobs'
        /// steps.
        restart: Option<Template>,
    },
    /// A bare OpenAI-compatible model server, to which the runner gives tools.
    ///
    /// A chain is one conversation, and the guard's budget starts again with each prompt. Calls
    /// that are made together run in order. A failing tool, a malformed call or one that the
    /// server cannot parse is explained to the model, and charged to the budget.
    ///
    /// A turn is `failed` if the guard stops it, the answer is empty twice or cut off at the token
    /// limit, the context overflows even after earlier results are shortened, or it times out.
    /// Inspections, and the time that the server spends loading or failing, do not count towards
    /// the timeout. It is an `error` if the server refuses the token or the model, is still loading
    /// after the length of the timeout, still answers 429 or 5xx or breaks off after 7 tries, or
    /// cannot be reached in 3, and if the coordinator's browser fails or the disk is full.
    Model {
        /// The address that precedes `/chat/completions`, as the host reaches it.
        #[serde(default = "model_url")]
        url: Template,
        /// The model's name on the server.
        model: Template,
        /// The runner's variable that holds the token or key.
        token_env: Option<String>,
        /// A file in the commit that replaces the built-in system prompt.
        ///
        /// The scenario fails if the file is missing or unusable.
        instructions: Option<Template>,
        /// A guard policy file in the commit.
        ///
        /// Without it, the default budget applies and routing is off. The scenario fails if the
        /// file is missing or unusable.
        guard: Option<Template>,
        /// Offer the `exec` tool.
        #[serde(default)]
        exec: bool,
        /// Offer only `tool_search`, `tool_describe` and `tool_call`, like OpenClaw's Tool Search.
        ///
        /// The model calls `tool_call` with `{"id": "write", "args": {...}}`. The id may have a
        /// prefix such as `openclaw:core:`, and the arguments may stand beside it.
        #[serde(default)]
        wrapped: bool,
        /// Whether the model gets any tools. Without them, it only answers, and has no built-in instructions.
        #[serde(default = "super::keys::yes")]
        tools: bool,
        /// The most tokens in one reply. Default: the server's.
        max_tokens: Option<NonZeroU32>,
        /// Sent with each request. Default: the server's.
        #[serde(skip_serializing_if = "Option::is_none")]
        temperature: Option<f64>,
        /// Sent with each request. Default: the server's.
        #[serde(skip_serializing_if = "Option::is_none")]
        top_p: Option<f64>,
        /// Sent with each request. Default: none.
        #[serde(skip_serializing_if = "Option::is_none")]
        seed: Option<i64>,
        /// Any other fields for each request, such as `{ top_k = 20 }`.
        #[serde(default, skip_serializing_if = "Map::is_empty")]
        request: Map<String, Value>,
        /// The model server. The agent then reaches it through the tap, at `{{ model_url }}`.
        #[serde(skip_serializing_if = "Option::is_none")]
        upstream: Option<Template>,
        /// A fixed loopback address for the tap, such as `"127.0.0.1:18080"`.
        ///
        /// It is for an agent that outlives jobs. Jobs that share it take turns.
        #[serde(skip_serializing_if = "Option::is_none")]
        tap: Option<Template>,
        /// Where the agent writes and checks look. Default: an empty folder for each job.
        ///
        /// Jobs that share a workspace take turns in it, and outside the tree it is never cleaned.
        workspace: Option<Template>,
        /// A shell line that restarts the agent for a `reload`.
        ///
        /// It starts in the host's tree, and must not exit while the old process still answers.
        /// Its background processes are left running, but the tree outlasts the round only on a
        /// host with a deployment. It has the scenario's `timeout`, and the wait for the agent has
        /// that again, up to 10 minutes. With several `slots`, it runs between the other jobs'
        /// steps.
        restart: Option<Template>,
    },
}

impl Agent {
    pub fn workspace(&self) -> Option<&Template> {
        let (Self::Openclaw { workspace, .. }
        | Self::OdsPortal { workspace, .. }
        | Self::Command { workspace, .. }
        | Self::Model { workspace, .. }) = self;
        workspace.as_ref()
    }

    pub fn restart(&self) -> Option<&Template> {
        let (Self::Openclaw { restart, .. }
        | Self::OdsPortal { restart, .. }
        | Self::Command { restart, .. }
        | Self::Model { restart, .. }) = self;
        restart.as_ref()
    }

    pub fn tap(&self) -> Option<Tap> {
        let (upstream, address) = self.tap_keys();
        Some(Tap { upstream: upstream?.clone(), address: address.cloned() })
    }

    /// Its `upstream` and its `tap`.
    pub(super) fn tap_keys(&self) -> (Option<&Template>, Option<&Template>) {
        let (Self::Openclaw { upstream, tap, .. }
        | Self::OdsPortal { upstream, tap, .. }
        | Self::Command { upstream, tap, .. }
        | Self::Model { upstream, tap, .. }) = self;
        (upstream.as_ref(), tap.as_ref())
    }

    /// For a kind whose turns may outlast the usual timeout. The Portal allows 34 minutes.
    pub fn default_timeout(&self) -> Option<Duration> {
        matches!(self, Self::OdsPortal { .. }).then_some(Duration::from_mins(40))
    }

    pub fn token_env(&self) -> Option<&String> {
        match self {
            Self::Openclaw { token_env, .. }
            | Self::OdsPortal { token_env, .. }
            | Self::Model { token_env, .. } => token_env.as_ref(),
            Self::Command { .. } => None,
        }
    }

    /// The tap keeps one for an agent that does not.
    pub fn keeps_a_log(&self) -> bool {
        !matches!(self, Self::Command { logs: None, upstream: None, .. })
    }

    /// Whether it runs on its own, and outlives jobs.
    pub fn is_server(&self) -> bool {
        matches!(self, Self::Openclaw { .. } | Self::OdsPortal { .. })
    }

    /// What a bare model's requests get beside the conversation and `max_tokens`.
    pub fn request_settings(&self) -> Map<String, Value> {
        let Self::Model { temperature, top_p, seed, request, .. } = self else { return Map::new() };
        let named =
            [("temperature", json!(temperature)), ("top_p", json!(top_p)), ("seed", json!(seed))];
        let named = named.into_iter().filter(|(_, value)| !value.is_null());
        request.clone().into_iter().chain(named.map(|(key, value)| (key.into(), value))).collect()
    }

    /// Whether it has an environment, a scratch folder or request settings.
    pub fn has_settings(&self) -> bool {
        let Self::Command { command, resume, logs, env, scratch, .. } = self else {
            return !self.request_settings().is_empty();
        };
        let mut names =
            command.iter().chain(resume.iter().flatten()).chain(logs).flat_map(Template::variables);
        !env.is_empty() || !scratch.is_empty() || names.any(|name| name == var::SCRATCH)
    }

    pub fn only_answers(&self) -> bool {
        matches!(self, Self::Model { tools: false, .. })
    }

    /// Whether it works under Muster's own guard, with Muster's own tools.
    pub fn is_model(&self) -> bool {
        matches!(self, Self::Model { .. })
    }
}

fn openclaw_state_dir() -> Template {
    "~/.openclaw".into()
}

fn model_url() -> Template {
    "{{ model_url }}".into()
}
