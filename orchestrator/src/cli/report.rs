//! `muster report`.

use clap::Args;
use muster_protocol::{RoundNumber, prose};

use super::{Global, arguments::Rendering};
use crate::{
    config::Mistake,
    error::{Exit, Result},
    launch, report,
    store::{Db, imported_files, rounds},
};

#[derive(Args)]
pub(super) struct Report {
    /// The round's number, or CAMPAIGN/N for an imported one [default: the latest]
    round: Option<String>,
    /// Report this commit's latest round that was not narrowed
    #[arg(long, value_name = "REF", conflicts_with = "round", allow_hyphen_values = true)]
    commit: Option<String>,
    #[command(flatten)]
    rendering: Rendering,
}

impl Report {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        if let Some(remote) = global.remote()? {
            let (round, keys) = match (self.imported(), &self.round, &self.commit) {
                (Some((campaign, round)), ..) => {
                    ("imported".into(), vec![("campaign", campaign), ("round", round)])
                }
                (None, Some(name), _) => (number(name)?.to_string(), Vec::new()),
                (None, None, Some(name)) => ("latest".into(), vec![("commit", name.as_str())]),
                (None, None, None) => ("latest".into(), Vec::new()),
            };
            remote.print_report(&round, &keys, global, self.rendering).await?;
            return Ok(Exit::Success);
        }
        let report = global
            .with_stored(async |pool| self.find(global, &mut *pool.acquire().await?).await)
            .await?;
        self.rendering.print(global, report)?;
        Ok(Exit::Success)
    }

    /// Its campaign and its number there.
    fn imported(&self) -> Option<(&str, &str)> {
        self.round.as_ref()?.rsplit_once('/')
    }

    async fn find(&self, global: &Global, db: &mut Db) -> Result<report::Report> {
        if let Some((campaign, round)) = self.imported() {
            return imported(global, db, campaign, round).await;
        }
        let Some(latest) = rounds::newest(db, 1).await?.pop() else {
            return Err(Mistake::new(
                "there is no round yet",
                "run one with `muster round`, or name an imported one as CAMPAIGN/N",
            )
            .into());
        };
        let number = match (&self.round, &self.commit) {
            (Some(name), _) => number(name)?,
            (None, None) => latest.number,
            (None, Some(name)) => {
                let project =
                    || global.config_and_state().map(|(config, state)| (config.into(), state));
                let commit = launch::tested_commit(db, name, project).await?;
                rounds::latest_whole(db, &commit).await?.ok_or_else(|| {
                    let commit = commit.short();
                    let remedy = format!("run one with `muster round --commit {commit}`");
                    Mistake::new(format!("{commit} has no whole round"), remedy)
                })?
            }
        };
        let unknown = || {
            Mistake::new(
                format!("there is no round {number}"),
                format!("the latest is {}", latest.number),
            )
        };
        Ok(report::Report::load(db, number).await?.ok_or_else(unknown)?)
    }
}

async fn imported(
    global: &Global,
    db: &mut Db,
    campaign: &str,
    round: &str,
) -> Result<report::Report> {
    let config = global.config_if_any()?;
    if let Some(report) = report::Report::imported(db, config.as_ref(), campaign, round).await? {
        return Ok(report);
    }
    let campaigns = imported_files::campaigns(db).await?;
    let remedy = match &campaigns[..] {
        [] => "nothing has been ingested yet".to_owned(),
        _ => format!("check its number, and its campaign among {}", prose::list(&campaigns)),
    };
    Err(Mistake::new(format!("there is no round {campaign}/{round}"), remedy).into())
}

pub(super) fn no_such_round(number: RoundNumber) -> Mistake {
    Mistake::new(format!("there is no round {number}"), "see the latest with `muster report`")
}

fn number(name: &str) -> Result<RoundNumber, Mistake> {
    let remedy = "give a number, or CAMPAIGN/N";
    name.parse()
        .map(RoundNumber)
        .map_err(|_| Mistake::new(format!("`{name}` names no round"), remedy))
}
