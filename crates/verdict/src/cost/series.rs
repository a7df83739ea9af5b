//! One cell's values of one measure, from the attempts that had one outcome.

use muster_protocol::{Class, DEPLOY, Outcome, RoundNumber, measure::PREFIX_REUSED};

use super::{
    gap::{Gap, Scatter, centre},
    rule::Measure,
    track::{Point, REFERENCE},
};
use crate::{
    assessed::{Assessed, MAX_ERRORS},
    pool::Pool,
    round::Attempt,
};

/// The noise of one run, where nothing is known of it.
const USUAL_NOISE: f64 = 0.25;
/// A cell's own scatter is joined by so many runs' worth of its pool's, and that by the usual.
const BORROWED: f64 = 2.0;
/// Even a cell that has never varied is taken to, by this share of the tolerance.
const LEAST_NOISE: (f64, f64) = (0.25, 0.001);
/// And a count by this much, since the step from 1 to 2 may be chance too.
const COUNTING_NOISE: f64 = 0.35;
/// The share of a whole, or of its least other value, that stands for a zero which is no count.
const NEXT_TO_NOTHING: f64 = 0.001;
/// Creep is looked for once this many rounds have followed the reference.
const MIN_RECENT: usize = 4;

/// A value on its [`Scale`], with the round that gave it.
pub(super) type Dated = (RoundNumber, f64);

/// Every value is on its `scale`, where more is worse.
pub(super) struct Series<'a> {
    pub cell: &'a Assessed<'a>,
    /// An index into the round's pools.
    pub pool: usize,
    pub passed: bool,
    pub scale: Scale,
    /// Its window. For a change that has no history, its controls.
    pub baseline: Vec<Dated>,
    pub reference: Vec<Dated>,
    pub open: Vec<Dated>,
    /// Of this round's commit, oldest first.
    pub own: Vec<f64>,
    /// How many of those are first attempts, and how many came before any control.
    pub first: usize,
    pub before_controls: usize,
    /// With the commit of each.
    pub controls: Vec<(&'a str, f64)>,
    pub noise: f64,
}

/// Turns a ratio into a distance.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    sign: f64,
    /// What stands for zero, which has no logarithm.
    zero: f64,
    /// For values of which some are negative, their usual size. Shifts are then shares of that.
    unit: Option<f64>,
    is_whole: bool,
}

impl<'a> Series<'a> {
    pub fn all_of(measure: &Measure, pools: &[Pool], cells: &'a [Assessed<'a>]) -> Vec<Self> {
        let mut all = Vec::new();
        for (index, pool) in pools.iter().enumerate() {
            let members = pool.tasks.iter().flatten().map(|&cell| &cells[cell]);
            let members = members.filter(|cell| cell.scenario.name != DEPLOY);
            let outcomes = members.flat_map(|cell| [(cell, true), (cell, false)]);
            let start = all.len();
            all.extend(
                outcomes.filter_map(|(cell, passed)| Self::new(measure, index, cell, passed)),
            );
            learn_noise(measure, &mut all[start..]);
        }
        all
    }

    fn new(measure: &Measure, pool: usize, cell: &'a Assessed<'a>, passed: bool) -> Option<Self> {
        // A new way to fail is no likeness, and has a finding of its own.
        let has_broken =
            matches!(cell.class, Some(Class::Regression | Class::Failing | Class::Drift));
        if !passed && has_broken {
            return None;
        }
        let value = |attempt: &Attempt| attempt.measures.get(measure.name).copied();
        let own = cell.results().enumerate().filter(|(_, (has_passed, _))| *has_passed == passed);
        let own = Vec::from_iter(own.filter_map(|(at, (_, it))| Some((at, it, value(it)?))));

        let outcome = if passed { Outcome::Passed } else { Outcome::Failed };
        let warm = cell.cell.control.attempts.iter().skip(measure.warms.into());
        let controls = warm.filter(|it| it.outcome == outcome && !it.after_failure);
        let controls = Vec::from_iter(controls.filter_map(|it| Some((&*it.commit, value(it)?))));

        let track = cell.past.tracks.and_then(|tracks| tracks.get(measure.name));
        let like = |points: &[Point]| {
            let like = points.iter().filter(|point| point.passed == passed);
            Vec::from_iter(like.map(|point| (point.round, point.value)))
        };
        let [mut baseline, reference, open] = track
            .map(|it| [&it.window.0, it.reference(), &it.open.0].map(like))
            .unwrap_or_default();
        // A host's first run is often a cold one, and a few others cannot yet outvote it.
        if measure.warms && (3..5).contains(&baseline.len()) {
            baseline.remove(0);
        }
        if baseline.is_empty() && cell.round.is_change {
            baseline.extend(controls.iter().map(|&(_, value)| (cell.round.number, value)));
        }
        if own.is_empty() && baseline.is_empty() && open.is_empty() {
            return None;
        }

        let earlier = baseline.iter().chain(&reference).chain(&open).map(|&(_, value)| value);
        let later = own.iter().map(|it| it.2).chain(controls.iter().map(|it| it.1));
        let scale = Scale::of(measure, &Vec::from_iter(earlier.chain(later)));
        let scaled =
            |points: Vec<Dated>| points.into_iter().map(|(at, it)| (at, scale.to(it))).collect();
        Some(Self {
            cell,
            pool,
            passed,
            scale,
            baseline: scaled(baseline),
            reference: scaled(reference),
            open: scaled(open),
            first: own.iter().filter(|(at, ..)| *at < cell.round.repeat as usize).count(),
            before_controls: own.iter().filter(|(_, it, _)| !it.follows_control).count(),
            own: own.iter().map(|it| scale.to(it.2)).collect(),
            controls: controls.into_iter().map(|(commit, it)| (commit, scale.to(it))).collect(),
            noise: USUAL_NOISE,
        })
    }

    pub fn can_be_judged(&self) -> bool {
        !self.baseline.is_empty() && !self.own.is_empty()
    }

    pub fn is_gated(&self, measure: &Measure) -> bool {
        measure.rule.gate && self.cell.scenario.gate
    }

    pub fn can_control(&self) -> bool {
        let Assessed { host, .. } = self.cell;
        host.can_control && host.fault.is_none() && self.cell.control_errors() < MAX_ERRORS
    }

    pub fn gap(&self, earlier: &[f64], later: &[f64]) -> Option<Gap> {
        Gap::between(earlier, later, self.noise)
    }

    /// The latest values since its reference, this round's included, if there are enough.
    pub fn recent(&self) -> Option<Vec<f64>> {
        let (end, _) = self.reference.last()?;
        let since = self.baseline.iter().rev().take_while(|(round, _)| round > end);
        let mut recent = Vec::from_iter(since.take(REFERENCE - 1).map(|&(_, value)| value));
        (recent.len() >= MIN_RECENT).then_some(())?;
        recent.extend(&self.own);
        Some(recent)
    }

    fn scatter(&self) -> Scatter {
        let is_apart = self.baseline.first().is_some_and(|it| it.0 != self.cell.round.number);
        let controls = Vec::from_iter(self.controls.iter().map(|it| it.1).filter(|_| is_apart));
        Scatter::of([&values(&self.baseline), &values(&self.open), &self.own, &controls])
    }
}

