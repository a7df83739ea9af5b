//! Where a write or an edit landed.
//!
//! A log keeps the path that the model gave, so only the result tells where a guard sent it.

use muster_transcript::WholeCall;
use regex::regex;

pub(crate) fn landing(call: &WholeCall) -> Option<String> {
    let text = call.returned().text();
    // The receipts of OpenClaw, and then of Muster's own agent.
    let receipt = regex!(
        r"(?x) \A (?: Successfully\ wrote\ \d+\ bytes\ to\ (.+)
        | Successfully\ replaced\ \d+\ \S+\ in\ (.+) \.
        | No\ changes\ made\ to\ (.+) \.\ .+
        | (?: Wrote\ \d+\ bytes?\ to | Made\ \d+\ edits?\ in )\ (.+) \. ) (?: \n | \z )"
    );
    let path = receipt.captures(&text)?.iter().skip(1).flatten().next()?;
    Some(path.as_str().to_owned())
}
