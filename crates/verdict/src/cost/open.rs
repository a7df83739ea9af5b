//! Rises of earlier rounds, which stay until they are mended or accepted.

use muster_protocol::Class;

use super::{
    Costs,
    confirm::Conclusion,
    gap::Estimate,
    rule::Measure,
    series::{Series, values},
    suspect::{Member, groups_by},
    track::{Lesson, REFERENCE},
};
use crate::finding::Basis;

/// The odds for the old level at which a rise is mended: if it holds no verdict, and if it does.
const MENDED: [f64; 2] = [10.0, 100.0];
/// A cell that favours the risen level by this much stays open, whatever the others show.
const STILL_UP: f64 = 20.0;
/// Cells that favour the old level by this much are run again, so many times, for a gate's sake.
const HOPEFUL: (f64, usize) = (2.0, 6);

impl Costs {
    /// Those that still hold. A change does not answer for them.
    pub(super) fn review_open<'a>(
        &mut self,
        measure: &Measure,
        series: &'a [Series<'a>],
    ) -> Vec<Conclusion<'a>> {
        let on_the_branch = series.iter().filter(|it| !it.cell.round.is_change);
        let members = Vec::from_iter(on_the_branch.filter_map(|it| self.open_member(measure, it)));
        let groups = groups_by(&members, |it| (it.series.pool, it.series.cell.cell.host));
        groups.into_values().filter_map(|members| self.review(measure, members)).collect()
    }

    /// Its gap is from the level before the rise to the level since.
    fn open_member<'a>(&self, measure: &Measure, series: &'a Series<'a>) -> Option<Member<'a>> {
        let since = match self.lessons.get(&key(measure, series)) {
            Some(Lesson::Fell) => series.own.clone(),
            Some(Lesson::Rose) => return None,
            Some(_) => values(&series.baseline),
            None => [values(&series.baseline), series.own.clone()].concat(),
        };
        let gap = series.gap(&values(&series.open), &since)?;
        Some(Member { series, earlier: &series.open, gap })
    }

    /// Of one pool on one host.
    fn review<'a>(
        &mut self,
        measure: &Measure,
        mut members: Vec<Member<'a>>,
    ) -> Option<Conclusion<'a>> {
        let is_gated = members.iter().any(|it| it.series.is_gated(measure));
        let is_mended = |members: &[Member]| {
            let now =
                members.iter().filter_map(|it| it.series.gap(&values(it.earlier), &it.series.own));
            odds_of_return(members) >= MENDED[usize::from(is_gated)]
                && Estimate::of(&Vec::from_iter(now)).is_some_and(|it| it.size < measure.tolerance)
        };
        let is_surely_up = |member: &Member| {
            member.gap.size >= measure.tolerance && member.gap.odds(member.gap.size) >= STILL_UP
        };

        let are_all_mended = is_mended(&members);
        let mended = members.extract_if(.., |it| {
            is_mended(&[*it]) || are_all_mended && odds_of_return(&[*it]) > STILL_UP.recip()
        });
        self.lessons.extend(mended.map(|it| (key(measure, it.series), Lesson::Mended)));

        // One that holds no verdict is news only until its new level has a reference.
        let is_news = is_gated || members.iter().all(|it| it.series.baseline.len() < REFERENCE - 1);
        let estimate = Estimate::of(&Vec::from_iter(members.iter().map(|member| member.gap)))?;
        let is_over =
            |it: &mut Member| !is_news || estimate.size < measure.tolerance && !is_surely_up(it);
        for Member { series, .. } in members.extract_if(.., is_over) {
            let lesson = self.lessons.entry(key(measure, series)).or_insert(Lesson::Closed);
            if *lesson == Lesson::Fell {
                *lesson = Lesson::Mended;
            }
        }

        let are_all_hopeful = odds_of_return(&members) >= HOPEFUL.0;
        let hopeful =
            members.iter().filter(|it| are_all_hopeful || odds_of_return(&[**it]) >= STILL_UP);
        let cells = hopeful.map(|member| member.series.cell);
        let able =
            cells.filter(|it| is_gated && it.cell.attempts.len() <= HOPEFUL.1 && it.can_rerun());
        self.reruns.extend(able.take(super::confirm::GATED.cells).map(|cell| cell.index));

        let last_good = members.iter().filter_map(|it| Some(it.earlier.last()?.0)).max();
        let (class, basis) = (Class::Costlier, Basis::Open);
        (!members.is_empty()).then_some(Conclusion {
            class,
            basis,
            members,
            last_good,
            controls: 0,
        })
    }
}

/// That this round's values are no higher than the level before the rise, rather than at the level since.
fn odds_of_return(members: &[Member]) -> f64 {
    let ln_odds = |Member { series, earlier, .. }: &Member| {
        let to_old = series.gap(&values(earlier), &series.own)?;
        let to_risen = series.gap(&values(&series.baseline), &series.own)?;
        Some(to_old.at_least_zero().ln_chance(0.0) - to_risen.ln_chance(0.0))
    };
    members.iter().filter_map(ln_odds).sum::<f64>().exp()
}

fn key(measure: &Measure, series: &Series) -> (usize, String) {
    (series.cell.index, measure.name.to_owned())
}
