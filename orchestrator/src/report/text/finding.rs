//! A finding for a terminal: its sentence, what each host has to add, and its signatures.

use console::style;
use muster_protocol::prose::plain;
use muster_verdict::Finding;

use super::GAP;
use crate::{
    grading::Signature,
    report::{Attempt, Cell, Report, Sighted},
};

pub(super) fn lines(report: &Report, finding: &Finding) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", style(finding.class).bold(), plain(&finding.summary))];
    let roots: Vec<&Cell> = report.roots(finding).take(finding.hosts.len()).collect();
    let reasons_differ = roots.iter().any(|cell| cell.reason != roots[0].reason);
    let width = roots.iter().map(|cell| cell.host.len()).max().unwrap_or(0);

    let mut shown_tail = None;
    for cell in roots {
        let mut details = Vec::new();
        details.extend(cell.reason.as_deref().filter(|_| reasons_differ).map(plain));
        let attempt = cell.attempts.iter().find(|one| one.counted && one.grade.reason.is_some());
        if let Some(tail) = attempt.map(|attempt| &attempt.grade.tail)
            && shown_tail.replace(tail) != Some(tail)
        {
            details.extend(tail.iter().map(|line| dim(format!("│ {line}"))));
        }
        details.extend(evidence(report, cell, attempt));

        for (index, detail) in details.iter().enumerate() {
            let host = if index == 0 { plain(&cell.host) } else { String::new() };
            lines.push(format!("{GAP}{host:width$}{GAP}{detail}"));
        }
    }
    let own = report.signatures.iter().filter(|one| finding.signatures.contains(&one.signature.id));
    lines.extend(own.map(signature));
    lines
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

fn signature(Sighted { signature, first_round, .. }: &Sighted) -> String {
    let Signature { id, check, code, tool, .. } = signature;
    let kind: Vec<&str> = [check].into_iter().chain(code).chain(tool).map(String::as_str).collect();
    let kind = plain(&kind.join(", "));
    dim(format!("{GAP}signature {id} ({kind}), first seen in round {first_round}"))
}

fn dim(line: String) -> String {
    style(line).dim().to_string()
}
