//! What each host did on one commit, beside its baseline from before that commit.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use muster_protocol::{
    AttemptId, RoundNumber,
    measure::{self, Measures},
};
use muster_verdict::{History, Rate, Rule, Score, rate};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    model::{
        config::Config,
        measures::{SetMeasures, means, median, medians},
        purpose::Purpose,
    },
    store::{
        self, Db, histories,
        rounds::{self, Round},
        scenario_results::{self, Sample, SetSummary},
    },
};

/// All of one host's attempts on one commit, reruns and bisections included. Of a set, only the
/// first at each case, in the rounds that ran them all.
#[derive(Serialize, JsonSchema)]
pub struct Point {
    #[serde(flatten, with = "muster_protocol::host")]
    #[schemars(with = "muster_protocol::host::Fields")]
    pub host: String,
    pub rate: Rate,
    /// The baseline's 95% interval. For a set, that of a score on as many runs as this one.
    pub baseline: Option<Band>,
    /// Medians. For a set, the means over its cases.
    pub measures: Measures,
    /// Each with its tolerance on either side.
    pub measure_baselines: BTreeMap<String, Band>,
    /// As in `measures`.
    pub seconds: Option<f64>,
    /// Those in and out together.
    pub tokens: Option<f64>,
    /// The latest in which it has a result.
    pub round: RoundNumber,
    /// The latest that failed, or else the latest. Null for a set.
    pub attempt: Option<AttemptId>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[schemars(rename = "BaselineBand")]
pub struct Band {
    pub level: f64,
    pub low: f64,
    pub high: f64,
}

/// A name may have been a plain scenario's at one time, and a set's at another.
pub(super) struct Results<'a> {
    scenario: &'a str,
    samples: Vec<Sample>,
    summaries: Vec<SetSummary>,
}

impl<'a> Results<'a> {
    pub async fn load(db: &mut Db, scenario: &'a str, rounds: &[Round]) -> store::Result<Self> {
        let samples = scenario_results::samples(db, scenario, rounds).await?;
        let mut summaries = Vec::new();
        for summary in scenario_results::set_summaries(db, scenario, rounds).await? {
            let round = rounds.iter().find(|round| round.number == summary.round);
            let Some(round) = round.filter(|it| it.purpose == Purpose::Qualification) else {
                continue;
            };
            summaries.extend(rounds::ran_whole_set(db, round, scenario).await?.then_some(summary));
        }
        Ok(Self { scenario, samples, summaries })
    }

    pub fn are_scores(&self) -> bool {
        !self.summaries.is_empty()
    }

    /// The `rounds` are those of one commit.
    pub async fn points(
        &self,
        db: &mut Db,
        config: &Config,
        rounds: &[&Round],
    ) -> store::Result<Vec<Point>> {
        let numbers: HashSet<RoundNumber> = rounds.iter().map(|round| round.number).collect();
        let mut scored: IndexMap<&str, Vec<(&Score, &SetSummary)>> = IndexMap::new();
        for summary in self.summaries.iter().filter(|it| numbers.contains(&it.round)) {
            summary
                .scores
                .iter()
                .for_each(|it| scored.entry(&it.host).or_default().push((it, summary)));
        }
        if !scored.is_empty() {
            return Ok(scored
                .values()
                .filter_map(|scores| Point::of_set(scores, config))
                .collect());
        }

        let mut sampled: IndexMap<&str, Vec<&Sample>> = IndexMap::new();
        for sample in self.samples.iter().filter(|it| numbers.contains(&it.round)) {
            sampled.entry(&sample.host).or_default().push(sample);
        }
        let before =
            histories::get(db, &[self.scenario], rounds[0].depth - 1, RoundNumber::MAX).await?;
        let before = before.into_values().next().unwrap_or_default();
        Ok(sampled
            .values()
            .filter_map(|samples| Point::of_samples(samples, &before, config))
            .collect())
    }
}

impl Point {
    fn of_samples(samples: &[&Sample], before: &History, config: &Config) -> Option<Self> {
        let telling = samples.iter().max_by_key(|sample| (!sample.passed, sample.id))?;
        let (host, passes) = (&telling.host, samples.iter().filter(|it| it.passed).count());
        let levels =
            before.measures(host).filter_map(|(name, values)| Some((name, median(values)?)));
        let measures = medians(samples.iter().map(|sample| &sample.measures));
        Some(Self {
            baseline: before.pass_rate(host).map(|it| Band::around(it.share(), it)),
            measure_baselines: Band::of_measures(levels, config),
            attempt: Some(telling.id),
            ..Self::new(
                host,
                samples.last()?.round,
                rate(passes as u32, samples.len() as u32),
                measures,
            )
        })
    }

    /// The commit's first round has the baseline from before it.
    fn of_set(scores: &[(&Score, &SetSummary)], config: &Config) -> Option<Self> {
        let (&(Score { host, baseline, .. }, first), &(_, last)) =
            scores.first().zip(scores.last())?;
        let sum = |of: fn(Rate) -> u32| scores.iter().map(|(score, _)| of(score.rate)).sum();
        let (passes, runs): (u32, u32) = (sum(|it| it.passes), sum(|it| it.runs));
        let measured = scores.iter().filter_map(|(_, summary)| summary.measures.get(host));
        let levels = first.measures.get(host).into_iter().flat_map(|it| &it.baseline);
        Some(Self {
            baseline: baseline.map(|level| Band::of_score(level, runs)),
            measure_baselines: Band::of_measures(levels.map(|(name, it)| (&**name, *it)), config),
            ..Self::new(
                host,
                last.round,
                rate(passes, runs),
                means(measured.map(|SetMeasures { now, .. }| now)),
            )
        })
    }

    pub(super) fn new(host: &str, round: RoundNumber, rate: Rate, measures: Measures) -> Self {
        let tokens =
            [measure::TOKENS_IN, measure::TOKENS_OUT].map(|name| measures.get(name).copied());
        Self {
            host: host.to_owned(),
            rate,
            baseline: None,
            seconds: measures.get(measure::SECONDS).copied(),
            tokens: tokens.into_iter().flatten().reduce(|read, written| read + written),
            measures,
            measure_baselines: BTreeMap::new(),
            round,
            attempt: None,
        }
    }
}

impl Band {
    fn around(level: f64, Rate { low, high, .. }: Rate) -> Self {
        Self { level, low, high }
    }

    pub(super) fn of_score(level: f64, runs: u32) -> Self {
        Self::around(level, rate((level * f64::from(runs)).round() as u32, runs))
    }

    fn of_measures<'a>(
        levels: impl Iterator<Item = (&'a str, f64)>,
        config: &Config,
    ) -> BTreeMap<String, Self> {
        let band = |(name, level): (&str, f64)| {
            let factor = 1.0 + Rule::of(name, &config.measures).tolerance;
            let (one, other) = (level / factor, level * factor);
            (name.to_owned(), Self { level, low: one.min(other), high: one.max(other) })
        };
        levels.map(band).collect()
    }
}
