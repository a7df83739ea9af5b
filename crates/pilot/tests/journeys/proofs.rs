//! What does and does not prove a goal.

use muster_pilot::Decision::*;
use serde_json::json;

use crate::{models::*, *};

#[tokio::test]
async fn a_false_claim_of_success_does_not_pass() {
    let broken = altered(LAUNCH, "state.textContent = 'Run in progress'", "");
    let tester = || {
        let mut clicking = clicks_until("Launch", "never");
        move |request: &Request| {
            if request.messages.len() < 6 { clicking(request) } else { finish() }
        }
    };
    let report = Models::new(tester(), fair_pilot("Run in progress", &[])).await.run(&broken).await;
    assert_ends(&report, Outcome::Failed, "no way on");

    let credulous = |request: &Request| match request.last() {
        told if told.contains("does not hold") => pass("Nightly regression", "shown"),
        told if told.contains("already held") => answer(json!({"decision": "pass"})),
        _ => pass("Run in progress", "shown"),
    };
    let report = Models::new(tester(), credulous).await.run(&broken).await;
    assert_ends(&report, Outcome::Error, "needs a `proof`");
    assert_eq!(decisions(&report), [(Pass, false); 3]);
}

#[tokio::test]
async fn an_open_dialog_is_doubted_as_a_proof() {
    let mut fair = fair_pilot("Run in progress", &["Launch"]);
    let eager = move |request: &Request| {
        let is_first_look = request.messages.len() == 2 && page(request).contains("dialog");
        if is_first_look { pass("New manual run", "shown") } else { fair(request) }
    };
    let report = Models::new(stops_early("Launch"), eager).await.run(LAUNCH).await;
    assert_eq!(decisions(&report), [(Pass, false), (Continue, true), (Pass, true)]);
}

#[tokio::test]
async fn what_the_tester_typed_is_no_proof() {
    let typist = |request: &Request| match usable(request, r#"value="""#) {
        Some(control) => Move::call("fill", json!({"control": control, "value": "Order placed"})),
        None => finish(),
    };
    let models = Models::new(typist, |_: &Request| pass("Order placed", "shown")).await;

    let report = models.run("<textarea aria-label=Note></textarea>").await;
    assert_ends(&report, Outcome::Error, "no verdict that the page bears out");
    let report = models.run("<input oninput='echo.textContent = value'><p id=echo>").await;
    assert_ends(&report, Outcome::Error, "only repeats what the tester typed");
    let report = models.run("<div contenteditable></div>").await;
    assert_ends(&report, Outcome::Error, "only repeats what the tester typed");
}

