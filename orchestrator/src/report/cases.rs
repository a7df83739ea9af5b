//! The cases of one task set in one round, with those that changed first.

use std::collections::HashMap;

use indexmap::IndexMap;
use muster_protocol::{Outcome, RoundNumber};

use super::{
    Paging, Report,
    round::{Cell, Entry, Heading, Label, Row},
};
use crate::{
    model::config::Config,
    store::{self, Db, imported_files, judgements, rounds::on_branch},
};

/// By case and host.
type Outcomes = HashMap<(String, String), Outcome>;

pub struct SetCases<'a> {
    /// One page of them.
    pub rows: IndexMap<String, Row<'a>>,
    pub total: usize,
    /// The round of the branch, or of the campaign, that last scored the set.
    pub since: Option<RoundNumber>,
    /// How many cases have stopped passing on some host since then, and how many others have begun to.
    pub broke: usize,
    pub mended: usize,
    pub next: Option<i64>,
    earlier: Outcomes,
}

/// In the order in which cases are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum News {
    Broke,
    /// A finding names it, though it is as it was in the round before.
    Blamed,
    Mended,
    Failing,
    None,
}

impl<'a> SetCases<'a> {
    pub async fn load(
        db: &mut Db,
        config: &Config,
        report: &'a Report,
        set: &str,
        paging: Paging,
    ) -> store::Result<Self> {
        let (since, earlier) = before(db, config, &report.round, set).await?.unzip();
        let earlier = earlier.unwrap_or_default();
        let (rows, total, broke, mended, next) = Default::default();
        let mut this = Self { rows, total, since, broke, mended, next, earlier };

        let news = |row: &Row| row.iter().flatten().map(|entry| this.news(entry)).min();
        let mut rows =
            Vec::from_iter(report.case_rows(set).into_iter().map(|it| (news(&it.1), it)));
        rows.sort_by_key(|(news, _)| *news);
        let those = |wanted| rows.iter().filter(|(news, _)| *news == Some(wanted)).count();
        (this.total, this.broke, this.mended) =
            (rows.len(), those(News::Broke), those(News::Mended));

        let end = paging.offset() as usize + paging.limit();
        this.next = (end < rows.len()).then_some(end as i64);
        this.rows =
            rows.into_iter().take(end).skip(paging.offset() as usize).map(|it| it.1).collect();
        Ok(this)
    }

    /// Its outcome in the round before, if it passed in just one of the two.
    pub fn was(&self, cell: &Cell) -> Option<Outcome> {
        let was = *self.earlier.get(&(cell.case.clone()?, cell.host.clone()))?;
        let mut both = [was, cell.outcome?];
        both.sort_by_key(|outcome| *outcome != Outcome::Passed);
        matches!(both, [Outcome::Passed, Outcome::Failed | Outcome::Blocked]).then_some(was)
    }

    fn news(&self, entry: &Entry) -> News {
        let cell = entry.cell();
        match self.was(cell) {
            Some(Outcome::Passed) => News::Broke,
            _ if entry.finding.is_some_and(|(_, finding)| !finding.cases.is_empty()) => {
                News::Blamed
            }
            Some(_) => News::Mended,
            None if cell.troubled_attempt().is_some() => News::Failing,
            None => News::None,
        }
    }
}

async fn before(
    db: &mut Db,
    config: &Config,
    round: &Heading,
    set: &str,
) -> store::Result<Option<(RoundNumber, Outcomes)>> {
    let Label::Number(number) = round.round else { return Ok(None) };
    let Some(campaign) = &round.campaign else {
        let Some(since) = on_branch::last_scoring(db, number, set).await? else { return Ok(None) };
        return Ok(Some((since, judgements::outcomes_of_cases(db, since, set).await?)));
    };
    let rounds = imported_files::rounds_with(db, campaign, set, number.0.saturating_sub(1), 1);
    let Some(since) = rounds.await?.pop() else { return Ok(None) };
    let report = Report::imported(db, Some(config), campaign, &since.to_string()).await?;
    let cases = report.into_iter().flat_map(|it| it.cells).filter(|cell| cell.scenario == set);
    let outcomes = cases.filter_map(|cell| Some(((cell.case?, cell.host), cell.outcome?)));
    Ok(Some((since, outcomes.collect())))
}
