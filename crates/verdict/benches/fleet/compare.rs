//! `muster compare`, on real agents' pass rates and on some that are unlike them.

use fastrand::Rng;
use muster_verdict::compare::{
    self, Comparison, Contender, DEFAULT_MARGIN, Decision, Estimate, Runs,
};

use crate::{
    Run,
    figures::{Mean, Share},
    trials::Trials,
};

const OPUS_AND_SONNET: [&str; 2] = ["droid_claude-4-1-opus", "droid_claude-4-sonnet"];
/// The plain way: every case this often, and then a sign test of the pairs that disagree.
const PLAIN_REPEAT: usize = 5;
/// The normal quantile that leaves 1% on each side.
const PLAIN_Z: f64 = 2.326;

/// By contender and case.
type Rates = Vec<Vec<f64>>;

#[derive(Default)]
struct Row {
    /// The first contender is named over all the others.
    first_wins: Share,
    any_wins: Share,
    /// A contender is named over one that is no worse.
    wrong: Share,
    close: Share,
    differences_held: Share,
    scores_held: Share,
    runs: Mean,
    waves: Mean,
    plain_first_wins: Share,
}

pub fn report(run: &mut Run, trials: &Trials) {
    println!(
        "| Contenders | First wins | Wrong winner | Close | Difference held | Score held | Runs | Waves | Plain: first wins |"
    );
    for setup in trials.setups() {
        let row =
            measure(run, &format!("{setup}, twice"), |random| vec![trials.rates(setup, random); 2]);
        run.targets.at_most(&format!("{setup}, twice: a winner"), row.any_wins, 2.0);
    }
    let mut setups = trials.setups();
    setups.sort_by(|a, b| trials.score(b).total_cmp(&trials.score(a)));
    let neighbours = setups.windows(2).map(|pair| [pair[0], pair[1]]);
    let asked = (!trials.is_tuning).then_some(OPUS_AND_SONNET);
    for pair in neighbours.filter(|pair| Some(*pair) != asked).chain(asked) {
        let name = pair.map(|it| format!("{it} ({:.2})", trials.score(it))).join(", ");
        let row = measure(run, &name, |random| pair.map(|it| trials.rates(it, random)).into());
        if pair == OPUS_AND_SONNET {
            run.targets.at_least(&name, row.first_wins, row.plain_first_wins.percent().max(85.0));
            run.targets.runs(&name, row.runs, 0.7 * (2 * 80 * PLAIN_REPEAT) as f64);
        }
    }

    let setup = setups[0];
    measure(run, &format!("{setup}, and {} on three in five cases", setups[1]), |random| {
        let [own, other] = [setup, setups[1]].map(|it| trials.rates(it, random));
        let mixed =
            own.iter().zip(other).map(|(&own, other)| if random.f64() < 0.4 { own } else { other });
        vec![own.clone(), mixed.collect()]
    });
    measure(run, &format!("{setup}, four times"), |random| vec![trials.rates(setup, random); 4]);
    measure(run, &format!("{setup}, and its rates on other cases"), |random| {
        let mut rates = vec![trials.rates(setup, random); 2];
        random.shuffle(&mut rates[1]);
        rates
    });
    for (cases, rates) in [
        (30, [0.5, 0.5]),
        (30, [0.93, 0.53]),
        (30, [0.97, 0.9]),
        (10, [0.5, 0.5]),
        (5, [0.8, 0.8]),
        (1, [0.5, 0.5]),
        (1, [0.9, 0.6]),
        (1, [1.0, 0.9]),
    ] {
        let name = format!("{cases} alike at {rates:?}");
        measure(run, &name, |_| rates.map(|rate| vec![rate; cases]).into());
    }
}

/// Prints the row, and holds it to what every comparison promises.
fn measure(run: &mut Run, name: &str, mut draw: impl FnMut(&mut Rng) -> Rates) -> Row {
    let mut row = Row::default();
    for _ in 0..run.trials {
        let rates = draw(&mut run.random);
        let (contenders, waves) = play(&rates, &mut run.random);
        row.add(&rates, &contenders);
        row.waves.add(waves.into());
        row.plain_first_wins.add(plain_z(&rates, &mut run.random) > PLAIN_Z);
    }
    let Row { first_wins, wrong, close, differences_held, scores_held, runs, waves, .. } = &row;
    println!(
        "| {name} | {first_wins} | {wrong} | {close} | {differences_held} | {scores_held} | {runs:.0} | {waves:.1} | {} |",
        row.plain_first_wins
    );
    run.targets.at_least(&format!("{name}: difference held"), row.differences_held, 95.0);
    run.targets.at_least(&format!("{name}: score held"), row.scores_held, 95.0);
    row
}

/// With the default settings. Gives the number of waves too.
fn play(rates: &Rates, random: &mut Rng) -> (Vec<Contender>, u32) {
    let cases = rates[0].len();
    let blank = Contender { cases: vec![Runs::default(); cases], is_out: false };
    let mut contenders = vec![blank; rates.len()];
    let everything = (0..rates.len()).flat_map(|it| (0..cases).map(move |case| (it, case)));
    let mut wave = Vec::from_iter(everything).repeat(compare::first_repeat(cases as u32) as usize);
    let mut waves = 0;
    while !wave.is_empty() {
        for (it, case) in wave {
            contenders[it].cases[case].results.push(random.f64() < rates[it][case]);
        }
        let max_runs = compare::default_max_runs(cases as u32);
        (wave, waves) = (compare::next_wave(&contenders, DEFAULT_MARGIN, max_runs), waves + 1);
    }
    (contenders, waves)
}

fn plain_z(rates: &Rates, random: &mut Rng) -> f64 {
    let (mut lead, mut disagreements) = (0.0, 0.0_f64);
    for (a, b) in rates[0].iter().zip(&rates[1]) {
        for _ in 0..PLAIN_REPEAT {
            let difference = f64::from(random.f64() < *a) - f64::from(random.f64() < *b);
            (lead, disagreements) = (lead + difference, disagreements + difference.abs());
        }
    }
    lead / disagreements.max(1.0).sqrt()
}

impl Row {
    fn add(&mut self, rates: &Rates, contenders: &[Contender]) {
        // Sums of the same rates in another order differ in their last digits.
        const ROUNDING: f64 = 1e-9;
        let truth = |it: usize| rates[it].iter().sum::<f64>() / rates[it].len() as f64;
        let holds = |it: Estimate, truth| (it.low - ROUNDING..=it.high + ROUNDING).contains(&truth);
        let comparison = Comparison::of(contenders, DEFAULT_MARGIN);
        let pairs = || comparison.pairs.iter();

        self.first_wins.add(comparison.unbeaten() == [0]);
        self.any_wins.add(comparison.unbeaten().len() < contenders.len());
        self.wrong.add(pairs().any(|pair| match pair.decision {
            Decision::Better(winner) => truth(winner) < truth(pair.a + pair.b - winner) + ROUNDING,
            Decision::Close | Decision::Open => false,
        }));
        self.close.add(pairs().all(|pair| pair.decision == Decision::Close));
        self.differences_held
            .add(pairs().all(|it| holds(it.difference, truth(it.a) - truth(it.b))));
        self.scores_held.add(contenders[0].score().is_some_and(|score| holds(score, truth(0))));
        let runs = contenders.iter().flat_map(|it| &it.cases).map(|runs| runs.results.len());
        self.runs.add(runs.sum::<usize>() as f64);
    }
}
