//! The pages of sessions: a search, and one session.

use std::collections::HashSet;

use askama::Template;
use axum::extract::State;
use muster_protocol::Digest;
use muster_transcript::Stop;

use super::{Frame, Page, html, show, timeline::TimelinePart};
use crate::{
    report::{
        Paging,
        sessions::{Filter, ListedSession, Sessions, Source},
        timeline::{Focus, Scope},
    },
    server::api::{
        App,
        extract::{Path, Query},
        sessions::{self, OfSession},
    },
    store::blobs,
};

#[derive(Template)]
#[template(path = "sessions.html")]
struct SearchPage {
    frame: Frame,
    filter: Filter,
    /// To suggest. Ingested logs may name others.
    hosts: Vec<String>,
    list: Sessions,
}

#[derive(Template)]
#[template(path = "session.html")]
struct SessionPage {
    frame: Frame,
    session: ListedSession,
    timeline: TimelinePart,
    pruned: HashSet<Digest>,
}

pub(super) async fn list(
    app: State<App>,
    frame: Frame,
    Query(filter): Query<Filter>,
    paging: Query<Paging>,
) -> Page {
    let list = sessions::list(app.clone(), Query(filter.clone()), paging).await?.0;
    let hosts = app.config()?.runners().into_keys().map(Into::into).collect();
    html(&SearchPage { frame, filter, hosts, list })
}

pub(super) async fn page(
    app: State<App>,
    frame: Frame,
    of: Path<OfSession>,
    Query(focus): Query<Focus>,
    Query(paging): Query<Paging>,
) -> Page {
    let session = sessions::get(app.clone(), of).await?.0;
    let id = session.summary.id;
    let scope = Scope::whole(&mut *app.coordinator.db().await?, &session).await?;
    let timeline = TimelinePart::load(&app, scope, focus, paging, Some(&frame)).await?;
    let screenshots = session.journey.iter().flat_map(|journey| &journey.screenshots);
    let linked = Vec::from_iter(screenshots.copied().chain([id]));
    let pruned = blobs::pruned(&mut *app.coordinator.db().await?, linked).await?;
    html(&SessionPage { frame, session, timeline, pruned })
}

impl Source {
    fn title(&self) -> String {
        match (&self.scenario, self.host_in_variant(), &self.file) {
            (Some(scenario), Some(host), _) => format!("{scenario} on {host}"),
            (.., Some(file)) => file.rsplit('/').next().unwrap_or(file).to_owned(),
            _ => "A journey".to_owned(),
        }
    }

    fn round_address(&self) -> Option<String> {
        let round = self.round.as_ref()?;
        Some(match round.rsplit_once('/') {
            Some((campaign, round)) => show::round_address(Some(campaign), round),
            None => format!("/rounds/{round}"),
        })
    }
}