pub(super) fn values(points: &[Dated]) -> Vec<f64> {
    points.iter().map(|&(_, value)| value).collect()
}

/// A few runs say little of a cell's noise, so each leans on what is usual in its pool.
fn learn_noise(measure: &Measure, pool: &mut [Series]) {
    let least = (LEAST_NOISE.0 * measure.tolerance.min(0.1)).max(LEAST_NOISE.1);
    let scatters = Vec::from_iter(pool.iter().map(Series::scatter));
    let known = scatters.iter().filter_map(|it| Some(it.deviation()?.max(least).ln()));
    let freedom: f64 = scatters.iter().map(|it| it.freedom).sum();
    let typical = centre(&Vec::from_iter(known)).unwrap_or_default();
    let typical = ((freedom * typical + BORROWED * USUAL_NOISE.ln()) / (freedom + BORROWED)).exp();

    for (series, scatter) in pool.iter_mut().zip(scatters) {
        let level = centre(&values(&series.baseline)).map(|level| series.scale.from(level));
        let counting =
            level.filter(|_| series.scale.is_whole).map(|it| COUNTING_NOISE / it.abs().max(1.0));
        let borrowed = BORROWED * typical.max(counting.unwrap_or_default()).powi(2);
        let own = scatter.freedom * scatter.deviation().unwrap_or_default().powi(2);
        series.noise = ((own + borrowed) / (scatter.freedom + BORROWED)).sqrt().max(least);
    }
}

impl Scale {
    fn of(measure: &Measure, values: &[f64]) -> Self {
        let sizes = Vec::from_iter(values.iter().map(|it| it.abs()).filter(|&size| size > 0.0));
        let is_share = measure.name == PREFIX_REUSED;
        let is_whole = !is_share && values.iter().all(|value| value.fract() == 0.0);
        let zero = match is_whole {
            true => 0.5,
            false if is_share => NEXT_TO_NOTHING,
            false => NEXT_TO_NOTHING * sizes.iter().copied().fold(f64::MAX, f64::min),
        };
        let unit = values.iter().any(|&value| value < 0.0).then(|| centre(&sizes)).flatten();
        Self { sign: measure.sign, zero, unit, is_whole }
    }

    fn to(self, value: f64) -> f64 {
        self.sign * self.unit.map_or_else(|| value.max(self.zero).ln(), |unit| value / unit)
    }

    /// Back in the measure's own unit.
    pub fn from(self, scaled: f64) -> f64 {
        let scaled = self.sign * scaled;
        let value = self.unit.map_or_else(|| scaled.exp(), |unit| scaled * unit);
        if self.unit.is_none() && value < 1.01 * self.zero { 0.0 } else { value }
    }
}
