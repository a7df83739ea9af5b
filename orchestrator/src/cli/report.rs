//! `muster report`.

use std::io;

use clap::{Args, ValueEnum};
use muster_protocol::{Commit, RoundNumber, prose};

use super::{Global, output, preflight};
use crate::{
    config::Mistake,
    error::{Error, Exit, Result},
    report,
    store::{Db, imported_files, rounds},
};

#[derive(Args)]
pub(super) struct Report {
    /// The round's number, or CAMPAIGN/N for an imported one [default: the latest]
    round: Option<String>,
    /// Report this commit's latest round that was not narrowed
    #[arg(long, value_name = "REF", conflicts_with = "round", allow_hyphen_values = true)]
    commit: Option<String>,
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Junit,
}

impl Report {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        let report = global
            .with_stored(async |pool| self.find(global, &mut *pool.acquire().await?).await)
            .await?;
        match if global.json { Format::Json } else { self.format } {
            Format::Text => output::print(&report.to_text()),
            Format::Json => output::print_json(&report),
            Format::Markdown => output::print(&report.to_markdown()),
            Format::Junit => output::print(
                &report.to_junit().map_err(io::Error::other).map_err(Error::io("write JUnit"))?,
            ),
        }?;
        Ok(Exit::Success)
    }

    async fn find(&self, global: &Global, db: &mut Db) -> Result<report::Report> {
        if let Some((campaign, round)) = self.round.as_ref().and_then(|name| name.rsplit_once('/'))
        {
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
            (Some(name), _) => name.parse().map(RoundNumber).map_err(|_| {
                Mistake::new(format!("`{name}` names no round"), "give a number, or CAMPAIGN/N")
            })?,
            (None, None) => latest.number,
            (None, Some(name)) => {
                let commit = commit(global, db, name).await?;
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

/// A stored hash needs no repository, which may have lost the commit by now.
async fn commit(global: &Global, db: &mut Db, name: &str) -> Result<Commit> {
    if let [commit] = &rounds::commits_starting_with(db, name).await?[..]
        && commit.is_named_in(name)
    {
        return Ok(commit.clone());
    }
    let config = global.config()?;
    let repository = preflight::repository(&config, &global.state(&config.project.name)?).await?;
    preflight::commit(&config, &repository, Some(name))
}
