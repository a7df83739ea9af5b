//! An attempt's measures, and a round's totals of them.

use std::collections::BTreeMap;

use muster_protocol::{
    evidence::Evidence,
    measure::{self, BUILT_IN, Measures},
};
use muster_transcript::{Call, CallResult, Tokens, Turn};
use muster_verdict::{Better, Rule, Rules};
use serde::{Deserialize, Serialize};

/// `turns` are the attempt's own share of its log. Where two sources have the same name, the one
/// that is further from the agent's reach wins.
pub fn of_attempt(evidence: &Evidence, turns: &[Turn]) -> Measures {
    let mut measures = evidence.measures.clone();
    let mut add = |name: &str, value: f64| measures.insert(name.to_owned(), value);
    if !turns.is_empty() {
        let calls = || turns.iter().flat_map(|turn| &turn.calls);
        add(measure::MODEL_CALLS, turns.iter().map(|turn| turn.model_rounds).sum::<usize>() as f64);
        add(measure::TOOL_CALLS, calls().count() as f64);
        // Not every log says how a call went.
        let is_told = |call: &Call| call.result != Some(CallResult::Unknown);
        if calls().next().is_none() || calls().any(is_told) {
            add(
                measure::FAILED_CALLS,
                calls().filter(|call| call.failure().is_some()).count() as f64,
            );
        }
    }
    let tokens = turns.iter().fold(Tokens::default(), |sum, turn| sum + turn.tokens);
    if tokens != Tokens::default() {
        add(measure::TOKENS_IN, tokens.input as f64);
        add(measure::TOKENS_CACHED, tokens.cached as f64);
        add(measure::TOKENS_OUT, tokens.output as f64);
    }
    if !evidence.action.duration.is_zero() {
        add(measure::SECONDS, evidence.action.duration.as_millis() as f64 / 1000.0);
    }
    if let Some(tapped) = &evidence.tapped {
        if tapped.measures.contains_key(measure::TOKENS_IN) {
            // A log has a zero where the server said nothing.
            measures.remove(measure::TOKENS_CACHED);
        }
        measures.extend(tapped.measures.clone());
    }
    measures.retain(|name, value| measure::is_name(name) && value.abs() <= measure::MAX_VALUE);
    measures
}

/// This is a stored format: add fields with defaults.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub round: Measures,
    pub hosts: BTreeMap<String, Measures>,
    /// A set's cases count together.
    pub scenarios: BTreeMap<String, Measures>,
    /// By set and host.
    pub sets: BTreeMap<String, BTreeMap<String, SetMeasures>>,
}

/// The means over a set's cases on one host. This is a stored format: add fields with defaults.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SetMeasures {
    /// Of their first attempts.
    pub now: Measures,
    /// Of the baselines that those were judged by.
    pub baseline: Measures,
}

impl Totals {
    /// Each attempt comes as its scenario or set, its host and its measures.
    pub fn of<'a>(
        attempts: impl Iterator<Item = (&'a str, &'a str, &'a Measures)>,
        rules: &Rules,
    ) -> Self {
        let (mut all, mut hosts, mut scenarios) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
        for (scenario, host, measures) in attempts {
            all.push(measures);
            hosts.entry(host).or_insert_with(Vec::new).push(measures);
            scenarios.entry(scenario).or_insert_with(Vec::new).push(measures);
        }
        let each = |groups: BTreeMap<&str, Vec<_>>| {
            groups.into_iter().map(|(name, parts)| (name.into(), total(parts, rules))).collect()
        };
        Self {
            round: total(all, rules),
            hosts: each(hosts),
            scenarios: each(scenarios),
            sets: BTreeMap::new(),
        }
    }
}

/// Sums, but for a rate, a share or a wait, the mean.
pub fn total<'a>(parts: impl IntoIterator<Item = &'a Measures>, rules: &Rules) -> Measures {
    let mut sums: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
    for (name, value) in parts.into_iter().flatten() {
        let (sum, count) = sums.entry(name).or_default();
        (*sum, *count) = (*sum + value, *count + 1.0);
    }
    let is_averaged = |name| match name {
        measure::FIRST_TOKEN_SECONDS | measure::TOKENS_PER_SECOND | measure::PREFIX_REUSED => true,
        _ => !BUILT_IN.contains(&name) && Rule::of(name, rules).better_for(name) == Better::Higher,
    };
    let totals = sums.into_iter().map(|(name, (sum, count))| {
        (name.to_owned(), if is_averaged(name) { sum / count } else { sum })
    });
    totals.collect()
}

/// Each over the parts that have it.
pub fn means<'a>(parts: impl IntoIterator<Item = &'a Measures>) -> Measures {
    each_by(parts, mean)
}

/// Each over the parts that have it.
pub fn medians<'a>(parts: impl IntoIterator<Item = &'a Measures>) -> Measures {
    each_by(parts, median)
}

fn each_by<'a>(
    parts: impl IntoIterator<Item = &'a Measures>,
    summary: fn(Vec<f64>) -> Option<f64>,
) -> Measures {
    let mut values: BTreeMap<&String, Vec<f64>> = BTreeMap::new();
    parts
        .into_iter()
        .flatten()
        .for_each(|(name, value)| values.entry(name).or_default().push(*value));
    values.into_iter().filter_map(|(name, values)| Some((name.clone(), summary(values)?))).collect()
}

pub fn mean(values: Vec<f64>) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

/// The built-in ones in their own order, and then the others by name.
pub fn in_order<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let mut names = Vec::from_iter(names.into_iter().map(String::as_str));
    names.sort_by_key(|name| {
        (BUILT_IN.iter().position(|it| it == name).unwrap_or(usize::MAX), *name)
    });
    names.dedup();
    names
}
