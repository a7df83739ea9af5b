//! The `measure` check: a hard limit on one attempt.

use muster_protocol::{
    measure::{
        BUILT_IN, FILE_VARIABLE, FIRST_TOKEN_SECONDS, Measures, PREFIX_REUSED, TOKENS_PER_SECOND,
    },
    prose,
};

use super::{Checked, Objection};
use crate::model::signature::SignatureParts;

pub(super) fn within(
    measures: &Measures,
    name: &str,
    [min, max]: [Option<f64>; 2],
    parts: &mut SignatureParts,
) -> Checked {
    let Some(&value) = measures.get(name) else { return Err(missing(name)) };
    let (code, limit) = match (min, max) {
        (Some(min), _) if value < min => ("min", min),
        (_, Some(max)) if value > max => ("max", max),
        _ => return Ok(()),
    };
    *parts = SignatureParts { code: Some(code.into()), tool: None, message: Some(name.into()) };
    // Rounded, the two could read the same.
    let value = Some(prose::number(value))
        .filter(|it| *it != prose::number(limit))
        .unwrap_or(value.to_string());
    Err(Objection::Failed(format!("{name} was {value}, and its `{code}` is {limit}")))
}

fn missing(name: &str) -> Objection {
    let source = match name {
        FIRST_TOKEN_SECONDS | TOKENS_PER_SECOND | PREFIX_REUSED => {
            "requests that pass through the tap".into()
        }
        _ if BUILT_IN.contains(&name) => "a session log or the tap".into(),
        _ => format!("the file that {FILE_VARIABLE} names"),
    };
    Objection::Error(format!("the attempt has no measure `{name}`, which comes from {source}"))
}
