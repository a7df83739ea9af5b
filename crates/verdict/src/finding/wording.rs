//! A finding in words: its headline, and the one sentence that stands for it where there is no
//! room for more.

use muster_protocol::{Class, prose};

use super::{Basis, Count, Finding};
use crate::{cost, rate::Tally, round::Host};

/// A sentence names this many scenarios or cases, and counts them past that.
const MAX_NAMED: usize = 4;

/// What the sentence says that the finding does not keep.
pub(super) struct Context<'a> {
    /// Whether any of its cascades gates the verdict.
    pub blocks_gate: bool,
    /// The host whose reason it gives, if others have other reasons.
    pub reason_is_of: Option<&'a str>,
}

impl Finding {
    /// Such as "create fails on laptop and strixy". It holds no text that a host or an agent wrote.
    pub fn headline(&self) -> String {
        if let Some(cost) = &self.cost {
            return cost::wording::headline(self, cost);
        }
        let hosts = named(&self.hosts, "host");
        if self.class == Class::Host {
            return format!("{hosts} gave no result for {}", named(&self.cascades, "scenario"));
        }
        let (subject, is_plural) = self.subject();
        let [singular, plural] = self.verb();
        let verb = if is_plural { plural } else { singular };
        match self.hosts_with_and_without_results() {
            [ran, unrun] if self.basis == Basis::Open && !ran.is_empty() && !unrun.is_empty() => {
                let [ran, unrun] = [ran, unrun].map(|hosts| named(&hosts, "host"));
                format!("{subject} {verb} on {ran} (no result on {unrun})")
            }
            _ => format!("{subject} {verb} on {hosts}"),
        }
    }

    /// Whether it is only carried over from an earlier round, and nothing has run for it in this one.
    pub fn is_only_remembered(&self) -> bool {
        self.basis == Basis::Open && self.cost.is_none() && self.totals().0.is_empty()
    }

    fn hosts_with_and_without_results(&self) -> [Vec<String>; 2] {
        [true, false].map(|has_run| {
            let counts = self.counts.iter().filter(|count| (count.runs > 0) == has_run);
            counts.map(|count| count.host.clone()).collect()
        })
    }

    fn subject(&self) -> (String, bool) {
        match (&self.scenario, &self.cases[..]) {
            (None, _) => (named(&self.scenarios, "scenario"), true),
            (Some(set), _)
                if self.pooled && self.basis != Basis::Score && !self.cases.is_empty() =>
            {
                (format!("the score of {set}"), false)
            }
            (Some(scenario), cases) => with_cases(scenario, cases),
        }
    }

    fn verb(&self) -> [&'static str; 2] {
        let (seen, ..) = self.totals();
        match (self.class, self.basis) {
            (Class::Inherited, Basis::Score) => ["falls short as the base does"; 2],
            (_, Basis::Score) if seen.passes == 0 => ["passes no case"; 2],
            (_, Basis::Score) => ["is below its min_score"; 2],
            (_, Basis::Errors) => ["gives only errors", "give only errors"],
            (Class::Flaky, _) => ["is flaky", "are flaky"],
            (Class::Undecided, _) if self.pooled => ["may have fallen"; 2],
            (Class::Undecided, _) => ["is undecided", "are undecided"],
            (Class::Known, _) => ["has a known failure", "have a known failure"],
            (Class::Inherited, _) => ["fails as the base does", "fail as the base does"],
            (_, Basis::Decay) => ["has decayed", "have decayed"],
            (_, Basis::Open) if seen.failures == 0 || self.pooled => {
                ["is not yet shown to be mended", "are not yet shown to be mended"]
            }
            (_, Basis::Open) => ["still fails", "still fail"],
            _ if self.pooled => ["fell"; 2],
            _ => ["fails", "fail"],
        }
    }

    /// Over all of its hosts: its results, its baseline and its controls.
    fn totals(&self) -> (Tally, Tally, Tally) {
        let sum = |of: fn(&Count) -> (u32, u32)| {
            let tally = |(passes, runs): (u32, u32)| Tally { passes, failures: runs - passes };
            self.counts.iter().map(of).map(tally).sum()
        };
        (
            sum(|count| (count.passes, count.runs)),
            sum(|count| (count.baseline_passes, count.baseline_runs)),
            sum(|count| (count.control_passes, count.control_runs)),
        )
    }
}

