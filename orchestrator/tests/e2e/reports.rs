//! Whatever a command prints stays text in every rendering of its round.

use pulldown_cmark::{Event, Options, Parser, Tag};
use quick_junit::TestCaseStatus;

use crate::harness::*;

const MARKUP: &str = "<script>a()</script> [b](c) *d* | ]]> &amp; @e";
const OUTPUT: &[u8] = b"\x1b]0;title\x07\x1b[2J\0\xff\r";

/// A round in which [`MARKUP`] is the commit's subject, a host's label and the cause of a failure.
fn hostile_round() -> (Project, Round) {
    let project = project(
        &r#"hosts.here = { local = true, labels.note = 'MARKUP' }
        scenarios = [
            { name = 'fine', run = 'true' },
            { name = 'markup', run = 'echo {{ host.labels.note }}', checks = [{ kind = 'reply', contains = 'x' }] },
            { name = 'after', run = 'true', continues = 'markup' },
            { name = 'bytes', run = 'printf "\033]0;title\007\033[2J\000\377\r"; false' },
            { name = 'tail', run = 'echo {{ host.labels.note }}; false' },
        ]"#
        .replace("MARKUP", MARKUP),
    );
    project.git(&["commit", "--allow-empty", "--message", &format!("\x1b[2J{MARKUP}")]);
    let round = project.round(&[]);
    round.assert(
        FAILED,
        "fine@here passed, markup@here failed, after@here blocked<markup, bytes@here failed,
         tail@here failed",
    );
    (project, round)
}

#[track_caller]
fn assert_no_controls(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
}

#[test]
fn evidence_is_exact_but_a_terminal_gets_nothing_to_obey() {
    let (project, round) = hostile_round();

    assert_eq!(project.evidence(&round.attempt("bytes@here")["output"]), OUTPUT);
    let report = project.print(&["report"]);
    assert_says(&report, &[MARKUP]);
    assert_no_controls(&report);
    assert_no_controls(&round.stderr);
}

#[test]
fn markdown_has_no_markup_but_its_own() {
    let markdown = hostile_round().0.print(&["report", "--format", "markdown"]);

    let mut text = String::new();
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(piece) => text += &piece,
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::Start(Tag::Link { .. } | Tag::Emphasis) => panic!("{event:?} in {markdown}"),
            _ => {}
        }
    }
    assert!(!text.contains("@e"), "{text}");
    assert_says(&text.replace('\u{200b}', ""), &[MARKUP, "blocked after markup"]);
    assert_no_controls(&markdown);
}

#[test]
fn junit_is_well_formed_and_has_a_case_for_each_cell() {
    let xml = hostile_round().0.print(&["report", "--format", "junit"]);

    let report = quick_junit::Report::deserialize_from_str(&xml).unwrap();
    assert_eq!((report.tests, report.failures, report.errors), (5, 3, 0));
    let case = report.test_suites[0].test_cases.iter().find(|case| &*case.name == "markup");
    let TestCaseStatus::NonSuccess { message: Some(message), .. } = &case.unwrap().status else {
        panic!("{xml}");
    };
    assert_says(message, &[MARKUP]);
    assert_no_controls(&xml);
}

#[test]
fn pages_and_evidence_give_a_browser_nothing_to_run() {
    let (project, round) = hostile_round();
    let server = project.serve();

    for path in ["/", "/rounds/1"] {
        let page = server.get(path);
        assert!(!page.text().contains("<script>"), "{}", page.text());
        assert_says(page.text(), &["&#60;script&#62;a()"]);
        assert_says(
            page.headers["content-security-policy"].to_str().unwrap(),
            &["default-src 'none'"],
        );
    }
    let output = word(&round.attempt("markup@here")["output"]);
    let evidence = server.get(&format!("/api/v1/evidence/{output}"));
    assert_eq!(evidence.text().trim_end(), MARKUP);
    assert_eq!(evidence.headers["content-type"], "text/plain; charset=utf-8");
    assert_eq!(evidence.headers["x-content-type-options"], "nosniff");
}

#[test]
fn a_finding_in_text_shows_a_shared_output_once_and_each_hosts_evidence() {
    let project = project(
        "hosts = { mini.local = true, tower.local = true }
        scenarios = [{ name = 'unit', run = 'echo no disk; false' }]",
    );
    let round = project.round(&[]);
    let output = &word(&round.attempt("unit@mini")["output"])[..10];
    let signature = word(&round.document["findings"][0]["signatures"][0]);

    // The first host to settle it spares the other some reruns.
    let runs = round.attempts("unit@mini").len() + round.attempts("unit@tower").len();

    let expected = [
        "failing: unit fails on mini and tower".to_owned(),
        format!("  passed     0 of {runs} runs"),
        "  baseline   none".to_owned(),
        "  reason     the command exited with status 1".to_owned(),
        "  mini       │ no disk".to_owned(),
        format!("             evidence: output {output}"),
        format!("  tower      evidence: output {output}"),
        format!("  signature  {signature} (run), first seen in round 1"),
    ];
    assert_says(&project.print(&["report"]), &[&expected.join("\n")]);
}
