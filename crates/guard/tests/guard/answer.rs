//! What follows a stop.

use muster_guard::{AnswerKind, Outcome, Round};
use serde_json::json;

use crate::bench::Bench;

const REPORT: &str = "The page is saved in the tide folder, with its chart and all three of the \
    harbour tables in place. The button that shows the night tides could not be checked, because \
    every inspection of it failed to find the control.";

fn stopped(policy: &str) -> Bench {
    let mut bench = Bench::new(policy, "");
    bench.play("xxxx").unwrap();
    bench
}

fn kind(text: &str, with_calls: bool) -> AnswerKind {
    stopped("").guard.answer(text, with_calls, &[]).unwrap().kind
}

#[test]
fn a_turn_that_has_not_stopped_needs_no_answer() {
    assert_eq!(Bench::new("", "").guard.answer(REPORT, false, &[]), None);
}

#[test]
fn a_stop_leaves_the_model_one_round_without_tools() {
    let mut bench = stopped("");
    let Round::Answer { instruction } = bench.guard.begin_round() else { panic!("no answer") };
    assert!(!bench.mark('.').unwrap_err().contains(instruction));
    assert_eq!(bench.guard.begin_round(), Round::Over);
    assert_eq!(bench.guard.answer(REPORT, false, &[]).unwrap().text, REPORT);
}

#[test]
fn eight_parallel_calls_share_the_instruction() {
    let mut bench = stopped("");
    let refusals = [(); 9].map(|()| bench.mark('w').unwrap_err());
    let Round::Answer { instruction } = bench.guard.begin_round() else { panic!("no answer") };

    assert!(refusals.iter().all(|refusal| refusal.starts_with("Not written.")));
    assert!(refusals[..8].iter().all(|refusal| refusal.ends_with(instruction)));
    assert!(!refusals[8].ends_with(instruction));
}

#[test]
fn a_policy_can_withhold_the_answer_round() {
    for policy in ["answer.enabled = false", "answer.never_after = ['read']"] {
        let mut guard = stopped(policy).guard;
        assert_eq!(guard.begin_round(), Round::Over);
        assert_eq!(guard.answer(REPORT, false, &[]), guard.notice());
    }
    assert_ne!(stopped("answer.never_after = ['exec']").guard.begin_round(), Round::Over);
}

#[test]
fn an_answer_has_twenty_letters_and_at_most_twenty_thousand_characters() {
    for (length, expected) in [
        (19, AnswerKind::Notice),
        (20, AnswerKind::Answered),
        (20_000, AnswerKind::Answered),
        (20_001, AnswerKind::Notice),
    ] {
        assert_eq!(kind(&"é".repeat(length), false), expected, "{length}");
    }
}

#[test]
fn what_is_no_answer_gives_way_to_the_notice() {
    let notice = stopped("").guard.notice().unwrap().text;
    let refusal = stopped("").mark('.').unwrap_err();
    for text in [
        "NO_REPLY",
        "Nothing more needs to be said here. NO_REPLY",
        "<tool_call>\n{\"name\": \"write\", \"arguments\": {\"path\": \"a\"}}\n</tool_call>",
        "```json\n{\"name\": \"inspect\", \"arguments\": {\"steps\": []}}\n```",
        "Here goes the next try <function=write><parameter=path>a</parameter>",
        "Let me try that again with a different selector.",
        "Sorry! I'll fix the button and publish the page again.",
        &notice,
        &refusal,
    ] {
        assert_eq!(kind(text, false), AnswerKind::Notice, "{text}");
    }
}

#[test]
fn a_short_report_is_an_answer_even_with_an_offer_in_it() {
    for text in [
        "The page is saved, but its button is broken. I'll mend it if you ask.",
        "Let me know if the saved page is what you wanted.",
    ] {
        assert_eq!(kind(text, false), AnswerKind::Answered, "{text}");
    }
}

#[test]
fn enough_text_beside_tool_calls_survives_without_its_narration() {
    let text = format!("{REPORT} Now let me inspect it once more.");
    let answer = stopped("").guard.answer(&text, true, &[]).unwrap();
    assert_eq!((answer.kind, answer.text.as_str()), (AnswerKind::Partial, REPORT));

    assert_eq!(kind(&REPORT.replace(". ", ", "), true), AnswerKind::Notice);
    assert_eq!(kind(&REPORT[..180], true), AnswerKind::Notice);
}

#[test]
fn a_restricted_answer_links_only_to_what_was_published() {
    let published = ["http://site-1.localhost:9437/site-1/".to_owned()];
    let accepts = |policy, link| {
        let answer = stopped(policy).guard.answer(&format!("{REPORT} {link}."), false, &published);
        answer.unwrap().kind == AnswerKind::Answered
    };
    let restricted = "answer.verified_links = true";
    assert!(accepts(restricted, "[Open it](http://site-1.localhost:9437/site-1/)"));
    assert!(accepts(restricted, "https://example.org/tides"));
    assert!(!accepts(restricted, "http://site-1.localhost:9437/site-12/"));
    assert!(!accepts(restricted, "http://127.0.0.1:8000"));
    assert!(accepts("", "http://127.0.0.1:8000"));
}

#[test]
fn the_notice_lists_up_to_eight_pages_that_were_read() {
    let mut bench = Bench::new("", "");
    let page = |number| json!({"url": format!("https://example.org/{number}")});
    bench.force("web_fetch", page(0), Outcome::FAILED).unwrap();
    for number in [1, 1, 2, 3, 4, 5, 6, 7, 8, 9] {
        bench.force("web_fetch", page(number), Outcome::Succeeded).unwrap();
    }
    bench.play("xxxx");

    let notice = bench.guard.notice().unwrap().text;
    let listed: String =
        notice.lines().filter_map(|line| line.strip_prefix("- https://example.org/")).collect();
    assert_eq!(listed, "12345678");
}
