//! Measures the judgement on simulated fleets, and fails if it misses a target.
//!
//! `MUSTER_BENCH_SEED` picks another seed. `MUSTER_TEST_DATA` names the folder of the real history.

mod branch;
mod recorded;
mod rivals;

use std::{env, error::Error, path::Path, time::Instant};

use fastrand::Rng;
use muster_protocol::{Class, Verdict};
use muster_verdict::Judgement;

use crate::branch::{Branch, HOSTS, MAX_RERUNS, Rates};

/// The thresholds were chosen on other seeds.
const SEED: u64 = 20_261_225;
const TRIALS: usize = 2000;
const HISTORY: usize = 30;
const SCENARIOS: usize = 20;
const DECAY_ROUNDS: usize = 120;

/// The fleet of the targets. Its rates are shuffled so that a chain has a mix of them.
fn usual() -> Rates {
    let rate = |scenario| match scenario * 7 % SCENARIOS {
        0..10 => 0.99,
        10..16 => 0.92,
        _ => 0.75,
    };
    (0..SCENARIOS).map(|scenario| [rate(scenario); HOSTS]).collect()
}

struct Setting {
    rates: Rates,
    history: usize,
    chain: usize,
    /// Making a history costs more than a trial, so each serves several.
    trials_per_history: usize,
    /// The planted fall: on how many hosts, and to what rate.
    fall: (usize, f64),
    /// The scenario that falls, if not one at random.
    victim: Option<usize>,
}

impl Default for Setting {
    fn default() -> Self {
        let rates = usual();
        Self {
            rates,
            history: HISTORY,
            chain: 1,
            trials_per_history: 20,
            fall: (3, 0.25),
            victim: None,
        }
    }
}

impl Setting {
    /// The first scenario is steady at `rate`, until it falls to a quarter of that.
    fn steady(rate: f64) -> Self {
        let mut setting = Self { fall: (3, rate / 4.0), victim: Some(0), ..Self::default() };
        setting.rates[0] = [rate; HOSTS];
        setting
    }

    /// The scenario that falls, and the rates afterwards.
    fn plant(&self, random: &mut Rng) -> (usize, Rates) {
        let victim = self.victim.unwrap_or_else(|| random.usize(..SCENARIOS));
        let mut rates = self.rates.clone();
        for host in random.choose_multiple(0..HOSTS, self.fall.0) {
            rates[victim][host] = self.fall.1;
        }
        (victim, rates)
    }

    fn measure(&self, name: &str, random: &mut Rng) -> Figures {
        let mut sums = Figures::default();
        for _ in 0..TRIALS / self.trials_per_history {
            let mut branch = Branch::new(SCENARIOS, HOSTS, self.chain).with_history(
                &self.rates,
                self.history,
                random,
            );
            for _ in 0..self.trials_per_history {
                sums.add_clean(&branch.play(&self.rates, MAX_RERUNS, random), &branch);
                let (victim, rates) = self.plant(random);
                let judgement = branch.play(&rates, MAX_RERUNS, random);
                sums.caught += f64::from(blames(&judgement, &branch, victim));
                sums.missed += f64::from(judgement.verdict == Some(Verdict::Qualified));
            }
        }
        sums.print(name)
    }

    fn measure_rival(
        &self,
        name: &str,
        rule: fn(&Rates, &Rates, &mut Rng) -> rivals::Call,
        random: &mut Rng,
    ) {
        let mut sums = Figures::default();
        for _ in 0..TRIALS {
            let (broken, runs) = rule(&self.rates, &self.rates, random);
            sums.failed += f64::from(broken.contains(&true));
            sums.runs += runs as f64 / (SCENARIOS * HOSTS) as f64;
            let (victim, rates) = self.plant(random);
            let (broken, _) = rule(&self.rates, &rates, random);
            sums.caught += f64::from(broken[victim]);
            sums.missed += f64::from(!broken.contains(&true));
        }
        sums.print(name);
    }
}

/// Sums over the trials, until `print` makes them means.
#[derive(Default)]
struct Figures {
    failed: f64,
    inconclusive: f64,
    runs: f64,
    caught: f64,
    missed: f64,
}

impl Figures {
    fn add_clean(&mut self, judgement: &Judgement, branch: &Branch) {
        self.failed += f64::from(judgement.verdict == Some(Verdict::Failed));
        self.inconclusive += f64::from(judgement.verdict == Some(Verdict::Inconclusive));
        self.runs += branch.runs_per_cell();
    }

    fn print(self, name: &str) -> Self {
        let [failed, inconclusive, caught, missed] =
            [self.failed, self.inconclusive, self.caught, self.missed].map(percent);
        let runs = self.runs / TRIALS as f64;
        println!(
            "| {name} | {failed:.1}% | {inconclusive:.1}% | {runs:.2} | {caught:.1}% | {missed:.1}% |"
        );
        Self { failed, inconclusive, runs, caught, missed }
    }
}

fn percent(count: f64) -> f64 {
    100.0 * count / TRIALS as f64
}

/// Whether the round fails, and for this scenario.
fn blames(judgement: &Judgement, branch: &Branch, scenario: usize) -> bool {
    judgement.findings.iter().any(|finding| {
        matches!(finding.class, Class::Regression | Class::Failing)
            && finding.scenario.as_ref() == Some(&branch.round.scenarios[scenario].name)
    })
}

