//! Looks for the cells in which a measure has shifted: a whole pool, a pool on one host, or one task.

use std::iter;

use indexmap::IndexMap;

use super::{
    gap::{Estimate, Gap, centre},
    rule::Measure,
    series::{Dated, Series, values},
};
use crate::{finding::Basis, prior::normalise};

/// How a measure's false alarms are shared: among the pools, the pools on single hosts, and the tasks,
const BY_REACH: [f64; 3] = [0.7, 0.15, 0.15];
/// between rises and falls,
const BY_DIRECTION: [(f64, f64); 2] = [(1.0, 0.85), (-1.0, 0.15)];
/// and between steps and creep, whose data are much the same from night to night.
const BY_BASIS: [(Basis, f64); 2] = [(Basis::Baseline, 0.97), (Basis::Decay, 0.03)];

/// The share of a group's cells that a shift reaches, and how often.
const REACH: [(f64, f64); 2] = [(0.95, 0.85), (0.5, 0.15)];
/// The shifts that are looked for are this factor apart, from just past the tolerance up to the largest.
const SHIFTS: (f64, f64) = (1.5, 6.0);

/// At this evidence a shift is worth confirming. Only the root of the measure's share counts here,
/// since an attempt's measures move together and the same reruns serve them all.
const WORTH_CONFIRMING: f64 = 0.8;
/// At this, whatever its share, a gated one is worth more runs.
const WORTH_RUNS: f64 = 0.15;
/// With fewer runs in its baselines, a count that moved by half or more is worth confirming too.
pub(super) const THIN: (usize, f64) = (3, 0.4);
const MAX_SUSPECTS: usize = 16;

/// Some cells in which a measure seems to have shifted.
#[derive(Clone)]
pub(super) struct Suspect<'a> {
    pub measure: &'a Measure<'a>,
    pub basis: Basis,
    /// 1 for the worse, and -1 for the better.
    pub direction: f64,
    pub members: Vec<Member<'a>>,
    pub estimate: Estimate,
    /// The log Bayes factor, less what sharing the false alarms costs.
    pub ln_evidence: f64,
    /// Its part of the false alarms, as a logarithm.
    pub ln_share: f64,
    /// Whether its baselines have only a run or two.
    pub is_thin: bool,
    /// Whether it may spend what a gate may.
    pub is_gated: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub series: &'a Series<'a>,
    /// What it is measured against.
    pub earlier: &'a [Dated],
    pub gap: Gap,
}

/// Members that are tested together.
struct Group<'a> {
    basis: Basis,
    direction: f64,
    members: Vec<Member<'a>>,
    ln_share: f64,
}

impl<'a> Suspect<'a> {
    /// The likeliest first. No two have a cell in common.
    pub fn all_of(measure: &'a Measure, series: &'a [Series], share: f64) -> Vec<Self> {
        let mut suspects: Vec<Self> = Vec::new();
        let mut left = Vec::from_iter(series.iter().filter(|it| it.can_be_judged()));
        let tasks = groups_by(&left, |it| it.cell.cell.scenario).len();
        while suspects.len() < MAX_SUSPECTS {
            let found = groups(&left, tasks).filter_map(|group| Self::of(measure, group, share));
            let Some(best) = found.max_by(|a, b| a.ln_evidence.total_cmp(&b.ln_evidence)) else {
                break;
            };
            let taken = groups_by(&best.members, |it| it.series.cell.index);
            left.retain(|series| !taken.contains_key(&series.cell.index));
            suspects.push(best);
        }
        suspects
    }

    fn of(measure: &'a Measure, group: Group<'a>, share: f64) -> Option<Self> {
        let Group { basis, direction, mut members, ln_share } = group;
        let gaps = Vec::from_iter(members.iter().map(|member| member.gap));
        if gaps.iter().all(|gap| direction * gap.size < measure.tolerance) {
            return None;
        }
        let ln_factor = ln_factor(measure, direction, &gaps);
        let ln_evidence = ln_factor + ln_share + share.ln();
        // Only a fall can mend an open rise.
        let is_gated = members.iter().any(|Member { series, .. }| {
            series.is_gated(measure) && (direction > 0.0 || !series.open.is_empty())
        });
        let is_thin = members.iter().all(|it| it.earlier.len() < THIN.0);
        // A first run is often a cold one, so it is no news that the next do better.
        if is_thin && measure.warms && direction < 0.0 && !is_gated {
            return None;
        }
        let is_telling = ln_factor + ln_share + share.sqrt().ln() >= WORTH_CONFIRMING.ln()
            || is_gated && ln_factor + ln_share >= WORTH_RUNS.ln();
        if !(is_telling || is_thin && !measure.is_timed && ln_factor > 0.0) {
            return None;
        }

        let shifts = shifts(measure).map(|(shift, _)| direction * shift);
        let ln_fit = |&shift: &f64| ln_odds(&gaps, shift, REACH[1].0);
        let likeliest = shifts.max_by(|a, b| ln_fit(a).total_cmp(&ln_fit(b)))?;
        // Long tails would keep a cell that has plainly gone the other way.
        members.retain(|Member { gap, .. }| {
            gap.odds(likeliest) > 1.0 - REACH[0].0 && direction * gap.size > -3.0 * gap.error
        });
        let estimate = Estimate::of(&Vec::from_iter(members.iter().map(|member| member.gap)))?;
        let least = if is_telling { measure.tolerance } else { measure.tolerance.max(THIN.1) };
        let moved = Vec::from_iter(members.iter().filter_map(Member::moved));
        (direction * estimate.size >= least && centre(&moved)? >= measure.least).then_some(Self {
            measure,
            basis,
            direction,
            members,
            estimate,
            ln_evidence,
            ln_share: ln_share + share.ln(),
            is_thin,
            is_gated,
        })
    }
}

