//! `muster session`.

mod archive;
mod timeline;

use std::io;

use clap::Subcommand;
use muster_protocol::Digest;
use serde::Serialize;
use serde_json::json;

use self::archive::Archive;
use super::{Global, evidence, output};
use crate::{
    blocking,
    error::{Error, Exit, Result},
    store::{Db, journeys::Travelled, sessions},
    views::sessions::{ListedSession, Source},
};

const COPY_AN_ID: &str = "copy one from `muster session list`";

#[derive(Subcommand)]
pub(super) enum Session {
    /// List stored sessions, newest first
    List {
        /// Only those that were ingested into this campaign
        #[arg(long, value_name = "NAME")]
        campaign: Option<String>,
        /// How many at most
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: u32,
    },
    /// Print a session's turns and tool calls
    Show {
        /// Its id, or the start of it
        id: String,
    },
    /// Write a session's log to standard output, as it was stored
    Export {
        /// Its id, or the start of it
        id: String,
    },
}

#[derive(Serialize)]
struct Shown {
    id: Digest,
    source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    journey: Option<Travelled>,
    #[serde(flatten)]
    session: muster_transcript::Session,
}

impl Session {
    pub(super) async fn run(self, global: &Global) -> Result<Exit> {
        match self {
            Self::List { campaign, limit } => list(global, campaign.as_deref(), limit).await,
            Self::Show { id } => show(global, &id).await,
            Self::Export { id } => {
                let (_, log) =
                    Archive::read(global, async |archive| archive.get(&id).await).await?;
                evidence::write_plain(log)
            }
        }?;
        Ok(Exit::Success)
    }
}

async fn list(global: &Global, campaign: Option<&str>, limit: u32) -> Result<()> {
    let campaign = campaign.unwrap_or_default();
    let listed = Archive::read(global, async |archive| archive.list(campaign, limit).await).await?;
    if global.json {
        return output::print_json(&json!({ "sessions": listed }));
    }

    if listed.len() == limit as usize {
        output::note(format_args!("These are the newest {limit}; --limit shows more."));
    }
    // A coordinator takes only whole ids.
    let width = if global.url.is_some() { 64 } else { 10 };
    let mut text = format!("{:width$}  FORMAT           TURNS  CALLS  FAILED  FROM\n", "ID");
    for ListedSession { summary, source, .. } in listed {
        let sessions::Summary { id, format, turns, calls, failed_calls, .. } = summary;
        text += &format!(
            "{id:.width$}  {format:15}  {turns:5}  {calls:5}  {failed_calls:6}  {}\n",
            source.describe()
        );
    }
    output::print(&text)
}

/// The log is parsed again, so that an old session is shown by today's readers.
async fn show(global: &Global, id: &str) -> Result<()> {
    let (listed, log) = Archive::read(global, async |archive| archive.get(id).await).await?;
    let ListedSession { summary, source, journey } = listed;
    let session = blocking(move || muster_transcript::read(log).map_err(io::Error::other));
    let session = session.await.map_err(Error::io("read the stored log"))?;
    let shown = Shown { id: summary.id, source, journey, session };

    if global.json {
        output::print_json(&shown)
    } else {
        output::write(|out| timeline::write(out, &shown))
    }
}

/// The stored session whose id starts with `prefix`. The `remedy` is for when there is none.
pub(super) async fn find(db: &mut Db, prefix: &str, remedy: &str) -> Result<Digest> {
    let found = sessions::starting_with(db, &prefix.to_ascii_lowercase()).await?;
    Ok(evidence::only(&found, "session", prefix, remedy)?)
}
