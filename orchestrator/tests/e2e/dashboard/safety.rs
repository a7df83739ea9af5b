//! What others wrote stays text.

use serde_json::json;

use crate::harness::*;

/// It has no slash or single quote, so that it can be a file's name and stand in a shell line.
const MARKUP: &str = "\"><img class=planted src=x onerror=alert(1)>";

#[test]
fn markup_shows_as_text_on_every_page_and_an_agents_page_is_never_run() {
    let wide = "w".repeat(200);
    let text = format!("{MARKUP}{wide}");
    let project = project(&format!(
        "hosts.here = {{ local = true, labels = {{ gpu = '{text}' }} }}
        scenarios = [
            {{ name = 'unit', run = 'cat unit.tap | tee out.tap', report = 'out.tap' }},
            {{ name = 'site', agent = 'actor', prompt = 'site shop wrong', checks = [
                {{ kind = 'file', path = 'shop/index.html', contains = 'Offer' }},
                {{ kind = 'browser', site = 'shop', steps = [
                    {{ action = 'click', locator = {{ role = 'button', name = 'Show', exact = true }} }},
                    {{ action = 'assert-text', locator = {{ selector = 'button' }}, expectedText = '{MARKUP}' }},
                ] }},
            ] }},
        ]
        verdict.max_reruns = 2
        $ACTOR"
    ));
    project.commit(&[("unit.tap", &format!("1..1\nnot ok 1 - {text}\n"))]);
    project.git(&["commit", "--amend", "--message", &text]);
    let round = project.round(&[]);
    let messages = [
        json!({"role": "user", "content": text}),
        json!({"role": "assistant", "content": [{"type": "toolCall", "id": "1", "name": text, "arguments": {&text: text}}]}),
        json!({"role": "toolResult", "toolCallId": "1", "isError": true, "content": text}),
        json!({"role": "assistant", "stopReason": "error", "errorMessage": text, "content": [{"type": "text", "text": text}]}),
    ];
    let log = messages.map(|message| json!({"type": "message", "message": message}).to_string());
    project.write(&format!("logs/{MARKUP}.jsonl"), &log.join("\n"));
    project.print(&["ingest", "logs"]);
    let server = project.serve();
    let browser = &mut server.browser();

    let session =
        server.get("/api/v1/sessions").json::<serde_json::Value>()["sessions"][0]["id"].take();
    let [unit, site] =
        ["unit@here", "site@here"].map(|cell| format!("/attempts/{}", round.attempt(cell)["id"]));
    let paths = [
        "/",
        "/rounds",
        "/rounds/1",
        "/hosts",
        "/hosts/here",
        "/scenarios/unit",
        &unit,
        &site,
        &format!("/sessions?error={MARKUP}"),
        &format!("/sessions/{}", word(&session)),
    ];
    for (index, path) in paths.into_iter().enumerate() {
        assert_eq!(browser.open(path), 200);
        assert_says(&browser.text("main"), &[&MARKUP[1..]]);
        assert_eq!(browser.count(".planted"), 0, "{path}");
        browser.audit(&format!("markup-{index}"));
    }

    browser.open(&site);
    assert_says(
        &browser.text("#checks"),
        &["text_mismatch", "The page threw", "Next:", "Before step 1"],
    );
    let page = browser.evaluate("document.querySelector('[download=\"index.html\"]').href");
    browser.open(word(&page));
    assert_says(&browser.text("body"), &["<button onclick="]);
    assert_eq!(browser.count("button"), 0);

    // Even markup that did get in would not run.
    browser.open("/sessions");
    browser.evaluate("document.body.insertAdjacentHTML('beforeend', '<button id=in onclick=alert(1)>In</button>')");
    browser.click("#in");
    let complaints = browser.complaints();
    assert!(
        complaints.contains("Content Security Policy") && !complaints.contains("alert: 1"),
        "{complaints}"
    );
}

#[test]
fn a_long_name_leaves_room_for_its_table_on_a_phone() {
    let name = "a_name_that_goes_on".replace('_', "").repeat(3);
    let project = project(&format!(
        "hosts = {{ {name}.local = true, here.local = true }}
        scenarios = [{{ name = '{name}', run = '''echo '{{\"joules\": 7}}' >$MUSTER_MEASURES''' }}]"
    ));
    project.round(&[]);
    let server = project.serve();
    let browser = &mut server.browser();
    browser.use_phone();

    for path in ["/".to_owned(), "/rounds/1".to_owned(), format!("/scenarios/{name}")] {
        browser.open(&path);
        let widest = "Math.max(...[...document.querySelectorAll('.scroller tbody th')].map((it) => it.offsetWidth))";
        assert!(browser.evaluate(widest).as_u64().is_some_and(|width| width < 375 / 2), "{path}");
    }
}
