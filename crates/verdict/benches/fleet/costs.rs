//! The judge of costs on real agents' noise: a set of tasks on one host, night after night.

use std::{error::Error, mem, path::Path};

use fastrand::Rng;
use muster_protocol::{
    Class, RoundState,
    measure::{SECONDS, TOKENS_OUT},
};
use muster_verdict::{Attempt, Control, Finding, Round, Rule, Rules, Wanted, judge, wanted};

use crate::{
    Run,
    branch::{Branch, MAX_RERUNS},
    figures::{Mean, Share},
    measured::{Measured, Task},
};

const HISTORY: usize = 10;
const RISE: f64 = 1.3;
/// By this much each night, for so many nights.
const CREEP: (f64, usize) = (1.02, 20);

const SOURCES: [(&str, &str); 2] =
    [("Terminal-Bench", "terminal-bench.csv"), ("Local models", "local-models.csv")];
/// The cells, and the least that must be caught of a rise.
const SIZES: [(usize, f64); 2] = [(20, 97.0), (6, 85.0)];
const MOST_FALSE: f64 = 1.0;
const MOST_RUNS: f64 = 1.3;

struct Nights {
    round: Round,
    tasks: Vec<Task>,
    measure: &'static str,
}

struct Night {
    /// Those about costs.
    findings: Vec<Finding>,
    /// For each cell: its first attempt, and what the costs asked for.
    runs: f64,
}

/// Without a gate, and with one.
#[derive(Default)]
struct Figures {
    alarms: [Share; 2],
    runs: [Mean; 2],
    caught: [Share; 2],
    covered: Share,
    blamed_for_host: Share,
    called_drift: Share,
}

pub fn report(run: &mut Run, data: &Path, is_tuning: bool) -> Result<(), Box<dyn Error>> {
    println!("Costs after {HISTORY} rounds, each as `without a gate / with one`");
    println!(
        "| Noise | Measure | Cells | Unchanged: any finding | Runs a cell | A rise of 30% is caught \
         | Its interval holds | A host 30% slower: blamed, `drift` |\n|---|---|---|---|---|---|---|---|"
    );
    for (source, file) in SOURCES {
        let measured = Measured::read(data, file, is_tuning)?;
        for (measure, (cells, least)) in
            [SECONDS, TOKENS_OUT].into_iter().flat_map(|it| SIZES.map(|size| (it, size)))
        {
            let Some(figures) = step(run, &measured, measure, cells) else { continue };
            let Figures { alarms, runs, caught, covered, blamed_for_host, called_drift } = figures;
            println!(
                "| {source} | `{measure}` | {cells} | {} / {} | {} / {} | {} / {} | {covered} \
                 | {blamed_for_host}, {called_drift} |",
                alarms[0], alarms[1], runs[0], runs[1], caught[0], caught[1],
            );
            let name = format!("{source}, {measure}, {cells} cells");
            run.targets.at_least(&format!("{name}, interval"), covered, 95.0);
            for (at, gate) in ["no gate", "gated"].into_iter().enumerate() {
                let name = format!("{name}, {gate}");
                run.targets.at_most(&format!("{name}, false"), alarms[at], MOST_FALSE);
                run.targets.at_least(&format!("{name}, caught"), caught[at], least);
                run.targets.runs(&name, runs[at], MOST_RUNS);
            }
        }
    }
    Ok(())
}

fn step(
    run: &mut Run,
    measured: &Measured,
    measure: &'static str,
    cells: usize,
) -> Option<Figures> {
    let (mut figures, random) = (Figures::default(), &mut run.random);
    for _ in 0..run.trials {
        let mut nights = Nights::with_history(measured, measure, [cells, HISTORY], random)?;
        for (at, gate) in [false, true].into_iter().enumerate() {
            let unchanged = nights.play(gate, false, |_| 1.0, random);
            figures.alarms[at].add(!unchanged.findings.is_empty());
            figures.runs[at].add(unchanged.runs);

            let risen = nights.play(gate, false, |control| control.map_or(RISE, |_| 1.0), random);
            let found = risen.of(Class::Costlier, measure).and_then(|it| it.cost.as_ref());
            figures.caught[at].add(found.is_some());
            if let Some(cost) = found {
                figures.covered.add(cost.low <= Some(RISE) && Some(RISE) <= cost.high);
            }
        }
        let slower = nights.play(true, false, |_| RISE, random);
        figures.blamed_for_host.add(slower.of(Class::Costlier, measure).is_some());
        figures.called_drift.add(slower.of(Class::Drift, measure).is_some());
    }
    Some(figures)
}

/// A project's first rounds, on the local models' six measures.
pub fn early(run: &mut Run, data: &Path, is_tuning: bool) -> Result<(), Box<dyn Error>> {
    println!("Costs with little history and no gate");
    println!(
        "| Rounds | Cells | Unchanged: any finding | Runs a cell | Doubled `tokens_out` is caught |"
    );
    println!("|---|---|---|---|---|");
    let (measured, random) = (Measured::read(data, SOURCES[1].1, is_tuning)?, &mut run.random);
    for (history, cells) in [(1, 2), (1, 20), (3, 2), (3, 20)] {
        let ([mut alarms, mut caught], mut runs) = ([Share::default(); 2], Mean::default());
        for _ in 0..run.trials {
            let nights = Nights::with_history(&measured, TOKENS_OUT, [cells, history], random);
            let mut nights = nights.ok_or("the local models have no tokens")?;
            let unchanged = nights.play(false, false, |_| 1.0, random);
            alarms.add(!unchanged.findings.is_empty());
            runs.add(unchanged.runs);
            let doubled = nights.play(false, false, |control| control.map_or(2.0, |_| 1.0), random);
            caught.add(doubled.of(Class::Costlier, TOKENS_OUT).is_some());
        }
        println!("| {history} | {cells} | {alarms} | {runs} | {caught} |");
    }
    Ok(())
}

