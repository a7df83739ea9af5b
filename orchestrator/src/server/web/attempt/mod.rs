//! The page of an attempt, with a passing one beside it.

mod browser;
mod diff;

use std::collections::HashSet;

use askama::Template;
use axum::extract::State;
use muster_inspector::advice::{Inspected, Next};
use muster_protocol::{AttemptId, Digest, Outcome, browser::Locator};
use serde::Deserialize;

use self::diff::Diff;
use super::{Frame, Page, html, show, timeline::TimelinePart};
use crate::{
    model::{grade::CheckResult, measures::in_order},
    report::{
        Paging,
        attempt::{PlacedAttempt, TestCases},
        timeline::Focus,
    },
    server::api::{
        Answer, App,
        attempts::{self, OfAttempt},
        extract::{Path, Query},
    },
    store::{self, blobs},
};

/// Of a longer output, the page has the end.
const SHOWN_BYTES: usize = 64 << 10;
const SHOWN_TESTS: u16 = 20;

#[derive(Template)]
#[template(path = "attempt.html")]
struct AttemptPage {
    frame: Frame,
    own: Column,
    beside: Option<Column>,
    /// Each with what it printed.
    checks: Vec<(CheckResult, Option<Printed>)>,
    tests: TestCases,
    diff: Option<Diff>,
    pruned: HashSet<Digest>,
}

/// What there is of one attempt to set against another.
struct Column {
    id: AttemptId,
    placed: PlacedAttempt,
    timeline: Option<TimelinePart>,
    /// Only if no timeline has it.
    reply: Option<Printed>,
    output: Option<Printed>,
}

struct Printed {
    digest: Digest,
    /// None if it has been pruned.
    text: Option<String>,
    is_cut: bool,
}

#[derive(Deserialize)]
pub(super) struct Asked {
    /// The attempt to compare it with, or 0 for none.
    beside: Option<AttemptId>,
    /// The cursor of the test cases, since `cursor` is the timeline's.
    tests: Option<i64>,
}

pub(super) async fn page(
    app: State<App>,
    frame: Frame,
    Path(OfAttempt { attempt }): Path<OfAttempt>,
    Query(asked): Query<Asked>,
    Query(paging): Query<Paging>,
) -> Page {
    let own = Column::load(&app, attempt, paging, Some(&frame)).await?;
    let failed = own.placed.attempt.outcome == Some(Outcome::Failed);
    let usual = own.placed.passing.first().filter(|_| failed).map(|peer| peer.id);
    let beside = match asked.beside.or(usual).filter(|id| id.0 != 0) {
        Some(id) => Some(Column::load(&app, id, Paging::default(), None).await?),
        None => None,
    };

    let mut checks = Vec::new();
    for check in own.placed.attempt.grade.checks.clone() {
        let printed = Printed::load(&app, check.attachments.output).await?;
        checks.push((check, printed));
    }
    let diff = Diff::load(&app, own.placed.attempt.changes.as_ref().and_then(|it| it.diff)).await?;
    let mut db = app.coordinator.db().await?;
    let tests = own.placed.tests(&mut db, Paging::at(asked.tests).usually(SHOWN_TESTS)).await?;
    let screenshots = checks.iter().flat_map(|(check, _)| &check.attachments.screenshots);
    let linked = own.downloads().into_iter().map(|(.., digest)| digest);
    let linked = Vec::from_iter(linked.chain(screenshots.map(|screenshot| screenshot.digest)));
    let pruned = blobs::pruned(&mut db, linked).await?;
    html(&AttemptPage { frame, own, beside, checks, tests, diff, pruned })
}

impl AttemptPage {
    /// What explains the outcome comes first, and that is the timeline only if the guard tripped.
    fn leads_with_checks(&self) -> bool {
        !self.own.timeline.as_ref().is_some_and(TimelinePart::has_tripped)
            && self.checks.iter().any(|(check, _)| check.outcome != Outcome::Passed)
    }

    /// Each as its name, its value, and that of the attempt beside it.
    fn measures(&self) -> Vec<(&str, String, Option<String>)> {
        let value = |column: &Column, name| {
            Some(show::measured(name, column.placed.attempt.grade.measures.get(name)?))
        };
        let names = in_order(self.own.placed.attempt.grade.measures.keys()).into_iter();
        let beside = |name| value(self.beside.as_ref()?, name);
        names.filter_map(|name| Some((name, value(&self.own, name)?, beside(name)))).collect()
    }

    fn columns(&self) -> Vec<&Column> {
        [&self.own].into_iter().chain(&self.beside).collect()
    }

    fn is_beside(&self, id: &AttemptId) -> bool {
        self.beside.as_ref().is_some_and(|column| column.id == *id)
    }
}

impl Column {
    async fn load(app: &App, id: AttemptId, paging: Paging, frame: Option<&Frame>) -> Answer<Self> {
        let placed = attempts::attempt(app, id).await?;
        let timeline = match placed.scope.clone() {
            Some(scope) => {
                Some(TimelinePart::load(app, scope, Focus::default(), paging, frame).await?)
            }
            None => None,
        };
        let reply = placed.attempt.reply.filter(|_| placed.attempt.session.is_none());
        let (reply, output) =
            (Printed::load(app, reply).await?, Printed::load(app, placed.attempt.output).await?);
        Ok(Self { id, placed, timeline, reply, output })
    }

    /// Each as what it is, the name to save it under, and its content.
    fn downloads(&self) -> Vec<(&str, String, Digest)> {
        let own = self.placed.attempt.evidence().into_iter().filter(|(what, _)| *what != "report");
        let own = own.map(|(what, digest)| {
            let extension = match what {
                "log" | "subagent log" | "journey" | "grader" => "jsonl",
                "diff" => "diff",
                "screenshot" => "png",
                _ => "txt",
            };
            (what, format!("attempt-{}-{}.{extension}", self.id, what.replace(' ', "-")), digest)
        });
        let files = self.placed.files.iter().filter_map(|file| {
            Some((&*file.path, file.path.rsplit('/').next()?.to_owned(), file.content?))
        });
        own.chain(files).collect()
    }

    fn has_words(&self) -> bool {
        self.timeline.is_some() || self.reply.is_some()
    }
}

impl Printed {
    async fn load(app: &App, digest: Option<Digest>) -> Answer<Option<Self>> {
        let Some(digest) = digest else { return Ok(None) };
        let (text, is_cut) =
            match blobs::read_end(&mut *app.coordinator.db().await?, digest, SHOWN_BYTES).await {
                Ok((end, is_cut)) => (Some(show::printed(&String::from_utf8_lossy(&end))), is_cut),
                Err(store::Error::RowNotFound) => (None, false),
                Err(error) => return Err(error.into()),
            };
        Ok(Some(Self { digest, text, is_cut }))
    }
}