pub(super) fn summary(finding: &Finding, context: &Context) -> String {
    let mut text = finding.headline();
    if let Some(split) = &finding.split {
        let tests: Vec<_> = split.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        text += &format!(" ({})", tests.join(", "));
    }
    if let Some(good) = finding.last_good.as_ref().filter(|_| finding.class == Class::Regression) {
        text += &format!(" after passing at {} in round {}", good.commit, good.round);
    }
    text += &counts(finding);
    if let Some(good) = finding.last_good.as_ref().filter(|_| finding.class == Class::Drift) {
        let same = if finding.totals().2.is_empty() { "this same commit" } else { &good.commit };
        text += &format!(", but {same} passed there in round {} and no longer does", good.round);
    }
    if !finding.cascades.is_empty() {
        text += &format!(", and takes {} with it", named(&finding.cascades, "scenario"));
    }
    let is_harmless = matches!(finding.class, Class::Flaky | Class::Known | Class::Inherited);
    if finding.gate == Some(false) && !is_harmless {
        text += if context.blocks_gate {
            ", which leaves the verdict unproven though it does not gate it itself"
        } else {
            ", but does not gate the verdict"
        };
    }
    match (&finding.reason, context.reason_is_of) {
        // One task's reason would not explain a score.
        (Some(_), _) if finding.pooled => {}
        (Some(reason), Some(host)) => text += &format!("; on {host}, {reason}"),
        (Some(reason), None) => text += &format!(": {reason}"),
        (None, _) => {}
    }
    with_full_stop(text)
}

fn counts(finding: &Finding) -> String {
    let (seen, baseline, control) = finding.totals();
    let noun = match finding.basis {
        Basis::Errors => return ", while the base works there".to_owned(),
        _ if seen.is_empty() => return ", with no result in this round".to_owned(),
        Basis::Decay => "recent run",
        _ if finding.pooled => "first attempt",
        _ => "run",
    };
    let mut text = format!(", with {} passing", share(seen, noun));
    let is_excused = matches!(finding.class, Class::Known | Class::Inherited);
    if let Some(min) = finding.min_score {
        text += &format!(" where {} must", prose::percent(min));
    } else if finding.has_baseline && !baseline.is_empty() {
        text += &format!(" against {} of {} before", baseline.passes, baseline.runs());
    } else if !control.is_empty() {
        text += &format!(" against {} of {} in the control", control.passes, control.runs());
    } else if !finding.has_baseline && !is_excused && finding.basis != Basis::Score {
        text += " and no baseline";
    }
    text
}

pub(super) fn of_host(host: &Host, lost: &[String], failed: &[String], reason: &str) -> String {
    let optional = if host.required { "" } else { ", which is optional," };
    let lost = named(lost, "scenario");
    let mut text = format!("{}{optional} gave no result for {lost}", host.name);
    if !failed.is_empty() {
        text += &format!(", after which {} failed", named(failed, "scenario"));
    }
    with_full_stop(format!("{text}: {reason}"))
}

pub(super) fn of_mend(scenario: &str, cases: &[String], hosts: &[String], seen: Tally) -> String {
    let (subject, is_plural) = with_cases(scenario, cases);
    let (verb, hosts) = (if is_plural { "are" } else { "is" }, prose::list(hosts));
    format!("{subject} {verb} mended on {hosts}, with {} passing.", share(seen, "run"))
}

/// Such as "3 cases of sums", and whether that is a plural.
fn with_cases(scenario: &str, cases: &[String]) -> (String, bool) {
    match cases {
        [] => (scenario.to_owned(), false),
        [case] => (format!("case {case} of {scenario}"), false),
        _ => (format!("{} of {scenario}", prose::count(cases.len(), "case")), true),
    }
}

/// "2 of 5 runs".
fn share(seen: Tally, noun: &str) -> String {
    format!("{} of {}", seen.passes, prose::count(seen.runs(), noun))
}

pub(crate) fn named(names: &[String], noun: &str) -> String {
    if names.len() > MAX_NAMED { prose::count(names.len(), noun) } else { prose::list(names) }
}

fn with_full_stop(sentence: String) -> String {
    if sentence.ends_with(['.', '…']) { sentence } else { sentence + "." }
}
