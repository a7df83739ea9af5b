//! Tells whether a pool's fall is the commit's or the host's, by pairing each run with a control.
//!
//! A host with another model does not lower all rates alike: it breaks some tasks and spares
//! others. So this test assumes nothing of the rates. If the commit is no worse than its control,
//! a pair that disagrees is as likely to go one way as the other.

use crate::{
    assessed::{Assessed, Controls, RerunReason},
    model::{ByFall, LEFT, Model, Sample},
    odds::Group,
    prior::{normalised, relative},
    sequential::{Ruling, best, can_rerun, candidates, greatest},
};

/// How likely each depth is.
const DEPTHS: ByFall = [0.1, 0.1, 0.1, 0.15, 0.2, 0.25, 0.07, 0.03];
/// This many of the most solid tasks are paired, of those that pass at least this often.
const MAX_TASKS: usize = 200;
const LEAST_RATE: f64 = 0.3;
/// The Bayes factors at which the commit is taken to be worse, and to be no worse.
const WORSE: f64 = 50.0;
const NO_WORSE: f64 = 0.1;
/// The one at which the controls are taken to have fallen from their history.
const DRIFTED: f64 = 100.0;
/// Before the host leaves the commit, its runs should promise this much more than is needed.
const MARGIN: f64 = 3.0;

/// A cell's index, and the pass rate that its history gives.
type Task = (usize, f64);

/// `has_runs_left` says whether the commit may be run further.
pub(crate) fn rule(
    group: &Group,
    has_runs_left: bool,
    model: &mut Model,
    cells: &mut [Assessed],
) -> Ruling {
    let tasks = tasks(group, model, cells);
    match tasks.iter().map(|&(index, _)| cells[index].controls()).min() {
        Some(Controls::SameCommit) => return Ruling::Drifted,
        Some(Controls::Impossible) | None => return Ruling::Fell,
        _ if have_controls_fallen(&tasks, model, cells) => return Ruling::Drifted,
        _ => {}
    }

    // Leaving a run unpaired because of how it went would bias the test, so all must be paired.
    let mut is_complete = true;
    for &(index, _) in &tasks {
        let cell = &mut cells[index];
        if cell.control.runs() < cell.seen.runs() {
            is_complete &= !cell.ask_for_control();
        } else if cell.control.runs() > cell.seen.runs() && cell.can_rerun() {
            (cell.wish, is_complete) = (Some(RerunReason::Evidence), false);
        }
    }
    if is_complete {
        let factor = factor(&tasks, cells, |_| None);
        if factor >= WORSE {
            return Ruling::Fell;
        } else if factor <= NO_WORSE {
            return Ruling::Clear;
        }
    }

    let promised = factor(&tasks, cells, |cell| Some(model.rate_after(cell.baseline())));
    let lacking = (WORSE * MARGIN / promised).ln();
    if has_runs_left && lacking > 0.0 {
        let mut runs = candidates(group, cells, 1.0, can_rerun, |worth| worth.rerun);
        runs.retain(|(index, _)| tasks.iter().any(|(task, _)| task == index));
        best(runs, lacking).for_each(|index| cells[index].wish = Some(RerunReason::Evidence));
    }
    Ruling::Unconfirmed
}

/// They are chosen by their history alone. Among equals the choice is scattered, since a set's
/// first cases are often of one kind.
fn tasks(group: &Group, model: &mut Model, cells: &[Assessed]) -> Vec<Task> {
    let task = |&(index, _): &(usize, _)| (index, model.rate_after(cells[index].history));
    let mut tasks: Vec<Task> = group.members.iter().map(task).collect();
    let best = greatest(&tasks);
    tasks.retain(|&(index, rate)| rate >= LEAST_RATE * best || cells[index].history.is_empty());
    let scattered = |index: usize| (index as u32).reverse_bits();
    tasks.sort_by(|a, b| b.1.total_cmp(&a.1).then(scattered(a.0).cmp(&scattered(b.0))));
    tasks.truncate(MAX_TASKS);
    tasks
}

/// The Bayes factor for the commit being worse. A run with no control yet counts as it can be
/// expected to, if `expected` gives a pass rate for that control.
fn factor(
    tasks: &[Task],
    cells: &[Assessed],
    mut expected: impl FnMut(&Assessed) -> Option<f64>,
) -> f64 {
    let mut logs = normalised(DEPTHS).map(f64::ln);
    for &(index, rate) in tasks {
        let cell = &cells[index];
        let unpaired = expected(cell);
        let mut controls = cell.control_results().map(f64::from);
        let (mut worse, mut better) = (0.0, 0.0);
        for passed in cell.evidence() {
            let Some(control) = controls.next().or(unpaired) else { break };
            if passed { better += 1.0 - control } else { worse += control }
        }
        for (log, left) in logs.iter_mut().zip(LEFT) {
            let odds = (1.0 - rate * left) / (left * (1.0 - rate));
            *log += worse * (2.0 * odds / (1.0 + odds)).ln() + better * (2.0 / (1.0 + odds)).ln();
        }
    }
    let (scale, weights) = relative(logs);
    scale.exp() * weights.iter().sum::<f64>()
}

fn have_controls_fallen(tasks: &[Task], model: &mut Model, cells: &[Assessed]) -> bool {
    let member = |&(index, _): &Task| {
        let Assessed { history, control, .. } = cells[index];
        (index, model.fit(Sample { history, seen: control, ..Sample::default() }))
    };
    let with_history = tasks.iter().filter(|&&(index, _)| !cells[index].history.is_empty());
    Group::new(with_history.map(member).collect(), &DEPTHS, 0.0).fall.ln_factor >= DRIFTED.ln()
}
