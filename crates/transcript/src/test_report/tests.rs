//! What holds for reports of both formats.

mod junit;
mod tap;

use std::collections::HashSet;

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{
    MAX_EXCERPT_CHARS,
    encoding::tests::{mutated, resaved},
};

/// Each case as `suite/name: outcome: message`.
fn cases(report: impl AsRef<[u8]>) -> Vec<String> {
    let describe = |case: Case| {
        let message = case.message.map(|message| format!(": {message}")).unwrap_or_default();
        format!("{}/{}: {}{message}", case.suite, case.name, case.outcome)
    };
    read(report.as_ref()).unwrap().cases.into_iter().map(describe).collect()
}

fn is_green(report: &[u8]) -> bool {
    read(report).is_ok_and(|report| report.totals().failed == 0)
}

#[test]
fn totals_are_counted_from_the_cases_and_add_up() {
    let mut totals = read(junit::SAMPLE.as_bytes()).unwrap().totals();
    assert_eq!(totals, Totals { total: 4, passed: 2, failed: 1, skipped: 1 });
    totals += read(tap::SAMPLE.as_bytes()).unwrap().totals();
    assert_eq!(totals, Totals { total: 8, passed: 4, failed: 2, skipped: 2 });
}

#[test]
fn a_report_that_is_saved_again_reads_the_same() {
    for sample in [junit::SAMPLE, tap::SAMPLE] {
        for (form, bytes) in resaved(sample) {
            assert!(sniff(&bytes), "{form}");
            assert_eq!(read(&bytes[..]).unwrap(), read(sample.as_bytes()).unwrap(), "{form}");
        }
    }
}

#[test]
fn a_passing_report_cut_before_its_last_test_ends_is_never_green() {
    let reports = [
        "<testsuites><testsuite><testcase name='a'/></testsuite><testcase name='b'/></testsuites>",
        "TAP version 14\n# Subtest: a\n    ok 1\n    1..1\nok 1 - a\nok 2\n1..2",
        "1..2\nok 1\n    1..1\n    ok 1\nok",
    ];
    for report in reports.map(str::as_bytes) {
        assert!(is_green(report));
        for end in 0..report.len() {
            assert!(!is_green(&report[..end]), "{}", report[..end].escape_ascii());
        }
    }
}

#[test]
fn a_report_without_tests_is_refused() {
    for report in ["", " \n", "<testsuite tests='6' failures='1'/>", "1..0 # SKIP no GPU\n"] {
        assert!(matches!(read(report.as_bytes()), Err(Error::NoTests)), "{report}");
    }
    assert!(matches!(read(&b"All 12 tests passed\n"[..]), Err(Error::UnknownFormat)));
}

#[test]
fn other_files_are_not_taken_for_reports() {
    let log = format!("{}TAP version 13\nok 1\n1..1\n", "compiling\n".repeat(20));
    for text in [
        "",
        "<?xml version='1.0'?><!-- <testsuite> --><coverage><testsuite/></coverage>",
        "<!DOCTYPE html><html></html>",
        "wrote <testsuite> to disk\n",
        "{\"text\":\"<testsuite name=a>\"}\n",
        "ok\n",
        "ok  \texample/cart\t0.01s\nok  \texample/shop\t0.20s\n",
        "starting\nok 200 from the server\n",
        "starting\nok 1 gateway up\nok 2 model up\ndone\n",
        "ok 1 gateway up\nok 2 model up\ndone\n",
        &log,
    ] {
        assert!(!sniff(text.as_bytes()), "{text}");
    }
}

#[test]
fn repeated_and_overlong_names_stay_distinct() {
    let long = "x".repeat(MAX_EXCERPT_CHARS);
    let names = |report: String| -> Vec<String> {
        read(report.as_bytes()).unwrap().cases.into_iter().map(|case| case.name).collect()
    };
    assert_eq!(names("1..4\nok a\nok a\nok a (2)\nok a".into()), ["a", "a (3)", "a (2)", "a (4)"]);

    let both = names(format!("1..2\nok {long}1\nok {long}2"));
    assert_ne!(both[0], both[1]);
    assert_eq!(both[1].chars().count(), MAX_EXCERPT_CHARS);
    assert_eq!(names(format!("1..1\nok {long}2")), both[1..]);
}

#[test]
fn each_limit_is_named() {
    let refusal = |report: &mut dyn Read| read(report).unwrap_err().to_string();
    let deep_xml = "<testsuite>".repeat(MAX_DEPTH + 1);
    let deep_tap: String = (1..MAX_DEPTH + 2).map(|n| " ".repeat(n) + "1..1\n").collect();
    let many = format!("<testsuite>{}", "<error/>".repeat(MAX_CASES + 1));
    assert!(refusal(&mut deep_xml.as_bytes()).contains("limit of 64 levels"));
    assert!(refusal(&mut deep_tap.as_bytes()).contains("limit of 64 levels"));
    assert!(refusal(&mut many.as_bytes()).contains("limit of 200000 tests"));
    assert!(refusal(&mut b"<testsuite><![CDATA[".chain(io::repeat(b'x'))).contains("of 64 MiB"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_mutated_report_is_refused_or_has_distinct_printable_cases(
        bytes in prop_oneof![mutated(junit::SAMPLE), mutated(tap::SAMPLE)],
    ) {
        sniff(&bytes);
        let mut seen = HashSet::new();
        for case in read(&bytes[..]).map(|report| report.cases).unwrap_or_default() {
            for text in [&case.suite, &case.name].into_iter().chain(&case.message) {
                prop_assert!(text.chars().count() <= MAX_EXCERPT_CHARS);
                prop_assert!(!text.contains(char::is_control));
            }
            prop_assert!(seen.insert((case.suite, case.name)));
        }
    }
}

#[test]
fn a_name_outlasts_a_stale_declaration_and_bytes_that_only_look_like_utf8() {
    let marked = "\u{feff}<?xml version='1.0' encoding='windows-1251'?>\
                  <testsuite><testcase name='тест'/></testsuite>";
    assert_eq!(read(marked.as_bytes()).unwrap().cases[0].name, "тест");
    assert_eq!(read(&b"1..1\nok 1 - \x84Gru\xdf\x93"[..]).unwrap().cases[0].name, "„Gruß“");
}
