//! The judge on real agents' rates: 80 tasks on one host.

use fastrand::Rng;
use muster_protocol::{Class, Verdict};

use crate::{
    Run,
    branch::{Branch, Played, Rates},
    figures::{Rounds, Share},
    trials::Trials,
};

/// A task that passes at least this often is solid.
const SOLID: f64 = 0.9;
const NIGHTS: usize = 200;

#[derive(Clone, Copy)]
enum Form {
    Set,
    Plain,
    /// A set on the branch, and not under `qualify`.
    Nightly,
}

/// The rounds of history; the most that may fail, be inconclusive and be run when nothing
/// changed; and the least that must be caught of a fall by a fifth, and of one solid task's break.
const TARGETS: [(usize, [f64; 3], f64, f64); 3] = [
    (10, [1.0, 2.0, 1.25], 96.0, 97.0),
    (3, [1.5, 4.0, 1.5], 92.0, 90.0),
    (0, [2.0, 10.0, 3.0], 85.0, 0.0),
];

impl Form {
    fn name(self) -> &'static str {
        match self {
            Self::Set => "A set, `qualify`",
            Self::Plain => "Plain scenarios, `qualify`",
            Self::Nightly => "A set, nightly",
        }
    }

    fn branch(self, rates: &Rates, hosts: usize, history: usize, random: &mut Rng) -> Branch {
        let branch = Branch::new(rates.len() / hosts, hosts);
        let branch = if matches!(self, Self::Plain) { branch } else { branch.in_a_set() };
        let mut branch = branch.with_history(rates, history, random);
        branch.round.is_change = !matches!(self, Self::Nightly);
        branch
    }
}

fn scaled(rates: &Rates, left: f64) -> Rates {
    rates.iter().map(|rate| rate * left).collect()
}

fn has_failed(played: &Played) -> bool {
    played.judgement.verdict == Some(Verdict::Failed)
}

pub fn falls(run: &mut Run, trials: &Trials) {
    println!(
        "| History | Form | Unchanged: failed / inconclusive / runs a task | Unchanged: took a control \
         | Fall by a fifth: caught | One solid task breaks: caught | Fall by a tenth: caught |"
    );
    println!("|---|---|---|---|---|---|---|");
    let setups = trials.setups();
    for (history, clean_targets, fifth_target, lone_target) in TARGETS {
        let forms = [Form::Set, Form::Plain, Form::Nightly];
        for form in forms.into_iter().take(if history > 0 { 3 } else { 2 }) {
            let random = &mut run.random.fork();
            let mut clean = Rounds::default();
            let [mut fifth, mut lone, mut tenth] = [Share::default(); 3];
            for setup in setups.iter().cycle().take(run.trials) {
                let rates = trials.rates(setup, random);
                let mut branch = form.branch(&rates, 1, history, random);
                clean.add(&branch.play(&rates, &rates, random));
                fifth.add(has_failed(&branch.play(&scaled(&rates, 0.8), &rates, random)));
                if !run.targets.is_short {
                    tenth.add(has_failed(&branch.play(&scaled(&rates, 0.9), &rates, random)));
                }
                let solid = Vec::from_iter((0..rates.len()).filter(|&task| rates[task] >= SOLID));
                if let Some(task) = random.choice(solid) {
                    let mut broken = rates.clone();
                    broken[task] = 0.0;
                    let (played, task) = (branch.play(&broken, &rates, random), task.to_string());
                    lone.add(played.blames().any(|it| it.names(&task) || it.cases.contains(&task)));
                }
            }
            let (name, controlled) = (form.name(), clean.controlled);
            println!(
                "| {history} | {name} | {clean} | {controlled} | {fifth} | {lone} | {tenth} |"
            );
            let name = format!("{name}, {history} rounds");
            run.targets.clean(&name, &clean, clean_targets);
            run.targets.at_least(&format!("{name}, a fall by a fifth"), fifth, fifth_target);
            run.targets.at_least(&format!("{name}, a solid task's break"), lone, lone_target);
        }
    }
}

/// A qualified round says what fall it would have caught. This plants that fall.
pub fn promises(run: &mut Run, trials: &Trials) {
    let (random, setups) = (&mut run.random.fork(), trials.setups());
    for history in [10, 3, 0] {
        let (mut caught, mut stated) = (Share::default(), Vec::new());
        for setup in setups.iter().cycle().take(run.trials) {
            let rates = trials.rates(setup, random);
            let mut branch = Form::Set.branch(&rates, 1, history, random);
            if let Some(fall) = branch.play(&rates, &rates, random).judgement.scores[0].catches {
                caught.add(has_failed(&branch.play(&scaled(&rates, 1.0 - fall), &rates, random)));
                stated.push(fall * 100.0);
            }
        }
        stated.sort_by(f64::total_cmp);
        let median = stated.get(stated.len() / 2).copied().unwrap_or(f64::NAN);
        println!(
            "The stated fall, with {history} rounds: {caught} caught; its median is {median:.0}%"
        );
        run.targets.at_least(&format!("the stated fall, {history} rounds"), caught, 90.0);
    }
}

