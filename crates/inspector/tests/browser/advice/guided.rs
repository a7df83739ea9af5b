//! Advice to a caller who has the owner's requirement.

use muster_protocol::requirement::Forecast;

use super::*;

fn session() -> Session {
    Session::new(Some(asked(Some(Starts::Hidden))))
}

fn requirement_plan() -> [Step; 3] {
    reveals("#midnight-card", by_name())
}

#[tokio::test]
async fn a_note_that_appears_never_stands_for_the_card() {
    let (session, site) = (session(), events(SHOW_NOTE));
    let note = reveals("#note", css("#show"));

    let with_card =
        session.send(&site, note.clone().into_iter().chain([visible(css("#midnight-card"))])).await;
    let alone = session.send(&site, note).await;

    assert_eq!(json!(with_card)["status"], "failed");
    assert_eq!(json!(alone)["status"], "incomplete");
    for advised in [with_card, alone] {
        assert!(!advised.proves());
        assert_eq!(repair(&advised, "leaves \"Midnight concert\"").steps, requirement_plan());
    }
    assert!(session.send(&events(SHOW_CARD), requirement_plan()).await.proves());
}

#[tokio::test]
async fn a_pass_that_does_not_test_the_change_is_incomplete_until_there_is_a_proof() {
    let (session, site) = (session(), events(&format!("{SHOW_CARD}{SHOW_NOTE}")));

    for steps in [vec![visible(css("h1"))], reveals("#note", css("#show")).into()] {
        let advised = session.send(&site, steps).await;
        assert_eq!((advised.code(), advised.correctable()), (Some("incomplete"), true));
        session.assert_calls(&site, &advised, &requirement_plan()).await;
    }

    let later = json!(plan([click(css("#show")), visible(css("h1"))])).to_string();
    let later = session.send_as(&site, &later, Caller { proven: true, ..session.caller() }).await;
    assert!(later.proves());
    assert_eq!(json!(later)["next"], json!(null));
}

