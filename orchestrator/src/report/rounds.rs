//! A list of rounds.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Paging, Report, round::Heading};
use crate::{
    model::{config::Config, plan::change::Refs},
    store::{
        self, Db, imported_files,
        progress::{self, Progress},
        rounds::{self, Listing, Round},
    },
};

/// Newest first.
#[derive(Serialize, JsonSchema)]
pub struct Rounds {
    pub rounds: Vec<ListedRound>,
    pub next: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct ListedRound {
    #[serde(flatten)]
    pub heading: Heading,
    /// Set if the commit is a change merged with its base.
    pub change: Option<Refs>,
    /// Null once the round has ended.
    pub jobs: Option<Progress>,
}

impl Rounds {
    pub async fn load(db: &mut Db, listing: Listing, paging: Paging) -> store::Result<Self> {
        let mut found = rounds::list(db, listing, paging.highest(), paging.to_fetch()).await?;
        let next = paging.cut(&mut found, |round| round.number.0);

        let mut rounds = Vec::new();
        for round in found {
            let jobs = match round.state.is_over() {
                true => None,
                false => Some(progress::of_round(db, round.number).await?),
            };
            rounds.push(ListedRound { jobs, ..round.into() });
        }
        Ok(Self { rounds, next })
    }

    /// Each is judged anew, by today's config.
    pub async fn imported(db: &mut Db, config: &Config, paging: Paging) -> store::Result<Self> {
        let names = imported_files::rounds(db, paging.offset(), paging.to_fetch()).await?;
        let wanted = &names[..names.len().min(paging.limit())];
        let reports = Report::page_of_imported(db, config, wanted).await?;
        let next = (reports.len() < names.len()).then(|| paging.offset() + reports.len() as i64);
        let listed =
            |report: Report| ListedRound { heading: report.round, change: None, jobs: None };
        Ok(Self { rounds: reports.into_iter().map(listed).collect(), next })
    }
}

impl From<Round> for ListedRound {
    fn from(mut round: Round) -> Self {
        Self { change: round.change.take(), heading: round.into(), jobs: None }
    }
}
