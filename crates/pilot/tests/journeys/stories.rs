//! Whole journeys, and what they leave.

use muster_chat::{
    Message,
    scripted::{Move, Request},
};
use muster_inspector::Site;
use muster_pilot::{Decision::*, Journey};
use muster_protocol::{Digest, Outcome};
use muster_transcript::CallResult;
use serde_json::{Value, json};

use crate::{models::*, *};

/// Opens the dialog, sees the plan's title in it, and takes that for success.
fn hasty_tester() -> impl Script {
    let mut clicking = stops_early("Launch");
    move |request: &Request| {
        let in_dialog = page(request).contains("dialog") && !has_called(request, "assert");
        if in_dialog { assert_shown("Nightly regression") } else { clicking(request) }
    }
}

fn launch_pilot() -> impl Script {
    fair_pilot("Run in progress", &["Launch"])
}

fn wizard_tester(request: &Request) -> Move {
    let enter =
        |tool, control, value| Move::call(tool, json!({"control": control, "value": value}));
    if let Some(control) = usable(request, r#""Team name" value="""#) {
        enter("fill", control, "Otters")
    } else if let Some(control) = usable(request, r#""Tier" value="Free""#) {
        enter("select", control, "pro")
    } else {
        let wanted = ["unchecked", "Next", "Create team"];
        wanted.iter().find_map(|words| usable(request, words)).map_or_else(finish, click)
    }
}

