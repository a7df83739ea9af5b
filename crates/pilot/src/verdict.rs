//! Reads the pilot's answer.

use muster_chat::{
    Reply,
    answer::{Object, object_with, text_of},
};
use muster_protocol::prose::excerpt;
use serde_json::Value;

use crate::{
    Decision,
    claim::{Claim, fold},
};

const MAX_SENTENCE_CHARS: usize = 300;

/// As the model gave it. The rules have yet to be applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Verdict {
    pub decision: Decision,
    pub reason: String,
    pub guidance: String,
    pub control: Option<String>,
    pub check: Option<Claim>,
    pub proof: Option<Claim>,
}

impl Verdict {
    /// The error says what to mend.
    pub fn read(reply: &Reply) -> Result<Self, String> {
        let mut texts = reply.calls.iter().map(|call| &call.arguments).chain([&reply.text]);
        let object = texts
            .find_map(|text| object_with("decision", text))
            .ok_or("it holds no JSON object with a `decision`")?;

        let word = fold(&text_of(&object, "decision").unwrap_or_default());
        let decision = serde_json::from_value(word.into())
            .map_err(|_| "`decision` must be pass, continue, fail or skipped")?;
        let sentence =
            |key| excerpt(&text_of(&object, key).unwrap_or_default(), MAX_SENTENCE_CHARS);
        let verdict = Self {
            decision,
            reason: sentence("reason"),
            guidance: sentence("guidance"),
            control: text_of(&object, "control").filter(|control| !control.trim().is_empty()),
            check: claim(&object, "check", decision == Decision::Continue)?,
            proof: claim(&object, "proof", decision == Decision::Pass)?,
        };
        if verdict.reason.is_empty() && matches!(decision, Decision::Fail | Decision::Skipped) {
            return Err("it gives no `reason`".into());
        }
        Ok(verdict)
    }
}

/// Models fill the keys of the other decisions with anything, so those are not read.
fn claim(object: &Object, key: &str, applies: bool) -> Result<Option<Claim>, String> {
    let fields = match object.get(key).filter(|_| applies) {
        Some(Value::Object(fields)) if !fields.is_empty() => fields.clone(),
        Some(Value::String(text)) if !text.is_empty() => {
            Object::from_iter([("text".into(), text.as_str().into())])
        }
        _ => return Ok(None),
    };
    Claim::read(&fields).map(Some).map_err(|problem| format!("in `{key}`, {problem}"))
}
