//! Every page, on what the demo leaves and on nothing at all.

use crate::harness::*;

const IS_IN_VIEW: &str = "(() => {
    const { top, bottom } = document.querySelector('#trip .trip').getBoundingClientRect();
    return top >= 0 && bottom <= innerHeight;
})()";

/// The test of the demo calls this, so that the demo is played only once.
pub fn two_clicks_lead_to_the_tripping_call_and_every_page_is_sound(server: &Server, last: &Round) {
    let browser = &mut server.browser();

    browser.open("/");
    assert_says(
        &browser.text(".hero"),
        &["main is failing", "website_create broke on laptop, mac-mini and strixy"],
    );
    let (culprit, found_at) =
        (word(&last.document["bisections"][0]["culprit"]), word(&last.document["commit"]));
    assert_says(
        &browser.text(".hero"),
        &[&format!("The culprit is {culprit:.7}"), &format!("Found at {found_at:.7}")],
    );
    assert_says(&browser.text("#scores"), &["ticket_prices", "tower1 92%"]);
    assert_says(&browser.text("#findings"), &["Bisected to", "Stop guessing at rooted paths"]);
    assert_eq!(browser.text(".heat tbody tr .failed.spot"), "failed 3/6");
    browser.audit("home");

    browser.click(".hero .button");
    browser.sees(".matrix");
    assert_eq!([".tile.failed", ".tile.cascade.continues"].map(|css| browser.count(css)), [3, 6]);
    assert_says(&browser.text(".matrix thead"), &["laptop os wsl size small"]);
    let passed = format!("0 of {} passed", last.attempts("website_create@laptop").len());
    assert_says(
        &browser.text("#finding-1"),
        &["regression", "only on size small", &passed, "Signature"],
    );
    assert_says(&browser.text("#bisections"), &["The pass rate of website_create fell at"]);
    browser.audit("round");
    let round = browser.evaluate("location.pathname");

    browser.click(".tile.failed");
    assert_says(
        &browser.text("#trip summary"),
        &["4 failed read", "The guard tripped here, after 4 failures in a row"],
    );
    assert_eq!(browser.evaluate(IS_IN_VIEW), true);
    assert_says(
        &browser.text(".pair > :nth-child(2)"),
        &["passed laptop round", "succeeded write"],
    );
    browser.audit("attempt");

    browser.click("#timeline .choices >> text=tower1");
    browser.click(".caption a:text('tower1')");
    browser.sees("h1:has-text('on tower1')");
    assert_says(
        &browser.text("#checks"),
        &["assert-hidden", "1 match, hidden (display: none", "After step 2"],
    );
    browser.audit("attempt-passed");

    browser.click("text=Whole session");
    browser.sees("text=Download the log");
    browser.audit("session");

    browser.open(word(&round));
    let markdown = server.get(&format!("/api/v1{}?format=markdown", word(&round)));
    assert_eq!(browser.copy("#copy"), markdown.text());
    assert_says(
        markdown.text(),
        &[&format!("culprit: {culprit:.7} Stop guessing at rooted paths")],
    );
    assert_says(&browser.text("#sentence"), &[&format!("Bisected to {culprit:.7}.")]);
    browser.click("#compare button");
    assert_says(
        &browser.text("h1:has-text('against') + p"),
        &["9 cells with another outcome, and 81 with the same"],
    );
    browser.audit("differences");

    browser.click(".differences >> text=website_create");
    browser.sees("#rate");
    let column = |browser: &mut Browser, words: &str| {
        let cell = format!(
            "[...document.querySelectorAll('#rate td')].find((it) => it.innerText.includes('{words}'))"
        );
        browser.evaluate(&format!(
            "document.querySelectorAll('#rate thead th')[{cell}.cellIndex].innerText"
        ))
    };
    assert_eq!(column(browser, "fell"), format!("{culprit:.7}\nculprit"));
    assert_eq!(column(browser, "found at"), format!("{found_at:.7}\nfound at"));
    browser.use_phone();
    browser.open("/scenarios/website_create");
    assert!(browser.shows_whole("#rate th:has(.culprit)"));
    assert_says(
        &browser.text("main"),
        &["Change points", "Bisections", "Signatures", "seconds", "tokens_in"],
    );
    browser.audit("scenario");

    for (name, path, content) in [
        ("scenario-scores", "/scenarios/ticket_prices", "task set"),
        ("comparison-demo", "/rounds/12", "Ship tower1"),
        ("host-demo", "/hosts/laptop", "hasty"),
    ] {
        browser.open(path);
        assert_says(&browser.text("main"), &[content]);
        browser.audit(name);
    }
    for (name, content) in [
        ("rounds", "Round 1"),
        ("hosts", "mac-mini"),
        ("pull-requests", "Round"),
        ("sessions", "calls"),
    ] {
        browser.click(&format!("nav [href='/{name}']"));
        browser.sees(&format!("[aria-current][href='/{name}']"));
        assert_says(&browser.text("main"), &[content]);
        browser.audit(name);
    }
}

#[test]
fn an_empty_page_says_what_to_do_next() {
    let project = project(
        "hosts = { here.local = true, tower = {} }\nscenarios = [{ name = 'unit', run = 'true' }]",
    );
    let server = project.serve();
    let browser = &mut server.browser();

    for (path, advice) in [
        ("/", "muster round"),
        ("/rounds", "muster round"),
        ("/scenarios/unit", "muster round --scenario unit"),
        ("/hosts", "muster host add tower"),
        ("/hosts/here", "Run muster round"),
        ("/pull-requests", "[github]"),
        ("/sessions", "muster ingest"),
    ] {
        assert_eq!(browser.open(path), 200);
        assert_says(&browser.text("main"), &[advice]);
        browser.audit(&format!("empty{}", path.replace('/', "-")));
    }
}

#[test]
fn an_audit_notices_what_it_looks_for() {
    let project = project("hosts.tower = {}\nscenarios = [{ name = 'unit', run = 'true' }]");
    let server = project.serve();
    let browser = &mut server.browser();
    browser.open("/sessions");

    browser.evaluate(
        "document.querySelector('h1').style.cssText = 'min-width: 400px; color: gray; opacity: 0.3';
         console.error('oh no')",
    );

    assert_says(
        &browser.problems("spoilt"),
        &["375 px, dark: overflows", "serious color-contrast", "oh no"],
    );
}
