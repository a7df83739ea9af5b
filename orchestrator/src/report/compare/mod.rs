//! Hosts or variants side by side on one round.

mod sentence;
mod table;
mod text;

use muster_protocol::{
    Commit, RoundNumber, RoundState,
    measure::{self, Measures},
};
use muster_verdict::compare::{self, Comparison, Decision, Estimate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    engine::contenders::Results,
    model::{
        measures::means,
        plan::{Plan, Work},
    },
    store::rounds::Round,
};

/// Two contenders part on a case if their pass rates on it are at least this far apart.
const PARTING: f64 = 0.5;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct HostComparison {
    pub round: RoundNumber,
    pub commit: Commit,
    pub state: RoundState,
    /// A chain is one case.
    pub cases: usize,
    /// How many runs in a row `pass_k` asks for.
    pub k: u32,
    /// A difference of at most this is small.
    pub margin: f64,
    pub contenders: Vec<Contender>,
    pub pairs: Vec<Pair>,
    /// Those that no other has beaten, the highest score first.
    pub leaders: Vec<String>,
    /// Whether it can be acted on: one contender leads, or the leaders are within the margin.
    pub settled: bool,
    pub sentence: String,
}

/// Its figures are null if it has no result.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Contender {
    pub name: String,
    /// The mean of its cases' pass rates, with a 95% interval.
    pub score: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// The share of the cases that passed all of their first `k` runs.
    pub pass_k: Option<f64>,
    pub runs: usize,
    /// The intervals allow for these having gone either way.
    pub cases_without_result: usize,
    /// Its attempts that ended as `error`, which are in no figure.
    pub errors: usize,
    /// Why it left the round, or else the reason of its last error.
    pub trouble: Option<String>,
    /// The means for one run, in which every case weighs the same.
    pub measures: Measures,
    /// What failed runs took is in these two as well.
    pub seconds_per_solved: Option<f64>,
    /// Those in and out together.
    pub tokens_per_solved: Option<f64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ContenderPair")]
pub struct Pair {
    pub a: String,
    pub b: String,
    /// The score of `a` less that of `b` on the cases that both have results for, with an interval that holds at least 95% of the time.
    pub difference: f64,
    pub low: f64,
    pub high: f64,
    /// Null unless the interval leaves out zero.
    pub better: Option<String>,
    /// Whether neither is better, and the interval is within the margin.
    pub close: bool,
    /// The cases on which their pass rates are at least a half apart, the clearest first.
    pub parted: Vec<PartedCase>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PartedCase {
    /// The first of its chain, or its set.
    pub scenario: String,
    pub case: Option<String>,
    pub a: Passes,
    pub b: Passes,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Passes {
    pub passes: u32,
    pub runs: u32,
}

/// What is compared, on the runs of one round.
pub struct Subject<'a> {
    pub plan: &'a Plan,
    pub results: &'a Results<'a>,
    pub hosts: &'a [String],
    pub chains: &'a [&'a str],
    pub margin: f64,
}

impl HostComparison {
    pub fn of(round: Round, subject: &Subject) -> Self {
        let &Subject { plan, results, hosts, chains, margin } = subject;
        let runs = Vec::from_iter(hosts.iter().map(|host| results.contender(host, chains)));
        let comparison = Comparison::of(&runs, margin);
        let mut leaders = comparison.unbeaten();
        let score = |contender: usize| runs[contender].score().map_or(0.0, |score| score.value);
        leaders.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        let mut this = Self {
            round: round.number,
            commit: round.commit,
            state: round.state,
            cases: chains.len(),
            k: plan.repeat.get(),
            margin,
            contenders: hosts
                .iter()
                .zip(&runs)
                .map(|(host, it)| subject.contender(host, it))
                .collect(),
            pairs: comparison.pairs.iter().map(|it| subject.pair(it, &runs)).collect(),
            leaders: leaders.into_iter().map(|it| hosts[it].clone()).collect(),
            settled: false,
            sentence: String::new(),
        };
        (this.settled, this.sentence) = this.conclusion(plan.compare.is_some());
        this
    }
}

impl Subject<'_> {
    fn contender(&self, host: &str, tallies: &compare::Contender) -> Contender {
        let errors = self.results.errors(host);
        let unranked = Contender {
            name: host.into(),
            cases_without_result: self.chains.len() - tallies.scored().count(),
            errors: errors.len(),
            trouble: self.results.why_out(host).or(errors.last().copied()).map(Into::into),
            ..Contender::default()
        };
        let Some(Estimate { value: score, low, high }) = tallies.score() else { return unranked };
        let cases = self.chains.iter().map(|chain| self.results.runs(Work { chain, host }));
        let of_cases = cases.clone().map(|runs| means(runs.iter().map(|run| &run.measures)));
        let measures = means(Vec::from_iter(of_cases).iter());
        let per_solved = |name| Some(measures.get(name)? / score).filter(|it| it.is_finite());
        let tokens = per_solved(measure::TOKENS_IN).zip(per_solved(measure::TOKENS_OUT));
        Contender {
            score: Some(score),
            low: Some(low),
            high: Some(high),
            pass_k: tallies.passes_every_time(self.plan.repeat.get() as usize),
            runs: cases.map(<[_]>::len).sum(),
            seconds_per_solved: per_solved(measure::SECONDS),
            tokens_per_solved: tokens.map(|(read, written)| read + written),
            measures,
            ..unranked
        }
    }

    fn pair(&self, pair: &compare::Pair, contenders: &[compare::Contender]) -> Pair {
        let &compare::Pair { a, b, difference, decision, .. } = pair;
        let runs = |case: usize| [a, b].map(|it| &contenders[it].cases[case]);
        let gap = |case| (runs(case)[0].rate() - runs(case)[1].rate()).abs();
        let mut parted = Vec::from_iter(pair.shared().filter(|&case| gap(case) >= PARTING));
        let clarity = |case| gap(case) * (runs(case)[0].results.len() as f64).sqrt();
        parted.sort_by(|&one, &other| clarity(other).total_cmp(&clarity(one)));
        let parted = parted.into_iter().map(|case| {
            let [a, b] =
                runs(case).map(|it| Passes { passes: it.passes(), runs: it.results.len() as u32 });
            let (plan, chain) = (self.plan, self.chains[case]);
            let (scenario, case) = (plan.written_name(chain).into(), plan.case_id(chain));
            PartedCase { scenario, case: case.map(Into::into), a, b }
        });
        Pair {
            a: self.hosts[a].clone(),
            b: self.hosts[b].clone(),
            difference: difference.value,
            low: difference.low,
            high: difference.high,
            better: match decision {
                Decision::Better(winner) => Some(self.hosts[winner].clone()),
                Decision::Close | Decision::Open => None,
            },
            close: decision == Decision::Close,
            parted: parted.collect(),
        }
    }
}
