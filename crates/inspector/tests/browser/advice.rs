//! Proof, `next` and `verify`, on pages that are asked to reveal a "Midnight concert".

mod guided;
mod layouts;
mod unguided;
mod verify;

use futures_util::future::join_all;
use muster_inspector::{
    Site,
    advice::{Advised, Caller, Next},
};
use muster_protocol::{
    Snapshot,
    browser::{Length, Locator, Plan, Step},
    requirement::{Requirement, Starts},
};
use serde_json::json;

use crate::{click, css, hidden, inspector, page, plan, role, visible};

const SHOW_CARD: &str = "document.querySelector('#midnight-card').classList.remove('hidden');";
const SHOW_NOTE: &str = "note.hidden = false;";
const TOGGLE_CARD: &str = "document.querySelector('#midnight-card').classList.toggle('hidden');";

fn asked(starts: Option<Starts>) -> Requirement {
    Requirement { item: "Midnight concert".into(), control: "Show sold out".into(), starts }
}

fn events_html(on_click: &str) -> String {
    format!(
        r#"<style>.hidden {{ display: none }} button {{ text-transform: uppercase }}</style>
        <h1>Events</h1>
        <main>
          <article class="card"><h2>Dawn jazz</h2><p>At six.</p></article>
          <article class="card hidden" id="midnight-card"><h2>Midnight concert</h2><p>Full.</p></article>
        </main>
        <p id="note" hidden>The Midnight concert is sold out.</p>
        <button id="show" onclick="{on_click}">Show sold out</button>"#
    )
}

fn events(on_click: &str) -> Snapshot {
    page(&events_html(on_click))
}

fn reveals(item: &str, control: Locator) -> [Step; 3] {
    [hidden(css(item)), click(control), visible(css(item))]
}

fn by_name() -> Locator {
    role("button", "Show sold out")
}

/// One caller, with one requirement or none.
struct Session {
    requirement: Option<Requirement>,
}

impl Session {
    fn new(requirement: Option<Requirement>) -> Self {
        Self { requirement }
    }

    fn caller(&self) -> Caller<'_> {
        Caller { requirement: self.requirement.as_ref(), ..Caller::default() }
    }

    async fn send_as(&self, site: &Snapshot, arguments: &str, caller: Caller<'_>) -> Advised {
        let advised = inspector().advise(Site::snapshot(site), arguments, caller).await.unwrap();
        assert_eq!(advised.passed(), advised.next.is_none());
        if let Some(plan) = advised.next.as_ref().and_then(Next::plan) {
            plan.validate(Length::Short).unwrap();
        }
        println!("{}", advised.text());
        advised
    }

    async fn send(&self, site: &Snapshot, steps: impl IntoIterator<Item = Step>) -> Advised {
        self.send_as(site, &json!(plan(steps)).to_string(), self.caller()).await
    }

    /// The advice is a call of just these steps, and they pass.
    async fn assert_calls(&self, site: &Snapshot, advised: &Advised, steps: &[Step]) {
        let Some(Next::Call { plan, .. }) = &advised.next else { panic!("{}", advised.text()) };
        assert_eq!(plan.steps, steps);
        assert!(self.send(site, plan.steps.clone()).await.passed());
    }
}

#[track_caller]
fn repair<'a>(advised: &'a Advised, saying: &str) -> &'a Plan {
    match &advised.next {
        Some(Next::Repair { plan, text }) if text.contains(saying) => plan,
        _ => panic!("{}", advised.text()),
    }
}
