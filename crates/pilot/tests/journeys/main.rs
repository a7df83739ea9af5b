//! Journeys in real Chromium, with scripted models.

#![cfg(test)]

mod brakes;
mod faults;
mod login;
mod models;
mod outlines;
mod proofs;
mod stories;
#[path = "../../../inspector/tests/support/mod.rs"]
mod support;

use std::sync::{Arc, Mutex};

use muster_chat::{
    Model,
    scripted::{Move, Request, ScriptedModel},
};
use muster_inspector::{Inspector, Site};
use muster_pilot::{Decision, Journey, Report};
use muster_protocol::{
    Outcome, Snapshot,
    browser::{Plan, Viewport},
};

use crate::support::shared::inspector;

const LAUNCH: &str = include_str!("pages/launch.html");
const LIST: &str = include_str!("pages/list.html");
const WIZARD: &str = include_str!("pages/wizard.html");

trait Script: FnMut(&Request) -> Move + Send + 'static {}
impl<T: FnMut(&Request) -> Move + Send + 'static> Script for T {}

/// A scripted model, and all that it was sent.
struct Scripted {
    model: Model,
    requests: Arc<Mutex<Vec<Request>>>,
    _server: ScriptedModel,
}

impl Scripted {
    async fn start(name: &str, mut script: impl Script) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&requests);
        let listening = move |request: &Request| {
            kept.lock().unwrap().push(request.clone());
            script(request)
        };
        let server = ScriptedModel::start(listening).await.unwrap();
        let model = Model::new(server.url(), name, None).unwrap();
        Self { model: model.with_first_pause(Default::default()), requests, _server: server }
    }

    fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

struct Models {
    tester: Scripted,
    pilot: Scripted,
}

impl Models {
    async fn new(tester: impl Script, pilot: impl Script) -> Self {
        Self {
            tester: Scripted::start("tester", tester).await,
            pilot: Scripted::start("pilot", pilot).await,
        }
    }

    fn journey(&self) -> Journey<'_> {
        Journey {
            goal: "Do what the page is for",
            viewport: Viewport::default(),
            tester: &self.tester.model,
            pilot: &self.pilot.model,
            pilot_prompt: None,
        }
    }

    async fn run(&self, html: &str) -> Report {
        self.journey().run(inspector(), Site::snapshot(&site(html))).await
    }

    /// Why the plan fails on this page, if it does.
    async fn replay(&self, plan: &Plan, html: &str) -> Option<String> {
        inspector().inspect(Site::snapshot(&site(html)), plan).await.unwrap().receipt.failure()
    }
}

fn site(html: &str) -> Snapshot {
    Snapshot::new([("index.html".to_owned(), html.into())].into()).unwrap()
}

/// The page with one thing changed.
fn altered(html: &str, from: &str, to: &str) -> String {
    assert!(html.contains(from), "{from}");
    html.replace(from, to)
}

#[track_caller]
fn assert_ends(report: &Report, outcome: Outcome, words: &str) {
    let told = serde_json::to_string_pretty(report).unwrap();
    assert!(report.outcome == outcome && report.reason.contains(words), "{told}");
    assert!(outcome == Outcome::Passed || report.plan.is_none(), "{told}");
}

/// Each decision, and whether it stood.
fn decisions(report: &Report) -> Vec<(Decision, bool)> {
    report.reviews.iter().map(|review| (review.decision, review.rejected.is_none())).collect()
}

fn rejection(report: &Report, index: usize) -> &str {
    report.reviews[index].rejected.as_deref().unwrap()
}
