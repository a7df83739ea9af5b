//! The checks that a scenario may list.

use std::num::{NonZeroU8, NonZeroU32};

use muster_pilot::SetupStep;
use muster_protocol::{
    browser::{Step, Viewport},
    requirement::Requirement,
    template::Template,
};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_untagged::UntaggedEnumVisitor;

use super::json_schema::OneOrMany;

/// A test of what a command or a turn left.
// Written with a `kind` key, which [`super::document`] turns into the variant.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(tag = "kind")]
pub enum Check {
    Guard {
        /// The failures in a row that fail the check. It overrides `policy`. Default: 4.
        consecutive: Option<NonZeroU32>,
        /// The failures in all that fail the check. It overrides `policy`. Default: 12.
        total: Option<NonZeroU32>,
        /// A guard policy file, relative to the scenario's file.
        ///
        /// Only its budget applies. Unless it sets `free_corrections` and `corrected_attempts`,
        /// they are on for a `model` agent and otherwise off.
        ///
        /// The check reads excerpts of the log, so it can differ from the live guard in three
        /// cases: an excuse's `command` depends on white space or on text past the first 240
        /// characters; the turn stopped for `no_progress` with no answer round; or two calls differ
        /// only in a redacted secret.
        // Once the config is loaded, this is the file's text.
        policy: Option<String>,
    },
    Browser {
        site: Option<Template>,
        url: Option<Template>,
        #[serde(default)]
        setup: Vec<SetupStep>,
        #[serde(default)]
        steps: Vec<Step>,
        requirement: Option<Requirement>,
        #[serde(default)]
        viewport: Viewport,
        /// Fail if the page asks for anything outside its site.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        self_contained: bool,
    },
    Journey {
        goal: Template,
        site: Option<Template>,
        url: Option<Template>,
        #[serde(default)]
        setup: Vec<SetupStep>,
        #[serde(default)]
        viewport: Viewport,
    },
    Reply {
        #[serde(default, deserialize_with = "one_or_many")]
        #[schemars(with = "OneOrMany")]
        contains: Vec<Template>,
        #[serde(default, deserialize_with = "one_or_many")]
        #[schemars(with = "OneOrMany")]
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
        #[schemars(with = "OneOrMany")]
        contains: Vec<Template>,
        #[serde(default, deserialize_with = "one_or_many")]
        #[schemars(with = "OneOrMany")]
        excludes: Vec<Template>,
        matches: Option<Template>,
    },
    Command {
        run: Template,
        /// A folder, relative to the scenario's file or its case's folder, that is laid over a copy
        /// of the workspace for this check. It may hold `{{ case.id }}`.
        files: Option<Template>,
        /// A pattern for the JUnit or TAP files that it writes, relative to where it starts.
        report: Option<Template>,
        /// The exit status by which it says that it could not tell, which gives `error`.
        error_status: Option<NonZeroU8>,
    },
    Rubric {
        /// Statements about the reply and the changed files, which the grader finds true or false.
        #[serde(deserialize_with = "one_or_many")]
        #[schemars(with = "OneOrMany")]
        criteria: Vec<Template>,
        /// The share of them that must be met. Default: 1.
        min: Option<f64>,
    },
    Measure {
        /// One of Muster's own measures, or one that a command writes to `MUSTER_MEASURES`.
        name: String,
        min: Option<f64>,
        max: Option<f64>,
    },
}

/// Where a check takes the browser: to exactly one of `site` and `url`.
#[derive(Clone, Copy)]
pub struct Visit<'a> {
    pub site: &'a Option<Template>,
    pub url: &'a Option<Template>,
    pub setup: &'a [SetupStep],
    pub viewport: Viewport,
    pub self_contained: bool,
}

impl Check {
    pub fn visit(&self) -> Option<Visit<'_>> {
        let (Self::Browser { site, url, setup, viewport, .. }
        | Self::Journey { site, url, setup, viewport, .. }) = self
        else {
            return None;
        };
        Some(Visit {
            site,
            url,
            setup,
            viewport: *viewport,
            self_contained: self.is_self_contained(),
        })
    }

    /// Whether its page must do without anything outside its site.
    pub fn is_self_contained(&self) -> bool {
        matches!(self, Self::Browser { self_contained: true, .. })
    }

    /// The environment variables that its set-up reads.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.visit().into_iter().flat_map(|visit| visit.setup).filter_map(SetupStep::variable)
    }

    pub fn kind(&self) -> &'static str {
        match self {
            Self::Guard { .. } => "guard",
            Self::Browser { .. } => "browser",
            Self::Journey { .. } => "journey",
            Self::Reply { .. } => "reply",
            Self::Tools { .. } => "tools",
            Self::File { .. } => "file",
            Self::Command { .. } => "command",
            Self::Rubric { .. } => "rubric",
            Self::Measure { .. } => "measure",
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
