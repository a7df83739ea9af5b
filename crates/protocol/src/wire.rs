//! The runner's HTTP protocol. docs/api/runner-protocol.md describes each exchange.
//!
//! Every request has the host's token as a bearer token and [`VERSION`] in [`VERSION_HEADER`].
//! Requests about a job also have its lease token in [`LEASE_HEADER`]. Each is safe to repeat.

use std::{collections::BTreeSet, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    Digest,
    evidence::Evidence,
    job::Step,
    requirement::{Forecast, Requirement},
};

pub const VERSION: u32 = 1;
pub const VERSION_HEADER: &str = "muster-protocol";
pub const LEASE_HEADER: &str = "muster-lease";

/// On a claim, what the runner can do beyond the first release of [`VERSION`], with commas between.
/// A runner ignores fields that it does not know, so it must not get a job that depends on them.
pub const FEATURES_HEADER: &str = "muster-features";
/// It unpacks a case's workspace, and gives a case's fields only to the commands that name them.
pub const FEATURE_CASES: &str = "cases";
/// It gives each job a tree and a scratch folder of its own, runs checks that have files or reports,
/// and passes on an agent's environment and a model's request settings.
pub const FEATURE_ISOLATION: &str = "isolation";
/// It runs the tap, and collects the measures that commands write down.
pub const FEATURE_MEASURES: &str = "measures";
/// It keeps a workspace's changes, gives `command` checks the reply, and tells their exit status.
pub const FEATURE_CHANGES: &str = "changes";
/// It offers a model no tools, if told so.
pub const FEATURE_ANSWERS: &str = "answers";
pub const FEATURES: [&str; 5] =
    [FEATURE_CASES, FEATURE_ISOLATION, FEATURE_MEASURES, FEATURE_CHANGES, FEATURE_ANSWERS];

/// The longest that the coordinator holds a claim, a heartbeat or evidence before it answers.
pub const LONG_POLL: Duration = Duration::from_secs(20);

/// Routes, with `{job}` and `{digest}` to be filled in.
pub mod route {
    /// `GET`: answers [`super::Identity`], which proves the token good.
    pub const IDENTITY: &str = "/api/v1/runner/identity";
    /// `POST` [`super::Claim`]: answers a [`crate::job::Job`], or 204 when none came up.
    pub const CLAIM: &str = "/api/v1/runner/claim";
    /// `POST`: renews the lease and answers [`super::Heartbeat`], after a quarter of the lease
    /// period or as soon as the job is over.
    pub const HEARTBEAT: &str = "/api/v1/runner/jobs/{job}/heartbeat";
    /// `GET`: the packed blob of the job's tree.
    pub const TREE: &str = "/api/v1/runner/jobs/{job}/tree";
    /// `GET`: the packed blob of the job's `workspace_archive`.
    pub const WORKSPACE: &str = "/api/v1/runner/jobs/{job}/workspace";
    /// `GET`: the packed blob of some `files` of a check of the job's current step.
    pub const CHECK_FILES: &str = "/api/v1/runner/jobs/{job}/check-files/{digest}";
    /// `PUT` a packed blob: answers 204.
    pub const BLOB: &str = "/api/v1/runner/jobs/{job}/blobs/{digest}";
    /// `PUT` [`super::LiveOutput`]: answers 204. One that is lost is not worth repeating.
    pub const OUTPUT: &str = "/api/v1/runner/jobs/{job}/output";
    /// `POST` [`super::Inspect`], after the snapshot's blob: answers [`super::Inspected`]. If the
    /// browser fails, the answer is a 5xx, which the runner repeats only a few times.
    pub const INSPECT: &str = "/api/v1/runner/jobs/{job}/inspections";
    /// `POST` [`super::Attempt`], after its blobs: answers [`super::Next`].
    pub const ATTEMPTS: &str = "/api/v1/runner/jobs/{job}/attempts";
    /// `POST` [`super::Fault`], after its blob: answers 204, and the job is over.
    pub const FAULT: &str = "/api/v1/runner/jobs/{job}/fault";
    /// As [`FAULT`], for trouble that may pass. The chain is tried again until it has.
    pub const SICKNESS: &str = "/api/v1/runner/jobs/{job}/sickness";
    /// `POST`: hands back a job that the runner will not finish. Answers 204.
    pub const RELEASE: &str = "/api/v1/runner/jobs/{job}/release";
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub host: String,
}

