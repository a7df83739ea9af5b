//! Where a write or an edit landed.
//!
//! A log keeps the path that the model gave, so only the result tells where a guard sent it.

use std::sync::LazyLock;

use muster_transcript::WholeCall;
use regex::Regex;

/// The receipts of OpenClaw, and then of Muster's own agent.
static RECEIPT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) \A (?: Successfully\ wrote\ \d+\ bytes\ to\ (.+)
        | Successfully\ replaced\ \d+\ \S+\ in\ (.+) \.
        | No\ changes\ made\ to\ (.+) \.\ .+
        | (?: Wrote\ \d+\ bytes?\ to | Made\ \d+\ edits?\ in )\ (.+) \. ) (?: \n | \z )";
    Regex::new(pattern).expect("the pattern is valid")
});

pub(crate) fn landing(call: &WholeCall) -> Option<String> {
    let text = call.result.as_ref()?.unwrapped().text();
    Some(RECEIPT.captures(&text)?.iter().skip(1).flatten().next()?.as_str().to_owned())
}
