//! The checks that a scenario may list.

use std::num::NonZeroU32;

use muster_protocol::{
    browser::{Step, Viewport},
    template::Template,
};
use serde::{Deserialize, Deserializer, Serialize};
use serde_untagged::UntaggedEnumVisitor;

/// Written with a `kind` key, which [`super::document`] turns into the variant.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Check {
    Guard {
        consecutive: Option<NonZeroU32>,
        total: Option<NonZeroU32>,
    },
    Browser {
        site: Template,
        steps: Vec<Step>,
        #[serde(default)]
        viewport: Viewport,
    },
    Reply {
        #[serde(default, deserialize_with = "one_or_many")]
        contains: Vec<Template>,
        #[serde(default, deserialize_with = "one_or_many")]
        excludes: Vec<Template>,
        matches: Option<Template>,
    },
    Tools {
        max_calls: Option<usize>,
        #[serde(default)]
        uses: Vec<String>,
        #[serde(default)]
        never: Vec<String>,
    },
    File {
        path: Template,
        #[serde(default, deserialize_with = "one_or_many")]
        contains: Vec<Template>,
        #[serde(default, deserialize_with = "one_or_many")]
        excludes: Vec<Template>,
        matches: Option<Template>,
    },
    Command {
        run: Template,
    },
}

impl Check {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Guard { .. } => "guard",
            Self::Browser { .. } => "browser",
            Self::Reply { .. } => "reply",
            Self::Tools { .. } => "tools",
            Self::File { .. } => "file",
            Self::Command { .. } => "command",
        }
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Template>, D::Error> {
    UntaggedEnumVisitor::new()
        .expecting("a string or a list of strings")
        .string(|text| Ok(vec![text.into()]))
        .seq(|texts| texts.deserialize())
        .deserialize(deserializer)
}
