//! A list of rounds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Paging, round::Heading};
use crate::store::{
    self, Db,
    progress::{self, Progress},
    rounds::{self, Listing},
};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    /// Those that are queued or running, with the rounds that serve them.
    Open,
    /// Those of changes, and of other commits that the branch does not have.
    OffBranch,
}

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
    /// Null once the round has ended.
    pub jobs: Option<Progress>,
}

impl Rounds {
    pub async fn load(db: &mut Db, only: Option<Only>, paging: Paging) -> store::Result<Self> {
        let listing = match only {
            None => Listing::Own,
            Some(Only::Open) => Listing::Open,
            Some(Only::OffBranch) => Listing::OffBranch,
        };
        let mut found = rounds::list(db, listing, paging.highest(), paging.to_fetch()).await?;
        let next = paging.cut(&mut found, |round| round.number.0);

        let mut rounds = Vec::new();
        for round in found {
            let jobs = match round.state.is_over() {
                true => None,
                false => Some(progress::of_round(db, round.number).await?),
            };
            rounds.push(ListedRound { heading: round.into(), jobs });
        }
        Ok(Self { rounds, next })
    }
}
