//! Rounds that were ingested.

use crate::{
    harness::*,
    imported_sets::{FLEET, campaign},
};

#[test]
fn an_imported_round_is_drawn_like_any_other() {
    let project = project(
        "hosts = { laptop = {}, tower = {} }
        scenarios = [{ name = 'create', run = 'true' }, { name = 'edit', run = 'true', needs = ['create'] }]",
    );
    let rows = ["laptop,create,fail", "laptop,edit,fail", "tower,create,pass", "tower,gone,pass"];
    let rows = rows.map(|row| format!("107,abcdef1,{row}\n")).concat();
    project
        .write("old/round-107/table.csv", &format!("round,commit,host,scenario,outcome\n{rows}"));
    project.write(
        "old/round-107/laptop/create.jsonl",
        r#"{"type":"message","timestamp":"2025-03-04T05:06:07Z","message":{"role":"user","content":"Build it."}}"#,
    );
    project.print(&["ingest", "old", "--campaign", "last autumn"]);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/rounds");
    browser.click("text=Imported");
    browser.sees(".rows:has-text('last autumn/107')");
    browser.audit("rounds-imported");
    browser.click(".rows a");
    browser.sees("h1:has-text('Round last autumn/107')");
    assert_eq!(
        [".tile.failed", ".tile.cascade", ".tile.passed", "[data-post]"]
            .map(|css| browser.count(css)),
        [1, 1, 2, 0]
    );
    assert_says(&browser.text(".title .meta"), &["stored "]);
    browser.audit("round-imported");
    assert_says(&browser.copy("#copy"), &["## Round last autumn/107"]);

    browser.click(".tile.failed");
    browser.sees("text=began 2025-03-04 05:06 UTC");
    browser.click("text=round last autumn/107");
    browser.click(".matrix >> text=gone");
    browser.sees("#rate tbody tr:has-text('tower'):has-text('1/1')");
}

#[test]
fn an_imported_set_has_its_score_its_cases_and_its_chart() {
    let project = campaign(FLEET, &[16, 16, 16, 16, 4]);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/rounds/autumn/5");
    assert_says(&browser.text("#scores .score"), &["laptop 20%", "baseline 80%", "regression"]);
    assert_eq!(browser.count(".matrix tbody tr"), 1);
    browser.click(".opener");
    assert_says(&browser.text("#cases h2"), &["Since round 4, 12 stopped passing and 0 began to"]);
    assert_says(&browser.text("#cases tbody tr"), &["5 failed", "passed before"]);
    browser.audit("round-imported-cases");
    browser.click("#cases h2 a");
    browser.sees("h1:has-text('Round autumn/4'):has-text('qualified')");

    browser.click("#cases >> text='17'");
    browser.sees("h1:has-text('sums[17]')");
    assert_eq!(browser.text("#rate tbody tr"), "laptop 0/1 0/1 0/1 0/1 0/1");
    browser.open("/scenarios/sums?campaign=autumn");
    assert_eq!(browser.text("#rate tbody tr"), "laptop 80% 80% 80% 80% 20% found at");
    assert_eq!(browser.count("#rate .band"), 4);
    browser.audit("scenario-imported");
    browser.click("#change-points a");
    browser.sees("h1:has-text('Round autumn/5')");
}

#[test]
fn the_rounds_of_a_campaign_are_compared_and_charted_among_themselves() {
    let project = project("hosts.laptop = {}\nscenarios = [{ name = 'unit', run = 'true' }]");
    let rows = "round,commit,host,scenario,outcome
        8,aaaaaaa,laptop,unit,pass
        9,bbbbbbb,laptop,unit,fail
        10,bbbbbbb,laptop,unit,fail
        11,ccccccc,laptop,unit,error
        12,ddddddd,laptop,unit,pass
        final,ddddddd,laptop,smoke,pass";
    project.write("past.csv", rows);
    project.print(&["ingest", "past.csv", "--campaign", "a&b"]);
    let server = project.serve();
    let browser = &mut server.browser();

    browser.open("/rounds/a%26b/10");
    let offered =
        "[...document.querySelectorAll('#compare option')].map((it) => it.text).join(';')";
    assert_eq!(browser.evaluate(offered), "Last good: round 8, aaaaaaa;Round 9, bbbbbbb");
    browser.click("#compare button");
    browser.sees("h1:has-text('Round a&b/10 against round 8')");
    assert_says(&browser.text(".differences li:last-child"), &["unit", "passed", "failed"]);
    browser.audit("differences-imported");
    browser.choose("#compare select", "9");
    browser.click("#compare button");
    browser.sees("text=Every cell ended alike");

    browser.open("/rounds/a%26b/10/differences");
    browser.click(".differences >> text=unit");
    browser.sees("#rate");
    assert_eq!(browser.text("#rate tbody tr"), "laptop 1/1 0/1 found at 0/1 error 1/1 ▲ mended");
    // A fall from before the page is not found again on it.
    browser.open("/scenarios/unit?campaign=a%26b&limit=3");
    assert_eq!(browser.text("#rate tbody tr"), "laptop 0/1 error 1/1 ▲ mended");
    browser.click("text=Older");
    browser.sees("text=Newest");
    assert_eq!(browser.text("#rate tbody tr"), "laptop 1/1 0/1 found at");

    browser.open("/rounds/a%26b/final");
    browser.click(".matrix >> text=smoke");
    browser.sees("text=No numbered round here has a result of it");
    for (path, cause) in [
        ("/rounds/a%26b/8/differences", "There is no round before a&b/8"),
        ("/rounds/a%26b/9/differences?with=7", "There is no round a&b/7"),
        ("/rounds/a%26b/9?set=unit", "Round a&b/9 has no task set unit"),
        ("/scenarios/unit?campaign=winter", "Nothing has been ingested as the campaign winter"),
    ] {
        assert_eq!(browser.open(path), 404, "{path}");
        assert_says(&browser.text("main"), &[cause]);
        assert_says(&browser.complaints(), &["404"]);
    }
}
