//! The pages of sessions: a search, and one session.

use std::collections::HashSet;

use askama::Template;
use axum::extract::State;
use muster_protocol::Digest;
use muster_transcript::Stop;

use super::{
    Frame, Page, html, show,
    timeline::{self, Drawn},
};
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
    timeline: Drawn,
    pruned: HashSet<Digest>,
}

pub(super) async fn list(
    app: State<App>,
    frame: Frame,
    Query(filter): Query<Filter>,
    Query(paging): Query<Paging>,
) -> Page {
    let list = sessions::search(&app, &filter, paging).await?;
    let hosts = app.config()?.runners().into_keys().map(Into::into).collect();
    html(&SearchPage { frame, filter, hosts, list })
}

pub(super) async fn page(
    app: State<App>,
    frame: Frame,
    Path(of): Path<OfSession>,
    Query(focus): Query<Focus>,
    Query(paging): Query<Paging>,
) -> Page {
    let session = sessions::session(&app, &of.session).await?;
    let id = session.summary.id;
    let timeline = timeline::draw(&app, Scope::whole(id), focus, paging, Some(&frame)).await?;
    let screenshots = session.journey.iter().flat_map(|journey| &journey.screenshots);
    let linked = Vec::from_iter(screenshots.copied().chain([id]));
    let pruned = blobs::pruned(&mut *app.coordinator.db().await?, linked).await?;
    html(&SessionPage { frame, session, timeline, pruned })
}

impl Filter {
    fn stops_with(&self, word: &str) -> bool {
        self.stop == word
    }
}

impl Source {
    fn title(&self) -> String {
        match (&self.scenario, self.host_in_variant(), &self.file) {
            (Some(scenario), Some(host), _) => format!("{scenario} on {host}"),
            (.., Some(file)) => file.clone(),
            _ => "A journey".to_owned(),
        }
    }
}
