//! Decides how a call went. Codex logs no flag, so the signs are in what it wraps around the output.

use serde::Deserialize;

use crate::{
    CallResult, Facts,
    excerpt::reason,
    json::{self, Json},
};

/// The header is this short, so an `Output:` further down is the tool's own.
const MAX_HEADER_BYTES: usize = 400;

const EXIT_CODE_LABELS: [&str; 2] = ["Process exited with code ", "Exit code: "];

/// How Codex's own message begins when a tool did not run to its end.
const REFUSALS: [&str; 4] =
    ["exec command rejected", "patch rejected", "rejected by user", "approval policy is "];
const CANCELLATIONS: [&str; 1] = ["aborted by user"];
const FAILURES: [&str; 6] = [
    "apply_patch verification failed",
    "exec_command failed",
    "failed to parse function arguments",
    "unsupported call",
    "unsupported custom tool call",
    "write_stdin failed",
];

/// The older form: JSON inside the output's string.
#[derive(Deserialize)]
struct Structured<'a> {
    #[serde(borrow)]
    output: Json<'a>,
    metadata: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    exit_code: i64,
}

pub(super) fn classify(text: &str) -> (CallResult, Facts) {
    if let Some(Structured { output, metadata }) = json::object(text) {
        return exited(metadata.exit_code, &output.prose());
    }
    let Some((header, output)) =
        text.split_once("\nOutput:").filter(|(header, _)| header.len() <= MAX_HEADER_BYTES)
    else {
        return (explained(text).unwrap_or(CallResult::Unknown), Facts::default());
    };

    if let Some(code) = header.lines().find_map(exit_code) {
        return exited(code, output);
    }
    let result = if header.starts_with("Script failed") {
        let error = output.rsplit("Script error:").next().unwrap_or(output).trim_start();
        explained(error).unwrap_or_else(|| CallResult::Failed { reason: reason(error, None) })
    } else if header.starts_with("Script completed") {
        CallResult::Succeeded
    } else {
        CallResult::Unknown
    };
    (result, Facts::default())
}

/// None unless it is in the older form.
pub(super) fn printed(text: &str) -> Option<Json<'_>> {
    json::object::<Structured>(text).map(|structured| structured.output)
}

fn exit_code(line: &str) -> Option<i64> {
    EXIT_CODE_LABELS.iter().find_map(|label| line.strip_prefix(label)?.parse().ok())
}

fn exited(code: i64, output: &str) -> (CallResult, Facts) {
    let result = match code {
        0 => CallResult::Succeeded,
        _ => CallResult::Failed { reason: reason(output, Some(code)) },
    };
    (result, Facts::exited(code))
}

fn explained(text: &str) -> Option<CallResult> {
    let reason_if = |beginnings: &[&str]| {
        beginnings.iter().any(|words| text.starts_with(words)).then(|| reason(text, None))
    };
    (reason_if(&REFUSALS).map(|reason| CallResult::Refused { reason }))
        .or_else(|| reason_if(&CANCELLATIONS).map(|reason| CallResult::Cancelled { reason }))
        .or_else(|| reason_if(&FAILURES).map(|reason| CallResult::Failed { reason }))
}
