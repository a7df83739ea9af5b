//! A finding about a measure, in words.

use muster_protocol::{Class, prose};

use super::Cost;
use crate::finding::{Basis, Finding, wording::named};

/// Such as "tokens_out of create rose on laptop".
pub(crate) fn headline(finding: &Finding, cost: &Cost) -> String {
    let subject = match (&finding.scenario, &finding.cases[..]) {
        (Some(set), [case]) => format!("case {case} of {set}"),
        (Some(scenario), _) => scenario.clone(),
        (None, _) => named(&finding.scenarios, "scenario"),
    };
    let Some(ratio) = cost.ratio else {
        return format!("{subject} gave no {} on {}", cost.measure, named(&finding.hosts, "host"));
    };
    let [up, down] = match (finding.class, finding.basis) {
        (Class::Undecided, _) => ["may have risen", "may have fallen"],
        (_, Basis::Decay) => ["has crept up", "has crept down"],
        (_, Basis::Open) => ["is still up", "is still down"],
        _ => ["rose", "fell"],
    };
    let verb = if ratio > 1.0 { up } else { down };
    format!("{} of {subject} {verb} on {}", cost.measure, named(&finding.hosts, "host"))
}

pub(super) fn summarised(finding: Finding, cost: Cost) -> Finding {
    let mut summary = headline(&finding, &cost);
    summary += &match cost.ratio_in_words() {
        Some(ratio) => format!(", to {ratio}"),
        None => ", though the verdict depends on it".to_owned(),
    };
    match (finding.class, &finding.last_good) {
        (Class::Drift, Some(good)) => summary += &format!(", but so does {} now", good.commit),
        (Class::Drift, None) => summary += ", but so does the base now",
        (_, Some(good)) => summary += &format!(", since {} in round {}", good.commit, good.round),
        (_, None) => {}
    }
    summary.extend(cost.divergence.iter().map(|divergence| format!("; {divergence}")));
    Finding { summary: summary + ".", cost: Some(cost), ..finding }
}

impl Cost {
    /// Such as "2.01 times its earlier level (95% interval 1.93 to 2.1)".
    pub fn ratio_in_words(&self) -> Option<String> {
        let [ratio, low, high] = [self.ratio?, self.low?, self.high?].map(prose::number);
        Some(format!("{ratio} times its earlier level (95% interval {low} to {high})"))
    }
}
