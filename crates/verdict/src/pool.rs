//! Scenarios that are judged together, and the two falls that are looked for among them: one of
//! all their pass rates, and one of a single task's.

use std::array;

use indexmap::IndexMap;

use crate::{
    assessed::Assessed,
    model::{ByFall, LEFT, Model, Sample, information},
    odds::Group,
    prior::Prior,
    round::Round,
    sequential::{CONFIRMED, Test},
};

/// The share of clean rounds that each of the two kinds of test may fail. With no fall, a Bayes
/// factor ever reaches `b` with probability at most `1 / b`, however the runs are chosen.
const LONE_ALARMS: f64 = 0.02;
const POOLED_ALARMS: f64 = 0.005;
/// A changed host may lower many tasks, and each has its chance of being laid on the commit. So
/// that takes this share of a task's bar.
const BLAMING: f64 = 0.25;
/// A smaller suite gets the bar of one with this many tasks.
const MIN_TASKS: usize = 4;

/// How likely each depth is, when one task breaks.
const LONE: ByFall = [0.4, 0.2, 0.2, 0.1, 0.1, 0.0, 0.0, 0.0];
/// The same with at least this many repeats, which are asked for to see shallower falls.
const REPEATED: (ByFall, u32) = ([0.1, 0.1, 0.15, 0.25, 0.3, 0.1, 0.0, 0.0], 10);
/// And when a whole pool falls.
const POOLED: ByFall = [0.05, 0.05, 0.05, 0.1, 0.2, 0.55, 0.3, 0.3];
/// A pooled fall is looked for only if first attempts give this much information on it. Up to a
/// fifth, reruns supply the rest; anything shallower must come nearly free.
const IN_REACH: ByFall = [0.0, 0.0, 0.0, 0.0, 0.1, 0.1, 4.0, 4.0];

/// What [`Test::clear`] is for one task on one host.
const LONE_CLEAR: f64 = 1.0;
/// It falls with this power of the number of hosts, since a fall has more places to hide in.
const BY_HOSTS: f64 = 2.05;
/// What it is for a pool of at least this many tasks.
const POOLED_CLEAR: (f64, f64) = (0.015, 80.0);
/// A smaller pool would pay too dearly for that, so it rises with this power, up to a limit.
const BY_TASKS: (f64, f64) = (1.7, 0.4);
/// The chance that some task of a pool has broken by itself.
const SOME_LONE_BREAK: f64 = 0.1;

/// A set, or the plain scenarios that are alike in being noisy and in gating the verdict.
pub(crate) struct Pool {
    /// An index into [`Round::sets`].
    pub set: Option<usize>,
    pub noisy: bool,
    pub gate: bool,
    /// The indices of the cells that apply, for each scenario and for each host that has any.
    pub tasks: Vec<Vec<usize>>,
    pub hosts: Vec<Vec<usize>>,
    pub model: Model,
    pub lone_depths: ByFall,
    lone_clear: f64,
    pub lone_bar: f64,
    pub pooled_bar: f64,
}

impl Pool {
    pub fn all_of(round: &Round, cells: &[Assessed]) -> Vec<Self> {
        let pools = grouped(cells.iter().filter(|it| it.cell.skipped.is_none()), |cell| {
            let scenario = cell.scenario;
            (scenario.case.as_ref().map(|case| case.set), scenario.noisy, scenario.gate)
        });
        let tasks = round.scenarios.iter().filter(|scenario| scenario.gate).count();
        let pooled = pools.keys().filter(|(set, noisy, gate)| *gate && (*noisy || set.is_some()));
        let pooled_bar = pooled.count().max(1) as f64 / POOLED_ALARMS;

        let pool = |((set, noisy, gate), members): (_, Vec<usize>)| {
            let members = || members.iter().map(|&index| &cells[index]);
            Self {
                set,
                noisy,
                gate,
                tasks: grouped(members(), |it| it.cell.scenario).into_values().collect(),
                hosts: grouped(members(), |it| it.cell.host).into_values().collect(),
                model: model(noisy, members()),
                lone_depths: if round.repeat >= REPEATED.1 { REPEATED.0 } else { LONE },
                lone_clear: LONE_CLEAR / f64::from(round.repeat).sqrt(),
                lone_bar: tasks.max(MIN_TASKS) as f64 / LONE_ALARMS,
                pooled_bar,
            }
        };
        pools.into_iter().map(pool).collect()
    }