#[tokio::test]
async fn any_locator_of_the_item_proves_it_but_only_by_one_click_on_the_owners_control() {
    let session = session();
    let other = format!(r#"<button id="other" onclick="{SHOW_CARD}">Other</button>"#);
    let site = page(&(events_html(SHOW_CARD) + &other));
    let heading = role("heading", "Midnight concert");

    assert!(
        session
            .send(&site, [hidden(heading.clone()), click(by_name()), visible(heading)])
            .await
            .proves()
    );
    assert!(session.send(&site, reveals("#midnight-card p", css("#show"))).await.proves());
    assert!(!session.send(&site, reveals("#midnight-card", css("#other"))).await.passed());

    let second_time = events(&format!("if (this.value) {SHOW_CARD} this.value = 1"));
    let twice = [click(css("#show"))].into_iter().chain(requirement_plan());
    repair(&session.send(&second_time, twice).await, "very first click");
}

#[tokio::test]
async fn a_plan_may_first_clear_the_way_to_the_control() {
    let cover =
        r#"<div id="cover" style="position: fixed; inset: 0" onclick="this.remove()"></div>"#;
    let site = page(&(events_html(SHOW_CARD) + cover));
    let steps = [click(css("#cover"))].into_iter().chain(requirement_plan());
    assert!(session().send(&site, steps).await.proves());
}

#[tokio::test]
async fn flattened_steps_come_back_whole_if_they_test_the_change() {
    let (session, site) = (session(), events(SHOW_CARD));
    let flattened = |last: &str| {
        let steps = json!([
            {"action": "assert-hidden", "selector": "main > :last-child"},
            {"action": "click", "role": "button", "name": "Show sold out"},
            {"action": "assert-visible", "selector": last},
        ]);
        json!({"viewport": {"width": 375, "height": 667}, "steps": steps}).to_string()
    };

    let testing = session.send_as(&site, &flattened("main > :last-child"), session.caller()).await;
    assert_eq!(json!(testing)["errorCode"], "invalid_request");
    assert!(testing.refused() && testing.correctable());
    assert!(testing.text().contains("in step 1, `selector`"));
    session.assert_calls(&site, &testing, &reveals("main > :last-child", by_name())).await;

    for arguments in [flattened("h1"), "{}".into()] {
        let idle = session.send_as(&site, &arguments, session.caller()).await;
        session.assert_calls(&site, &idle, &requirement_plan()).await;
    }
}

#[tokio::test]
async fn a_locator_that_failed_is_not_offered_again() {
    let (session, site) = (session(), events(&format!("{SHOW_CARD} this.textContent = 'Shown'")));

    let advised = session.send(&site, [click(by_name()), click(by_name())]).await;

    assert_eq!((advised.code(), advised.correctable()), (Some("no_match"), true));
    session.assert_calls(&site, &advised, &reveals("#midnight-card", css("#show"))).await;
}

#[tokio::test]
async fn a_name_in_another_case_gets_a_selector_and_another_name_gets_a_repair() {
    let session = session();
    let named = |name| page(&events_html(SHOW_CARD).replace("Show sold out", name));
    let steps = reveals("#midnight-card h2", by_name());

    let site = named("Show Sold Out");
    let advised = session.send(&site, steps.clone()).await;
    session.assert_calls(&site, &advised, &reveals("#midnight-card h2", css("#show"))).await;

    let advised = session.send(&named("Reveal sold out"), steps).await;
    assert_eq!(repair(&advised, "nearest is named \"Reveal sold out\"").steps, requirement_plan());
}

#[tokio::test]
async fn the_owners_direction_decides_between_the_plan_and_the_page() {
    let reversed =
        [visible(css("#midnight-card")), click(by_name()), hidden(css("#midnight-card"))];
    let starts_hidden = events(TOGGLE_CARD);
    let starts_visible = page(&events_html(TOGGLE_CARD).replace("card hidden", "card"));

    let stated = session();
    let advised = stated.send(&starts_hidden, reversed.clone()).await;
    assert!(advised.text().contains("only the plan has it the wrong way round"));
    stated.assert_calls(&starts_hidden, &advised, &requirement_plan()).await;
    let advised = stated.send(&starts_visible, requirement_plan()).await;
    assert_eq!(repair(&advised, "the owner asked for it hidden").steps, requirement_plan());
    let advised = stated.send(&starts_visible, reversed.clone()).await;
    assert!(advised.proves() && advised.text().contains("starts visible"));

    let unstated = Session::new(Some(asked(None)));
    let advised = unstated.send(&starts_visible, requirement_plan()).await;
    assert!(advised.text().contains("Either order") && !advised.text().contains("owner"));
    unstated.assert_calls(&starts_visible, &advised, &reversed).await;
}

#[tokio::test]
async fn steps_that_already_changed_the_item_are_offered_without_the_one_that_failed() {
    let (session, site) = (session(), events(SHOW_CARD));
    let proof = reveals("#midnight-card h2", css("#show"));

    let advised =
        session.send(&site, proof.clone().into_iter().chain([hidden(css("#show"))])).await;

    assert!(
        advised
            .text()
            .contains("display inline-block, visibility visible, opacity 1 and rectCount 1")
    );
    session.assert_calls(&site, &advised, &proof).await;
}

#[tokio::test]
async fn a_second_click_that_does_not_undo_the_first_is_a_repair() {
    let session = session();
    let both_ways =
        requirement_plan().into_iter().chain([click(by_name()), hidden(css("#midnight-card"))]);

    let advised = session.send(&events(SHOW_CARD), both_ways).await;

    let steps = repair(&advised, "go both ways").steps.clone();
    assert!(session.send(&events(TOGGLE_CARD), steps).await.proves());
}

#[tokio::test]
async fn a_page_error_comes_first_and_voids_a_proof() {
    let session = session();
    let site =
        events(&format!("{SHOW_CARD} throw new Error('say \\x22done\\x22\\n' + 'x'.repeat(999))"));

    let failed = session.send(&site, [click(css("#show")), visible(css("#nothing"))]).await;
    let passed = session.send(&site, requirement_plan()).await;

    for advised in [&failed, &passed] {
        assert!(!advised.correctable() && !advised.proves());
        assert_eq!(repair(advised, "Mend that error first").steps, requirement_plan());
        assert!(advised.text().len() < 1000);
    }
    assert!(passed.text().contains(r#"say \"done\""#));
}

#[tokio::test]
async fn an_overflow_is_not_hidden_behind_a_requirement_that_is_met() {
    let site = page(&(events_html(SHOW_CARD) + "<p style='width: 900px'>Wide</p>"));
    let steps: Vec<_> =
        requirement_plan().into_iter().chain([Step::AssertNoOverflow { width: None }]).collect();
    assert_eq!(repair(&session().send(&site, steps.clone()).await, "max-width").steps, steps);
}

#[tokio::test]
async fn the_failure_that_ends_the_budget_names_no_call() {
    let session = session();
    let (working, broken) = (events(SHOW_CARD), events(""));
    let missing = json!(plan([visible(css("#nothing"))])).to_string();

    for (site, correctable, other, kind) in [
        (&working, false, true, "call"),
        (&working, true, true, "answer"),
        (&broken, false, true, "answer"),
    ] {
        let caller = Caller { failure_ends: Forecast { correctable, other }, ..session.caller() };
        let advised = session.send_as(site, &missing, caller).await;
        let next = &json!(advised)["next"];
        assert_eq!((next["kind"].as_str(), next["plan"].is_null()), (Some(kind), kind == "answer"));
        assert_eq!(advised.text().contains("steps\":"), kind == "call");
    }
}