/// Asks for a job. The coordinator gives one only while the host has a free slot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    /// Kept until a job arrives, so that an answer lost on its way is given again.
    pub id: Uuid,
    /// With this, the answer is a list of at most so many jobs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up_to: Option<u32>,
    /// All the runners that leave it out count as one.
    #[serde(default)]
    pub runner: RunnerProcess,
}

/// Tells apart the runners that have one host's token. Only one of them holds the host, and the
/// claims of the others are refused with 409.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunnerProcess {
    pub id: Uuid,
    /// The last that used its state folder. That one has ended, so its hold passes on at once.
    pub follows: Option<Uuid>,
    /// Where a person finds it, such as "process 4711 on tower.lan".
    pub place: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Heartbeat {
    /// False once the job is finished, cancelled or given up for lost.
    pub leased: bool,
}

/// The end of all that a job's commands have printed so far, redacted. Each replaces the last.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LiveOutput {
    /// How many bytes of text came before these.
    pub start: u64,
    pub text: String,
    /// What follows `text` on a line that has not ended. The next may have it otherwise.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unfinished: String,
}

impl LiveOutput {
    /// Of `text`, and of `unfinished`.
    pub const MAX_BYTES: usize = 64 << 10;
}

/// A model's call to its `inspect` tool, which the coordinator's browser carries out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspect {
    pub snapshot: Digest,
    /// The plan as the model wrote it, valid or not.
    pub arguments: String,
    /// What the owner asked the page to do, if the prompt says.
    pub requirement: Option<Requirement>,
    /// Whether an earlier inspection of this snapshot has proven it.
    pub proven: bool,
    pub failure_ends: Forecast,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspected {
    pub passed: bool,
    /// Whether it failed only by a mistake in the plan, which a corrected call can mend.
    pub correctable: bool,
    /// Whether it is the snapshot's proof.
    pub proves: bool,
    /// The result as the model reads it.
    pub text: String,
    /// The receipt with its `next`, for the session log.
    pub details: serde_json::Value,
}

/// The evidence of a step, or of a deployment under the name [`crate::DEPLOY`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub scenario: String,
    pub evidence: Evidence,
    /// The content of one of the evidence's blobs, which then needs no request and no commit of its
    /// own. A runner sends a command's output like this if it is a short text.
    #[serde(rename = "enclosed", default, skip_serializing_if = "Option::is_none")]
    pub inline: Option<String>,
}

impl Attempt {
    pub fn new(scenario: &str, evidence: Evidence) -> Self {
        Self { scenario: scenario.to_owned(), evidence, inline: None }
    }

    /// The blobs that must be stored before it is sent.
    pub fn uploads(&self) -> BTreeSet<Digest> {
        let inline = self.inline.as_ref().map(Digest::of);
        self.evidence.blobs().into_iter().filter(|blob| Some(*blob) != inline).collect()
    }
}

/// Any of these answers means that the evidence is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Next {
    /// After a good deployment, this is the job's first step.
    Step(Box<Step>),
    /// The evidence is still being graded: send the attempt again.
    Wait,
    /// The job is over.
    Stop,
}

/// Why the host cannot work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    /// A clause that can follow a colon, such as "its health check exited with status 7".
    pub reason: String,
    #[serde(default)]
    pub output: Option<Digest>,
}

impl Fault {
    /// How a reason begins if it is about one of these commands.
    pub const HEALTH: &str = "its health check";
    pub const ACTIVATE: &str = "`activate`";

    /// Whether a command of the config's failed, as a commit can make it do.
    pub fn is_of_a_command(&self) -> bool {
        let mut commands = [Self::HEALTH, Self::ACTIVATE].into_iter();
        self.output.is_some() || commands.any(|command| self.reason.starts_with(command))
    }
}

/// The body of every error answer. A 5xx is worth repeating; a 4xx is not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub error: RefusalDetail,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ErrorDetail")]
pub struct RefusalDetail {
    pub code: String,
    /// The cause and the remedy, for a person.
    pub message: String,
}
