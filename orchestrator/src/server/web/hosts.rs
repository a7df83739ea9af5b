//! The pages of the fleet, and of one host.

use askama::Template;
use axum::extract::State;
use muster_protocol::Commit;

use super::{Frame, Page, html, show};
use crate::{
    report::{
        fleet::{Fleet, HostState, HostStatus},
        host_history::HostHistory,
    },
    server::api::{
        App,
        extract::Path,
        hosts::{self, OfHost},
    },
};

#[derive(Template)]
#[template(path = "hosts.html")]
struct ListPage {
    frame: Frame,
    fleet: Fleet,
}

#[derive(Template)]
#[template(path = "host.html")]
struct HostPage {
    frame: Frame,
    history: HostHistory,
}

pub(super) async fn list(app: State<App>, frame: Frame) -> Page {
    html(&ListPage { frame, fleet: hosts::list(app).await?.0 })
}

pub(super) async fn page(app: State<App>, frame: Frame, of: Path<OfHost>) -> Page {
    html(&HostPage { frame, history: hosts::get(app, of).await?.0 })
}

impl HostStatus {
    fn is_out_of_service(&self) -> bool {
        matches!(self.state, HostState::Paused | HostState::Draining)
    }

    fn question_before_pause(&self) -> String {
        let then = match self.awaited_for.map(humantime::format_duration) {
            Some(wait) => format!("They start again if it resumes within {wait}"),
            None => {
                "It is optional, so rounds end without it once the required hosts finish".into()
            }
        };
        format!("Pause {}? Its jobs are stopped. {then}.", self.name)
    }
}
