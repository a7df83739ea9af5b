//! Replays a real project's CI history, which has one host and no known culprits.

use std::{collections::BTreeMap, error::Error, fs, path::Path};

use muster_protocol::Verdict;
use muster_verdict::Cell;

use crate::branch::Branch;

/// For each test of a cycle, whether each of its runs passed.
type Cycle = BTreeMap<usize, Vec<bool>>;

pub fn report(data: &Path) -> Result<(), Box<dyn Error>> {
    let path = data.join("public/history/dune-common-ci.csv");
    let table =
        fs::read_to_string(&path).map_err(|error| format!("{}: {error}", path.display()))?;
    let mut cycles: BTreeMap<u32, Cycle> = BTreeMap::new();
    for line in table.lines().skip(1) {
        let [cycle, _build, test, failed] = line.split(',').collect::<Vec<_>>()[..] else {
            return Err(format!("{}: {line:?} does not have four columns", path.display()).into());
        };
        let runs = cycles.entry(cycle.parse()?).or_default().entry(test.parse()?).or_default();
        runs.push(failed == "0");
    }

    let red =
        |pick: fn(&Vec<bool>) -> bool| cycles.values().filter(|of| of.values().any(pick)).count();
    println!(
        "Real history: {} rounds, {} with a failure, {} with a failed first attempt",
        cycles.len(),
        red(|runs| runs.contains(&false)),
        red(|runs| !runs[0]),
    );
    for noisy in [false, true] {
        let verdicts = replay(&cycles, noisy);
        let count = |verdict| verdicts.iter().filter(|&&of| of == Some(verdict)).count();
        println!(
            "  noisy = {noisy}: {} failed, {} inconclusive, {} qualified",
            count(Verdict::Failed),
            count(Verdict::Inconclusive),
            count(Verdict::Qualified),
        );
    }
    Ok(())
}

/// History cannot be rerun, so a test's further runs in the same cycle are all its allowance.
fn replay(cycles: &BTreeMap<u32, Cycle>, noisy: bool) -> Vec<Option<Verdict>> {
    let tests = cycles.values().flat_map(Cycle::keys).max().map_or(0, |last| last + 1);
    let mut branch = Branch::new(tests, 1);
    let play = |cycle: &Cycle| {
        for (test, scenario) in branch.round.scenarios.iter_mut().enumerate() {
            scenario.noisy = noisy;
            scenario.gate = cycle.contains_key(&test);
            scenario.reruns_left = cycle.get(&test).map_or(0, |runs| runs.len() as u32 - 1);
        }
        branch.round.cells =
            cycle.keys().map(|&scenario| Cell { scenario, ..Cell::default() }).collect();
        let mut runs: Vec<_> = cycle.values().map(|runs| runs.iter()).collect();
        let played = branch.play_with(false, |cell, _| runs[cell].next() == Some(&true));
        let verdict = played.judgement.verdict;
        branch.remember(played);
        verdict
    };
    cycles.values().map(play).collect()
}
