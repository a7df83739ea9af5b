//! What the tap or a turn's log shows of why it went wrong, which says more than the check that it fails.

use muster_guard::Role;
use muster_protocol::{
    Digest, Outcome,
    evidence::{Ending, Evidence},
    prose,
};
use muster_transcript::{CallResult, Format, Trouble, is_missing_tool, terminal, text_of};
use muster_verdict::signature::mask;

use super::{Checked, Grader, Objection, log::Turns};
use crate::model::grade::{Grade, MAX_REASON_CHARS};

const QUOTED_CHARS: usize = 160;
/// A reason that has so much of the log's words has named the cause already.
const TELLING_CHARS: usize = 40;
/// While its server is down, Codex prints this until it is stopped, and logs nothing.
const RECONNECTING: &str = "Reconnecting... waiting for network";

pub(super) struct Cause {
    kind: Kind,
    /// The server's, or the log's.
    words: String,
}

enum Kind {
    /// The turn ended in this.
    Trouble(Trouble),
    /// A subagent's server failed it.
    SubagentOutage,
    /// The server would not take the last request.
    InvalidRequest,
    CutOff,
    MissingTool(String),
}

impl Grader<'_> {
    /// A model server that broke down is the host's fault, whatever the agent made of it.
    pub(super) async fn server_answered(&self, turns: &Turns) -> Checked {
        if self.evidence.tapped.is_some() {
            // The runner has seen for itself, so no agent's wording counts.
            return Ok(());
        }
        let failed =
            |words: &str| Objection::Error(format!("{} ({words})", Trouble::Server.describe()));
        if let Some(words) = turns.last_error().filter(|it| Trouble::of(it) == Trouble::Server) {
            return Err(failed(words));
        }
        let action = &self.evidence.action;
        if turns.format == Some(Format::Codex) && action.ending != Ending::Completed {
            let output = self.bytes(action.output).await?;
            let output = text_of(&output);
            if terminal::shown(&output).lines().rev().take(3).any(|it| it.ends_with(RECONNECTING)) {
                return Err(failed("Codex could not reach it"));
            }
        }
        Ok(())
    }
}

impl Cause {
    pub fn in_evidence(evidence: &Evidence, turns: &Turns) -> Option<Self> {
        let cause = |kind, words: &str| Some(Self { kind, words: words.to_owned() });
        if let Some(words) = evidence.tapped.as_ref().and_then(|tapped| tapped.refusal.as_ref()) {
            return match Trouble::of(words) {
                Trouble::Server => cause(Kind::InvalidRequest, words),
                trouble => cause(Kind::Trouble(trouble), words),
            };
        }
        if let Some(words) = turns.last_error() {
            return cause(Kind::Trouble(Trouble::of(words)), words);
        }
        if let Some(words) = turns.subagent_outage() {
            return cause(Kind::SubagentOutage, words);
        }
        if turns.was_cut_off() {
            return cause(Kind::CutOff, "");
        }
        // An agent that went on to do its work with another tool failed for some other reason.
        let calls = Vec::from_iter(turns.calls().ok()?);
        let mut since_work = calls.into_iter().rev().take_while(|call| {
            call.result != Some(CallResult::Succeeded)
                || Role::of(&call.tool.to_lowercase()) == Role::Read
        });
        let call = since_work.find(|call| call.failure().is_some_and(is_missing_tool))?;
        cause(Kind::MissingTool(call.tool.clone()), call.failure()?)
    }

    /// The outcome, given that of the turn's ending and its checks.
    pub fn weigh(&self, outcome: Outcome, grade: &mut Grade) -> Outcome {
        let broke_a_rule = grade.checks.iter().any(|check| {
            check.outcome == Outcome::Failed && matches!(&*check.kind, "guard" | "tools")
        });
        let weighed = match (&self.kind, outcome) {
            (Kind::Trouble(trouble), Outcome::Passed) if trouble.is_failed_response() => {
                Outcome::Failed
            }
            (Kind::SubagentOutage, Outcome::Failed) if !broke_a_rule => Outcome::Error,
            _ => return outcome,
        };
        grade.reason = Some(self.before(grade.reason.as_deref()));
        weighed
    }

    /// Puts it first in the reason and the signature of a failure.
    pub fn name_in(&self, grade: &mut Grade) {
        let (code, tool) = match &self.kind {
            Kind::Trouble(Trouble::Overflow) => ("context_overflow", None),
            Kind::Trouble(Trouble::OutputLimit) | Kind::CutOff => ("output_limit", None),
            Kind::Trouble(Trouble::UnparsableCall) => ("unparsable_call", None),
            Kind::InvalidRequest => ("invalid_request", None),
            Kind::MissingTool(tool) => ("missing_tool", Some(tool.clone())),
            Kind::Trouble(Trouble::Server) | Kind::SubagentOutage => return,
        };
        if !grade.reason.as_ref().is_some_and(|reason| self.is_named_in(reason)) {
            grade.reason = Some(self.before(grade.reason.as_deref()));
        }
        let Some(signature) = &mut grade.signature else { return };
        let parts = serde_json::json!([code, tool, signature.id]).to_string();
        let id = format!("{:.12}", Digest::of(parts));
        signature.symptom = Some(std::mem::replace(&mut signature.id, id));
        (signature.code, signature.tool) = (Some(code.to_owned()), tool.or(signature.tool.take()));
        let message = format!("{} | {}", mask(&self.clause()), signature.message);
        signature.message = prose::excerpt(&message, MAX_REASON_CHARS);
    }

    fn is_named_in(&self, reason: &str) -> bool {
        let words = String::from_iter(self.words.trim_end_matches('.').chars().take(TELLING_CHARS));
        match self.kind {
            Kind::Trouble(trouble) if Trouble::of(reason) == trouble => true,
            Kind::CutOff => reason.contains("cut off"),
            _ => reason.contains(&words),
        }
    }

    fn clause(&self) -> String {
        match &self.kind {
            Kind::Trouble(trouble) => trouble.describe().to_owned(),
            Kind::SubagentOutage => "the model server failed a subagent".to_owned(),
            Kind::InvalidRequest => "the model server refused a request as invalid".to_owned(),
            Kind::CutOff => "the model's response was cut off at its limit of tokens".to_owned(),
            Kind::MissingTool(tool) => {
                format!("the agent has no tool {tool}, which the model called")
            }
        }
    }

    fn before(&self, symptom: Option<&str>) -> String {
        let mut reason = self.clause();
        if !self.words.is_empty() {
            reason += &format!(" ({})", prose::excerpt(&self.words, QUOTED_CHARS));
        }
        reason.extend(symptom.map(|symptom| format!(", and then {symptom}")));
        prose::excerpt(&reason, MAX_REASON_CHARS)
    }
}
