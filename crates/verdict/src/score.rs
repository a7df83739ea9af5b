//! Each host's share of first attempts that passed, beside its baseline.

use muster_protocol::Outcome;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    assessed::Assessed,
    model::{ByFall, LEFT},
    odds::Odds,
    pool::{Pool, grouped},
    prior::normalised,
    rate::{Rate, Tally},
    round::Round,
    sequential::DOUBTFUL,
};

/// The normal quantile that leaves 5% below. Nine in ten are promised, since the sum of a few
/// results is only roughly normal.
const Z: f64 = 1.645;
/// A fall is stated in steps of one part in this many.
const STEPS: u32 = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Score {
    /// A set's name, or null for the host's plain noisy scenarios together.
    pub scenario: Option<String>,
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    #[serde(flatten)]
    pub rate: Rate,
    /// The score that the same tasks had before, or have on the base. Null if none has one yet.
    pub baseline: Option<f64>,
    /// How many of the tasks that ran have no baseline, and so are no part of that figure.
    pub without_baseline: u32,
    /// The smallest share of this score whose loss the round would have caught nine times in ten.
    /// Null if there is none.
    pub catches: Option<f64>,
    /// The cases that passed for the first time, after rounds in which they did not.
    pub started_passing: Vec<String>,
}

pub(crate) fn scores(round: &Round, pools: &mut [Pool], cells: &[Assessed]) -> Vec<Score> {
    let members = (cells.iter())
        .filter(|cell| !scored(cell, cells).is_empty() && (cell.is_case() || cell.scenario.noisy));
    let set_of = |cell: &Assessed| cell.scenario.case.as_ref().map(|case| case.set);
    let mut groups = grouped(members, |cell| (set_of(cell), cell.cell.host));
    groups.sort_keys();

    let score = |((set, host), members): ((Option<usize>, usize), Vec<usize>)| {
        let members: Vec<&Assessed> = members.iter().map(|&index| &cells[index]).collect();
        let baselines = baselines(&members, cells);
        let gating = (pools.iter_mut())
            .find(|pool| pool.set == set && pool.gate && (pool.noisy || set.is_some()));
        let is_new = |cell: &&&Assessed| {
            cell.seen.passes > 0
                && !cell.history.is_empty()
                && cell.history.passes == 0
                && cell.past.last_good().is_none()
        };
        let started = members.iter().filter(is_new).filter_map(|cell| cell.scenario.case.as_ref());
        Score {
            scenario: set.map(|set| round.sets[set].name.clone()),
            host: round.hosts[host].name.clone(),
            rate: members.iter().map(|cell| scored(cell, cells)).sum::<Tally>().rate(),
            baseline: (!baselines.is_empty())
                .then(|| baselines.iter().sum::<f64>() / baselines.len() as f64),
            without_baseline: (members.len() - baselines.len()) as u32,
            catches: gating.and_then(|pool| catches(pool, &members)),
            started_passing: started.map(|case| case.id.clone()).collect(),
        }
    };
    groups.into_iter().map(score).collect()
}

/// A cell's part in a score: its first attempts, known failures included. A case that failed at
/// an earlier step has not passed this one either.
pub(crate) fn scored(cell: &Assessed, cells: &[Assessed]) -> Tally {
    if cell.starved && earlier_steps(cell, cells).any(|step| has_no_pass(scored(step, cells))) {
        return Tally { passes: 0, failures: cell.round.repeat };
    }
    let results = cell.cell.attempts.iter().filter_map(|attempt| {
        let passed = attempt.outcome == Outcome::Passed;
        (passed || cell.is_own_failure(attempt)).then_some(passed)
    });
    results.take(cell.round.repeat as usize).collect()
}

/// The same for its control.
pub(crate) fn scored_control(cell: &Assessed, cells: &[Assessed]) -> Tally {
    let is_blocked = cell.control.is_empty()
        && earlier_steps(cell, cells).any(|step| has_no_pass(scored_control(step, cells)));
    if is_blocked { Tally { passes: 0, failures: cell.round.repeat } } else { cell.first_control() }
}

fn has_no_pass(results: Tally) -> bool {
    results.passes == 0 && results.failures > 0
}

/// Of a case, the step that it continues.
fn earlier_steps<'a, 'b>(
    cell: &'a Assessed,
    cells: &'a [Assessed<'b>],
) -> impl Iterator<Item = &'a Assessed<'b>> {
    cell.cell.prerequisites.iter().map(|&before| &cells[before]).filter(|step| step.is_case())
}

/// The pass rate of each member that has one. Controls count only if every member without a
/// history has them, since they are otherwise drawn to failures.
fn baselines(members: &[&Assessed], cells: &[Assessed]) -> Vec<f64> {
    let controls = members.iter().all(|it| !it.history.is_empty() || it.cell.control.asked > 0);
    members.iter().filter_map(|cell| baseline(cell, controls, cells)).collect()
}

/// A later step's results are of the runs that got so far.
fn baseline(cell: &Assessed, takes_controls: bool, cells: &[Assessed]) -> Option<f64> {
    let steps = earlier_steps(cell, cells).map(|step| baseline(step, takes_controls, cells));
    let reach = steps.product::<Option<f64>>()?;
    let own =
        if cell.history.is_empty() && takes_controls { cell.first_control() } else { cell.history };
    (reach == 0.0 || !own.is_empty()).then(|| reach * own.mean())
}

/// The smallest fall, on this host alone, whose first attempts would by themselves have kept the
/// commit from qualifying. Reruns catch smaller ones too, but those cannot be promised.
fn catches(pool: &mut Pool, cells: &[&Assessed]) -> Option<f64> {
    let tested = || {
        cells.iter().copied().filter(|cell| {
            cell.scenario.gate && !cell.baseline().is_empty() && !cell.seen.is_empty()
        })
    };
    let rates: Vec<f64> = tested().map(|cell| pool.model.rate_after(cell.baseline())).collect();
    let repeat = f64::from(cells.first()?.round.repeat);
    let (depths, bar) = match pool.is_pooled() {
        true => (pool.depths(tested()), pool.pooled_bar),
        false => (pool.lone_depths, pool.lone_bar),
    };
    let depths: ByFall = normalised(depths);
    let needed = (bar / DOUBTFUL / Odds::share_of_one(pool.hosts.len())).ln();

    // For each depth, the sums from which the mean and variance of its log Bayes factor follow.
    let moments = LEFT.map(|left| {
        rates.iter().fold([0.0; 4], |[base, gain, first, second], &rate| {
            let on_failure = ((1.0 - rate * left) / (1.0 - rate)).ln();
            let swing = left.ln() - on_failure;
            let squared = swing * swing;
            [
                base + on_failure,
                gain + rate * swing,
                first + rate * squared,
                second + rate * rate * squared,
            ]
        })
    });
    let is_caught = |fall: &f64| {
        let left = 1.0 - fall;
        moments.iter().zip(depths).any(|([base, gain, first, second], weight)| {
            let mean = repeat * (base + left * gain);
            let variance = repeat * (left * first - left * left * second);
            weight.ln() + mean - Z * variance.max(0.0).sqrt() >= needed
        })
    };
    (1..=STEPS).map(|step| f64::from(step) / f64::from(STEPS)).find(is_caught)
}
