//! Scores as bars: a card for each set, with a row for each host.

use indexmap::IndexMap;
use muster_protocol::Class;
use muster_verdict::{Finding, Score};

use super::show;
use crate::report::round::{Heading, subject};

pub(super) struct ScoreCard<'a> {
    pub title: &'a str,
    /// None for the plain noisy scenarios together.
    pub set: Option<&'a str>,
    pub round: &'a Heading,
    pub rows: Vec<ScoreRow<'a>>,
    pub left_out: usize,
}

pub(super) struct ScoreRow<'a> {
    pub score: &'a Score,
    /// That of the finding that is about it, if any is.
    pub class: Option<Class>,
}

impl<'a> ScoreCard<'a> {
    /// Those of sets first.
    pub fn all_of(
        round: &'a Heading,
        scores: &'a [Score],
        findings: impl Iterator<Item = &'a Finding> + Clone,
    ) -> Vec<Self> {
        let mut cards: IndexMap<Option<&str>, Self> = IndexMap::new();
        for score in scores {
            let (set, title) = (score.scenario.as_deref(), subject(score));
            let is_about_it = |finding: &&Finding| {
                let is_named =
                    set.map_or(finding.pooled && finding.cases.is_empty(), |it| finding.names(it));
                is_named && finding.class != Class::Flaky && finding.hosts.contains(&score.host)
            };
            let class = findings.clone().find(is_about_it).map(|finding| finding.class);
            let card = cards.entry(set).or_insert(Self {
                title,
                set,
                round,
                rows: Vec::new(),
                left_out: 0,
            });
            card.rows.push(ScoreRow { score, class });
        }
        cards.sort_by_key(|set, _| set.is_none());
        cards.into_values().collect()
    }

    /// Keeps so many rows, and among them those that have a finding.
    pub fn shortened(mut self, rows: usize) -> Self {
        self.left_out = self.rows.len().saturating_sub(rows);
        if self.left_out > 0 {
            self.rows.sort_by_key(|row| row.class.is_none());
            self.rows.truncate(rows);
        }
        self
    }
}

impl ScoreRow<'_> {
    pub fn sign(&self) -> &'static str {
        show::sign(self.class.map_or("scored", Class::as_str))
    }
}
