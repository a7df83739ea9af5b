//! Models, pages and browsers that misbehave.

use muster_pilot::Decision::*;
use muster_transcript::Stop;
use serde_json::json;

use crate::{models::*, support::hang, *};

fn launcher() -> impl Script {
    clicks_until("Launch", "in progress")
}

fn judge() -> impl Script {
    fair_pilot("Run in progress", &[])
}

#[tokio::test]
async fn a_model_that_is_down_is_an_error() {
    let down = |_: &Request| Move::refuse(503, "overloaded");
    let report = Models::new(down, judge()).await.run(LAUNCH).await;
    assert_ends(&report, Outcome::Error, "the tester gave no answer");

    let report = Models::new(launcher(), down).await.run(LAUNCH).await;
    assert_ends(&report, Outcome::Error, "the pilot gave no answer");
    let session = muster_transcript::read(&report.log[..]).unwrap();
    assert!(matches!(session.turns[1].stop, Some(Stop::Error { .. })));
}

#[tokio::test]
async fn a_testers_nonsense_is_an_error_and_is_not_judged() {
    for nonsense in [Move::say("What a fine page."), Move::call("click", "{}"), click(99)] {
        let models = Models::new(move |_: &Request| nonsense.clone(), judge()).await;
        assert_ends(&models.run(LAUNCH).await, Outcome::Error, "no call that can be carried out");
        assert_eq!((models.tester.requests().len(), models.pilot.requests().len()), (3, 0));
    }
}

#[tokio::test]
async fn a_pilots_nonsense_is_an_error_after_one_chance() {
    for nonsense in
        ["", "fail", r#"{"decision": "maybe"}"#, r#"<think>{"decision": "fail", "reason": "x"}"#]
    {
        let models =
            Models::new(|_: &Request| finish(), move |_: &Request| Move::say(nonsense)).await;
        assert_ends(&models.run(LAUNCH).await, Outcome::Error, "could not be read");
        assert_eq!(models.pilot.requests().len(), 2);
    }
}

#[tokio::test]
async fn an_answer_may_be_mended_fenced_or_a_call() {
    let verdict = json!({"decision": "PASS", "proof": {"text": "run in progress"}, "check": "", "control": null});
    let writer = |request: &Request| match usable(request, "Launch") {
        _ if page(request).contains("in progress") => finish(),
        control => Move::say(format!(
            "<tool_call>{}</tool_call>",
            json!({"name": "click", "arguments": {"control": control}})
        )),
    };
    for mended in [
        Move::say(format!("<think>Hm.</think>\n```json\n{verdict}\n```")),
        Move::call("verdict", &verdict),
    ] {
        let pilot = move |request: &Request| {
            if request.last().contains("cannot be read") {
                mended.clone()
            } else {
                Move::say("Looks good!")
            }
        };
        assert_eq!(decisions(&Models::new(writer, pilot).await.run(LAUNCH).await), [(Pass, true)]);
    }
}

#[tokio::test]
async fn a_bad_action_is_told_back_and_stays_out_of_the_plan() {
    let mut sound = launcher();
    let clumsy = move |request: &Request| match request.last() {
        told if told.starts_with("Goal") => Move::call("click", "{control: one"),
        told if told.contains("not a JSON object") => click(99),
        told if told.starts_with("Done") && page(request).contains("dialog") => click(1),
        told if told.starts_with("It failed") => {
            Move::call("fill", json!({"control": 2, "value": "x"}))
        }
        _ => sound(request),
    };
    let models = Models::new(clumsy, judge()).await;
    let report = models.run(LAUNCH).await;

    assert_ends(&report, Outcome::Passed, "Run in progress");
    assert_eq!((report.iterations, report.plan.unwrap().steps.len()), (7, 3));
    let told: String = models.tester.requests().iter().map(Request::last).collect();
    assert!(told.contains("no control [99]") && told.contains("takes no value"));
}

#[tokio::test]
async fn a_second_call_is_not_run_once_its_number_means_another_control() {
    let twice = |request: &Request| {
        let first = json!({"control": 1});
        if has_called(request, "click") { finish() } else { Move::calls([("click", &first); 2]) }
    };
    let models = Models::new(twice, |_: &Request| pass("Bread", "gone")).await;
    assert_ends(&models.run(LIST).await, Outcome::Passed, "Bread");

    let after = &models.tester.requests()[1];
    assert!(after.last().starts_with("Not run") && page(after).contains("Milk"));
}

#[tokio::test]
async fn a_page_that_keeps_reloading_fails() {
    let page = "<script>if (sessionStorage.on) location.reload()</script>
        <button onclick='sessionStorage.on = 1; location.reload()'>Go</button>";
    let report = Models::new(stops_early("Go"), judge()).await.run(page).await;
    assert_ends(&report, Outcome::Failed, "keeps reloading");
}

#[tokio::test]
async fn a_page_that_hangs_fails() {
    let url = hang::serve(format!(r#"<button onclick="{}">Go</button>"#, hang::SCRIPT)).await;
    let models = Models::new(stops_early("Go"), judge()).await;
    let report = models.journey().run(inspector(), Site::url(&url)).await;
    assert_ends(&report, Outcome::Failed, "stopped responding");
}

#[tokio::test]
async fn a_browser_that_goes_away_is_an_error() {
    let (asked, mut was_asked) = tokio::sync::mpsc::unbounded_channel();
    let mut clicking = launcher();
    let tester = move |request: &Request| {
        _ = asked.send(());
        clicking(request)
    };
    let models = Models::new(tester, judge()).await;
    let (inspector, site, journey) = (Inspector::new(), site(LAUNCH), models.journey());
    let close = async {
        was_asked.recv().await;
        inspector.close().await;
    };
    let (report, ()) = tokio::join!(journey.run(&inspector, Site::snapshot(&site)), close);
    assert_ends(&report, Outcome::Error, "");
}

#[tokio::test]
async fn a_journey_that_is_stopped_is_an_error_and_keeps_its_evidence() {
    let (asked, mut was_asked) = tokio::sync::mpsc::unbounded_channel();
    let silent = move |_: &Request| {
        _ = asked.send(());
        Move::Hang
    };
    let (models, site) = (Models::new(stops_early("Launch"), silent).await, site(LAUNCH));
    let (journey, site) = (models.journey(), Site::snapshot(&site));
    let stop = async {
        was_asked.recv().await;
        "time is up".to_owned()
    };
    let midway = journey.run_until(inspector(), site, stop).await;
    let at_once = journey.run_until(inspector(), site, async { "time is up".into() }).await;

    assert!(midway.screenshots.len() >= 2);
    for (report, turns) in [(midway, 2), (at_once, 1)] {
        assert_ends(&report, Outcome::Error, "time is up");
        let session = muster_transcript::read(&report.log[..]).unwrap();
        assert_eq!(session.turns.len(), turns);
        assert_eq!(session.turns[turns - 1].stop, Some(Stop::Aborted));
    }
}

#[tokio::test]
async fn a_goal_that_is_empty_or_too_long_asks_no_model() {
    let models = Models::new(launcher(), judge()).await;
    for (goal, complaint) in [(" ".to_owned(), "is empty"), ("x".repeat(4001), "at most 4000")] {
        let journey = Journey { goal: &goal, ..models.journey() };
        let report = journey.run(inspector(), Site::snapshot(&site(LAUNCH))).await;
        assert_ends(&report, Outcome::Error, complaint);
    }
    assert!(models.tester.requests().is_empty());
}