/// One agent with two models, after ten rounds with the first: either the commit or the host has
/// brought the second.
pub fn pairs(run: &mut Run, trials: &Trials) {
    println!(
        "| From | To | By the change: failed | By the host, `qualify`: failed / inconclusive / runs \
         | By the host, nightly: failed / drift |"
    );
    println!("|---|---|---|---|---|");
    let (random, setups) = (&mut run.random.fork(), trials.setups());
    let agent = |setup: &'_ str| setup.split('_').next().map(str::to_owned);
    for (from, to) in setups.iter().flat_map(|from| setups.iter().map(move |to| (from, to))) {
        if from == to || agent(from) != agent(to) && !trials.is_tuning {
            continue;
        }
        let (mut blamed, mut swapped) = (Share::default(), Rounds::default());
        let [mut nightly, mut drift] = [Share::default(); 2];
        for _ in 0..run.trials / 4 {
            let [old, new] = [from, to].map(|setup| trials.rates(setup, random));
            let mut branch = Form::Set.branch(&old, 1, 10, random);
            blamed.add(has_failed(&branch.play(&new, &old, random)));
            swapped.add(&branch.play(&new, &new, random));
            branch.round.is_change = false;
            let night = branch.play(&new, &new, random);
            nightly.add(has_failed(&night));
            drift.add(night.judgement.findings.iter().any(|it| it.class == Class::Drift));
        }
        let [from, to] = [from, to].map(|it| format!("{it} ({:.0}%)", 100.0 * trials.score(it)));
        println!("| {from} | {to} | {blamed} | {swapped} | {nightly} / {drift} |");
        run.targets.at_most(&format!("{from} to {to} by the host"), swapped.failed, 4.0);
        run.targets.at_most(&format!("{from} to {to} by the host, nightly"), nightly, 4.0);
    }
}

/// Each night is remembered, so that false alarms can linger and add up.
pub fn nights(run: &mut Run, trials: &Trials) {
    let (random, setups) = (&mut run.random.fork(), trials.setups());
    let mut nights = Rounds::default();
    for setup in setups.iter().cycle().take(setups.len() * run.trials.div_ceil(1000)) {
        let rates = trials.rates(setup, random);
        let mut branch = Form::Nightly.branch(&rates, 1, 0, random);
        for _ in 0..NIGHTS {
            let played = branch.play(&rates, &rates, random);
            nights.add(&played);
            branch.remember(played);
        }
    }
    println!("{NIGHTS} nights in a row from no history, failed / inconclusive / runs: {nights}");
    run.targets.clean("nights in a row", &nights, TARGETS[0].1);
}

/// Unlike hosts: each set-up is one, and all of one host's rates fall by a fifth.
pub fn fleet(run: &mut Run, trials: &Trials) {
    for (is_staggered, how) in [(false, "together"), (true, "one by one")] {
        let (random, setups) = (&mut run.random.fork(), trials.setups());
        let (mut clean, mut caught) = (Rounds::default(), Share::default());
        for weakened in (0..setups.len()).cycle().take(run.trials / 4) {
            let hosts: Vec<Rates> =
                setups.iter().map(|setup| trials.rates(setup, random)).collect();
            let cells =
                || (0..hosts[0].len()).flat_map(|task| (0..hosts.len()).map(move |it| (it, task)));
            let rates: Rates = cells().map(|(host, task)| hosts[host][task]).collect();
            let left = |host| if host == weakened { 0.8 } else { 1.0 };
            let fallen: Rates =
                cells().map(|(host, task)| hosts[host][task] * left(host)).collect();
            let mut branch = Form::Set.branch(&rates, hosts.len(), 10, random);
            branch.is_staggered = is_staggered;
            clean.add(&branch.play(&rates, &rates, random));
            caught.add(has_failed(&branch.play(&fallen, &rates, random)));
        }
        println!(
            "Each set-up as a host, reporting {how}: unchanged {clean}; a fall by a fifth on one, {caught} caught"
        );
        run.targets.at_most(&format!("unlike hosts {how}, failed"), clean.failed, 1.0);
    }
}
