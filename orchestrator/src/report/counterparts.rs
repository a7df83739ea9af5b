//! The rounds worth setting against one.

use muster_protocol::{Commit, RoundNumber};
use muster_verdict::LastPass;

use super::{
    Report,
    round::{Heading, Label},
};
use crate::store::{
    self, Db, imported_files,
    rounds::{self, Listing, Round, on_branch},
};

const OFFERED_ROUNDS: i64 = 20;

pub struct Counterpart {
    /// Its number, or its name within the campaign.
    pub round: String,
    /// What else tells it from the others.
    pub traits: Vec<String>,
    pub is_last_good: bool,
}

impl Counterpart {
    /// The last good one first, and then the latest before it of its own suite or campaign.
    pub async fn all_of(db: &mut Db, report: &Report) -> store::Result<Vec<Self>> {
        let good = report.findings.iter().find_map(|finding| finding.last_good.as_ref());
        match (&report.round.campaign, &report.round.round) {
            (Some(campaign), round) => Self::of_imported(db, campaign, round, good).await,
            (None, Label::Number(round)) => Self::of_own(db, *round, good).await,
            (None, Label::Text(_)) => Ok(Vec::new()),
        }
    }

    async fn of_own(
        db: &mut Db,
        round: RoundNumber,
        good: Option<&LastPass>,
    ) -> store::Result<Vec<Self>> {
        let Some(own) = rounds::get(db, round).await? else { return Ok(Vec::new()) };
        let good = match good {
            Some(good) => rounds::get(db, good.round).await?,
            None => on_branch::last_good(db, &own).await?,
        };
        let last_good = good.as_ref().map(|good| good.number);
        let mut others = rounds::list(db, Listing::Own, round.0 - 1, OFFERED_ROUNDS).await?;
        others.retain(|other| Some(other.number) != last_good);
        others.sort_by_key(|other| other.suite != own.suite);

        let offer = |round: Round| {
            let (is_last_good, heading) = (Some(round.number) == last_good, Heading::from(round));
            let suite = heading.suite.as_deref().unwrap_or("every scenario");
            let traits = [heading.short_commit(), suite, heading.status()].map(Into::into).into();
            Self { round: heading.round.to_string(), traits, is_last_good }
        };
        Ok(good.into_iter().chain(others).map(offer).collect())
    }

    /// They have no verdicts here, since each would have to be judged for that.
    async fn of_imported(
        db: &mut Db,
        campaign: &str,
        round: &Label,
        good: Option<&LastPass>,
    ) -> store::Result<Vec<Self>> {
        let good = good.map(|good| Self {
            round: good.round.to_string(),
            traits: vec![good.commit.clone()],
            is_last_good: true,
        });
        let round = round.to_string();
        let mut others =
            imported_files::rounds_before(db, campaign, &round, OFFERED_ROUNDS).await?;
        others.retain(|other| good.as_ref().is_none_or(|good| good.round != other.round));

        let others = others.into_iter().map(|other| Self {
            traits: other.commit.iter().map(|commit| Commit::abbreviate(commit).into()).collect(),
            round: other.round,
            is_last_good: false,
        });
        Ok(good.into_iter().chain(others).collect())
    }
}
