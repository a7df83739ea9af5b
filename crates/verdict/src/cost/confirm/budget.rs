//! Which cells a suspect runs next, and how many runs it needs and may have.

use indexmap::IndexSet;

use super::Step;
use crate::cost::{
    series::Series,
    suspect::{Member, Suspect},
};

/// An agent may have two ways to do a task, so a few runs that agree prove little, however closely.
const MIN_RUNS: usize = 4;
/// The odds that the values' order must be able to give, after the sharing of false alarms.
const BY_ORDER: f64 = 2.0;

/// What one suspect may spend: so many runs of so many cells, and as many controls.
pub(in crate::cost) struct Budget {
    pub cells: usize,
    runs: usize,
    /// It gets none if it would need more even at best, as one cell of many with little history does.
    most_needed: usize,
}

const UNGATED: Budget = Budget { cells: 6, runs: 8, most_needed: 5 };
pub(in crate::cost) const GATED: Budget = Budget { cells: 24, runs: 12, most_needed: 12 };

impl<'a> Suspect<'a> {
    /// How many reruns, and controls, it takes for the order of the values alone to stand out among
    /// all the groups that were looked at. None if that is beyond the budget.
    pub(super) fn least_runs(&self) -> Option<usize> {
        let ln_orders = |earlier: usize, later: usize| -> f64 {
            (1..=later).map(|at| ((earlier + at) as f64 / at as f64).ln()).sum()
        };
        (MIN_RUNS..=self.budget().most_needed).find(|&runs| {
            let each = self.members.iter().map(|it| ln_orders(it.earlier.len() + runs, runs + 1));
            each.sum::<f64>() + self.ln_share >= BY_ORDER.ln()
        })
    }

    fn budget(&self) -> Budget {
        if self.is_gated { GATED } else { UNGATED }
    }

    /// `extra` is how many runs it may make beyond its budget.
    pub(super) fn rerun(&self, extra: usize) -> Option<Step<'a>> {
        let made =
            |it: &Series| it.cell.cell.attempts.len().saturating_sub(it.cell.round.repeat as usize);
        self.choose(made, extra, |series| series.cell.can_rerun()).map(Step::Rerun)
    }

    pub(super) fn control(&self) -> Option<Vec<usize>> {
        let made =
            |it: &Series| it.cell.cell.control.asked.saturating_sub(it.cell.round.repeat) as usize;
        self.choose(made, 0, Series::can_control)
    }

    /// A change with no history has only its controls to go by, so those keep up with its reruns.
    pub(super) fn even_out(&self) -> Option<Step<'a>> {
        let now = self.round().number;
        let lags = |it: &Member| it.earlier[0].0 == now && it.earlier.len() < it.series.own.len();
        Some(Step::Control(self.members.iter().all(lags).then(|| self.control())??, None))
    }

    /// The cells whose next runs would tell most, unless the budget is spent.
    fn choose(
        &self,
        made: impl Fn(&Series) -> usize,
        extra: usize,
        can_run: impl Fn(&Series<'a>) -> bool,
    ) -> Option<Vec<usize>> {
        let Budget { cells, runs, .. } = self.budget();
        let runs = runs + extra;
        let mut members = self.members.clone();
        let worth = |Member { series, gap, earlier }: &Member| {
            let (odds, clearness) =
                (gap.odds(self.estimate.size), self.estimate.size / series.noise);
            // Its next run may end otherwise, and then says nothing.
            odds / (odds + 1.0) * clearness.powi(2).min(9.0) * earlier.len() as f64
        };
        members.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
        let spent: usize = members.iter().map(|it| made(it.series).min(runs)).sum();
        let able = members.iter().map(|it| it.series).filter(|it| made(it) < runs && can_run(it));
        let chosen: IndexSet<usize> = able.take(cells).map(|series| series.cell.index).collect();
        (spent < cells * runs && !chosen.is_empty()).then(|| Vec::from_iter(chosen))
    }
}
