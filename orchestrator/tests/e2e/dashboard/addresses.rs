//! Addresses as people type them, and what is said of a wrong one.

use crate::harness::*;

#[test]
fn a_short_id_leads_to_its_page_and_a_mistake_is_told_in_plain_words() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'note', agent = 'actor', prompt = 'call write', gate = false }]
        $ACTOR",
    );
    let round = project.round(&[]);
    let (commit, session) =
        (word(&round.document["commit"]), word(&round.attempt("note@here")["session"]));
    let server = project.serve();
    let browser = &mut server.browser();

    for (path, title) in [
        (format!("/rounds/{commit:.7}"), "Round 1"),
        (format!("/sessions/{session:.10}"), "note on here"),
    ] {
        assert_eq!(browser.open(&path), 200);
        assert_says(&browser.text("h1"), &[title]);
    }
    for (path, status, cause) in [
        ("/rounds/7", 404, "There is no round 7; the latest is 1."),
        ("/rounds/0000000", 404, "There is no round 0"),
        ("/rounds/main", 404, "No round has the number or the commit \"main\"."),
        ("/rounds/1?set=sums", 404, "Round 1 has no task set sums."),
        ("/rounds/1/differences", 404, "There is no round before 1"),
        ("/rounds/1/differences?with=last", 400, "with in this address must be a whole number."),
        ("/rounds/1/comparison", 400, "A comparison takes 2 to 16 hosts"),
        ("/rounds?limit=0", 400, "give 1 to 200"),
        ("/attempts/abc", 400, "\"abc\" is no attempt's number"),
        ("/hosts/tower", 404, "There is no host tower."),
        ("/nowhere", 404, "There is nothing at this address."),
    ] {
        assert_eq!(browser.open(path), status, "{path}");
        assert_says(&browser.text("main"), &[cause]);
        assert_eq!(browser.count("nav[aria-label=Sections] a"), 5, "{path}");
        assert_says(&browser.complaints(), &[&status.to_string()]);
    }
    browser.audit("error");

    // A stranger is not told whose Muster this is.
    let stranger = &mut Browser::at(&server.url);
    assert_eq!(stranger.open("/nowhere"), 404);
    assert!(!stranger.text("body").contains("shop"));
}
