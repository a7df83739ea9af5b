//! `muster ingest`.

use std::{path::PathBuf, time::Duration};

use clap::{Args, builder::NonEmptyStringValueParser};
use futures_util::stream;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use muster_protocol::prose;
use muster_transcript::redact::Redactor;
use reqwest::Body;
use sqlx::PgPool;

use super::{
    Foreground, Global,
    output::{self, LIVE},
    remote::Remote,
    setting::{project_of, with_database},
};
use crate::{
    config::Config,
    error::{Error, Exit, Result},
    ingest::{self, Given, Stored, Summary, Upload},
    store::imported_files::Kind,
};

/// Past this many files, only those that need attention get a line.
const LISTED_FILES: usize = 20;
/// For one file, which may be large and cross a slow link.
const SEND_TIMEOUT: Duration = Duration::from_hours(2);

#[derive(Args)]
pub(super) struct Ingest {
    /// Files, or folders to search
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The name to keep these rounds under [default: the folder above round-N, or "imported"]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    campaign: Option<String>,
    /// The round of the logs and test reports [default: from a path like round-107/HOST/]
    #[arg(long, value_name = "N")]
    round: Option<u32>,
    /// Their host [default: from the path]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    host: Option<String>,
    /// Their commit
    #[arg(long, value_name = "HASH")]
    commit: Option<String>,
    /// Their scenario [default: a folder or file that is named after one in the config]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    scenario: Option<String>,
}

impl Ingest {
    pub(super) async fn run(self, global: &Global, foreground: &Foreground) -> Result<Exit> {
        let Self { paths, campaign, round, host, commit, scenario } = self;
        let config = global.config_if_any()?;
        let progress = progress_bar();
        let ingest = ingest::Ingest {
            paths,
            given: Given { campaign, round, commit, host, scenario },
            scenarios: config.iter().flat_map(|config| config.names().cloned()).collect(),
            redactor: Redactor::from_environment(
                &config.as_ref().map(Config::secrets).unwrap_or_default(),
            ),
            progress: progress.clone(),
        };

        let summary = match global.remote()? {
            Some(remote) => until_interrupted(foreground, send(ingest, &remote)).await,
            None => {
                let store = async |pool: &PgPool| {
                    let mut db = pool.acquire().await?;
                    until_interrupted(foreground, async { Ok(ingest.run(&mut db).await?) }).await
                };
                with_database(&global.state(project_of(config.as_ref()))?, store).await
            }
        };
        progress.finish_and_clear();
        let summary = summary?;

        global.print(&summary, &text(&summary))?;
        Ok(if summary.refused.is_empty() { Exit::Success } else { Exit::BadInput })
    }
}

/// Files are read here, so that no secret of this machine leaves it.
async fn send(ingest: ingest::Ingest, remote: &Remote) -> Result<Summary> {
    let is_chosen = ingest.given.campaign.is_some();
    let sent = ingest.run_through(async |file, document| {
        let request = remote.post("imports").query(&Upload::of(file, &document, is_chosen));
        // The coordinator sees less of a broken report, so it may not name the first cause.
        let flaw = document.flaw();
        let chunks = document.packed.into_chunks().map_err(Error::io(format!("send {file}")))?;
        let request = request.body(Body::wrap_stream(stream::iter(chunks))).timeout(SEND_TIMEOUT);
        Ok(remote.json_or_reason(request).await?.map_err(|reason| flaw.unwrap_or(reason)))
    });
    sent.await
}

async fn until_interrupted(
    foreground: &Foreground,
    ingest: impl Future<Output = Result<Summary>>,
) -> Result<Summary> {
    let ended = foreground.interrupted.run_until_cancelled(ingest).await;
    let ended = ended.unwrap_or(Err(Error::Interrupted));
    if let Err(Error::Interrupted | Error::Outside(_)) = ended {
        output::note("What was stored so far is kept, and the same command goes on from there.");
    }
    ended
}

fn progress_bar() -> ProgressBar {
    let style =
        ProgressStyle::with_template("Ingesting {wide_bar} {bytes}/{total_bytes}, {eta} to go");
    let bar = ProgressBar::new(0).with_style(style.expect("a valid template"));
    LIVE.add(bar.with_finish(ProgressFinish::AndClear))
}

fn text(summary: &Summary) -> String {
    let is_listed =
        |file: &&Stored| summary.files.len() <= LISTED_FILES || file.cut || file.damaged_lines > 0;
    let mut lines: Vec<String> = summary.files.iter().filter(is_listed).map(file_line).collect();
    lines.extend(
        summary
            .refused
            .iter()
            .map(|refused| format!("refused {}: {}", refused.file, refused.reason)),
    );

    let stored = [
        prose::count(summary.sessions, "session"),
        prose::count(summary.results, "result"),
        summary.tests.to_string(),
    ];
    let others = [
        (summary.duplicates, "already stored"),
        (summary.passed_over, "passed over"),
        (summary.refused.len(), "refused"),
    ];
    let others = others.iter().filter(|(number, _)| *number > 0);
    let others: String = others
        .map(|(number, what)| format!("; {} {what}", prose::count(*number, "file")))
        .collect();
    lines.push(format!("Stored {}{others}.", prose::list(stored)));

    let places = summary.files.iter().map(|file| &file.place);
    if let Some((campaign, round)) =
        places.rev().find_map(|place| Some((&place.campaign, place.round.as_ref()?)))
    {
        lines
            .push(format!("See a round with `muster report {:?}`.", format!("{campaign}/{round}")));
    }
    if summary.sessions > 0 {
        lines.push(
            "See the sessions with `muster session list` and `muster session show ID`.".into(),
        );
    }
    lines.iter().map(|line| prose::plain(line) + "\n").collect()
}

fn file_line(file: &Stored) -> String {
    let mut held = match (file.kind, &file.tests) {
        _ if file.duplicate => "already stored".to_owned(),
        (_, Some(tests)) => tests.counts.to_string(),
        (Kind::Table, _) => prose::count(file.results, "new result"),
        _ => "a session".to_owned(),
    };
    if file.damaged_lines > 0 {
        held += &format!(", with {}", prose::count(file.damaged_lines, "damaged line"));
    }
    if file.cut {
        held += ", whose compression is cut or damaged";
    }
    format!("{:.10}  {}: {held}", file.id, file.file)
}
