//! Writes the one sentence of each finding and mend.

use muster_protocol::{Class, prose};

use crate::{
    case::{Basis, Case},
    finding::Finding,
    rate::Tally,
    round::{Host, Scenario},
};

/// A sentence names this many scenarios, and counts them past that.
const MAX_NAMED: usize = 4;

/// `blocks_gate` says whether any of the finding's cascades gates the verdict.
pub(crate) fn of_scenario(
    scenario: &Scenario,
    finding: &Finding,
    roots: &[&Case],
    blocks_gate: bool,
) -> String {
    let decayed = roots.iter().any(|case| matches!(case.basis, Basis::Decay { .. }));
    let verb = match finding.class {
        Class::Flaky => "is flaky",
        Class::Undecided => "is undecided",
        Class::Known => "has a known failure",
        Class::Inherited => "fails as the base does",
        _ if decayed => "has decayed",
        _ if !roots.iter().all(|case| matches!(case.basis, Basis::Open { .. })) => "fails",
        _ if roots.iter().any(|case| case.has_failed()) => "still fails",
        _ => "is not yet shown to be mended",
    };
    let mut text = format!("{} {verb} on {}", scenario.name, prose::list(&finding.hosts));
    if let Some(split) = &finding.split {
        let tests: Vec<_> = split.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        text += &format!(" ({})", tests.join(", "));
    }
    if finding.class == Class::Regression && !decayed {
        let last_passes = roots.iter().filter_map(|case| match case.past.open {
            Some(open) => open.last_pass.as_ref(),
            None => case.past.last_pass,
        });
        if let Some(pass) = last_passes.max_by_key(|pass| pass.round) {
            text += &format!(" after passing at {} in round {}", pass.commit, pass.round);
        }
    }
    text += &counts(finding, roots, decayed);
    if !finding.cascades.is_empty() {
        text += &format!(", and takes {} with it", named(&finding.cascades));
    }
    if !scenario.gate && !matches!(finding.class, Class::Flaky | Class::Known | Class::Inherited) {
        text += if blocks_gate {
            ", which leaves the verdict unproven though it does not gate it itself"
        } else {
            ", but does not gate the verdict"
        };
    }
    with_full_stop(text + &reason(roots))
}

fn counts(finding: &Finding, roots: &[&Case], decayed: bool) -> String {
    let seen: Tally = roots.iter().map(|case| case.comparison().0).sum();
    let baseline: Tally = roots.iter().map(|case| case.comparison().1).sum();
    let mut text = if seen.is_empty() {
        ", with no result in this round".to_owned()
    } else {
        format!(", with {} passing", share(seen, if decayed { "recent run" } else { "run" }))
    };
    if finding.has_baseline && !baseline.is_empty() {
        text += &format!(" against {} of {} before", baseline.passes, baseline.runs());
    } else if !finding.has_baseline && !matches!(finding.class, Class::Known | Class::Inherited) {
        text += " and no baseline";
    }
    text
}

/// The first host's reason, or the config's for a known failure.
fn reason(roots: &[&Case]) -> String {
    let mut reasons = roots.iter().filter_map(|case| {
        let failure = case.failures().next()?;
        Some((&case.host.name, failure.known.as_ref().or(failure.reason.as_ref())?))
    });
    match reasons.next() {
        None => String::new(),
        Some((_, first)) if reasons.all(|(_, reason)| reason == first) => format!(": {first}"),
        Some((host, first)) => format!("; on {host}, {first}"),
    }
}

pub(crate) fn of_host(host: &Host, lost: &[String], failed: &[String], reason: &str) -> String {
    let optional = if host.required { "" } else { ", which is optional," };
    let mut text = format!("{}{optional} gave no result for {}", host.name, named(lost));
    if !failed.is_empty() {
        text += &format!(", after which {} failed", named(failed));
    }
    with_full_stop(format!("{text}: {reason}"))
}

pub(crate) fn of_mend(scenario: &str, hosts: &[String], seen: Tally) -> String {
    format!("{scenario} is mended on {}, with {} passing.", prose::list(hosts), share(seen, "run"))
}

/// "2 of 5 runs".
fn share(seen: Tally, noun: &str) -> String {
    format!("{} of {}", seen.passes, prose::count(seen.runs() as usize, noun))
}

fn named(scenarios: &[String]) -> String {
    if scenarios.len() > MAX_NAMED {
        prose::count(scenarios.len(), "scenario")
    } else {
        prose::list(scenarios)
    }
}

fn with_full_stop(sentence: String) -> String {
    if sentence.ends_with(['.', '…']) { sentence } else { sentence + "." }
}
