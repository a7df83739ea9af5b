//! Judges what a commit costs: each measure of each cell against its own past on that host.
//! `docs/verdicts/costs.md` gives the method.

mod confirm;
mod finding;
mod gap;
mod open;
mod rule;
mod series;
mod suspect;
mod track;

use std::collections::{BTreeMap, BTreeSet};

use muster_protocol::{Class, DEPLOY, RoundNumber, measure::PREFIX_REUSED};

use self::{
    confirm::{Conclusion, Step},
    rule::Measure,
    series::Series,
    suspect::Suspect,
    track::Lesson,
};
pub use self::{
    finding::Cost,
    gap::centre,
    rule::{Better, Rule, Rules},
};
pub(crate) use self::{finding::wording, track::Tracks};
use crate::{assessed::Assessed, finding::Finding, pool::Pool, round::Round};

/// All that the measures of a round come to so far.
#[derive(Default)]
pub(crate) struct Costs {
    pub findings: Vec<Finding>,
    pub reruns: BTreeSet<usize>,
    /// Each on the commit of that round, or else on the base.
    pub controls: BTreeMap<usize, Option<RoundNumber>>,
    /// By cell and measure, for those that are not simply one more value.
    lessons: BTreeMap<(usize, String), Lesson>,
}

impl Costs {
    pub fn of(round: &Round, pools: &[Pool], cells: &[Assessed]) -> Self {
        let mut costs = Self::default();
        let Some(rules) = &round.measures else { return costs };
        let attempts = cells.iter().flat_map(|cell| &cell.cell.attempts);
        let mut names: BTreeSet<&String> = attempts.flat_map(|it| it.measures.keys()).collect();
        names.extend(rules.keys());
        let measures = names.into_iter().filter_map(|name| Measure::named(name, rules));
        let measures = Vec::from_iter(measures.map(|it| (Series::all_of(&it, pools, cells), it)));

        let judged = measures.iter().filter(|(series, _)| series.iter().any(Series::can_be_judged));
        let share = 1.0 / judged.count().max(1) as f64;
        for (series, measure) in &measures {
            costs.judge(measure, series, share);
            if measure.rule.gate {
                costs.require_proof(measure, series, cells);
            }
        }
        costs
    }

    /// `share` is the measure's part of the false alarms.
    fn judge(&mut self, measure: &Measure, series: &[Series], share: f64) {
        let mut concluded = Vec::new();
        for suspect in Suspect::all_of(measure, series, share) {
            match suspect.next_step() {
                Step::Rerun(cells) => self.reruns.extend(cells),
                Step::Control(cells, round) => {
                    self.controls.extend(cells.into_iter().map(|cell| (cell, round)));
                }
                Step::Clear => {}
                Step::Conclude(conclusion) => concluded.push(conclusion),
            }
        }
        for Conclusion { class, members, .. } in &concluded {
            for member in members {
                let is_gated = member.series.is_gated(measure) && member.gap.size > 0.0;
                let lesson = match class {
                    Class::Costlier => Lesson::Rose,
                    Class::Cheaper => Lesson::Fell,
                    // Neither a changed host nor an unsettled rise may lift a gate unasked.
                    _ if is_gated => Lesson::Withheld,
                    Class::Drift => Lesson::Drifted,
                    _ => continue,
                };
                self.lessons.insert((member.series.cell.index, measure.name.into()), lesson);
            }
        }
        concluded.extend(self.review_open(measure, series));
        self.findings.extend(finding::findings(measure, concluded));
    }

    /// A gate must not open for want of something to compare.
    fn require_proof(&mut self, measure: &Measure, series: &[Series], cells: &[Assessed]) {
        let lacks_base = |series: &&Series| {
            let cell = series.cell;
            (cell.round.is_change && series.is_gated(measure) && series.passed)
                && (series.baseline.is_empty() && !series.own.is_empty())
        };
        let unknown = series.iter().filter(lacks_base).take(confirm::GATED.cells);
        let unasked = unknown.filter(|it| it.cell.cell.control.asked <= u32::from(measure.warms));
        let unasked = unasked.filter(|series| series.can_control());
        self.controls.extend(unasked.map(|series| (series.cell.index, None)));

        let is_unheard_of = series.iter().all(|series| series.own.is_empty());
        let is_first_request =
            |cell: &Assessed| measure.name == PREFIX_REUSED && cell.past.tracks.is_none();
        let has_vanished = |cell: &&Assessed| {
            let is_expected = is_unheard_of && cell.round.is_whole && !is_first_request(cell)
                || cell.past.tracks.is_some_and(|tracks| tracks.always_gave(measure.name));
            let mut attempts = cell.cell.attempts.iter();
            (cell.scenario.gate && cell.seen.passes > 0 && is_expected)
                && attempts.all(|attempt| !attempt.measures.contains_key(measure.name))
        };
        let silent = Vec::from_iter(cells.iter().filter(has_vanished));
        self.findings.extend(finding::of_vanished(measure, &silent));
    }

    /// Adds the cell's first result to its `tracks`.
    pub fn teach(&self, cell: &Assessed, tracks: &mut Tracks) {
        let (Some(rules), Some((passed, first))) = (&cell.round.measures, cell.results().next())
        else {
            return;
        };
        for (name, &value) in first.measures.iter().filter(|_| cell.scenario.name != DEPLOY) {
            if Measure::named(name, rules).is_some() {
                let lesson = self.lessons.get(&(cell.index, name.clone())).copied();
                // After an edit of the prompt, only a rerun shows what the commit reuses.
                let warm = cell.results().filter(|(has_passed, attempt)| {
                    name == PREFIX_REUSED && *has_passed == passed && !attempt.follows_control
                });
                let value = *warm.filter_map(|it| it.1.measures.get(name)).last().unwrap_or(&value);
                tracks.learn(name, cell.round.number, passed, value, lesson);
            }
        }
        tracks.keep_within_bounds(&first.measures);
    }
}