impl<'a> Member<'a> {
    fn of(series: &'a Series<'a>, basis: Basis) -> Option<Self> {
        let (earlier, later) = match basis {
            Basis::Decay if series.cell.round.is_change => return None,
            Basis::Decay => (&series.reference, &series.recent()?),
            _ => (&series.baseline, &series.own),
        };
        Some(Self { series, earlier, gap: series.gap(&values(earlier), later)? })
    }

    /// Its usual value before and after, in the measure's own unit.
    pub fn levels(&self) -> Option<[f64; 2]> {
        let before = centre(&values(self.earlier))?;
        Some([before, before + self.gap.size].map(|level| self.series.scale.from(level)))
    }

    fn moved(&self) -> Option<f64> {
        self.levels().map(|[before, after]| (after - before).abs())
    }
}

fn groups<'a>(series: &[&'a Series<'a>], tasks: usize) -> impl Iterator<Item = Group<'a>> {
    let views =
        BY_BASIS.into_iter().flat_map(|basis| BY_DIRECTION.map(|direction| (basis, direction)));
    views.flat_map(move |((basis, of_basis), (direction, of_direction))| {
        // A failure that comes sooner is no saving.
        let like = series.iter().filter(|series| series.passed || direction > 0.0);
        let members = Vec::from_iter(like.filter_map(|series| Member::of(series, basis)));
        let pools = groups_by(&members, |it| (it.series.pool, 0));
        let hosts = groups_by(&members, |it| (it.series.pool, it.series.cell.cell.host));
        let counts = [pools.len(), hosts.len(), tasks];
        let reaches = [pools, hosts, groups_by(&members, |it| (0, it.series.cell.cell.scenario))];
        (reaches.into_iter().zip(BY_REACH).zip(counts)).flat_map(move |((groups, share), count)| {
            let ln_share = (of_basis * of_direction * share / count as f64).ln();
            groups.into_values().map(move |members| Group { basis, direction, members, ln_share })
        })
    })
}

pub(super) fn groups_by<T: Copy, K: Eq + std::hash::Hash>(
    items: &[T],
    key: impl Fn(&T) -> K,
) -> IndexMap<K, Vec<T>> {
    let mut groups: IndexMap<K, Vec<T>> = IndexMap::new();
    items.iter().for_each(|item| groups.entry(key(item)).or_default().push(*item));
    groups
}

/// The log Bayes factor of a shift past the tolerance, in this direction, against none.
pub(super) fn ln_factor(measure: &Measure, direction: f64, gaps: &[Gap]) -> f64 {
    let total: f64 = shifts(measure).map(|(_, weight)| weight).sum();
    let ways = shifts(measure).flat_map(|(shift, weight)| {
        REACH.map(|(reach, often)| {
            (often * weight / total).ln() + ln_odds(gaps, direction * shift, reach)
        })
    });
    normalise(&mut Vec::from_iter(ways))
}

fn ln_odds(gaps: &[Gap], shift: f64, reach: f64) -> f64 {
    gaps.iter().map(|gap| (reach * gap.odds(shift) + 1.0 - reach).ln()).sum()
}

/// Each with its weight. Small ones are the commonest, and the hardest to see.
fn shifts(measure: &Measure) -> impl Iterator<Item = (f64, f64)> + use<> {
    let (step, largest) = SHIFTS;
    let smallest = measure.tolerance.max(0.005) * step.sqrt();
    let sizes =
        iter::successors(Some(smallest), move |size| Some(size * step).filter(|&it| it < largest));
    sizes.map(|size| (size, size.max(0.25).recip()))
}
