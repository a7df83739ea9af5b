//! What each step passes and fails, and what it says.

use muster_inspector::{ErrorCode, Screenshot, Status, StepErrorCode::*};

use crate::*;

#[tokio::test]
async fn a_receipt_records_each_step_and_comes_with_a_screenshot() {
    let working = card_page(REVEAL, "");
    let passed = inspector().inspect(Site::snapshot(&working), &reveals_the_card()).await.unwrap();
    let failed = inspector()
        .inspect(Site::snapshot(&card_page("crad.hide()", "")), &reveals_the_card())
        .await
        .unwrap();

    let receipt = json!(passed.receipt);
    assert_eq!(receipt["status"], "passed");
    assert_eq!(receipt["sha256"], json!(working.digest()));
    assert_eq!(
        receipt["steps"][0],
        json!({
            "index": 0, "action": "assert-hidden", "stable": true, "status": "passed",
            "locator": {"role": "heading", "name": "Late set", "exact": true},
            "before": {
                "count": 1, "visible": false, "display": "block", "visibility": "visible",
                "opacity": "1", "hidden": false, "hiddenUntilFound": false, "rectCount": 0,
            },
        })
    );
    assert_eq!(receipt["steps"][1]["after"]["visible"], true);

    assert_eq!(failed.receipt.status, Status::Failed);
    assert_eq!(
        failed.receipt.failure().unwrap(),
        "step 3 expected the heading \"Late set\" to be visible after the click, but it is inside \
         `div#card`, which has display: none (the page threw ReferenceError: crad is not defined)"
    );

    let names: Vec<_> = passed.screenshots.iter().map(Screenshot::name).collect();
    assert_eq!(names, ["step-02-before", "step-02-after", "end"]);
    assert_ne!(passed.screenshots[0].png, passed.screenshots[1].png);
    assert_ne!(passed.screenshots[2].png, failed.screenshots[2].png);
    for Screenshot { png, .. } in passed.screenshots {
        assert_eq!(&png[1..4], b"PNG");
        assert_eq!(png[16..24], [375_u32.to_be_bytes(), 667_u32.to_be_bytes()].concat());
    }
}

#[tokio::test]
async fn a_failed_step_has_a_code_and_a_reason_and_ends_the_plan() {
    let page = page(
        r#"<h1>Tonight</h1><h2 style="display: none">Encore</h2>
        <p id="clear" style="opacity: 0">a</p><p id="flat"></p>
        <p id="forced" hidden style="display: flex">c</p>
        <details><summary>More</summary><a href="more.html">d</a></details>
        <button disabled>Full</button>
        <div style="position: relative">
          <button>Book</button><div class="veil" style="position: absolute; inset: -1px"></div>
        </div>"#,
    );
    let others = r#"no heading has that name; the page has "Tonight", "Encore""#;

    let cases = [
        (visible(css("h1[")), InvalidSelector, "that is not valid CSS"),
        (hidden(css("#absent")), NoMatch, "nothing matches it"),
        (hidden(role("heading", "encore")), NoMatch, others),
        (visible(role("heading", "Encore")), NoMatch, "it has display: none"),
        (visible(css("p")), SelectorNotUnique, "3 elements match"),
        (visible(css("#clear")), VisibilityMismatch, "it has opacity: 0"),
        (visible(css("#flat")), VisibilityMismatch, "it has no width or no height"),
        (visible(css("a")), VisibilityMismatch, "it is inside `details`, which is closed"),
        (
            hidden(css("#forced")),
            VisibilityMismatch,
            "display: flex overrides its hidden attribute",
        ),
        (click(role("button", "Full")), ClickFailed, "it is disabled"),
        (click(role("button", "Book")), ClickFailed, "it is covered by `div.veil`"),
    ];
    // All at once, since a failure is waited for.
    join_all(cases.map(async |(step, code, reason)| {
        let plan = plan([step, visible(css("h1"))]);
        let receipt = receipt(&page, &plan).await;
        let found: Vec<_> =
            receipt.steps.iter().map(|step| (step.error_code, step.reason.as_deref())).collect();
        assert_eq!(found, [(Some(code), Some(reason))]);
        assert_eq!(receipt.status, Status::Failed);
        assert_eq!(receipt.diagnostics.rendered_hidden_attribute_count, 1);
    }))
    .await;
}