#[tokio::test]
async fn a_removal_is_proven_by_what_is_left() {
    for (word, wrong_row) in [
        ("Bread", "lastElementChild"),
        ("Milk", "firstElementChild"),
        ("Eggs", "firstElementChild"),
    ] {
        let remover = move |request: &Request| {
            let mut lines = page(request).lines().skip_while(|line| !line.contains(word));
            lines.nth(1).and_then(number).map_or_else(finish, click)
        };
        let models = Models::new(remover, move |_: &Request| pass(word, "gone")).await;
        let report = models.run(LIST).await;
        assert_ends(&report, Outcome::Passed, "is gone");

        let plan = report.plan.unwrap();
        for removed in [&*format!("list.{wrong_row}"), "list", "new Text()"] {
            let broken = altered(LIST, r#"event.target.closest("li")"#, removed);
            assert!(models.replay(&plan, &broken).await.is_some(), "{word}: {removed}");
        }
    }
}

#[tokio::test]
async fn a_removal_is_proven_when_one_row_is_left_and_when_rows_have_ids() {
    let models = Models::new(stops_early("Remove"), |_: &Request| pass("Bread", "gone")).await;
    let pair = altered(LIST, "<li>Eggs <button>Remove</button></li>", "");
    for page in [altered(&pair, "<li>Bread", "<li id=bread>Bread"), pair] {
        let report = models.run(&page).await;
        assert_ends(&report, Outcome::Passed, "is gone");
        assert!(report.plan.is_some());
    }
}

#[tokio::test]
async fn hiding_a_state_and_a_title_are_proofs_that_replay() {
    for (effect, text, expect) in [
        ("offer.hidden = true", "Special offer", "gone"),
        ("this.ariaChecked = true", "Quiet", "checked"),
        ("this.disabled = true", "Quiet", "disabled"),
        ("document.title = 'Muted'", "Muted", "shown"),
    ] {
        let page = |effect| {
            format!(
                r#"<p id=offer>Special offer</p><button role=switch aria-checked=false onclick="{effect}">Quiet</button>"#
            )
        };
        let models = Models::new(stops_early("Quiet"), move |_: &Request| pass(text, expect)).await;
        let report = models.run(&page(effect)).await;

        assert_ends(&report, Outcome::Passed, text);
        assert!(models.replay(&report.plan.unwrap(), &page("")).await.is_some(), "{effect}");
    }
}

#[tokio::test]
async fn an_assertion_that_holds_on_a_fresh_load_is_no_proof() {
    // The picture's name is new, but all that a plan can assert is that the picture is there.
    let page = r#"<button onclick="lamp.ariaLabel = 'Lit'">Light</button>
        <div id=lamp role=img aria-label=Dark style="height: 9px"></div>"#;
    let report =
        Models::new(stops_early("Light"), |_: &Request| pass("Lit", "shown")).await.run(page).await;
    assert_ends(&report, Outcome::Error, "also holds on a fresh load");
}

#[tokio::test]
async fn a_pass_whose_plan_does_not_replay_stands_and_gives_no_plan() {
    let page = r#"<button onclick="out.textContent = 'Ticket ' + crypto.randomUUID()">Book</button><p id=out>"#;
    let report = Models::new(stops_early("Book"), fair_pilot("Ticket", &[])).await.run(page).await;

    assert_ends(&report, Outcome::Passed, "Ticket");
    let replay = report.replay.unwrap();
    assert_eq!((report.plan, replay.outcome), (None, Outcome::Failed));
    assert!(replay.reason.unwrap().contains("step 2"));
}

#[tokio::test]
async fn one_missing_check_goes_to_the_tester() {
    let tester = |request: &Request| match request.last() {
        told if told.contains("Next: assert") => assert_shown("Run in progress"),
        _ => clicks_until("Launch", "in progress")(request),
    };
    let careful = |request: &Request| {
        let check = json!({"decision": "continue", "check": {"text": "Run in progress"}});
        if request.last().contains("is shown: true") {
            pass("in progress", "shown")
        } else {
            answer(check)
        }
    };
    let report = Models::new(tester, careful).await.run(LAUNCH).await;
    assert_eq!(decisions(&report), [(Continue, true), (Pass, true)]);
}

#[tokio::test]
async fn a_page_that_breaks_has_not_removed_anything() {
    let broken = altered(
        LIST,
        r#"event.target.closest("li").remove()"#,
        "document.body.innerText = 'Error'",
    );
    let models = Models::new(stops_early("Remove"), |_: &Request| pass("Bread", "gone")).await;
    assert_ends(
        &models.run(&broken).await,
        Outcome::Error,
        "all else that the page said is gone too",
    );
}

#[tokio::test]
async fn the_reason_of_a_pass_has_the_whole_line_of_its_proof() {
    let page = r#"<button onclick="out.textContent = 'Not saved'">Save</button><p id=out>"#;
    let report = Models::new(stops_early("Save"), |_: &Request| pass("saved", "shown"))
        .await
        .run(page)
        .await;
    assert_eq!(report.reason, r#""saved" is shown, in "Not saved""#);
}

#[tokio::test]
async fn only_what_a_person_could_see_proves_a_goal() {
    let page = |opened: &str| {
        format!(
            r#"<h1>Runs</h1><x-runs><template shadowrootmode=open>
            <button onclick="if (confirm('Sure?')) nextElementSibling.innerHTML = '<p>Run started</p>'">Launch</button>
            <div style="overflow: hidden; height: {opened}"></div></template></x-runs>"#
        )
    };
    let models =
        Models::new(stops_early("Launch"), |_: &Request| pass("Run started", "shown")).await;

    let report = models.run(&page("auto")).await;
    assert_ends(&report, Outcome::Passed, "is shown");
    assert!(
        models.pilot.requests()[0].last().contains(r#"the confirm dialog "Sure?" was accepted"#)
    );
    assert!(models.replay(&report.plan.unwrap(), &page("0")).await.is_some());
    assert_ends(&models.run(&page("0")).await, Outcome::Error, "does not hold");
}

#[tokio::test]
async fn a_failure_says_first_what_the_page_lacked_or_where_muster_could_not_look() {
    let models = Models::new(|_: &Request| finish(), |_: &Request| fail()).await;

    let report = models.run("<script src='https://cdn.invalid/ui.js'></script>").await;
    assert_ends(&report, Outcome::Failed, "ui.js was blocked, which may be why");
    let report = models.run("<canvas></canvas>").await;
    assert_ends(&report, Outcome::Error, "cannot look into the canvas");
}

#[tokio::test]
async fn nothing_is_proven_on_a_page_that_a_person_would_have_left() {
    let page = r#"<button onclick="out.textContent = 'Saved'; location = 'https://away.invalid/'">Save</button><p id=out>"#;
    let models = Models::new(stops_early("Save"), |_: &Request| pass("Saved", "shown")).await;

    assert_ne!(models.run(page).await.outcome, Outcome::Passed);
    assert!(models.pilot.requests()[0].last().contains("tried to leave for https://away.invalid/"));
}

#[tokio::test]
async fn nothing_is_proven_on_a_page_that_leaves_by_itself() {
    let page = r#"<button onclick="out.textContent = 'Saved'">Save</button><p id=out>"#;
    let leaves = "<script>onload = () => location = 'https://away.invalid/'</script>";
    let models = Models::new(stops_early("Save"), |_: &Request| pass("Saved", "shown")).await;

    assert_ends(&models.run(page).await, Outcome::Passed, "is shown");
    let report = models.run(&format!("{page}</p>{leaves}")).await;
    assert_ends(&report, Outcome::Error, "tried to leave for https://away.invalid/");
}
