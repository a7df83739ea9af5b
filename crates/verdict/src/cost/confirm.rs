//! Confirms a suspect: fresh runs must show the shift again, and a control must not.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use muster_protocol::{Class, RoundNumber, measure::PREFIX_REUSED};

use super::{
    gap::{Gap, centre},
    series::{Series, values},
    suspect::{Member, Suspect, ln_factor},
};
use crate::{finding::Basis, round::Round};

/// With no shift, the evidence ever reaches this with a chance of at most its inverse.
const ESTABLISHED: f64 = 500.0;
/// A gate is held up by a shift that has come this near when the runs are spent.
const DOUBTFUL: f64 = 200.0;
/// Reruns alone must favour the shift by the first of these, and clear it at the second.
const REPEATED: (f64, f64) = (3.0, 0.03);
/// Or by this, for a thin baseline to be helped out with controls.
const PROMISING: f64 = 20.0;
/// An agent may have two ways to do a task, so a few runs that agree prove little, however closely.
const MIN_RUNS: usize = 4;
const BY_ORDER: f64 = 2.0;
/// Controls settle whose fault it is at the first of these odds, or at the second if they are spent.
const BLAMING: (f64, f64) = (50.0, 3.0);
/// A round of the baseline that had gone this share of the way is no last good one.
const LEANING: f64 = 0.2;
/// In standard errors of one round, a shift that any round would show.
const PLAIN: f64 = 5.0;

/// What one suspect may spend: so many runs of so many cells, and as many controls.
pub(super) struct Budget {
    pub cells: usize,
    runs: usize,
}