#[tokio::test]
async fn a_run_one_click_short_is_sent_on_and_its_plan_replays() {
    let models = Models::new(hasty_tester(), launch_pilot()).await;
    let report = models.run(LAUNCH).await;

    assert_ends(&report, Outcome::Passed, "Run in progress");
    assert_eq!(decisions(&report), [(Continue, true), (Pass, true)]);
    assert!(report.reviews[0].guidance.as_ref().unwrap().contains(r#"button "Launch""#));
    // Click, assert and finish; then the one click, and finish.
    assert_eq!(report.iterations, 3 + 2);

    let document = json!(report);
    assert_eq!(document["outcome"], "passed");
    assert_eq!(document["reviews"][0]["decision"], "continue");
    assert_eq!(document["replay"]["outcome"], "passed");
    assert_eq!(
        document["plan"]["steps"],
        json!([
            {"action": "click", "locator": {"role": "button", "name": "Launch", "exact": true}},
            {"action": "click", "locator": {"selector": "#run > button:nth-of-type(2)"}},
            {"action": "assert-text", "locator": {"selector": "#state"}, "expectedText": "Run in progress"},
        ])
    );

    let plan = report.plan.unwrap();
    assert_eq!(models.replay(&plan, LAUNCH).await, None);
    let broken = altered(LAUNCH, "'Run in progress'", "'Could not start'");
    assert!(models.replay(&plan, &broken).await.unwrap().contains("step 3"));
}

#[tokio::test]
async fn both_models_are_in_one_session_whose_results_name_their_screenshots() {
    let models = Models::new(hasty_tester(), launch_pilot()).await;
    let report = models.run(LAUNCH).await;

    let session = muster_transcript::read(&report.log[..]).unwrap();
    let tools: Vec<Vec<&str>> = session
        .turns
        .iter()
        .map(|turn| turn.calls.iter().map(|call| &*call.tool).collect())
        .collect();
    assert_eq!(tools, [vec!["click", "assert", "finish"], vec![], vec!["click", "finish"], vec![]]);
    assert_eq!(session.damaged_lines, 0);
    assert!(session.turns[1].answer.contains("continue"));
    assert!(
        session
            .turns
            .iter()
            .flat_map(|turn| &turn.calls)
            .all(|call| call.result == Some(CallResult::Succeeded))
    );

    let entries = report.log.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Value>);
    let results: Vec<_> =
        entries.filter(|entry| entry["message"]["role"] == "toolResult").collect();
    assert_eq!(results.len(), 5);
    for result in results {
        let named = &result["message"]["details"]["screenshot"];
        let shot = report.screenshots.iter().find(|shot| json!(Digest::of(&shot.png)) == *named);
        assert!(shot.unwrap().png.starts_with(b"\x89PNG"));
    }
}

#[tokio::test]
async fn the_tester_sees_one_outline_and_the_pilot_none_of_its_story() {
    let models = Models::new(hasty_tester(), launch_pilot()).await;
    let journey = Journey { pilot_prompt: Some("Be stern."), ..models.journey() };
    journey.run(inspector(), Site::snapshot(&site(LAUNCH))).await;

    for request in models.tester.requests() {
        let outlines =
            request.messages.iter().filter(|message| message.text().contains("<page>\n"));
        assert_eq!(outlines.count(), 1);
    }
    let review = &models.pilot.requests()[0];
    let [Message::System(instructions), Message::User(briefing)] = &review.messages[..] else {
        panic!()
    };
    assert!(
        instructions.starts_with("Be stern.") && instructions.contains(r#"{"decision": "pass""#)
    );
    assert!(briefing.contains(r#"1. click button "Launch": the page changed"#));
    assert!(!briefing.contains("splendidly"));
}

#[tokio::test]
async fn a_wizard_of_three_steps_passes() {
    let models = Models::new(wizard_tester, fair_pilot("Created Otters on Pro", &[])).await;
    let report = models.run(WIZARD).await;

    assert_ends(&report, Outcome::Passed, "Created Otters on Pro");
    let plan = report.plan.unwrap();
    let actions: Vec<_> = plan.steps.iter().map(|step| step.action().to_string()).collect();
    assert_eq!(
        actions,
        ["fill", "click", "select-option", "click", "click", "click", "assert-text"]
    );
    assert!(plan.steps[..6].iter().all(|step| json!(step)["locator"]["role"].is_string()));
}

#[tokio::test]
async fn a_wizards_next_button_is_a_new_step_on_each_of_its_pages() {
    let lazy = |request: &Request| {
        let turned =
            request.last().starts_with("Done") && page(request).contains(r#"value="Free""#);
        if turned { finish() } else { wizard_tester(request) }
    };
    let models = Models::new(lazy, fair_pilot("Created Otters", &["Next"])).await;
    assert_eq!(decisions(&models.run(WIZARD).await), [(Continue, true), (Pass, true)]);
}

#[tokio::test]
async fn a_disabled_final_button_fails() {
    let stuck = altered(WIZARD, "next.disabled = !terms.checked", "");
    let hopeful = |request: &Request| {
        if request.last().contains("is disabled") { fail() } else { go_on("Create team") }
    };
    let report = Models::new(wizard_tester, hopeful).await.run(&stuck).await;
    assert_ends(&report, Outcome::Failed, "no way on");
    assert_eq!(decisions(&report), [(Continue, false), (Fail, true)]);

    let report =
        Models::new(wizard_tester, |_: &Request| go_on("Create team")).await.run(&stuck).await;
    assert_ends(&report, Outcome::Failed, r#"button "Create team" is disabled"#);
}

#[tokio::test]
async fn a_fail_in_front_of_an_untried_button_is_sent_back_once() {
    let mut fair = launch_pilot();
    let gloomy = move |request: &Request| {
        let is_first_look = request.messages.len() == 2 && page(request).contains("dialog");
        if is_first_look { fail() } else { fair(request) }
    };
    let report = Models::new(hasty_tester(), gloomy).await.run(LAUNCH).await;
    assert_eq!(decisions(&report), [(Fail, false), (Continue, true), (Pass, true)]);
    assert!(rejection(&report, 0).contains(r#"button "Launch""#));

    let report = Models::new(hasty_tester(), |_: &Request| fail()).await.run(LAUNCH).await;
    assert_ends(&report, Outcome::Failed, "no way on");
    assert_eq!(decisions(&report), [(Fail, false), (Fail, true)]);
}

#[tokio::test]
async fn a_continue_that_names_an_absent_control_never_reaches_the_tester() {
    let mut fair = launch_pilot();
    let dreamy = move |request: &Request| {
        let is_first_look = request.messages.len() == 2 && page(request).contains("dialog");
        if is_first_look { go_on("Lift off") } else { fair(request) }
    };
    let models = Models::new(hasty_tester(), dreamy).await;
    let report = models.run(LAUNCH).await;

    assert_eq!(decisions(&report), [(Continue, false), (Continue, true), (Pass, true)]);
    assert!(!format!("{:?}", models.tester.requests()).contains("Lift off"));
}

#[tokio::test]
async fn a_goal_is_skipped_only_if_nothing_was_tried_in_vain() {
    let skipping = |request: &Request| {
        let skip = json!({"decision": "skipped", "reason": "It has no export"});
        if request.last().contains("the goal applies") { fail() } else { answer(skip) }
    };
    let report = Models::new(|_: &Request| finish(), skipping).await.run(LIST).await;
    assert_ends(&report, Outcome::Skipped, "It has no export");

    let report =
        Models::new(stops_early("Export"), skipping).await.run("<button>Export</button>").await;
    assert_eq!(decisions(&report), [(Skipped, false), (Fail, true)]);
}

#[tokio::test]
async fn more_journeys_at_once_than_the_browser_has_tabs_all_end() {
    let models = Arc::new(Models::new(clicks_until("Launch", "in progress"), launch_pilot()).await);
    let mut journeys = tokio::task::JoinSet::new();
    for _ in 0..=Inspector::MAX_OPEN_PAGES {
        let models = Arc::clone(&models);
        journeys.spawn(async move { models.run(LAUNCH).await });
    }
    for report in journeys.join_all().await {
        assert_ends(&report, Outcome::Passed, "Run in progress");
    }
}