    /// Learns the prior again, after some cells have lost their history.
    pub fn refit(&mut self, cells: &[Assessed]) {
        self.model = model(self.noisy, self.tasks.iter().flatten().map(|&index| &cells[index]));
    }

    /// Whether a fall of all its tasks is looked for.
    pub fn is_pooled(&self) -> bool {
        self.tasks.len() > 1 && (self.set.is_some() || self.noisy && self.gate)
    }

    /// The test that one task fell, given its cell on each host.
    pub fn lone_test(&mut self, hosts: &[(usize, Sample)], depths: &ByFall) -> Test {
        let group =
            |&(index, sample)| Group::new(vec![(index, self.model.fit(sample))], depths, 0.0);
        Test {
            groups: hosts.iter().map(group).collect(),
            is_pooled: false,
            bar: self.lone_bar,
            blaming: CONFIRMED.max(BLAMING * self.lone_bar),
            clear: self.lone_clear / (hosts.len() as f64).powf(BY_HOSTS),
            max_runs: u32::MAX,
        }
    }

    /// The test that all tasks fell, given the cells of each host.
    pub fn pooled_test(&mut self, hosts: &[Vec<(usize, Sample)>], depths: &[ByFall]) -> Test {
        let tasks = self.tasks.len() as f64;
        let group = |(cells, depths): (&Vec<(usize, Sample)>, _)| {
            let members = cells.iter().map(|&(index, sample)| (index, self.model.fit(sample)));
            Group::new(members.collect(), depths, SOME_LONE_BREAK / tasks)
        };
        let ((least, at_tasks), (power, most)) = (POOLED_CLEAR, BY_TASKS);
        Test {
            groups: hosts.iter().zip(depths).map(group).collect(),
            is_pooled: true,
            bar: self.pooled_bar,
            blaming: CONFIRMED,
            clear: (least * (at_tasks / tasks).powf(power)).clamp(least, most),
            max_runs: 8 * self.tasks.len() as u32 + 80,
        }
    }

    /// The same in what `sample` takes of each cell, at the depths that each host could show.
    pub fn pooled_test_in_reach(
        &mut self,
        hosts: &[Vec<usize>],
        cells: &[Assessed],
        sample: impl Fn(&Assessed) -> Sample,
    ) -> Test {
        let depths = hosts.iter().map(|host| self.depths(host.iter().map(|&it| &cells[it])));
        let depths: Vec<_> = depths.collect();
        let samples = |host: &Vec<usize>| host.iter().map(|&it| (it, sample(&cells[it]))).collect();
        let samples: Vec<Vec<_>> = hosts.iter().map(samples).collect();
        self.pooled_test(&samples, &depths)
    }

    /// How likely each depth of a pooled fall is, of those that these cells could show.
    pub fn depths<'a>(&mut self, cells: impl Iterator<Item = &'a Assessed<'a>>) -> ByFall {
        let mut reach = [0.0; LEFT.len()];
        for cell in cells {
            let rate = self.model.rate_after(cell.baseline());
            for (sum, left) in reach.iter_mut().zip(LEFT) {
                *sum += f64::from(cell.round.repeat) * information(rate, rate * left);
            }
        }
        array::from_fn(|depth| if reach[depth] >= IN_REACH[depth] { POOLED[depth] } else { 0.0 })
    }
}

/// Reruns stay out of the prior, or the fall of a task would teach that such tasks are common.
fn model<'a>(noisy: bool, cells: impl Iterator<Item = &'a Assessed<'a>> + Clone) -> Model {
    let results = cells.clone().map(|cell| cell.baseline() + cell.first);
    let prior = if noisy { Prior::fitted(results) } else { Prior::steady() };
    let alike = prior.likeness(cells.map(Assessed::sample).map(|it| (it.history, it.peers)));
    Model::new(prior, alike)
}

/// The cells' indices, in the order in which their keys first come.
pub(crate) fn grouped<'a, K: Eq + std::hash::Hash>(
    cells: impl Iterator<Item = &'a Assessed<'a>>,
    key: impl Fn(&'a Assessed<'a>) -> K,
) -> IndexMap<K, Vec<usize>> {
    let mut groups: IndexMap<K, Vec<usize>> = IndexMap::new();
    for cell in cells {
        groups.entry(key(cell)).or_default().push(cell.index);
    }
    groups
}
