//! The stored sessions that a replay is asked for.

use clap::Args;
use muster_protocol::RoundNumber;
use muster_replay::Source;
use tokio::sync::mpsc;

use crate::{
    cli::database::Local,
    model::config::Mistake,
    ops::{Result, evidence},
    store::{
        Db,
        sessions::{self, Selection},
    },
};

#[derive(Args)]
#[command(next_help_heading = "Stored sessions")]
pub(super) struct Stored {
    /// A session's id, or the start of it; may be repeated
    #[arg(long, value_name = "ID", conflicts_with_all = ["campaign", "round"])]
    session: Vec<String>,
    /// Those that were ingested into this campaign
    #[arg(long, value_name = "NAME")]
    campaign: Option<String>,
    /// Those of round N, or of CAMPAIGN/N if it was ingested
    #[arg(long, value_name = "N")]
    round: Option<String>,
}

impl Stored {
    /// Opens no database unless a stored session is wanted. Ends early if nobody listens any more.
    pub async fn send(self, local: &Local<'_>, sources: &mpsc::Sender<Source>) -> Result<()> {
        if self.session.is_empty() && self.campaign.is_none() && self.round.is_none() {
            return Ok(());
        }
        let mut db = local.db().await?;
        let selection = self.selection(&mut db).await?;
        let found = sessions::select(&mut db, &selection).await?;
        if found.is_empty() {
            let remedy =
                "name an ingested round as CAMPAIGN/N; `muster session list` shows what is stored";
            return Err(Mistake::new("that campaign or round has no session", remedy).into());
        }
        for (id, origin) in found {
            let mut log = evidence::get(&mut db, id).await?;
            let read = move || Ok(muster_transcript::read_whole(log.plain()?)?);
            if sources.send(Source::new(format!("{origin}#{id:.10}"), read)).await.is_err() {
                break;
            }
        }
        Ok(())
    }

    async fn selection(&self, db: &mut Db) -> Result<Selection<'_>> {
        Ok(match (self.campaign.as_deref(), self.round.as_deref()) {
            (Some(campaign), round) => Selection::Ingested { campaign, round },
            (None, Some(round)) => match round.rsplit_once('/') {
                Some((campaign, round)) => Selection::Ingested { campaign, round: Some(round) },
                None => Selection::Round(round.parse().map(RoundNumber).map_err(|_| {
                    let message = format!("`{round}` is not a round");
                    Mistake::new(message, "give a number, or CAMPAIGN/N")
                })?),
            },
            (None, None) => {
                let mut ids = Vec::new();
                for prefix in &self.session {
                    ids.push(evidence::session_id(db, prefix).await?);
                }
                Selection::Ids(ids)
            }
        })
    }
}
