//! The rules, on sketched pages and with no browser.

use muster_inspector::outline::{Kind, Outline};
use muster_protocol::{
    Outcome,
    browser::{Locator, Step},
};
use serde_json::{Value, json};

use super::*;
use crate::sketch::{button, dialog, form, outline, text, within};

/// Clicks each named control, and finds the page that goes with it.
fn trail<const N: usize>(start: Outline, clicks: [(&str, Outline); N]) -> Trail {
    let mut trail = Trail::new(start);
    for (name, after) in clicks {
        let control = control::find(trail.now(), name).unwrap().clone();
        trail.did(Step::Click { locator: control.locator() }, Some(control), None, after);
    }
    trail
}

fn judge_after(answer: &Value, trail: &Trail, earlier: &[Objection]) -> Result<Ruling, Objection> {
    let reply = muster_chat::Reply { text: answer.to_string(), ..Default::default() };
    apply(&Verdict::read(&reply).unwrap(), trail, earlier)
}

fn judge(answer: &Value, trail: &Trail) -> Result<Ruling, Objection> {
    judge_after(answer, trail, &[])
}

fn go_on(control: &str) -> Value {
    json!({"decision": "continue", "control": control})
}

fn flaw(text: &str, expect: &str, trail: &Trail) -> Option<ClaimError> {
    match judge(&json!({"decision": "pass", "proof": {"text": text, "expect": expect}}), trail) {
        Ok(_) => None,
        Err(Objection::Unproven(_, flaw)) => Some(flaw),
        Err(other) => panic!("{other}"),
    }
}

fn at_dialog() -> Trail {
    let opener = Item { covered: true, ..button("Open") };
    let later = Item { disabled: true, ..button("Later") };
    let open = [opener, dialog("New run"), within(1, button("Launch")), within(1, later)];
    trail(outline([text("Plan A"), button("Open")]), [("Open", outline(open))])
}