/// No night's step is anywhere near the tolerance.
pub fn creep(run: &mut Run, data: &Path, is_tuning: bool) -> Result<(), Box<dyn Error>> {
    let (growth, length) = CREEP;
    println!("Creep of 2% a night in `seconds`, for {length} nights on 20 cells, with no gate");
    println!(
        "| Noise | Is caught | Median night | Is called `drift` first | {length} level nights: any finding |"
    );
    println!("|---|---|---|---|---|");
    for (source, file) in SOURCES {
        let measured = Measured::read(data, file, is_tuning)?;
        let [mut caught, mut excused, mut alarms] = [Share::default(); 3];
        let (mut when, random) = (Vec::new(), &mut run.random);
        for _ in 0..run.trials / 10 {
            let Some(mut nights) = Nights::with_history(&measured, SECONDS, [20, HISTORY], random)
            else {
                break;
            };
            let level = (0..length).map(|_| nights.play(false, true, |_| 1.0, random));
            alarms.add(Vec::from_iter(level).iter().any(|night| !night.findings.is_empty()));

            let Some(mut nights) = Nights::with_history(&measured, SECONDS, [20, HISTORY], random)
            else {
                break;
            };
            let (start, mut has_drifted) = (nights.round.number.0, false);
            let found = (1..=length).find(|&night| {
                let steps =
                    |control: Option<i64>| control.map_or(night as i64, |at| (at - start).max(0));
                let night = nights.play(false, true, |it| growth.powi(steps(it) as i32), random);
                has_drifted |= night.of(Class::Drift, SECONDS).is_some();
                night.of(Class::Costlier, SECONDS).is_some()
            });
            caught.add(found.is_some());
            excused.add(has_drifted);
            when.extend(found);
        }
        when.sort_unstable();
        let median = when.get(when.len() / 2).copied().unwrap_or_default();
        println!("| {source} | {caught} | {median} | {excused} | {alarms} |");
        run.targets.at_least(&format!("{source}, creep"), caught, 95.0);
    }
    Ok(())
}

impl Nights {
    fn with_history(
        measured: &Measured,
        measure: &'static str,
        [cells, history]: [usize; 2],
        random: &mut Rng,
    ) -> Option<Self> {
        let tasks = measured.draw(measure, cells, random)?;
        let mut nights = Self { round: Branch::new(cells, 1).in_a_set().round, tasks, measure };
        nights.round.hosts[0].can_control = true;
        for _ in 0..history {
            nights.play(false, true, |_| 1.0, random);
        }
        Some(nights)
    }

    /// `factor` is given, for a control, the round whose commit it runs.
    fn play(
        &mut self,
        gate: bool,
        is_remembered: bool,
        factor: impl Fn(Option<i64>) -> f64,
        random: &mut Rng,
    ) -> Night {
        let Self { round, tasks, measure } = self;
        let mut attempt =
            |cell: usize, control| tasks[cell].attempt(measure, factor(control), random);
        round.number.0 += 1;
        round.commit = round.number.to_string();
        round.commits.insert(round.number, round.commit.clone());
        round.state = RoundState::Running;
        round.scenarios.iter_mut().for_each(|scenario| scenario.reruns_left = MAX_RERUNS);
        for (index, cell) in round.cells.iter_mut().enumerate() {
            (cell.attempts, cell.control) = (vec![attempt(index, None)], Control::default());
        }

        let gated = gate.then(|| (measure.to_string(), Rule { gate, ..Rule::default() }));
        let mut runs = tasks.len();
        loop {
            // What the outcomes ask for is run too, but is not counted.
            round.measures = None;
            let mut next = wanted(round);
            round.measures = Some(Rules::from_iter(gated.clone()));
            if next.reruns.is_empty() && next.controls.is_empty() {
                next = wanted(round);
                runs +=
                    if next.reruns.is_empty() { next.controls.len() } else { next.reruns.len() };
            }
            let Wanted { reruns, controls, .. } = next;
            for &index in &reruns {
                let cell = &mut round.cells[index];
                cell.control.is_followed = cell.control.asked > 0;
                cell.attempts.push(Attempt {
                    follows_control: cell.control.is_followed,
                    ..attempt(index, None)
                });
                round.scenarios[cell.scenario].reruns_left -= 1;
            }
            for (index, good) in controls.iter().filter(|_| reruns.is_empty()) {
                let (at, commit) =
                    good.clone().map(|it| (it.round.0, it.commit)).unwrap_or_default();
                let control = &mut round.cells[*index].control;
                control.attempts.push(Attempt { commit, ..attempt(*index, Some(at)) });
                control.asked += 1;
            }
            if reruns.is_empty() && controls.is_empty() {
                break;
            }
        }

        round.state = RoundState::Finished;
        let mut judgement = judge(round);
        let histories = mem::take(&mut judgement.histories).into_iter().filter(|_| is_remembered);
        round.scenarios.iter_mut().zip(histories).for_each(|(it, history)| it.history = history);
        judgement.findings.retain(|finding| finding.cost.is_some());
        Night { findings: judgement.findings, runs: runs as f64 / tasks.len() as f64 }
    }
}

impl Night {
    fn of(&self, class: Class, measure: &str) -> Option<&Finding> {
        let is_about =
            |finding: &Finding| finding.cost.as_ref().is_some_and(|it| it.measure == measure);
        self.findings.iter().find(|finding| finding.class == class && is_about(finding))
    }
}
