//! Confirms a suspect: fresh runs must show the shift again, and a control must not.

mod blame;
mod budget;
mod last_good;

use muster_protocol::{Class, RoundNumber};

pub(super) use self::budget::GATED;
use super::{
    gap::Gap,
    series::values,
    suspect::{Member, Suspect, THIN, ln_factor},
};
use crate::{finding::Basis, round::Round};

/// With no shift, the evidence ever reaches this with a chance of at most its inverse.
const ESTABLISHED: f64 = 500.0;
/// A gate is held up by a shift that has come this near when its budget is spent, or this near
/// when the round allows no more reruns.
const DOUBTFUL: (f64, f64) = (200.0, 5.0);
/// Reruns alone must favour the shift by the first of these, and clear it at the second.
const REPEATED: (f64, f64) = (3.0, 0.03);
/// Or by this, for a thin baseline to be helped out with controls.
const PROMISING: f64 = 20.0;

pub(super) enum Step<'a> {
    Rerun(Vec<usize>),
    /// On the commit of that round, or else on the base.
    Control(Vec<usize>, Option<RoundNumber>),
    Clear,
    Conclude(Conclusion<'a>),
}

pub(super) struct Conclusion<'a> {
    pub class: Class,
    pub basis: Basis,
    pub members: Vec<Member<'a>>,
    pub last_good: Option<RoundNumber>,
    /// How many runs of that commit, or of the base, it rests on.
    pub controls: usize,
}

impl<'a> Suspect<'a> {
    pub fn next_step(self) -> Step<'a> {
        let Some(least) = self.least_runs() else { return Step::Clear };
        let again =
            self.gaps(|it| it.series.gap(&values(it.earlier), &it.series.own[it.series.first..]));
        let repeated = self.factor(&again);
        if repeated < REPEATED.1 {
            return Step::Clear;
        }
        let is_established = self.ln_evidence >= ESTABLISHED.ln();
        // No number of reruns makes up for a thin baseline, but controls do.
        if is_established && repeated >= REPEATED.0 || self.is_thin && repeated >= PROMISING {
            let fresh = self.members.iter().map(|it| it.series.own.len() - it.series.first);
            let more = (fresh.sum::<usize>() < least).then(|| self.rerun(0)).flatten();
            return more.unwrap_or_else(|| self.blame(is_established, least));
        }
        if let Some(step) = self.even_out().or_else(|| self.rerun(0)) {
            return step;
        }
        // With no rerun to be had, a cost that comes only once cannot be told from one that stays.
        if is_established && again.is_empty() && !self.measure.warms {
            return self.blame(is_established, least);
        }
        let is_cut_short = !self.members.iter().any(|member| member.series.cell.can_rerun());
        let is_large = self.is_thin && self.estimate.size >= THIN.1;
        let is_doubtful = repeated >= 1.0
            && match is_cut_short {
                true => self.ln_evidence >= DOUBTFUL.1.ln() || is_large,
                false => self.ln_evidence >= DOUBTFUL.0.ln(),
            };
        // Before a gate gives up, the controls may show what its baseline cannot.
        let is_worth_controls = self.is_gated && repeated >= REPEATED.0;
        match if is_worth_controls { self.clone().blame(false, least) } else { Step::Clear } {
            Step::Clear
                if is_doubtful && self.direction > 0.0 && (self.is_gated || is_established) =>
            {
                self.conclude(Class::Undecided, None)
            }
            step => step,
        }
    }

    fn conclude(self, class: Class, last_good: Option<RoundNumber>) -> Step<'a> {
        let Self { basis, members, .. } = self;
        let controls = members.iter().map(|member| member.series.controls.len()).sum();
        Step::Conclude(Conclusion { class, basis, members, last_good, controls })
    }

    fn gaps(&self, of: impl Fn(&Member<'a>) -> Option<Gap>) -> Vec<Gap> {
        self.members.iter().filter_map(of).collect()
    }

    /// It is 1 if there are no gaps.
    fn factor(&self, gaps: &[Gap]) -> f64 {
        if gaps.is_empty() { 1.0 } else { ln_factor(self.measure, self.direction, gaps).exp() }
    }

    fn round(&self) -> &'a Round {
        self.members[0].series.cell.round
    }
}
