//! `preview` and `inspect`, with canned answers in the place of the coordinator's browser.

use axum::http::StatusCode;
use muster_guard::{Policy, audit};
use muster_protocol::{
    Snapshot,
    evidence::Ending,
    requirement::{Forecast, Requirement},
    wire::Inspected,
};

use super::*;
use crate::support::error;

const ASKED: &str = "Hide the \"Late set\" card until \"More\" is clicked.";

fn site(page: &str) -> Snapshot {
    Snapshot::new([("index.html".to_owned(), page.into())].into()).unwrap()
}

fn publish(page: &str) -> [Move; 2] {
    [write("site/index.html", page), Move::call("preview", json!({"relativeDirectory": "site/"}))]
}

fn inspect(arguments: impl ToString) -> Move {
    Move::call("inspect", arguments)
}

fn proof() -> Inspected {
    let (text, details) = ("Passed.".to_owned(), json!({"status": "passed"}));
    Inspected { passed: true, correctable: false, proves: true, text, details }
}

fn invalid() -> Inspected {
    let details = json!({"status": "failed", "errorCode": "invalid_request"});
    Inspected { passed: false, correctable: true, proves: false, text: "Invalid.".into(), details }
}

fn answer_with(rig: &Rig, answers: impl IntoIterator<Item = Inspected>) {
    rig.ledger.send_modify(|ledger| ledger.inspected.extend(answers));
}

#[tokio::test]
async fn the_named_snapshot_is_inspected_or_else_the_newest() {
    let rig = Rig::start().await;
    let (old, new) = (site("old"), site("new"));
    answer_with(&rig, [proof(), proof(), proof(), invalid()]);
    let nothing = [inspect("{}"), Move::call("preview", json!({"relativeDirectory": "."}))];
    let inspections = [
        inspect("{}"),
        inspect(json!({"siteId": old.site_id()})),
        inspect(json!({"sha256": old.digest()})),
        inspect(json!({"siteId": "site-unknown"})),
    ];
    let moves = [&nothing[..], &publish("old"), &publish("new"), &inspections].concat();
    let model = Actor::playing(moves).await;
    let mut turn = model.plain_turn();
    turn.collect.sites = vec!["site".into()];
    let evidence = rig.attempt(turn).await;

    let receipt = format!("Published site as siteId {}, sha256 {}.", new.site_id(), new.digest());
    let stale = "Passed.\nThe files have changed since this snapshot.";
    model.assert_results(&[
        "nothing is published; call preview first",
        "the site has no index.html",
        "Wrote",
        "Published",
        "Wrote",
        &receipt,
        "Passed.",
        stale,
        stale,
        "Invalid.",
    ]);
    assert_eq!(model.results()[6], "Passed.");
    let ledger = rig.ledger.borrow();
    let inspected: Vec<_> = ledger.inspections.iter().map(|asked| asked.snapshot).collect();
    assert_eq!(inspected, [&new, &old, &old, &new].map(Snapshot::digest));
    assert_eq!(ledger.count(&old.digest().to_string()), 1);
    assert_eq!(evidence.sites[&"site".into()].snapshot(), Some(new.digest()));
}

#[tokio::test]
async fn the_requirement_and_its_proofs_carry_on_until_another_is_stated() {
    let rig = Rig::start().await;
    answer_with(&rig, vec![proof(); 4]);
    let moves = [
        &publish("one")[..],
        &[inspect("{}"), done(), inspect("{}")],
        &publish("two"),
        &[inspect("{}"), done(), inspect("{}")],
    ];
    let model = Actor::playing(moves.concat()).await;
    let other = "A \"Dismiss\" button hides the cookie banner.";
    let turns = [ASKED, "Add a footer.", other].map(|prompt| model.turn(prompt, |_| {}));
    rig.job(turns.into(), |_| {}).await;

    let [first, other] = [ASKED, other].map(|text| Requirement::from_request(text).unwrap());
    let inspections = rig.ledger.borrow().inspections.clone();
    let asked = inspections.iter().map(|asked| (asked.requirement.as_ref().unwrap(), asked.proven));
    assert_eq!(
        asked.collect::<Vec<_>>(),
        [(&first, false), (&first, true), (&first, false), (&other, false)]
    );
}

#[tokio::test]
async fn the_inspector_hears_the_forecast_and_a_corrected_attempt_saves_the_turn() {
    let rig = Rig::start().await;
    answer_with(&rig, [invalid(), invalid(), invalid(), invalid(), proof()]);
    let model = Actor::playing(publish("page").into_iter().chain(vec![inspect("{}"); 5])).await;
    let evidence = rig.attempt(model.plain_turn()).await;

    let inspections = rig.ledger.borrow().inspections.clone();
    let forecasts: Vec<_> = inspections.iter().map(|asked| asked.failure_ends).collect();
    let ends = |correctable, other| Forecast { correctable, other };
    assert_eq!(forecasts[2..], [ends(false, false), ends(false, true), ends(true, true)]);
    assert_eq!(evidence.action.ending, Ending::Completed);
    assert_eq!(audit(&Policy::default().live(), &logged(&rig, &evidence)).stop, None);
}

#[tokio::test]
async fn the_inspector_gets_a_wrapped_plan_as_it_was_written() {
    let rig = Rig::start().await;
    answer_with(&rig, [invalid(), invalid()]);
    let plan = r#"{"steps": [], "steps": [1]}"#;
    let model = Actor::playing([
        wrapped("write", json!({"path": "index.html", "content": "page"})),
        wrapped("preview", json!({"relativeDirectory": "."})),
        Move::call("tool_call", format!(r#"{{"id": "inspect", "args": {plan}}}"#)),
        Move::call("tool_call", r#"{"id": "inspect", "steps": []}"#),
    ]);
    let model = model.await;
    let evidence = rig.attempt(model.turn("Go on.", |turn| turn.wrapped = true)).await;

    let inspections = rig.ledger.borrow().inspections.clone();
    let sent: Vec<_> = inspections.iter().map(|asked| asked.arguments.as_str()).collect();
    assert_eq!(sent, [plan, r#"{"steps":[]}"#]);
    let call = &logged(&rig, &evidence).calls[2];
    assert_eq!(call.facts().code.as_deref(), Some("invalid_request"));
}

#[tokio::test]
async fn an_enormous_plan_is_the_models_mistake_and_not_the_coordinators() {
    let rig = Rig::start().await;
    answer_with(&rig, [invalid()]);
    let enormous = inspect(json!({"steps": "é".repeat(100_000)}));
    let model = Actor::playing(publish("page").into_iter().chain([enormous])).await;
    rig.attempt(model.plain_turn()).await;

    model.assert_results(&["Wrote", "Published", "Invalid."]);
    assert_eq!(rig.ledger.borrow().inspections[0].arguments.len(), 128 << 10);
}

#[tokio::test]
async fn a_coordinator_that_cannot_inspect_is_no_fault_of_the_commit() {
    let rig = Rig::start().await;
    let refusal = Some(("/inspections", StatusCode::SERVICE_UNAVAILABLE));
    rig.ledger.send_modify(|ledger| ledger.refuse = refusal);
    let model = Actor::playing(publish("page").into_iter().chain([inspect("{}")])).await;
    let evidence = rig.attempt(model.plain_turn()).await;

    assert_eq!(error(&evidence), "the coordinator could not inspect a page: the stand-in says no");
    assert_eq!(rig.ledger.borrow().count("/inspections"), 5);
    assert_eq!(timeline(&logged(&rig, &evidence))[2], "inspect cancelled");
}