/// Clean rounds one after another, each remembered, so that false alarms can linger and add up.
fn long_run(random: &mut Rng) -> Figures {
    const ROUNDS: usize = 200;
    let (rates, mut sums) = (usual(), Figures::default());
    for _ in 0..TRIALS / ROUNDS {
        let mut branch = Branch::new(SCENARIOS, HOSTS, 1).with_history(&rates, HISTORY, random);
        for _ in 0..ROUNDS {
            let judgement = branch.play(&rates, MAX_RERUNS, random);
            sums.add_clean(&judgement, &branch);
            branch.remember(judgement.memories);
        }
    }
    let [failed, inconclusive] = [sums.failed, sums.inconclusive].map(percent);
    let runs = sums.runs / TRIALS as f64;
    println!(
        "{ROUNDS} clean rounds in a row: {failed:.1}% failed, {inconclusive:.1}% inconclusive, \
         {runs:.2} runs per cell"
    );
    Figures { failed, inconclusive, runs, ..Figures::default() }
}

/// The percentage of slides from 0.95 to 0.35 that are caught before they end.
fn decay(hosts: usize, random: &mut Rng) -> f64 {
    let rate_at = |round: usize| 0.95 - 0.6 * round as f64 / DECAY_ROUNDS as f64;
    let trial = |_| {
        let mut rates = vec![[rate_at(0); HOSTS]];
        // The other scenarios have no cells, which saves time, but they still raise the bar.
        let mut branch = Branch::new(SCENARIOS, HOSTS, 1);
        branch.round.cells.truncate(HOSTS);
        let mut branch = branch.with_history(&rates, HISTORY, random);
        (1..=DECAY_ROUNDS).find(|&round| {
            rates[0][..hosts].fill(rate_at(round));
            let judgement = branch.play(&rates, MAX_RERUNS, random);
            let caught = blames(&judgement, &branch, 0);
            branch.remember(judgement.memories);
            caught
        })
    };
    let mut rounds: Vec<usize> = (0..TRIALS).filter_map(trial).collect();
    rounds.sort_unstable();
    let caught = percent(rounds.len() as f64);
    let median = rounds
        .get(TRIALS / 2)
        .map_or("never".to_owned(), |&round| format!("in round {round}, at {:.2}", rate_at(round)));
    println!("Slow decay on {hosts} of {HOSTS} hosts: {caught:.1}% caught; the median {median}");
    caught
}

fn large_round(random: &mut Rng) {
    let rates = vec![[1.0; HOSTS]; 5000];
    let mut branch = Branch::new(rates.len(), HOSTS, 1).with_history(&rates, HISTORY, random);
    let start = Instant::now();
    branch.play(&rates, MAX_RERUNS, random);
    println!("A round of {} scenarios that all pass: {:.0?}", rates.len(), start.elapsed());
}

fn main() -> Result<(), Box<dyn Error>> {
    let seed = env::var("MUSTER_BENCH_SEED").map_or(Ok(SEED), |seed| seed.parse())?;
    let random = &mut Rng::with_seed(seed);
    let base = Setting::default;
    println!("Seed {seed}, {TRIALS} trials a row\n");
    println!(
        "| Case | Clean: failed | Clean: inconclusive | Clean: runs per cell | Fall: caught | Fall: qualified |"
    );
    println!("|---|---|---|---|---|---|");
    base().measure_rival("Two retries", rivals::two_retries, random);
    base().measure_rival("10 repeats and Fisher", rivals::repeats_and_fisher, random);
    let main = Setting { trials_per_history: 4, ..base() }.measure("Muster", random);
    let mut weak = Setting { trials_per_history: 4, ..base() };
    weak.rates.iter_mut().for_each(|rates| rates[0] = 0.6);
    let weak = weak.measure("One host steady at 0.6", random);
    for (name, setting) in [
        ("Three-step chains", Setting { chain: 3, ..base() }),
        ("One host falls to 0.25", Setting { fall: (1, 0.25), ..base() }),
        ("All hosts fall to 0.6", Setting { fall: (HOSTS, 0.6), ..base() }),
        ("One scenario steady at 0.5", Setting::steady(0.5)),
        ("One scenario steady at 0.3", Setting::steady(0.3)),
        ("Five rounds of history", Setting { history: 5, ..base() }),
        ("No history", Setting { history: 0, ..base() }),
    ] {
        setting.measure(name, random);
    }
    println!();
    let long = long_run(random);
    let decayed = decay(HOSTS, random);
    decay(1, random);
    large_round(random);
    match env::var_os("MUSTER_TEST_DATA") {
        Some(data) => recorded::report(Path::new(&data))?,
        None => println!("Real history: left out, because MUSTER_TEST_DATA is not set"),
    }

    let targets = [
        (main.failed <= 2.0, "at most 2% of clean rounds failed"),
        (main.inconclusive <= 5.0, "at most 5% of clean rounds inconclusive"),
        (main.caught >= 93.0, "at least 93% of regressions caught"),
        (main.runs <= 1.4, "at most 1.4 runs per cell"),
        (weak.failed <= 2.0, "at most 2% failed with a weak host"),
        (long.failed <= 2.0, "at most 2% failed over a long run"),
        (decayed >= 93.0, "at least 93% of slow decay caught"),
    ];
    let missed: Vec<_> = targets.iter().filter(|(met, _)| !met).map(|(_, name)| *name).collect();
    if missed.is_empty() { Ok(()) } else { Err(format!("missed: {}", missed.join("; ")).into()) }
}
