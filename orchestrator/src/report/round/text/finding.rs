//! A finding for a terminal: its account, what each host has to add, and its signatures.

use console::style;
use muster_protocol::prose::plain;

use crate::{
    model::signature::Signature,
    report::{
        round::{Account, Attempt, Cell, Report, SightedSignature},
        table::aligned,
    },
};

/// A fall of many has nearly as many.
const MAX_SIGNATURES: usize = 3;

pub(super) fn lines(report: &Report, account: &Account) -> Vec<String> {
    let Account { finding, headline, lines, examples } = account;
    let mut labelled =
        Vec::from_iter(lines.iter().map(|(label, text)| (plain(label), plain(text))));

    let mut shown_tail = None;
    for cell in examples {
        let mut details = Vec::from_iter(account.reason_of(cell).as_deref().map(plain));
        let attempt = cell.attempts.iter().find(|one| one.counted && one.grade.reason.is_some());
        if let Some(tail) = attempt.map(|attempt| &attempt.grade.tail)
            && shown_tail.replace(tail) != Some(tail)
        {
            details.extend(tail.iter().map(|line| dim(format!("│ {line}"))));
        }
        details.extend(attempt.and_then(|it| it.grade.other_model()).as_deref().map(plain));
        details.extend(attempt.and_then(Attempt::files).map(|it| plain(&format!("files: {it}"))));
        details.extend(evidence(report, cell, attempt));
        let mut host = Some(plain(&cell.host));
        labelled.extend(details.into_iter().map(|it| (host.take().unwrap_or_default(), it)));
    }
    let signatures = report.signatures_of(finding).take(MAX_SIGNATURES);
    labelled.extend(signatures.map(|sighted| ("signature".to_owned(), signature(sighted))));

    let labelled = aligned(labelled.into_iter().map(|(label, text)| [String::new(), label, text]));
    let headline = format!("{}: {}", style(finding.class).bold(), plain(headline));
    [headline].into_iter().chain(labelled).collect()
}

/// That of the attempt, or with none, that of the fault of the cell's host.
fn evidence(report: &Report, cell: &Cell, attempt: Option<&Attempt>) -> Option<String> {
    let pieces = match attempt {
        Some(attempt) => attempt.evidence(),
        None => {
            let host = report.hosts.iter().find(|host| host.name == cell.host)?;
            vec![("output", host.fault.as_ref()?.output?)]
        }
    };
    let pieces: Vec<_> =
        pieces.iter().map(|(what, digest)| format!("{what} {digest:.10}")).collect();
    (!pieces.is_empty()).then(|| dim(format!("evidence: {}", pieces.join(", "))))
}

fn signature(SightedSignature { signature, first_round, .. }: &SightedSignature) -> String {
    let Signature { id, check, code, tool, .. } = signature;
    let kind: Vec<&str> = [check].into_iter().chain(code).chain(tool).map(String::as_str).collect();
    let kind = plain(&kind.join(", "));
    dim(format!("{id} ({kind}), first seen in round {first_round}"))
}

fn dim(line: String) -> String {
    style(line).dim().to_string()
}
