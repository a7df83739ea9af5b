//! For a change that was run repeatedly, which way each scenario's pass rate moved.

use muster_protocol::Class;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    assessed::Assessed, finding::Finding, model::Sample, pool::Pool, rate::Tally, round::Round,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rates {
    pub scenario: String,
    /// First attempts, as many from each commit.
    pub base: Runs,
    pub head: Runs,
    /// `lowered` exactly if the scenario has a regression.
    pub shift: Shift,
    /// The most often that chance would give this much evidence of a move in their direction.
    pub p: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Runs {
    pub passes: u32,
    pub runs: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shift {
    Raised,
    Lowered,
    Unclear,
}

impl FromIterator<bool> for Runs {
    fn from_iter<I: IntoIterator<Item = bool>>(results: I) -> Self {
        let tally = Tally::from_iter(results);
        Self { passes: tally.passes, runs: tally.runs() }
    }
}

pub(crate) fn rates(
    round: &Round,
    pools: &mut [Pool],
    cells: &[Assessed],
    findings: &[Finding],
) -> Vec<Rates> {
    let mut rates = Vec::new();
    for pool in pools.iter_mut().filter(|_| round.is_change && round.repeat > 1) {
        let scenarios = match pool.set {
            Some(_) => vec![pool.hosts.clone()],
            None => {
                pool.tasks.iter().map(|task| task.iter().map(|&it| vec![it]).collect()).collect()
            }
        };
        for hosts in scenarios {
            let first = &cells[hosts[0][0]];
            let name = round.name_of(first.scenario);
            let has_fallen = (findings.iter())
                .any(|finding| finding.class == Class::Regression && finding.names(name));
            let of = Rates::of(name, has_fallen, pool, &hosts, cells);
            rates.extend(of.map(|of| (first.index, of)));
        }
    }
    rates.sort_by_key(|(index, _)| *index);
    rates.into_iter().map(|(_, rates)| rates).collect()
}

impl Rates {
    fn of(
        scenario: &str,
        has_fallen: bool,
        pool: &mut Pool,
        hosts: &[Vec<usize>],
        cells: &[Assessed],
    ) -> Option<Self> {
        // As many from each, or a weak host that gave one side more results would decide.
        let paired = |cell: &Assessed| cell.first.runs().min(cell.first_control().runs()) as usize;
        let members = || hosts.iter().flatten().map(|&index| &cells[index]);
        let head: Runs = members().flat_map(|cell| cell.evidence().take(paired(cell))).collect();
        let base: Runs = members().flat_map(|it| it.control_results().take(paired(it))).collect();

        // A rise is a fall from the change to its base.
        let is_higher = !has_fallen && head.passes >= base.passes;
        let sample = |cell: &Assessed| match is_higher {
            true => Sample { history: cell.seen, seen: cell.control, ..Sample::default() },
            false => cell.sample(),
        };
        let test = if pool.set.is_some() && pool.is_pooled() {
            pool.pooled_test_in_reach(hosts, cells, sample)
        } else {
            let samples = Vec::from_iter(members().map(|cell| (cell.index, sample(cell))));
            let depths = pool.lone_depths;
            pool.lone_test(&samples, &depths)
        };
        let factor = test.factor();
        let shift = match (has_fallen, is_higher && factor >= test.bar) {
            (true, _) => Shift::Lowered,
            (false, true) => Shift::Raised,
            (false, false) => Shift::Unclear,
        };
        let p = (1.0 / factor).min(1.0);
        (head.runs > 0).then(|| Self { scenario: scenario.to_owned(), base, head, shift, p })
    }
}
