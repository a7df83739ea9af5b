//! Reads a plan from JSON that a person or a model wrote.

use serde::{Deserialize, Serialize};
use serde_path_to_error::Segment;

use super::{InvalidPlan, Length, Plan, Step, Viewport, fields::StepFields};
use crate::{
    Digest, Snapshot,
    prose::{clip, excerpt, printable, verbatim},
};

/// A plan, and perhaps the snapshot that it is meant for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digest>,
    #[serde(flatten)]
    pub plan: Plan,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RequestFields {
    site_id: Option<String>,
    sha256: Option<Digest>,
    viewport: Viewport,
    steps: Vec<StepFields>,
}

impl Request {
    /// Within the limits of [`Length::Short`].
    pub fn parse(json: &str) -> Result<Self, InvalidPlan> {
        Self::parse_as(json, Length::Short)
    }

    pub fn parse_as(json: &str, length: Length) -> Result<Self, InvalidPlan> {
        if json.len() > length.max_written_bytes() {
            return Err(InvalidPlan::too_large(json.len(), length.max_written_bytes()));
        }
        let document: serde_json::Value = serde_json::from_str(json)
            .map_err(|error| InvalidPlan::whole(format!("is not JSON: {error}")))?;
        require_objects(&document)?;

        // From the text again, since a `Value` has forgotten any duplicate key.
        let RequestFields { site_id, sha256, viewport, steps } =
            serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
                .map_err(|error| explain(&error))?;
        let steps = (steps.into_iter().enumerate())
            .map(|(index, step)| Step::try_from(step).map_err(|invalid| invalid.in_step(index)))
            .collect::<Result<_, _>>()?;

        let plan = Plan { viewport, steps };
        plan.validate(length)?;
        Ok(Self { site_id, sha256, plan })
    }

    /// Checks `siteId` and `sha256`, where given. A site at a URL has no snapshot, and so neither.
    pub fn check_against(&self, snapshot: Option<&Snapshot>) -> Result<(), InvalidPlan> {
        let digest = snapshot.map(|snapshot| snapshot.digest().to_string());
        for (key, given, actual) in [
            ("siteId", self.site_id.clone(), snapshot.map(Snapshot::site_id)),
            ("sha256", self.sha256.map(String::from), digest),
        ] {
            let reason = match (given, actual) {
                (Some(given), Some(actual)) if given != actual => {
                    format!(
                        "is {}, which names another snapshot; this site's is {actual}",
                        verbatim(&given, 80)
                    )
                }
                (Some(_), None) => "names a snapshot, and a URL has none; remove it".to_owned(),
                _ => continue,
            };
            return Err(InvalidPlan::at(key, reason));
        }
        Ok(())
    }
}

/// serde would also take a list of values in the order of the fields.
fn require_objects(document: &serde_json::Value) -> Result<(), InvalidPlan> {
    const REASON: &str = "must be an object";
    let require = |parent: &serde_json::Value, key| match &parent[key] {
        value if value.is_object() || value.is_null() => Ok(()),
        _ => Err(InvalidPlan::at(key, REASON)),
    };

    if !document.is_object() {
        return Err(InvalidPlan::whole("must be an object with `viewport` and `steps`"));
    }
    require(document, "viewport")?;
    for (index, step) in document["steps"].as_array().into_iter().flatten().enumerate() {
        if !step.is_object() {
            return Err(InvalidPlan::whole(REASON).in_step(index));
        }
        require(step, "locator").map_err(|invalid| invalid.in_step(index))?;
    }
    Ok(())
}

/// serde tells which key is missing or repeated only in its message.
fn explain(error: &serde_path_to_error::Error<serde_json::Error>) -> InvalidPlan {
    let (mut step, mut keys) = (None, Vec::new());
    for segment in error.path() {
        match segment {
            Segment::Seq { index } => (step, keys) = (Some(*index), Vec::new()),
            Segment::Map { key } => keys.push(key.as_str()),
            Segment::Enum { .. } | Segment::Unknown => {}
        }
    }

    let message = error.inner().to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    let (kind, rest) = message.split_once(" `").unwrap_or_default();
    let quoted = rest.split('`').next().unwrap_or_default();
    let expected = message.rsplit_once(", expected ").map_or("", |(_, expected)| expected);
    let reason = match kind {
        "missing field" | "duplicate field" => {
            keys.push(quoted);
            if kind == "missing field" { "is missing" } else { "is given twice" }.to_owned()
        }
        "unknown field" if step.is_some() && is_flattened(&keys) => {
            "belongs inside `locator`".to_owned()
        }
        "unknown field" => format!("is not a known key; use {expected}"),
        "unknown variant" | "unknown role" => {
            format!("is {}, and must be {expected}", verbatim(quoted, 40))
        }
        _ => match expected {
            "" => format!("is not valid: {}", excerpt(message, 200)),
            "a sequence" => "must be a list".to_owned(),
            _ if expected.starts_with("struct ") => "must be an object".to_owned(),
            _ => format!("must be {expected}"),
        },
    };
    InvalidPlan {
        step,
        key: (!keys.is_empty()).then(|| clip(keys.join(".").chars().map(printable), 60)),
        reason,
    }
}

fn is_flattened(keys: &[&str]) -> bool {
    matches!(keys, ["selector" | "role" | "name" | "exact"])
}
