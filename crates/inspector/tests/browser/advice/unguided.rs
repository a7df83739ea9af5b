//! Advice to a caller who has only a plan.

use super::*;

#[tokio::test]
async fn any_change_around_a_click_is_a_proof_unless_the_page_throws() {
    let session = Session::new(None);
    let note = || reveals("#note", css("#show"));

    assert!(session.send(&events(SHOW_NOTE), note()).await.proves());
    for advised in [
        session.send(&events(SHOW_NOTE), [click(css("#show")), visible(css("#note"))]).await,
        session.send(&events(&format!("{SHOW_NOTE} nothing()")), note()).await,
    ] {
        assert!(advised.passed() && !advised.proves());
    }
}

#[tokio::test]
async fn a_change_that_passed_is_not_offered_for_one_that_failed() {
    let session = Session::new(None);
    for (last, remedy) in [("#midnight-card", "Make it visible"), ("#gone", "Add that element")] {
        let steps = reveals("#note", css("#show")).into_iter().chain([visible(css(last))]);
        repair(&session.send(&events(SHOW_NOTE), steps).await, remedy);
    }
}

#[tokio::test]
async fn a_locator_that_names_a_state_gives_way_to_one_that_lasts() {
    let session = Session::new(None);
    let lasting = reveals("#midnight-card", css("#show"));

    let site = events(SHOW_CARD);
    let advised = session.send(&site, reveals(".card.hidden", css("#show"))).await;
    session.assert_calls(&site, &advised, &lasting).await;

    let advised = session.send(&events(""), reveals(".card.hidden", css("#show"))).await;
    assert_eq!(repair(&advised, "after the clicking in step 2").steps, lasting);
}

#[tokio::test]
async fn a_locator_for_nothing_gives_way_to_what_the_click_changes() {
    let session = Session::new(None);

    let site = events(SHOW_CARD);
    join_all(["#late", "article[", "article"].map(async |selector| {
        let advised = session.send(&site, reveals(selector, css("#show"))).await;
        session.assert_calls(&site, &advised, &reveals("#midnight-card", css("#show"))).await;
    }))
    .await;
    repair(
        &session.send(&events(""), reveals("#late", css("#show"))).await,
        "shows and hides nothing",
    );
}

#[tokio::test]
async fn a_name_in_another_case_gets_a_selector_and_another_name_gets_a_choice() {
    let (session, site) = (Session::new(None), events(SHOW_CARD));

    let advised = session.send(&site, [click(role("button", "SHOW SOLD OUT"))]).await;
    session.assert_calls(&site, &advised, &[click(css("#show"))]).await;

    let advised = session.send(&site, [click(role("button", "Reveal"))]).await;
    repair(&advised, "\"Show sold out\"");
}

#[tokio::test]
async fn a_reversed_plan_and_a_missed_change_are_corrected_without_a_word_of_the_owner() {
    let (session, site) = (Session::new(None), events(SHOW_CARD));
    let card = || css("#midnight-card");

    for first in [visible(card()), hidden(card())] {
        let advised = session.send(&site, [first, click(by_name()), hidden(card())]).await;
        assert!(!advised.text().contains("owner"));
        session.assert_calls(&site, &advised, &reveals("#midnight-card", by_name())).await;
    }
}

#[tokio::test]
async fn an_element_that_the_click_creates_can_be_proven() {
    let session = Session::new(None);
    let site = events("this.insertAdjacentHTML('afterend', '<p id=new>New</p>')");

    let advised = session.send(&site, reveals("#new", by_name())).await;

    let Some(Next::Call { plan, .. }) = advised.next else { panic!() };
    assert!(session.send(&site, plan.steps.clone()).await.proves());
    assert!(!session.send(&events(""), plan.steps).await.passed());
}

#[tokio::test]
async fn another_snapshots_id_is_refused_with_the_same_steps_to_send() {
    let (session, site) = (Session::new(None), events(SHOW_CARD));
    let steps = reveals("#midnight-card", by_name());

    for (key, stale) in
        [("siteId", json!(events("").site_id())), ("sha256", json!(events("").digest()))]
    {
        let mut arguments = json!(plan(steps.clone()));
        arguments[key] = stale;
        let advised = session.send_as(&site, &arguments.to_string(), session.caller()).await;
        assert!(advised.refused() && advised.failure().unwrap().contains(key));
        session.assert_calls(&site, &advised, &steps).await;
    }
}

#[tokio::test]
async fn what_no_other_plan_would_mend_is_a_repair() {
    let session = Session::new(None);
    let heading = || visible(css("h1"));

    let cases = [
        ("<script>location.reload()</script>", heading(), "unresponsive", "keep responding"),
        (
            "",
            Step::AssertTitle { expected_text: "Gigs".into() },
            "title_mismatch",
            "`expectedText`",
        ),
        ("", Step::Fill { locator: css("h1"), value: "x".into() }, "fill_failed", "editable"),
        ("<button disabled>Go</button>", click(css("button")), "click_failed", "enabled"),
    ];
    join_all(cases.map(async |(html, step, code, remedy)| {
        let advised = session.send(&page(&format!("<h1>Events</h1>{html}")), [step.clone()]).await;
        assert_eq!((advised.code(), advised.correctable()), (Some(code), false));
        assert_eq!(repair(&advised, remedy).steps, [step]);
    }))
    .await;
}
