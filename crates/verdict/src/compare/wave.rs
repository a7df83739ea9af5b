//! Chooses a comparison's next runs. They come in a few waves, since each costs a host a change of
//! its model.

use std::collections::BinaryHeap;

use super::{Comparison, Contender, Estimate, Runs};

/// A wave has this share of the runs that seem to be lacking, since luck may settle it sooner.
const STRIDE: f64 = 0.3;
/// The least and the most that it adds, as shares of the runs so far.
const GROWTH: (f64, f64) = (0.2, 0.8);
/// With fewer runs of a contender, hardly any difference could be settled.
const FIRST_RUNS: u32 = 10;
/// A case that has had this many errors, and more than it has results, is not tried again.
const MAX_ERRORS: u32 = 4;

/// How often the first wave runs each case. Twice at least, to see whether it passes every time.
pub fn first_repeat(cases: u32) -> u32 {
    FIRST_RUNS.div_ceil(cases.max(1)).max(2)
}

/// For each contender.
pub fn default_max_runs(cases: u32) -> u32 {
    cases.saturating_mul(8).max(100)
}

/// Each run as its contender and its case. There are none once the comparison is over.
pub fn next_wave(contenders: &[Contender], margin: f64, max_runs: u32) -> Vec<(usize, usize)> {
    let comparison = Comparison::of(contenders, margin);
    let can_run = |it: usize| !contenders[it].is_out && spent(&contenders[it]) < max_runs;
    let mut open = comparison.open_pairs();
    // If nothing passes, there is no choice to make.
    let has_pass = contenders.iter().flat_map(|it| &it.cases).any(|runs| runs.passes() > 0);
    open.retain(|pair| has_pass && can_run(pair.a) && can_run(pair.b));

    let lacking = open.iter().map(|pair| lacking(pair.difference, margin)).fold(0.0, f64::max);
    let growth = (STRIDE * lacking).clamp(GROWTH.0, GROWTH.1);

    let mut wave = Vec::new();
    for (index, contender) in contenders.iter().enumerate().filter(|&(it, _)| can_run(it)) {
        let mut noise = vec![0.0; contender.cases.len()];
        for pair in open.iter().filter(|pair| pair.a == index || pair.b == index) {
            pair.noise.iter().for_each(|&(case, more)| noise[case] += more);
        }
        let (spent, cases) = (spent(contender), contender.cases.iter().enumerate());
        let unscored = cases.filter(|(_, runs)| runs.results.is_empty() && is_worth_trying(runs));
        let size = (f64::from(spent) * growth).ceil() as usize;
        let runs = unscored.map(|(case, _)| case).chain(most_telling(contender, &noise).take(size));
        wave.extend(runs.take((max_runs - spent) as usize).map(|case| (index, case)));
    }
    wave
}

/// As a share of the runs so far, how many more would settle a difference that stayed where it is.
fn lacking(Estimate { value, low, high }: Estimate, margin: f64) -> f64 {
    let room = value.abs().max(margin - value.abs());
    ((high - low) / 2.0 / room).powi(2) - 1.0
}

fn spent(contender: &Contender) -> u32 {
    contender.cases.iter().map(|runs| runs.results.len() as u32 + runs.errors).sum()
}

fn is_worth_trying(runs: &Runs) -> bool {
    runs.errors < MAX_ERRORS || runs.errors as usize <= runs.results.len()
}

/// Again and again, the case whose next run would narrow the intervals most.
fn most_telling(contender: &Contender, noise: &[f64]) -> impl Iterator<Item = usize> {
    // The bits of positive numbers are in the order of the numbers.
    let entry = move |case: usize, runs: usize| {
        ((noise[case] / (runs * (runs + 1)) as f64).to_bits(), case, runs)
    };
    let cases = contender.cases.iter().enumerate();
    let mut queue: BinaryHeap<_> = cases
        .filter(|&(case, runs)| noise[case] > 0.0 && is_worth_trying(runs))
        .map(|(case, runs)| entry(case, runs.results.len()))
        .collect();
    std::iter::from_fn(move || {
        let (_, case, runs) = queue.pop()?;
        queue.push(entry(case, runs + 1));
        Some(case)
    })
}
