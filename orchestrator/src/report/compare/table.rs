//! A comparison's figures in words, for the renderings to lay out. All of it is plain text.

use std::fmt;

use muster_protocol::{
    measure,
    prose::{self, percent},
};

use super::{Contender, HostComparison, Pair, PartedCase, Passes, sentence::points};
use crate::model::config::Case;

impl HostComparison {
    /// Its titles, and a row for each contender. A column that no contender has a figure for is left out.
    pub fn table(&self) -> (Vec<String>, Vec<Vec<String>>) {
        type Figure<'a> = &'a dyn Fn(&Contender) -> Option<String>;
        let pass_k = format!("pass^{}", self.k);
        let columns: [(&str, Figure); 9] = [
            ("", &|it| Some(it.name.clone())),
            ("score", &|it| it.score.map(percent)),
            ("95% interval", &|it| Some(format!("{} to {}", percent(it.low?), percent(it.high?)))),
            (&pass_k, &|it| it.pass_k.filter(|_| self.k > 1).map(percent)),
            ("s/solved", &|it| it.seconds_per_solved.map(prose::number)),
            ("tokens/solved", &|it| it.tokens_per_solved.map(prose::number)),
            ("tokens/s", &|it| {
                it.measures.get(measure::TOKENS_PER_SECOND).copied().map(prose::number)
            }),
            ("runs", &|it| Some(it.runs.to_string())),
            ("errors", &|it| (it.errors > 0).then(|| it.errors.to_string())),
        ];
        let mut columns = Vec::from(columns);
        columns.retain(|(_, figure)| self.contenders.iter().any(|it| figure(it).is_some()));
        let titles = columns.iter().map(|(title, _)| title.to_string());
        let rows = self.contenders.iter().map(|contender| {
            columns.iter().map(|(_, figure)| figure(contender).unwrap_or("–".into())).collect()
        });
        (titles.collect(), rows.collect())
    }
}

impl Pair {
    pub fn sentence(&self) -> String {
        let Self { a, b, difference, low, high, parted, .. } = self;
        let signed =
            |share: f64| format!("{}{}", if share > 0.0 { "+" } else { "" }, points(share));
        let [difference, low, high] = [difference, low, high].map(|share| signed(*share));
        let cases = match parted.len() {
            0 => "no case".into(),
            count => prose::count(count, "case"),
        };
        format!("{a} against {b}: {difference} points ({low} to {high}). They part on {cases}.")
    }
}

impl PartedCase {
    pub fn name(&self) -> String {
        self.case
            .as_ref()
            .map_or(self.scenario.clone(), |id| Case::scenario_name(&self.scenario, id))
    }
}

impl fmt::Display for Passes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.passes, self.runs)
    }
}
