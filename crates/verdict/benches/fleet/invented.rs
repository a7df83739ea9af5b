//! The judge on an invented fleet, whose scenarios mostly pass.

use std::time::Instant;

use fastrand::Rng;
use muster_protocol::Verdict;

use crate::{
    Run,
    branch::{Branch, Rates},
    figures::{Rounds, Share},
    rivals,
};

pub const HOSTS: usize = 6;
pub const HISTORY: usize = 30;
const SCENARIOS: usize = 20;
const DECAY_ROUNDS: usize = 120;
/// Making a history costs more than a trial, so each serves several.
const TRIALS_PER_HISTORY: usize = 10;

/// Its rates are shuffled so that a chain has a mix of them.
fn usual() -> Rates {
    let rate = |cell| match cell / HOSTS * 7 % SCENARIOS {
        0..10 => 0.99,
        10..16 => 0.92,
        _ => 0.75,
    };
    (0..SCENARIOS * HOSTS).map(rate).collect()
}

struct Setting {
    rates: Rates,
    /// With none, the round is of a change.
    history: usize,
    chain: usize,
    /// The planted fall: on how many hosts, and to what rate.
    fall: (usize, f64),
    is_staggered: bool,
}

impl Default for Setting {
    fn default() -> Self {
        Self { rates: usual(), history: HISTORY, chain: 1, fall: (3, 0.25), is_staggered: false }
    }
}

impl Setting {
    /// The scenario that falls, and the rates afterwards.
    fn plant(&self, random: &mut Rng) -> (usize, Rates) {
        let victim = random.usize(..SCENARIOS);
        let mut rates = self.rates.clone();
        for host in random.choose_multiple(0..HOSTS, self.fall.0) {
            rates[victim * HOSTS + host] = self.fall.1;
        }
        (victim, rates)
    }

    fn measure(&self, name: &str, run: &mut Run) -> (Rounds, Share) {
        let (random, rates) = (&mut run.random.fork(), &self.rates);
        let (mut clean, mut caught) = (Rounds::default(), Share::default());
        for _ in 0..run.trials.div_ceil(TRIALS_PER_HISTORY) {
            let branch = Branch::new(SCENARIOS, HOSTS).in_chains(self.chain);
            let mut branch = branch.with_history(rates, self.history, random);
            (branch.round.is_change, branch.is_staggered) = (self.history == 0, self.is_staggered);
            for _ in 0..TRIALS_PER_HISTORY {
                clean.add(&branch.play(rates, rates, random));
                let (victim, fallen) = self.plant(random);
                let played = branch.play(&fallen, rates, random);
                caught.add(played.blames().any(|finding| finding.names(&victim.to_string())));
            }
        }
        println!("| {name} | {clean} | {caught} |");
        (clean, caught)
    }

    fn measure_rival(&self, name: &str, rule: rivals::Rule, run: &mut Run) {
        let random = &mut run.random.fork();
        let (mut clean, mut caught) = (Rounds::default(), Share::default());
        for _ in 0..run.trials {
            let (broken, runs) = rule(&self.rates, &self.rates, random);
            let verdict = if broken.contains(&true) { Verdict::Failed } else { Verdict::Qualified };
            clean.add_verdict(Some(verdict), runs as f64 / self.rates.len() as f64);
            let (victim, fallen) = self.plant(random);
            caught.add(rule(&self.rates, &fallen, random).0[victim]);
        }
        println!("| {name} | {clean} | {caught} |");
    }
}

pub fn falls(run: &mut Run) {
    let base = Setting::default;
    println!("| Case | Unchanged: failed / inconclusive / runs a cell | Fall: caught |");
    println!("|---|---|---|");
    base().measure_rival("Two retries", rivals::two_retries, run);
    base().measure_rival("10 repeats and Fisher", rivals::repeats_and_fisher, run);
    for (is_staggered, how) in [(false, ""), (true, ", hosts one by one")] {
        let base = || Setting { is_staggered, ..base() };
        let name = format!("Muster{how}");
        let (clean, caught) = base().measure(&name, run);
        run.targets.clean(&name, &clean, [1.0, 5.0, 1.25]);
        run.targets.at_least(&format!("{name}, caught"), caught, 94.0);
        let name = format!("No history, `qualify`{how}");
        let (clean, caught) = Setting { history: 0, ..base() }.measure(&name, run);
        run.targets.at_most(&format!("{name}, failed"), clean.failed, 2.0);
        run.targets.at_least(&format!("{name}, caught"), caught, 85.0);
    }
}

