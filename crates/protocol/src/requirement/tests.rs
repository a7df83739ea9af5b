//! Which requests state a requirement, and what it is.

use super::*;

/// Each line is `request => item | control`.
fn assert_reads(starts: Option<Starts>, cases: &str) {
    let mut wrong = Vec::new();
    for case in cases.trim().lines() {
        let (request, expected) = case.trim().split_once(" => ").unwrap();
        let (item, control) = expected.split_once(" | ").unwrap();
        let read = Requirement::from_request(&request.replace(r"\n", "\n"));
        if read != Some(Requirement { item: item.into(), control: control.into(), starts }) {
            wrong.push(format!("{request}\n    {read:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_item_that_is_hidden_at_load_or_only_revealed_starts_hidden() {
    assert_reads(
        Some(Starts::Hidden),
        r#"
        Title it "Gigs". Include two cards: Matinee and Late sold-out set. Initially hide the entire Late sold-out set card. Provide a button named exactly "Show sold out" that reveals that card when clicked. Show the URL. => Late sold-out set | Show sold out
        Keep the "Late set" event hidden until a button named "Show encore" is clicked. => Late set | Show encore
        Keep the “Late set” event hidden until a button named “Show encore” is clicked => Late set | Show encore
        Hide the 'Chef's special' card until the user clicks 'What's new?'. => Chef's special | What's new?
        Hide the Late set card by default, and add a button labelled "More." It reveals the card. => Late set | More
        The Late set card starts hidden. Clicking "More" shows it. => Late set | More
        The Late set card should be hidden at first; a "More" button toggles it. => Late set | More
        Initially, the Late set card is hidden. Add a "More" button. When clicked, it shows the card. => Late set | More
        Do not show the Late set card until "More" is pressed. => Late set | More
        The Late set card must not be visible until you click "More". => Late set | More
        A button named Show sold out reveals the Late set card. => Late set | Show sold out
        The Show more button opens the Shipping details panel. => Shipping details panel | Show more
        When "More" is clicked, show the "Late set" card. => Late set | More
        When the user clicks the "More" button, the Late set card appears. => Late set | More
        The Late set card appears only after clicking "More". => Late set | More
        The Late set card is revealed by a "More" link. => Late set | More
        Add a button with the text `More` to make the Late set card visible. => Late set | More
        Add a hidden Late set card and a "More" button that reveals it. => Late set | More
        Add a Late set card, hidden by default, and a "More" button that reveals it. => Late set | More
        Add a Late set card that is hidden until "More" is clicked. => Late set | More
        Hide the solution at first. A "Give up" button shows the solution. => solution | Give up
        Needs:\n- a "Buy" button\n- initially hide the Late\n  set card\n- a "More" button that reveals it => Late set | More
        Hide the Café Noël card until "Voilà" is clicked. => Café Noël | Voilà
        A "More" button reveals the Late set card, and does not hide the Matinee card. => Late set | More
        "#,
    );
}

#[test]
fn an_item_that_is_only_hidden_by_the_click_starts_visible() {
    assert_reads(
        Some(Starts::Visible),
        r#"
        A "Dismiss" button hides the cookie banner => cookie banner | Dismiss
        Add a cookie banner with a "Got it" button that dismisses it. => cookie banner | Got it
        Show the cookie banner on load. Pressing "OK" closes the banner. => cookie banner | OK
        The Sale notice disappears when "Close" is clicked. => Sale notice | Close
        The Sale notice is hidden when the user clicks "Close". => Sale notice | Close
        Hide the Sale notice when the "Close" button is clicked. => Sale notice | Close
        The Filters panel starts open, and a "Filters" button toggles it. => Filters panel | Filters
        "#,
    );
}

#[test]
fn a_toggle_or_a_contradiction_states_no_direction() {
    assert_reads(
        None,
        r#"
        clicking Menu toggles the sidebar => sidebar | Menu
        Clicking "More" toggles "Late set". => Late set | More
        Add a toggle button named "More" that shows and hides the Late set card. => Late set | More
        A "More" button to show/hide the Late set card. => Late set | More
        Clicking "More" shows the Late set card; clicking again hides it. => Late set | More
        Initially hide the Late set card. A "More" button hides it. => Late set | More
        "#,
    );
}

#[test]
fn a_request_that_ties_no_one_control_to_one_item_gives_nothing() {
    for request in [
        "",
        "Keep all three cards and the working Show sold out behavior.",
        "Initially hide the Late set card.",
        "Initially hide the Late set card. Add a \"Buy\" button.",
        "Add a button that reveals the Late set card.",
        "Add a \"More\" button that reveals it.",
        "Add a \"Calculate\" button that shows the total.",
        "Add a \"Theme\" button that toggles Dark mode.",
        "A \"Contact\" link opens the Contact page.",
        "A \"More\" button shows all cards.",
        "Do not add a \"More\" button that reveals the Late set card.",
        "Remove the \"More\" button that reveals the Late set card.",
        "A \"More\" button reveals the Late set card. A \"Close\" button hides the Sale notice.",
        "A \"More\" button and a \"Less\" button show and hide the Late set card.",
        "Explain this:\n```\nA \"More\" button reveals the Late set card.\n```",
        "> A \"More\" button reveals the Late set card.\nIs that a good idea?",
    ] {
        assert_eq!(Requirement::from_request(request), None, "{request}");
    }
}

#[test]
fn odd_and_huge_requests_are_harmless() {
    let long_name = format!("A \"{}\" button hides the Sale notice.", "x".repeat(121));
    for request in
        ["\"a\" ".repeat(9000), "hide it ".repeat(90_000), "\u{e000}“'`".into(), long_name]
    {
        assert_eq!(Requirement::from_request(&request), None);
    }
}
