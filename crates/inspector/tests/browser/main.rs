//! The inspector against real Chromium.

#![cfg(test)]

mod actions;
mod advice;
mod blind_spots;
mod dialogs;
mod inner_trees;
mod isolation;
mod lifecycle;
mod misbehaviour;
mod navigation;
mod outside;
mod pages;
mod receipts;
mod server;
mod setup;
mod steps;
#[path = "../support/mod.rs"]
mod support;
mod urls;
mod visibility;

use std::time::Duration;

use futures_util::future::join_all;
use muster_inspector::{
    Inspector, Receipt, Site,
    advice::{Advised, Caller},
};
use muster_protocol::{
    Snapshot,
    browser::{Locator, Plan, Step, Viewport},
    requirement::{Requirement, Starts},
};
use serde_json::json;
use tokio::time::sleep;

use crate::support::shared::inspector;

fn site(files: &[(&str, &str)]) -> Snapshot {
    let files = files.iter().map(|&(path, content)| (path.to_owned(), content.into()));
    Snapshot::new(files.collect()).unwrap()
}

fn page(html: &str) -> Snapshot {
    site(&[("index.html", &format!("<!doctype html>{html}"))])
}

/// A hidden card, and a button whose handler is `on_click`.
fn card_page(on_click: &str, more: &str) -> Snapshot {
    page(&format!(
        r#"<style>.off {{ display: none }} button {{ text-transform: uppercase }}</style>
        <button id="show" onclick="{on_click}">Show encore</button>
        <div id="card" class="off"><h2>Late set</h2></div>{more}"#
    ))
}

const REVEAL: &str = "card.className = ''";

fn css(selector: &str) -> Locator {
    Locator::Css(selector.into())
}

fn role(role: &str, name: &str) -> Locator {
    Locator::Role { role: role.into(), name: name.into() }
}

fn visible(locator: Locator) -> Step {
    Step::AssertVisible { locator }
}

fn hidden(locator: Locator) -> Step {
    Step::AssertHidden { locator }
}

fn click(locator: Locator) -> Step {
    Step::Click { locator }
}

fn reads(selector: &str, text: &str) -> Step {
    Step::AssertText { locator: css(selector), expected_text: text.into() }
}

fn fill(selector: &str, value: &str) -> Step {
    Step::Fill { locator: css(selector), value: value.into() }
}

fn plan(steps: impl IntoIterator<Item = Step>) -> Plan {
    let steps = steps.into_iter().collect();
    Plan { viewport: Viewport { width: 375, height: 667 }, steps }
}

fn sees(selector: &str) -> Plan {
    plan([visible(css(selector))])
}

fn reveals_the_card() -> Plan {
    plan([
        hidden(role("heading", "Late set")),
        click(role("button", "Show encore")),
        visible(role("heading", "Late set")),
    ])
}

async fn receipt(site: &Snapshot, plan: &Plan) -> Receipt {
    receipt_from(inspector(), site, plan).await
}

async fn receipt_at(site: Site<'_>, plan: &Plan) -> Receipt {
    inspector().inspect(site, plan).await.unwrap().receipt
}

async fn receipt_from(inspector: &Inspector, site: &Snapshot, plan: &Plan) -> Receipt {
    inspector.inspect(Site::snapshot(site), plan).await.unwrap().receipt
}

/// What [`reveals_the_card`] tests.
fn encore() -> Requirement {
    Requirement {
        item: "Late set".into(),
        control: "Show encore".into(),
        starts: Some(Starts::Hidden),
    }
}

/// The plan's answer, and the requirement's.
async fn by_plan_and_by_requirement(site: Site<'_>, plan: &Plan) -> [Advised; 2] {
    let requirement = encore();
    let by_plan = inspector().advise_on(site, plan, Caller::default());
    tokio::try_join!(by_plan, inspector().verify(site, &requirement, plan.viewport)).unwrap().into()
}

async fn eventually(condition: impl Fn() -> bool) {
    for _ in 0..1200 {
        if condition() {
            return;
        }
        sleep(Duration::from_millis(100)).await;
    }
    panic!("it never happened");
}

async fn assert_works(inspector: &Inspector) {
    let receipt = receipt_from(inspector, &card_page(REVEAL, ""), &reveals_the_card()).await;
    assert_eq!(receipt.failure(), None);
}
