//! What a round cost, for the renderings to lay out.

use std::iter::once;

use muster_protocol::{
    measure::{self, BUILT_IN, Measures},
    prose,
};

use super::Report;

/// The document has the others too.
const SHOWN: [&str; 6] = [
    measure::SECONDS,
    measure::TOKENS_IN,
    measure::TOKENS_OUT,
    measure::TOOL_CALLS,
    measure::TOKENS_PER_SECOND,
    measure::PREFIX_REUSED,
];
const MAX_COLUMNS: usize = 8;
/// Those that took longest.
const MAX_SCENARIOS: usize = 8;
/// A round that took less, and measured nothing else, has no cost worth a table.
const LEAST_SECONDS: f64 = 60.0;

impl Report {
    /// Its titles, and then a row for each host, each scenario and the whole. All of it is plain text.
    pub fn cost_table(&self) -> Option<(Vec<String>, Vec<Vec<String>>)> {
        let seconds = |totals: &Measures| totals.get(measure::SECONDS).copied().unwrap_or(0.0);
        let own = self.totals.keys().map(String::as_str).filter(|name| !BUILT_IN.contains(name));
        let shown = SHOWN.into_iter().filter(|name| self.totals.contains_key(*name));
        let names = Vec::from_iter(shown.chain(own).take(MAX_COLUMNS));
        if names.iter().all(|name| *name == measure::SECONDS)
            && seconds(&self.totals) < LEAST_SECONDS
        {
            return None;
        }

        let hosts = Vec::from_iter(
            self.hosts.iter().map(|host| (format!("on {}", host.name), &host.totals)),
        );
        let mut scenarios =
            Vec::from_iter(self.scenario_totals.iter().map(|(name, it)| (name.clone(), it)));
        scenarios.sort_by(|a, b| seconds(b.1).total_cmp(&seconds(a.1)));
        scenarios.truncate(MAX_SCENARIOS);
        let parts = [hosts, scenarios].into_iter().filter(|parts| parts.len() > 1).flatten();
        let wholes = [("in all", &self.totals), ("and in sub-rounds", &self.sub_round_totals)];
        let rows = parts.chain(wholes.map(|(title, totals)| (title.to_owned(), totals)));
        let rows = rows.filter(|(_, totals)| !totals.is_empty()).map(|(title, totals)| {
            let field =
                |name: &&str| totals.get(*name).copied().map(prose::number).unwrap_or_default();
            once(title).chain(names.iter().map(field)).collect()
        });
        Some((once("Cost").chain(names.iter().copied()).map(Into::into).collect(), rows.collect()))
    }
}