#[tokio::test]
async fn a_name_is_put_together_as_a_person_would_read_it() {
    let page = page(
        r#"<style>a::before { content: "★" / "" } button::after { content: "…" }</style>
        <h1>Night<span> Garden</span></h1><h2>Two<br>lines</h2><a href="/">Stars</a>
        <button>Save<i hidden> draft</i></button><input placeholder="Search">
        <h3 style="visibility: hidden">Un<b>seen</b></h3>"#,
    );
    let plan = plan([
        visible(role("heading", "Night Garden")),
        visible(role("heading", "Two lines")),
        visible(role("link", "Stars")),
        visible(role("button", "Save…")),
        visible(role("textbox", "Search")),
        hidden(role("heading", "Unseen")),
    ]);

    assert_eq!(receipt(&page, &plan).await.failure(), None);
}

#[tokio::test]
async fn a_click_is_real_input_and_scrolls_to_its_target() {
    let far_down = "<style>html { scroll-behavior: smooth } #show { margin-top: 3000px }</style>";
    let page = card_page(&format!("if (event.isTrusted) {REVEAL}"), far_down);

    assert_eq!(receipt(&page, &reveals_the_card()).await.failure(), None);
}

#[tokio::test]
async fn a_step_waits_for_timers_and_transitions() {
    let fading = "<style>#card { display: block; transition: opacity .3s 2.5s } \
        .off { opacity: 0 }</style>";
    let pulsing = "<style>@keyframes pulse { to { opacity: .5 } } \
        h2 { animation: pulse 1s infinite }</style>";

    let pages = [
        card_page(&format!("setTimeout(() => {REVEAL}, 900)"), ""),
        card_page(REVEAL, fading),
        card_page(REVEAL, pulsing),
    ];
    join_all(pages.map(async |page| {
        assert_eq!(receipt(&page, &reveals_the_card()).await.failure(), None);
    }))
    .await;
}

#[tokio::test]
async fn a_state_that_is_about_to_end_does_not_pass() {
    let shows_itself = card_page("", &format!("<script>setTimeout(() => {REVEAL}, 450)</script>"));
    let flashes =
        card_page(&format!("{REVEAL}; setTimeout(() => card.className = 'off', 450)"), "");

    for (page, failing_step) in [(shows_itself, "step 1 "), (flashes, "step 3 ")] {
        let failure = receipt(&page, &reveals_the_card()).await.failure().unwrap();
        assert!(failure.starts_with(failing_step), "{failure}");
    }
}

#[tokio::test]
async fn a_site_loads_its_own_files_and_follows_its_own_links() {
    let site = site(&[
        ("index.html", r#"<a href="café menu/?day=1#top">Menu</a>"#),
        (
            "café menu/index.html",
            r#"<!doctype html><link rel="stylesheet" href="/site.css"><img src="absent.png">
            <h1>Crème</h1><p>Sold out</p><script type="module" src="../main.js"></script>"#,
        ),
        ("site.css", "p { display: none }"),
        ("main.js", "document.querySelector('h1').append(' brûlée')"),
    ]);
    let plan = plan([
        click(role("link", "Menu")),
        visible(role("heading", "Crème brûlée")),
        hidden(css("p")),
    ]);

    assert_eq!(receipt(&site, &plan).await.failure(), None);
}

#[tokio::test]
async fn a_plan_beyond_its_limits_fails_without_a_browser() {
    let inspector = Inspector::with_program("/nonexistent".into());
    let tiny = Plan { viewport: Viewport { width: 10, height: 667 }, ..sees("h1") };

    for (plan, reason) in [
        (plan([]), "`steps` has 0 steps, and must have 1 to 64"),
        (tiny, "`viewport.width` is 10, and must be 240 to 1920"),
        (sees("h1\n"), "in step 1, `locator.selector` has the control character U+000A"),
    ] {
        let receipt = receipt_from(&inspector, &page("<h1>Hi</h1>"), &plan).await;
        assert_eq!(receipt.error_code, Some(ErrorCode::InvalidRequest));
        assert_eq!(receipt.failure().unwrap(), format!("the plan is not valid: {reason}"));
    }
}