pub fn harder(run: &mut Run) {
    let base = Setting::default;
    let mut weak = base();
    weak.rates.iter_mut().step_by(HOSTS).for_each(|rate| *rate = 0.6);
    let (clean, _) = weak.measure("One host steady at 0.6", run);
    run.targets.at_most("a weak host, failed", clean.failed, 2.0);
    for (name, setting) in [
        ("Three-step chains", Setting { chain: 3, ..base() }),
        ("One host falls to 0.25", Setting { fall: (1, 0.25), ..base() }),
        ("All hosts fall to 0.6", Setting { fall: (HOSTS, 0.6), ..base() }),
        ("Five rounds of history", Setting { history: 5, ..base() }),
    ] {
        setting.measure(name, run);
    }
}

/// One scenario on one host with no history, under `qualify --repeat 30`.
pub fn repeats(run: &mut Run) {
    let random = &mut run.random.fork();
    let mut branch = Branch::new(1, 1);
    (branch.round.is_change, branch.round.repeat) = (true, 30);
    let [mut clean, mut fallen] = [Rounds::default(), Rounds::default()];
    for _ in 0..run.trials {
        clean.add(&branch.play(&vec![0.9], &vec![0.9], random));
        fallen.add(&branch.play(&vec![0.5], &vec![0.9], random));
    }
    println!(
        "30 repeats at 0.9, failed / inconclusive / runs: {clean}; after a fall to 0.5: {fallen}"
    );
    run.targets.at_most("repeats, failed", clean.failed, 1.0);
    run.targets.at_least("repeats, caught", fallen.failed, 90.0);
}

/// Slides from 0.95 to 0.35, which must be caught before they end.
pub fn decay(run: &mut Run) {
    let random = &mut run.random.fork();
    let rate_at = |round: usize| 0.95 - 0.6 * round as f64 / DECAY_ROUNDS as f64;
    for hosts in [HOSTS, 1] {
        let (mut caught, mut rounds) = (Share::default(), Vec::new());
        for _ in 0..run.trials / 4 {
            let first = vec![rate_at(0); HOSTS];
            // The other scenarios have no cells, which saves time, but they still raise the bar.
            let mut branch = Branch::new(SCENARIOS, HOSTS);
            branch.round.cells.truncate(HOSTS);
            let mut branch = branch.with_history(&first, HISTORY, random);
            let found = (1..=DECAY_ROUNDS).find(|&round| {
                let played = branch.play_on(random, |cell, commit| {
                    let commit = commit.unwrap_or(HISTORY + round).saturating_sub(HISTORY);
                    if cell < hosts { rate_at(commit) } else { first[cell] }
                });
                let is_caught = played.blames().next().is_some();
                branch.remember(played);
                is_caught
            });
            caught.add(found.is_some());
            rounds.push(found.unwrap_or(DECAY_ROUNDS));
        }
        rounds.sort_unstable();
        let median = rounds[rounds.len() / 2];
        println!(
            "Slow decay on {hosts} of {HOSTS} hosts: {caught} caught; the median in round {median}, at {:.2}",
            rate_at(median)
        );
        run.targets.at_least("slow decay", caught, if hosts == HOSTS { 93.0 } else { 0.0 });
    }
}

pub fn large_set(run: &mut Run) {
    const CASES: usize = 5000;
    let random = &mut run.random.fork();
    let rates: Rates = (0..CASES * HOSTS).map(|cell| [0.0, 0.5, 0.99][cell / HOSTS % 3]).collect();
    let mut branch = Branch::new(CASES, HOSTS).in_a_set().with_history(&rates, 10, random);
    let start = Instant::now();
    let played = branch.play(&rates, &rates, random);
    println!(
        "{CASES} cases on {HOSTS} hosts: {:.0?} to play and judge every wave, at {:.2} runs a cell",
        start.elapsed(),
        played.runs,
    );
}