const UNGATED: Budget = Budget { cells: 8, runs: 5 };
pub(super) const GATED: Budget = Budget { cells: 24, runs: 12 };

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
        let is_doubtful = self.ln_evidence >= DOUBTFUL.ln() && repeated >= 1.0;
        match is_doubtful && self.direction > 0.0 && (self.is_gated || is_established) {
            true => self.conclude(Class::Undecided, None),
            false => Step::Clear,
        }
    }

    /// A shift that is not established against the baseline must be against the controls.
    fn blame(mut self, is_established: bool, least: usize) -> Step<'a> {
        let round = self.round();
        let last_good = if round.is_change { None } else { self.last_good() };
        let commit = last_good.and_then(|good| round.commits.get(&good));
        // A host's very first request has none before it, which flatters the first round's reuse.
        let is_sound = is_established && !(self.is_thin && self.measure.name == PREFIX_REUSED);
        let otherwise = |this: Self, class| match is_sound {
            true => this.conclude(class, last_good),
            false => Step::Clear,
        };
        if commit == Some(&round.commit) {
            return otherwise(self, Class::Drift);
        }
        let controls = |series: &Series| {
            let ours =
                series.controls.iter().filter(|it| commit.is_none_or(|commit| commit == it.0));
            Vec::from_iter(ours.map(|it| it.1))
        };
        let to_past = |it: &Member| it.series.gap(&values(it.earlier), &controls(it.series));
        let to_commit = |it: &Member| it.series.gap(&controls(it.series), self.warm(it.series));
        let like_before = self.nearer(to_past, to_commit);
        let (past, direct) = (self.gaps(to_past), self.gaps(to_commit));
        let apart = self.factor(&direct);

        let is_commits = |odds: f64| is_established && like_before >= odds || apart >= ESTABLISHED;
        let is_hosts = |odds: f64| like_before <= odds.recip() && apart < 1.0;
        let made: usize = self.members.iter().map(|it| controls(it.series).len()).sum();
        if !(made >= least && (is_commits(BLAMING.0) || is_hosts(BLAMING.0)))
            && (round.is_change || last_good.is_some())
            && let Some(cells) = self.control()
        {
            return Step::Control(cells, last_good);
        }
        if is_hosts(BLAMING.1) {
            return otherwise(self, Class::Drift);
        }
        // With no commit to run as a control, it stands as it is.
        let was_asked = self.members.iter().any(|it| it.series.cell.cell.control.asked > 0);
        if (was_asked || !is_established) && !is_commits(BLAMING.1) {
            return if self.direction > 0.0 {
                otherwise(self, Class::Undecided)
            } else {
                Step::Clear
            };
        }
        if self.measure.is_timed && !direct.is_empty() {
            // The host may have been busy until the controls began.
            let split = |it: &Member<'a>| it.series.own.split_at(it.series.before_controls);
            let lasts = self.nearer(
                |it| it.series.gap(split(it).0, split(it).1),
                |it| it.series.gap(&controls(it.series), split(it).1),
            );
            if lasts <= 1.0
                && lasts > BLAMING.0.recip()
                && let Some(step) = self.rerun(2)
            {
                return step;
            }
            if lasts < BLAMING.1.recip() {
                return Step::Clear;
            }
        }
        if [1.0, -1.0].iter().any(|&way| ln_factor(self.measure, way, &past) >= ESTABLISHED.ln()) {
            // The host has changed as well, and that part is not the commit's.
            let own_part = |it: &Member<'a>| Some(Member { gap: to_commit(it)?, ..*it });
            self.members = self.members.iter().filter_map(own_part).collect();
        }
        let class = if self.direction > 0.0 { Class::Costlier } else { Class::Cheaper };
        self.conclude(class, last_good)
    }

    /// How many reruns, and controls, it takes for the order of the values alone to stand out among
    /// all the groups that were looked at. None if that is beyond the budget.
    fn least_runs(&self) -> Option<usize> {
        let ln_orders = |earlier: usize, later: usize| -> f64 {
            (1..=later).map(|at| ((earlier + at) as f64 / at as f64).ln()).sum()
        };
        (MIN_RUNS..=self.budget().runs).find(|&runs| {
            let each = self.members.iter().map(|it| ln_orders(it.earlier.len() + runs, runs + 1));
            each.sum::<f64>() + self.ln_share >= BY_ORDER.ln()
        })
    }

    fn budget(&self) -> Budget {
        if self.is_gated { GATED } else { UNGATED }
    }

    fn conclude(self, class: Class, last_good: Option<RoundNumber>) -> Step<'a> {
        let Self { basis, members, .. } = self;
        let controls = members.iter().map(|member| member.series.controls.len()).sum();
        Step::Conclude(Conclusion { class, basis, members, last_good, controls })
    }

    /// The latest round of the baseline that shows nothing of the shift yet. After creep, or a rise
    /// that was missed, the round before this one would share it, and the host would get the blame.
    fn last_good(&self) -> Option<RoundNumber> {
        let round = self.round();
        let mut leans: BTreeMap<RoundNumber, (f64, f64)> = BTreeMap::new();
        for Member { series, earlier, .. } in &self.members {
            let (level, weight) = (centre(&values(earlier))?, series.noise.powi(-2));
            for (at, value) in earlier.iter().filter(|(at, _)| !round.pruned.contains(at)) {
                let (sum, total) = leans.entry(*at).or_default();
                *sum += weight * ((value - level) / self.estimate.size).clamp(-1.0, 1.0);
                *total += weight;
            }
        }
        // The estimate moves with each run, and the controls must stay on one commit.
        let tried = self.members.iter().flat_map(|it| &it.series.cell.cell.control.attempts);
        let tried: IndexSet<&String> = tried.map(|attempt| &attempt.commit).collect();
        let was_tried =
            |at: &&RoundNumber| round.commits.get(at).is_some_and(|it| tried.contains(it));
        // It is the one after which the rounds together lean most.
        let cuts = leans.iter().rev().scan(0.0, |since, (at, (sum, total))| {
            let cut = (at, *since);
            *since += sum / total - LEANING;
            Some(cut)
        });
        // A shift that no single round would show may have been growing for many.
        let clearest = leans.values().map(|(_, total)| total.sqrt()).fold(0.0, f64::max);
        let is_faint = self.estimate.size.abs() * clearest < PLAIN;
        let cuts = cuts.skip(if is_faint { leans.len() / 2 } else { 0 });
        let level = cuts.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at);
        leans.keys().rfind(was_tried).or(level).copied()
    }

    /// `extra` is how many runs it may make beyond its budget.
    fn rerun(&self, extra: usize) -> Option<Step<'a>> {
        let made =
            |it: &Series| it.cell.cell.attempts.len().saturating_sub(it.cell.round.repeat as usize);
        self.choose(made, extra, |series| series.cell.can_rerun()).map(Step::Rerun)
    }

    fn control(&self) -> Option<Vec<usize>> {
        let made =
            |it: &Series| it.cell.cell.control.asked.saturating_sub(it.cell.round.repeat) as usize;
        self.choose(made, 0, Series::can_control)
    }

    /// A change with no history has only its controls to go by, so those keep up with its reruns.
    fn even_out(&self) -> Option<Step<'a>> {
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
        let Budget { cells, runs } = self.budget();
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

    /// This round's values, without any that paid for a cold start.
    fn warm<'s>(&self, series: &'s Series) -> &'s [f64] {
        let warm = &series.own[usize::from(self.measure.warms)..];
        if warm.is_empty() { &series.own } else { warm }
    }

    /// The odds that some values lie at no distance by the first measure, rather than by the second.
    fn nearer(
        &self,
        one: impl Fn(&Member<'a>) -> Option<Gap>,
        other: impl Fn(&Member<'a>) -> Option<Gap>,
    ) -> f64 {
        let ln_odds = |it| Some(one(it)?.ln_chance(0.0) - other(it)?.ln_chance(0.0));
        self.members.iter().filter_map(ln_odds).sum::<f64>().exp()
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
