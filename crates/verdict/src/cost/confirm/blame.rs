//! Whose doing a shift is: the commit's if its controls are as before, and the host's if they moved too.

use muster_protocol::{Class, measure::PREFIX_REUSED};

use super::{ESTABLISHED, Step};
use crate::cost::{
    gap::Gap,
    series::{Series, values},
    suspect::{Member, Suspect, ln_factor},
};

/// Controls settle whose fault it is at the first of these odds, or at the second if they are spent.
const BLAMING: (f64, f64) = (50.0, 3.0);

impl<'a> Suspect<'a> {
    /// A shift that is not established against the baseline must be against the controls.
    pub(super) fn blame(mut self, is_established: bool, least: usize) -> Step<'a> {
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
}
