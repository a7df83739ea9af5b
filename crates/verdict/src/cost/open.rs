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

impl Costs {
    /// Those that still hold. A change does not answer for them.
    pub(super) fn review_open<'a>(
        &mut self,
        measure: &Measure,
        series: &'a [Series<'a>],
    ) -> Vec<Conclusion<'a>> {
        let key = |series: &Series| (series.cell.index, measure.name.to_owned());
        let member = |series: &'a Series<'a>| {
            let now = match self.lessons.get(&key(series)) {
                Some(Lesson::Fell) => series.own.clone(),
                Some(Lesson::Rose) => return None,
                Some(_) => values(&series.baseline),
                None => [values(&series.baseline), series.own.clone()].concat(),
            };
            Some(Member {
                series,
                earlier: &series.open,
                gap: series.gap(&values(&series.open), &now)?,
            })
        };
        let on_the_branch =
            series.iter().filter(|it| !it.cell.round.is_change && !it.open.is_empty());
        let members = Vec::from_iter(on_the_branch.filter_map(member));

        let mut open = Vec::new();
        for members in
            groups_by(&members, |it| (it.series.pool, it.series.cell.cell.host)).into_values()
        {
            let estimate = Estimate::of(&Vec::from_iter(members.iter().map(|member| member.gap)));
            // One that holds no verdict is news only until its new level has a reference.
            let is_news = members.iter().any(|it| it.series.is_gated(measure))
                || members.iter().all(|it| it.series.baseline.len() < REFERENCE - 1);
            if is_news && estimate.is_some_and(|estimate| estimate.size >= measure.tolerance) {
                let (class, basis) = (Class::Costlier, Basis::Open);
                let last_good = members.iter().filter_map(|it| Some(it.earlier.last()?.0)).max();
                open.push(Conclusion { class, basis, members, last_good, controls: 0 });
                continue;
            }
            for member in members {
                let lesson = self.lessons.entry(key(member.series)).or_insert(Lesson::Closed);
                if *lesson == Lesson::Fell {
                    *lesson = Lesson::FellAndClosed;
                }
            }
        }
        open
    }
}
