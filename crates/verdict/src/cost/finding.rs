//! Findings about a measure.

pub(crate) mod wording;

use indexmap::IndexSet;
use muster_protocol::{Class, evidence::Divergence, measure::PREFIX_REUSED};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    confirm::Conclusion,
    gap::{Estimate, centre, rounded},
    rule::Measure,
    suspect::{Member, groups_by},
};
use crate::{assessed::Assessed, finding::Finding, round::LastPass};

/// How far a measure moved. This is a stored format: add fields with defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cost {
    pub measure: String,
    /// Its value now over its value before. Null if the measure is no longer given.
    pub ratio: Option<f64>,
    /// This and `high` are the ratio's 95% interval.
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Its value in a typical cell, before and now.
    pub typical: Option<[f64; 2]>,
    /// How many runs of the last good commit, or of the base, it rests on.
    pub controls: usize,
    /// For a fall of `prefix_reused`, where the requests part.
    pub divergence: Option<Divergence>,
}

/// Conclusions that say the same of different cells are one finding.
pub(super) fn findings(measure: &Measure, concluded: Vec<Conclusion>) -> Vec<Finding> {
    let parts = concluded.iter().flat_map(|it| it.members.iter().map(move |member| (it, *member)));
    let groups = groups_by(&Vec::from_iter(parts), |(conclusion, member)| {
        (conclusion.class, conclusion.basis, member.series.is_gated(measure))
    });
    let of_group = |((class, basis, is_gated), parts): (_, Vec<(&Conclusion, Member)>)| {
        let members = Vec::from_iter(parts.iter().map(|(_, member)| *member));
        let estimate = Estimate::of(&Vec::from_iter(members.iter().map(|member| member.gap)))?;
        let cells = Vec::from_iter(members.iter().map(|member| member.series.cell));
        let round = cells[0].round;
        let gate = is_gated
            && match class {
                // A change is compared with its base, whatever the host has become.
                Class::Drift => {
                    estimate.size > 0.0
                        && !round.is_change
                        && cells.iter().any(|it| it.host.required)
                }
                _ => class != Class::Cheaper,
            };
        let good = parts.iter().filter_map(|(conclusion, _)| conclusion.last_good).min();
        let last_good = |at| Some(LastPass { round: at, commit: round.commits.get(&at)?.clone() });
        let controlled = parts.iter().filter(|(conclusion, _)| conclusion.controls > 0);
        let controls = controlled.map(|(_, member)| member.series.controls.len()).sum();
        let cost = Cost { controls, ..Cost::of(measure, estimate, &members) };
        let finding =
            Finding { basis, last_good: good.and_then(last_good), ..about(class, gate, &cells) };
        Some(wording::summarised(finding, cost))
    };
    groups.into_iter().filter_map(of_group).collect()
}

/// Of a gated measure that these cells used to give, or that nothing gives.
pub(super) fn of_vanished(measure: &Measure, cells: &[&Assessed]) -> Option<Finding> {
    (!cells.is_empty())
        .then(|| wording::summarised(about(Class::Undecided, true, cells), Cost::unknown(measure)))
}

fn about(class: Class, gate: bool, cells: &[&Assessed]) -> Finding {
    let names: IndexSet<&str> = cells.iter().map(|it| it.round.name_of(it.scenario)).collect();
    let cases: IndexSet<&String> =
        cells.iter().filter_map(|it| Some(&it.scenario.case.as_ref()?.id)).collect();
    let mut hosts = Vec::from_iter(cells.iter().map(|cell| cell.host.name.clone()));
    hosts.sort();
    hosts.dedup();
    Finding {
        scenario: (names.len() == 1).then(|| names[0].to_owned()),
        scenarios: names.iter().filter(|_| names.len() > 1).map(|&it| it.into()).collect(),
        cases: cases.into_iter().filter(|_| names.len() == 1).cloned().collect(),
        hosts,
        has_baseline: true,
        ..Finding::new(class, gate)
    }
}

impl Cost {
    fn unknown(measure: &Measure) -> Self {
        let (ratio, low, high, typical, controls, divergence) = Default::default();
        Self { measure: measure.name.into(), ratio, low, high, typical, controls, divergence }
    }

    fn of(measure: &Measure, Estimate { size, margin }: Estimate, members: &[Member]) -> Self {
        let [low, ratio, high] =
            [-margin, 0.0, margin].map(|off| rounded((measure.sign * size + off).exp()));
        let levels = Vec::from_iter(members.iter().filter_map(Member::levels));
        let typical =
            |side: usize| centre(&Vec::from_iter(levels.iter().map(|it| it[side]))).map(rounded);
        // An attempt that follows one of the same commit shows no edit, and no control's prompt.
        let divergence = |member: &Member| {
            let attempts = &member.series.cell.cell.attempts;
            attempts.iter().rfind(|it| !it.follows_control).or(attempts.last())?.divergence.clone()
        };
        let mut worst = members.to_vec();
        worst.sort_by(|a, b| b.gap.size.total_cmp(&a.gap.size));
        let has_parted = measure.name == PREFIX_REUSED && size > 0.0;
        Self {
            ratio: Some(ratio),
            low: Some(low),
            high: Some(high),
            typical: typical(0).zip(typical(1)).map(Into::into),
            divergence: worst.iter().filter(|_| has_parted).find_map(divergence),
            ..Self::unknown(measure)
        }
    }
}