#[test]
fn continue_names_a_control_that_can_be_used() {
    let trail = at_dialog();
    let Ok(Ruling::Continue(guidance)) = judge(&go_on("2"), &trail) else { panic!() };
    assert_eq!(guidance, r#"Next: use [2] button "Launch"."#);

    let objection = |answer| judge(&answer, &trail).unwrap_err();
    assert!(matches!(objection(go_on("Land")), Objection::LookupError(LookupError::Absent(_))));
    assert!(matches!(objection(go_on("Later")), Objection::Disabled(_)));
    assert!(matches!(objection(go_on("Open")), Objection::Covered(_)));
    assert_eq!(objection(json!({"decision": "continue", "guidance": "Go"})), Objection::NoNextStep);
}

#[test]
fn the_step_just_taken_is_no_next_step_unless_the_page_moved_on() {
    let stage =
        |words: &[&str]| outline(words.iter().map(|words| text(words)).chain([button("Next")]));
    let repeats = |after| {
        let trail = trail(stage(&["Step 1"]), [("Next", after)]);
        matches!(judge(&go_on("Next"), &trail), Err(Objection::Repeated(_)))
    };
    assert!(repeats(stage(&["Step 1"])));
    assert!(repeats(stage(&["Step 1", "Something went wrong"])));
    assert!(!repeats(stage(&["Step 2"])));
}

#[test]
fn a_step_round_a_circle_is_no_next_step() {
    let (one, two) = (outline([button("There")]), outline([button("Back")]));
    let trail = trail(one.clone(), [("There", two), ("Back", one)]);
    assert!(matches!(judge(&go_on("There"), &trail), Err(Objection::Repeated(_))));
}

#[test]
fn a_check_is_missing_only_until_it_is_made() {
    let mut trail = at_dialog();
    let answer = json!({"decision": "continue", "check": {"text": "Started"}});
    assert!(judge(&answer, &trail).is_ok());
    trail.checked(Claim::read(json!({"text": "started"}).as_object().unwrap()).unwrap(), false);
    assert!(matches!(judge(&answer, &trail), Err(Objection::Checked(_))));
}

#[test]
fn a_doubt_is_raised_once() {
    let trail = at_dialog();
    let fail = json!({"decision": "fail", "reason": "no run"});
    let pass = json!({"decision": "pass", "proof": "New run"});
    for answer in [fail, pass] {
        let doubt = judge(&answer, &trail).unwrap_err();
        assert!(doubt.is_doubt() && doubt.to_string().contains(r#"[2] button "Launch""#));
        assert!(!doubt.to_string().contains("Later"));
        assert!(judge_after(&answer, &trail, &[doubt]).is_ok());
    }
}

#[test]
fn a_dialogs_words_are_doubted_for_the_form_inside_it() {
    let open =
        [dialog(""), within(0, text("New run")), within(0, form("")), within(2, button("Launch"))];
    let trail = trail(outline([button("Open")]), [("Open", outline(open))]);
    let pass = json!({"decision": "pass", "proof": "New run"});
    assert!(matches!(judge(&pass, &trail), Err(Objection::StillOpen(_))));
}

#[test]
fn a_fail_stands_at_once_when_the_dialog_was_tried() {
    let open = outline([dialog("New run"), within(0, button("Launch"))]);
    let trail = trail(open.clone(), [("Launch", open)]);
    assert!(judge(&json!({"decision": "fail", "reason": "no run"}), &trail).is_ok());
}

#[test]
fn skipping_is_no_way_out_of_a_step_that_did_nothing() {
    let skip = json!({"decision": "skipped", "reason": "no such feature"});
    assert!(judge(&skip, &at_dialog()).is_ok());
    let page = outline([button("Export")]);
    let dead = trail(page.clone(), [("Export", page)]);
    assert!(matches!(judge(&skip, &dead), Err(Objection::Attempted(_))));
}

#[test]
fn a_proof_holds_now_and_did_not_at_the_start() {
    let start = outline([text("Plan A"), button("Go")]);
    let trail = trail(start, [("Go", outline([text("Run of Plan A started")]))]);
    assert_eq!(flaw("started", "shown", &trail), None);
    assert_eq!(flaw("finished", "shown", &trail), Some(ClaimError::False));
    assert_eq!(flaw("Plan A", "shown", &trail), Some(ClaimError::Old));
    assert_eq!(flaw("Error", "gone", &trail), Some(ClaimError::Old));
    assert_eq!(judge(&json!({"decision": "pass"}), &trail).unwrap_err(), Objection::NoProof);
}

#[test]
fn what_came_by_itself_before_any_action_succeeded_proves_nothing() {
    let mut trail = Trail::new(outline([text("Loading")]));
    let failure = Some("it is disabled".to_owned());
    trail.did(Step::Reload, None, failure, outline([text("Ready")]));
    assert_eq!(flaw("Ready", "shown", &trail), Some(ClaimError::Old));
    assert_eq!(flaw("Loading", "gone", &trail), Some(ClaimError::Old));
}

#[test]
fn to_leave_a_page_is_not_to_remove_what_is_on_it() {
    let at =
        |address: &str, items: Vec<Item>| Outline { address: address.into(), ..outline(items) };
    let home = at("/", vec![text("Milk"), button("List")]);
    let list = at("/#/list", vec![text("Eggs"), button("Remove")]);
    let trail = trail(home, [("List", list), ("Remove", at("/?done#/list", vec![text("Empty")]))]);
    assert_eq!(flaw("Milk", "gone", &trail), Some(ClaimError::NeverThere));
    assert_eq!(flaw("Eggs", "gone", &trail), None);
}

#[test]
fn an_echo_of_typing_proves_nothing_until_the_page_keeps_it() {
    let field =
        |value: &str| Item { kind: Kind::Field, value: Some(value.into()), ..button("Task") };
    let mut trail = Trail::new(outline([field("")]));
    let fill = Step::Fill { locator: Locator::Css("#Task".into()), value: "Buy milk".into() };
    trail.did(fill, Some(field("")), None, outline([field("Buy milk"), text("Buy milk")]));
    assert_eq!(flaw("Buy milk", "shown", &trail), Some(ClaimError::Typed));

    let enter = Step::Press { locator: None, key: "Enter".into() };
    trail.did(enter, None, None, outline([field(""), text("Buy milk")]));
    assert_eq!(flaw("Buy milk", "shown", &trail), None);
}

#[test]
fn a_state_proves_something_only_if_the_page_set_it() {
    let flaw_of = |kind| {
        let toggle = |on| outline([Item { kind, checked: Some(on), ..button("Dark") }]);
        flaw("Dark", "checked", &trail(toggle(false), [("Dark", toggle(true))]))
    };
    assert_eq!(flaw_of(Kind::Clickable), None);
    assert_eq!(flaw_of(Kind::Box), Some(ClaimError::Ticked));
    assert_eq!(flaw("Launch", "enabled", &at_dialog()), Some(ClaimError::Unchanged));
}

#[test]
fn a_pilot_that_misses_the_open_step_is_no_fault_of_the_page() {
    let trail = at_dialog();
    let outcome = |answer| judge(&answer, &trail).unwrap_err().ending(&trail).outcome;
    assert_eq!(outcome(go_on("Land")), Outcome::Error);
    assert_eq!(outcome(go_on("Later")), Outcome::Error);
}

#[test]
fn a_pilot_that_insists_blames_the_page_only_for_a_control_that_is_there() {
    let trail = Trail::new(outline([Item { disabled: true, ..button("Send") }]));
    let outcome = |answer| judge(&answer, &trail).unwrap_err().ending(&trail).outcome;
    assert_eq!(outcome(go_on("Send")), Outcome::Failed);
    assert_eq!(outcome(go_on("Banana")), Outcome::Error);
}

#[test]
fn a_step_is_judged_by_what_came_of_it_in_the_end() {
    let stage = |words, name| outline([form(""), within(0, text(words)), within(0, button(name))]);
    let mut slow = trail(stage("Step 1", "Next"), [("Next", stage("Step 1", "Next"))]);
    slow.saw(stage("Step 2", "Next"));
    assert!(judge(&go_on("Next"), &slow).is_ok());
    assert_eq!(slow.untried().len(), 1);

    let mut refused = trail(stage("Step 1", "Next"), [("Next", stage("Step 1", "Wait"))]);
    refused.saw(outline(stage("Step 1", "Next").items.into_iter().chain([text("It failed")])));
    assert!(matches!(judge(&go_on("Next"), &refused), Err(Objection::Repeated(_))));
}

#[test]
fn a_click_that_came_too_early_is_yet_to_be_made() {
    let page = |disabled| outline([form(""), within(0, Item { disabled, ..button("Send") })]);
    let mut trail = Trail::new(page(true));
    let send = trail.now().items[1].clone();
    let failure = Some("it is disabled".to_owned());
    trail.did(Step::Click { locator: send.locator() }, Some(send), failure, page(true));
    trail.saw(page(false));

    assert!(judge(&go_on("Send"), &trail).is_ok());
    assert_eq!(trail.untried().len(), 1);
}

#[test]
fn a_form_that_was_mended_has_yet_to_be_sent() {
    let page = |on| {
        let terms = Item { kind: Kind::Box, checked: Some(on), ..button("Terms") };
        outline([form(""), within(0, terms), within(0, button("Send"))])
    };
    let trail = trail(page(false), [("Send", page(false)), ("Terms", page(true))]);
    let doubt = judge(&json!({"decision": "fail", "reason": "not sent"}), &trail).unwrap_err();
    assert_eq!(doubt, Objection::Untried(r#"[2] button "Send""#.into()));
}
