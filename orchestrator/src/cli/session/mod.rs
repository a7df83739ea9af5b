//! `muster session`.

mod timeline;

use std::io;

use clap::Subcommand;
use muster_protocol::{Digest, evidence::SubagentLog};
use muster_runner::runtime::blocking;
use muster_transcript::{Subagent, read_with_subagents};
use serde::Serialize;
use serde_json::json;

use super::{Global, backend::Backend, evidence, exit::Exit, output};
use crate::{
    ops::{Error, Result},
    report::{
        sessions::{ListedSession, Source},
        table::table,
    },
    store::{journeys::JourneyRecord, sessions},
};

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
    journey: Option<JourneyRecord>,
    #[serde(flatten)]
    session: muster_transcript::Session,
}

impl Session {
    pub(super) async fn run(self, global: &Global, backend: &impl Backend) -> Result<Exit> {
        match self {
            Self::List { campaign, limit } => {
                let listed = backend.sessions(&campaign.unwrap_or_default(), limit).await?;
                backend.close().await;
                list(global, listed, limit)
            }
            Self::Show { id } => show(global, backend, &id).await,
            Self::Export { id } => evidence::write_plain(backend.session_with_log(&id).await?.1),
        }?;
        Ok(Exit::Success)
    }
}

fn list(global: &Global, listed: Vec<ListedSession>, limit: u32) -> Result<()> {
    if global.json {
        return output::print_json(&json!({ "sessions": listed }));
    }

    if listed.len() == limit as usize {
        output::note(format_args!("These are the newest {limit}; --limit shows more."));
    }
    let rows = listed.into_iter().map(|ListedSession { summary, source, .. }| {
        let sessions::Summary { id, format, turns, calls, failed_calls, .. } = summary;
        let [turns, calls, failed] = [turns, calls, failed_calls].map(|count| count.to_string());
        [format!("{id:.10}"), format, turns, calls, failed, source.describe()]
    });
    output::print(&table(["ID", "FORMAT", "TURNS", "CALLS", "FAILED", "FROM"], rows))
}

/// The log is parsed again, so that an old session is shown by today's readers.
async fn show(global: &Global, backend: &impl Backend, id: &str) -> Result<()> {
    let ListedSession { summary, source, journey, subagents } = backend.session(id).await?;
    let (log, mut logs) = (backend.evidence(&summary.id.to_string()).await?, Vec::new());
    for SubagentLog { name, content, earlier_turns } in subagents {
        let plain = backend.evidence(&content.to_string()).await?;
        logs.push(Subagent { name, plain, earlier_turns });
    }
    backend.close().await;
    let session = blocking(move || read_with_subagents(log, logs).map_err(io::Error::other));
    let session = session.await.map_err(Error::io("read the stored log"))?;
    let shown = Shown { id: summary.id, source, journey, session };

    if global.json {
        output::print_json(&shown)
    } else {
        output::write(|out| timeline::write(out, &shown))
    }
}
