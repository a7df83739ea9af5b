//! Gives each cell its class, or says what to run for it, by each rule in its turn.

use muster_protocol::Class;

use crate::{
    assessed::{Assessed, RerunReason},
    cascade::{self, CellStatus},
    decay, drift, errors, falls,
    floor::{self, Shortfall},
    pool::Pool,
    recovery,
    round::Round,
    straight,
};

/// A history of this many rounds shows how often a cell fails, with no control.
const LONG_HISTORY: u32 = 10;
/// One of this many does too, if the controls of a few such cells bear it out.
const FAIR_HISTORY: u32 = 3;
const SPOT_CHECKS: usize = 4;

pub(crate) struct Settled<'a> {
    pub pools: Vec<Pool>,
    pub cells: Vec<Assessed<'a>>,
    pub statuses: Vec<CellStatus>,
    pub shortfalls: Vec<Shortfall>,
    pub retries: Vec<usize>,
}

impl<'a> Settled<'a> {
    pub fn of(round: &'a Round) -> Self {
        let mut cells = Assessed::all_of(round);
        let mut pools = Pool::all_of(round, &cells);
        let mut shortfalls = Vec::new();
        for pool in &mut pools {
            settle(pool, &mut cells);
            shortfalls.extend(floor::shortfalls(pool, &mut cells));
        }
        let retries = errors::settle(&mut cells);
        Self { statuses: cascade::statuses(&cells), pools, cells, shortfalls, retries }
    }
}

fn settle(pool: &mut Pool, cells: &mut [Assessed]) {
    for &index in pool.tasks.iter().flatten() {
        cells[index].class = cells[index].is_excused().then_some(Class::Known);
    }
    recovery::review(pool, cells);
    if pool.tasks.iter().flatten().all(|&index| !cells[index].has_failed()) {
        return;
    }

    falls::test_pool(pool, cells);
    drift::test_tasks_despite_drift(pool, cells);
    drift::settle_stopped(pool, cells);
    decay::test(pool, cells);
    // A case is proven by its set's score, and any other cell by a pass or an excuse.
    if pool.set.is_none() {
        for host in &pool.hosts {
            excuse(host, cells);
        }
        for task in &pool.tasks {
            straight::settle(task, cells);
            task.iter().for_each(|&index| call_the_rest(&mut cells[index]));
        }
    }
    falls::hold_to_first_attempts(pool, cells);
}

/// A noisy scenario need not pass on a change, if it fails no more than its base does.
fn excuse(host: &[usize], cells: &mut [Assessed]) {
    let mut spot_checks = 0..SPOT_CHECKS;
    for &index in host {
        let cell = &mut cells[index];
        let is_open = cell.class.is_none() && cell.has_only_failed();
        if !(is_open && cell.round.is_change && cell.scenario.noisy) {
            continue;
        }
        let history = cell.history;
        let is_trusted = history.runs() >= LONG_HISTORY
            || history.runs() >= FAIR_HISTORY
                && (history.passes > 0 || spot_checks.next().is_none());
        let base = if is_trusted && cell.control.is_empty() { history } else { cell.control };

        if base.failures > 0 && !cell.is_suspected {
            cell.class = Some(Class::Inherited);
            // What it blocks is unproven until it passes.
            if cell.is_needed && cell.baseline().passes > 0 {
                cell.wish = Some(RerunReason::Pass);
            }
        } else if base.failures == 0 && !(is_trusted && history.failures == 0) {
            cell.ask_for_control();
        }
    }
}

/// No test has anything against these cells so far.
fn call_the_rest(cell: &mut Assessed) {
    if !cell.has_failed() || cell.is_pooled {
        return;
    }
    if cell.class.is_none() {
        cell.class = Some(if cell.seen.passes > 0 { Class::Flaky } else { Class::Undecided });
    }
    // Its base may fail too, and one control would then save every rerun.
    let awaits_control = cell.wants_control && cell.control.is_empty();
    let is_tested = cell.is_suspected && cell.round.is_change;
    if cell.class == Some(Class::Undecided)
        && cell.has_only_failed()
        && !(awaits_control || is_tested || cell.is_settled)
    {
        cell.wish = Some(RerunReason::Pass);
    }
}
