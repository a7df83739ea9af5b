//! `muster try`.

use std::{fmt::Write, path::PathBuf};

use console::style;
use muster_protocol::{Outcome, prose::plain};
use serde::Serialize;
use serde_json::json;
use tempfile::TempDir;

use super::{Foreground, database::Local, exit::Exit, progress::Display, workspace};
use crate::{
    model::grade::{Answer, CheckResult},
    ops::{Error, Result, rounds, start::Draft, try_out::TryRequest},
    report::{
        round::{Cell, mark},
        table::aligned,
    },
};

const MAX_NAMED_FILES: usize = 20;

#[derive(Serialize)]
struct Tried<'a> {
    #[serde(flatten)]
    cell: &'a Cell,
    /// Where what it left has been written out.
    workspace: Option<PathBuf>,
}

pub(super) async fn run(
    request: TryRequest,
    local: &Local<'_>,
    foreground: &Foreground,
) -> Result<Exit> {
    let draft = Draft::working_tree(local.project()?, request).await?;
    let (round, verdict) = local.play(draft, Display::with_output(), foreground).await?;
    let report = rounds::report(local.stored().await?, round).await?;

    let mut tried = Vec::new();
    for cell in &report.cells {
        let kept = cell.telling_attempt().filter(|attempt| attempt.changes.is_some());
        let mut workspace = None;
        if let Some(id) = kept.and_then(|attempt| attempt.id) {
            let folder = TempDir::with_prefix(format!("muster-try-{round}-"));
            let folder = folder.map_err(Error::io("make a folder for the workspace"))?.keep();
            workspace::write(local, id, &folder).await?;
            workspace = Some(folder);
        }
        tried.push(Tried { cell, workspace });
    }
    let document = json!({ "round": round, "commit": report.round.commit, "verdict": verdict, "cells": tried });
    local.global.print(&document, &Vec::from_iter(tried.iter().map(Tried::to_text)).join("\n"))?;
    Ok(verdict.into())
}

impl Tried<'_> {
    fn to_text(&self) -> String {
        let Self { cell, workspace } = self;
        let attempt = cell.telling_attempt();
        let mut heading = format!("{} on {}: {}", cell.name(), cell.host, cell.word());
        if let Some((id, seconds)) = attempt.and_then(|it| it.id.zip(it.seconds)) {
            write!(heading, " ({seconds:.1} s, attempt {id})").ok();
        }

        let checks = attempt.map_or(&[][..], |attempt| &attempt.grade.checks);
        let is_told = checks.iter().any(|check| check.reason == cell.reason);
        let reason = cell.reason.iter().filter(|_| !is_told);
        let mut lines = Vec::from_iter(reason.map(|reason| ("reason".to_owned(), reason.clone())));
        lines.extend(checks.iter().flat_map(of_check));
        let changes = attempt.and_then(|attempt| attempt.changes.as_ref());
        lines.extend(changes.map(|it| ("files".into(), it.describe(MAX_NAMED_FILES))));
        lines.extend(workspace.iter().map(|it| ("workspace".into(), it.display().to_string())));

        let lines =
            aligned(lines.into_iter().map(|(label, it)| [String::new(), label, plain(&it)]));
        let heading = style(plain(&heading)).bold().to_string();
        [heading].into_iter().chain(lines).map(|line| line + "\n").collect()
    }
}

/// Each line as its label and its text.
fn of_check(
    CheckResult { kind, outcome, reason, attachments }: &CheckResult,
) -> Vec<(String, String)> {
    let own = (format!("{} {kind}", mark(Some(*outcome))), reason.clone().unwrap_or_default());
    let answers = attachments.answers.iter().map(|Answer { criterion, met, quote, .. }| {
        let mark = mark(Some(if *met { Outcome::Passed } else { Outcome::Failed }));
        let quote = if quote.is_empty() { String::new() } else { format!(": \"{quote}\"") };
        (String::new(), format!("{mark} {criterion}{quote}"))
    });
    [own].into_iter().chain(answers).collect()
}
