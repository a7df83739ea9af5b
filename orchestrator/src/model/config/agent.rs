//! The kinds of agent, and the keys of each.

use std::{num::NonZeroU32, time::Duration};

use muster_protocol::template::Template;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::keys::named_main;

/// Written with a `kind` key, which [`super::document`] turns into the variant.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(tag = "kind")]
pub enum Agent {
    Openclaw {
        url: Template,
        token_env: Option<String>,
        #[serde(default = "named_main")]
        agent_id: String,
        #[serde(default = "openclaw_state_dir")]
        state_dir: Template,
        workspace: Option<Template>,
        restart: Option<Template>,
    },
    OdsPortal {
        url: Template,
        token_env: Option<String>,
        #[serde(default = "openclaw_state_dir")]
        state_dir: Template,
        workspace: Option<Template>,
        restart: Option<Template>,
    },
    Command {
        command: Vec<Template>,
        resume: Option<Vec<Template>>,
        logs: Option<Template>,
        workspace: Option<Template>,
        restart: Option<Template>,
    },
    Model {
        url: Template,
        model: Template,
        token_env: Option<String>,
        instructions: Option<Template>,
        guard: Option<Template>,
        #[serde(default)]
        exec: bool,
        #[serde(default)]
        wrapped: bool,
        max_tokens: Option<NonZeroU32>,
        workspace: Option<Template>,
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

    pub fn keeps_a_log(&self) -> bool {
        !matches!(self, Self::Command { logs: None, .. })
    }

    /// Whether it works under Muster's own guard, with Muster's own tools.
    pub fn is_model(&self) -> bool {
        matches!(self, Self::Model { .. })
    }
}

fn openclaw_state_dir() -> Template {
    "~/.openclaw".into()
}
