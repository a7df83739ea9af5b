//! `muster ingest`.

use std::path::PathBuf;

use clap::{Args, builder::NonEmptyStringValueParser};
use indicatif::ProgressBar;
use muster_protocol::prose;
use muster_transcript::redact::Redactor;

use super::{Foreground, Global, backend::Backend, exit::Exit, output};
use crate::{
    model::config::Config,
    ops::{
        Error, Result,
        ingest::{self, Given, Stored, Summary},
    },
    store::imported_files::Kind,
};

/// Past this many files, only those that need attention get a line.
const LISTED_FILES: usize = 20;
const PROGRESS: &str = "Ingesting {wide_bar} {bytes}/{total_bytes}, {eta} to go";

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
    pub(super) async fn run(
        self,
        global: &Global,
        backend: &impl Backend,
        foreground: &Foreground,
    ) -> Result<Exit> {
        let Self { paths, campaign, round, host, commit, scenario } = self;
        let config = global.config_if_any()?;
        let secrets = config.as_ref().map(Config::secrets).unwrap_or_default();
        let progress = output::live(ProgressBar::new(0), PROGRESS);
        let ingest = ingest::Ingest {
            paths,
            given: Given { campaign, round, commit, host, scenario },
            scenarios: config.iter().flat_map(|config| config.names().cloned()).collect(),
            redactor: Redactor::from_environment(&secrets),
            progress: progress.clone(),
        };

        let summary = foreground.interruptible(backend.ingest(ingest)).await;
        progress.finish_and_clear();
        if let Err(Error::Interrupted | Error::Outside(_)) = summary {
            output::note(
                "What was stored so far is kept, and the same command goes on from there.",
            );
        }
        let summary = summary?;

        global.print(&summary, &text(&summary))?;
        Ok(if summary.refused.is_empty() { Exit::Success } else { Exit::BadInput })
    }
}

fn text(summary: &Summary) -> String {
    let is_listed =
        |file: &&Stored| summary.files.len() <= LISTED_FILES || file.cut || file.damaged_lines > 0;
    let mut lines: Vec<String> = summary.files.iter().filter(is_listed).map(file_line).collect();
    lines.extend(summary.refused.iter().map(|it| format!("refused {}: {}", it.file, it.reason)));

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
    if let Some(shorter) = file.replaces {
        held += &format!(" that has grown, in place of {shorter:.10}");
    }
    if file.damaged_lines > 0 {
        held += &format!(", with {}", prose::count(file.damaged_lines, "damaged line"));
    }
    if file.cut {
        held += ", whose compression is cut or damaged";
    }
    format!("{:.10}  {}: {held}", file.id, file.file)
}
