//! Stretches of time, and how those of another clock are fitted into them.

use chrono::{DateTime, TimeDelta, Utc};

pub(super) type Time = DateTime<Utc>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Window {
    pub start: Time,
    pub end: Time,
}

impl Window {
    /// It never runs backwards.
    pub fn new(start: Time, end: Time) -> Self {
        Self { start, end: end.max(start) }
    }

    pub fn within(self, outer: Self) -> Self {
        let clamp = |time: Time| time.clamp(outer.start, outer.end);
        Self::new(clamp(self.start), clamp(self.end))
    }

    /// Gives consecutive steps their places in this window. Those that a host has timed are moved
    /// together, no further than it takes to get them inside, and the others share the gaps.
    pub fn lay_out(self, timed: &[Option<Self>]) -> Vec<Self> {
        let known = || timed.iter().flatten();
        let early = known().map(|step| self.start - step.start).max().unwrap_or_default();
        let late = known().map(|step| step.end - self.end).max().unwrap_or_default();
        let shift = (-late).min(TimeDelta::zero()).max(early);
        let place = |step: Self| {
            let moved = |time: Time| time.checked_add_signed(shift).unwrap_or(self.end);
            Self::new(moved(step.start), moved(step.end)).within(self)
        };

        let (mut windows, mut reached) = (Vec::new(), self.start);
        for run in timed.split_inclusive(Option::is_some) {
            let next = run.last().copied().flatten().map(place);
            let gap = Self::new(reached, next.map_or(self.end, |next| next.start));
            windows.extend(gap.shares(run.len() - usize::from(next.is_some())).chain(next));
            reached = reached.max(next.map_or(reached, |next| next.end));
        }
        windows
    }

    fn shares(self, count: usize) -> impl Iterator<Item = Self> {
        let count = i32::try_from(count).unwrap_or(i32::MAX);
        let edge = move |index| self.start + (self.end - self.start) / count * index;
        (0..count).map(move |index| Self::new(edge(index), edge(index + 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window((start, end): (i64, i64)) -> Window {
        let time = |seconds| Time::from_timestamp(seconds, 0).unwrap();
        Window::new(time(start), time(end))
    }

    #[track_caller]
    fn assert_laid_out<const N: usize>(steps: [Option<(i64, i64)>; N], places: [(i64, i64); N]) {
        let found = window((100, 200)).lay_out(&steps.map(|step| step.map(window)));
        assert_eq!(found, places.map(window));
    }

    #[test]
    fn the_times_of_a_true_clock_stand() {
        assert_laid_out([Some((110, 120)), Some((115, 190))], [(110, 120), (115, 190)]);
    }

    #[test]
    fn the_steps_of_a_skewed_clock_keep_their_lengths() {
        assert_laid_out([Some((10, 20)), Some((30, 35))], [(100, 110), (120, 125)]);
        assert_laid_out([Some((910, 920)), Some((930, 935))], [(175, 185), (195, 200)]);
    }

    #[test]
    fn what_a_clock_that_jumped_has_stretched_is_cut() {
        assert_laid_out([Some((110, 120)), Some((120, 9000))], [(100, 110), (110, 200)]);
    }

    #[test]
    fn steps_without_times_share_the_gaps() {
        let steps = [None, None, Some((120, 150)), None];
        assert_laid_out(steps, [(100, 110), (110, 120), (120, 150), (150, 200)]);
    }
}
