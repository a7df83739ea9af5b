//! A comparison for a terminal.

use std::iter::once;

use console::style;
use muster_protocol::{
    measure,
    prose::{self, percent, plain},
};

use super::{Contender, HostComparison, Pair, PartedCase, Passes, sentence::points};
use crate::{
    model::config::Case,
    report::table::{GAP, aligned},
};

const MAX_PARTED_CASES: usize = 5;

impl HostComparison {
    pub fn to_text(&self) -> String {
        let title = style(format!("Round {}", self.round)).bold();
        let cases = prose::count(self.cases, "case");
        let mut blocks = vec![vec![format!("{title} at {}: {cases}", self.commit.short())]];
        blocks.push(self.table());
        blocks.extend(self.pairs.iter().map(pair));
        blocks.push(vec![style(plain(&self.sentence)).bold().to_string()]);
        Vec::from_iter(blocks.iter().map(|block| block.join("\n"))).join("\n\n") + "\n"
    }

    /// A column that no contender has a figure for is left out.
    fn table(&self) -> Vec<String> {
        type Figure<'a> = &'a dyn Fn(&Contender) -> Option<String>;
        let pass_k = format!("pass^{}", self.k);
        let columns: [(&str, Figure); 9] = [
            ("", &|it| Some(plain(&it.name))),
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
        let titles = columns.iter().map(|(title, _)| style(title).bold().to_string());
        let rows = self.contenders.iter().map(|contender| {
            columns.iter().map(|(_, figure)| figure(contender).unwrap_or("–".into())).collect()
        });
        aligned(once(Vec::from_iter(titles)).chain(rows))
    }
}

fn pair(Pair { a, b, difference, low, high, parted, .. }: &Pair) -> Vec<String> {
    let signed = |share: f64| format!("{}{}", if share > 0.0 { "+" } else { "" }, points(share));
    let [difference, low, high] = [difference, low, high].map(|share| signed(*share));
    let cases = match parted.len() {
        0 => "no case".into(),
        count => prose::count(count, "case"),
    };
    let heading =
        format!("{a} against {b}: {difference} points ({low} to {high}). They part on {cases}.");

    let rows = parted.iter().take(MAX_PARTED_CASES).map(|PartedCase { scenario, case, a, b }| {
        let name = case.as_ref().map_or(scenario.clone(), |id| Case::scenario_name(scenario, id));
        let [a, b] = [a, b].map(|Passes { passes, runs }| format!("{passes}/{runs}"));
        [String::new(), plain(&name), format!("{a} against {b}")]
    });
    let more = parted.len().checked_sub(MAX_PARTED_CASES).filter(|&more| more > 0);
    let more = more.map(|more| format!("{GAP}… and {more} more"));
    once(plain(&heading)).chain(aligned(rows)).chain(more).collect()
}
