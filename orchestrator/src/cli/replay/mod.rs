//! `muster replay`.

mod document;
mod guards;
mod stored;
mod text;

use std::{collections::BTreeMap, iter, path::PathBuf};

use clap::{ArgGroup, Args};
use indicatif::ProgressBar;
use muster_replay::{Kind, Replayed, Source, TurnReport, Unreplayed};
use muster_runner::runtime::blocking;
use tokio::sync::mpsc;

use self::{document::Document, guards::Guards, stored::Stored};
use super::{
    Foreground,
    database::Local,
    exit::Exit,
    output::{self, LIVE},
};
use crate::{
    model::config::Mistake,
    ops::{Error, Result},
};

const EXIT_CODES: &str = "Exit codes: 0 replayed, with no difference; 1 the guards differ; 2 bad \
                          usage, or a session that could not be replayed; 3 interrupted.";

const IDLE: &str = "neither guard rewrote, refused or stopped anything, so these sessions do not \
                    test them; if they should, check the guard files, such as a plugin's --agent";

#[derive(Args)]
#[command(after_help = EXIT_CODES, group(
    ArgGroup::new("sessions").required(true).multiple(true)
        .args(["paths", "session", "campaign", "round"])
))]
pub(super) struct Replay {
    /// Logs, fixtures, or folders to search
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    guards: Guards,
    #[command(flatten)]
    stored: Stored,
}

/// The sessions so far, in sum.
#[derive(Default)]
struct Totals {
    sessions: usize,
    turns: usize,
    stopped: usize,
    /// None with one guard.
    stopped_against: Option<usize>,
    failures: BTreeMap<String, usize>,
    decisions: usize,
    wordings: usize,
    /// Whether the first guard has rewritten, refused or stopped anything.
    has_acted: bool,
    /// Replayed as far as they could be read.
    damaged: usize,
    errors: usize,
}

impl Replay {
    pub(super) async fn run(self, local: &Local<'_>, foreground: &Foreground) -> Result<Exit> {
        let global = local.global;
        let Self { paths, guards, stored } = self;
        let (guard, against) = guards.load(global)?;
        let interrupted = foreground.interrupted.child_token();
        let replay = muster_replay::Replay { guard, against, interrupted: interrupted.clone() };

        // Fetching keeps just ahead of replaying, so memory does not grow with the sessions.
        let (sender, mut fetched) = mpsc::channel(1);
        let fetch = async {
            let sent = stored.send(local, &sender).await.inspect_err(|_| interrupted.cancel());
            // Only now, so that no file is replayed after an error.
            drop(sender);
            sent
        };
        let as_json = global.json;
        let report = blocking(move || {
            let files = paths.iter().flat_map(|path| Source::under(path));
            report(&replay, iter::from_fn(|| fetched.blocking_recv()).chain(files), as_json)
        });
        let (fetch, totals) = tokio::join!(fetch, report);
        fetch?;

        Ok(totals?.exit())
    }
}

fn report(
    replay: &muster_replay::Replay,
    sources: impl Iterator<Item = Source>,
    as_json: bool,
) -> Result<Totals> {
    let (mut totals, mut document) = (Totals::default(), as_json.then(Document::new));
    let progress = output::live(ProgressBar::no_length(), "Replayed {pos} so far");
    let mut written = Ok(());
    replay.run(sources, |session| {
        totals.add(&session);
        progress.inc(1);
        let added = match &mut document {
            Some(document) => document.add(&session).map_err(Error::io("keep the report")),
            None => LIVE.suspend(|| output::print(&text::session(&session))),
        };
        if added.is_err() {
            written = added;
            replay.interrupted.cancel();
        }
    });
    drop(progress);

    written?;
    if replay.interrupted.is_cancelled() {
        return Err(Error::Interrupted);
    }
    if totals.sessions + totals.errors == 0 {
        let remedy = "name a session log or a fixture, or a folder that holds some";
        return Err(Mistake::new("there is no session under these paths", remedy).into());
    }
    match document {
        Some(document) => output::write(|out| document.write(&totals, out))?,
        None => output::print(&text::totals(&totals))?,
    }
    if replay.against.is_some() && totals.exit() == Exit::Success && !totals.has_acted {
        output::warn(IDLE);
    }
    Ok(totals)
}

impl Totals {
    fn exit(&self) -> Exit {
        match self {
            Self { errors: 1.., .. } => Exit::BadInput,
            Self { decisions: 0, wordings: 0, .. } => Exit::Success,
            _ => Exit::Failed,
        }
    }

    fn add(&mut self, session: &Result<Replayed, Unreplayed>) {
        let Ok(Replayed { session, difference }) = session else {
            self.errors += 1;
            return;
        };
        let stopped =
            |turns: &[TurnReport]| turns.iter().filter(|turn| turn.stopped_at.is_some()).count();
        self.sessions += 1;
        self.damaged += usize::from(session.damaged_lines > 0 || session.cut);
        self.turns += session.turns.len();
        self.stopped += stopped(&session.turns);
        self.has_acted |= session.turns.iter().any(TurnReport::was_acted_on);
        if let Some(turns) = &session.against {
            *self.stopped_against.get_or_insert(0) += stopped(turns);
        }
        for (tool, count) in &session.failures {
            *self.failures.entry(tool.clone()).or_default() += count;
        }
        match difference.as_ref().map(|difference| difference.first.kind) {
            Some(Kind::Decision) => self.decisions += 1,
            Some(Kind::Wording) => self.wordings += 1,
            None => {}
        }
    }
}
