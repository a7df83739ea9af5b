//! TAP's directives, subtests and plans.

use super::*;

pub(super) const SAMPLE: &str = r"TAP version 14
# Subtest: shop
    # Subtest: cart
        ok 1 - opens the café \# 2 # time=250ms
        not ok 2 - adds
          ---
          duration_ms: 1500
          error: |-
            one is

            not two
          stack: |-
            ok 3 - part of the stack
            ...
          ...
        1..2
    not ok 1 - cart
    ok 2 - ships # SKIP no van
    1..2
not ok 1 - shop
a test's own output
ok 2
1..2
";

#[test]
fn a_point_that_closes_a_subtest_is_a_suite_and_no_case() {
    assert_eq!(
        cases(SAMPLE),
        [
            "shop > cart/opens the café # 2: passed",
            "shop > cart/adds: failed: one is not two",
            "shop/ships: skipped: no van",
            "/test 2: passed",
        ]
    );
    let report = read(SAMPLE.as_bytes()).unwrap();
    let seconds: Vec<_> = report.cases.iter().map(|case| case.seconds).collect();
    assert_eq!((report.format.as_str(), seconds), ("tap", vec![Some(0.25), Some(1.5), None, None]));
}

#[test]
fn subtests_need_no_announcement() {
    let report = "        ok 1 - c\n        1..1\n    ok 1 - b\n    1..1\nok 1 - a\n1..1";
    assert_eq!(cases(report), ["a > b/c: passed"]);
}

#[test]
fn only_a_todo_excuses_a_failure() {
    for (point, expected) in [
        ("not ok 1 - a # TODO later", "/a: skipped: later"),
        ("ok 1 - a # todo", "/a: skipped"),
        ("ok 1 a # Skipped: no van", "/a: skipped: no van"),
        ("not ok 1 - a # SKIP", "/a: failed"),
        (r"not ok 1 - a \# TODO", "/a # TODO: failed"),
        ("not ok 1 - a #todos", "/a #todos: failed"),
        ("\x1b[31mnot ok\x1b[0m 1 – a\n# got 2", "/a: failed: got 2"),
        ("    not ok 1 - b\n    1..1\nnot ok 1 - a # TODO", "a/b: skipped"),
        ("    not ok 1 - b\n    1..1\nok 1 - a", "a/b: failed"),
    ] {
        assert_eq!(cases(format!("1..1\n{point}")), [expected]);
    }
}

#[test]
fn a_suite_is_a_case_when_it_fails_by_itself_or_is_skipped_whole() {
    let report = "    ok 1 - b\n    1..1\nnot ok 1 - a\n  ---\n  error: 'hook failed'\n  ...\n\
                  ok 2 - empty\n  ---\n  type: 'suite'\n  ...\n    1..0\nok 3 - c # SKIP\n1..3";
    assert_eq!(cases(report), ["a/b: passed", "/a: failed: hook failed", "/c: skipped"]);
}

#[test]
fn an_unfinished_run_gains_a_failed_case() {
    for (report, reason) in [
        ("1..3\nok 1", "1 test reported, but 3 planned"),
        ("1..1\nok 1\nok 2", "2 tests reported, but 1 planned"),
        ("1..2\nok 1\nok 1", "a planned test is missing, and another has its place"),
        ("ok 1\nok 2", "the report stops after 2 tests, with no plan such as 1..N"),
        ("1..1\nok 1\n    Bail out! no disk", "the run bailed out: no disk"),
        ("Bail out!", "the run bailed out"),
        ("1..1\n    1..2\n    ok 1\nok 1", "in a subtest, 1 test reported, but 2 planned"),
        ("1..1\nok 1\n    ok 1", "the report stops inside a subtest"),
        ("1..1\nok 1\n# Subtest: more", "the report stops inside the test more"),
    ] {
        assert_eq!(*cases(report).last().unwrap(), format!("/(unfinished): failed: {reason}"));
    }
}

#[test]
fn an_unfinished_run_that_has_a_failure_says_so_there() {
    assert_eq!(
        cases("1..90\nnot ok 1 - connects\n# refused\nBail out! no database"),
        ["/connects: failed: the run bailed out: no database; refused"]
    );
}

#[test]
fn a_yaml_block_that_is_never_closed_swallows_nothing() {
    assert_eq!(cases("1..2\nok 1 a\n  ---\n  at: 1\nnot ok 2 b"), ["/a: passed", "/b: failed"]);
}

#[test]
fn joined_streams_add_up() {
    assert_eq!(cases("1..1\nok 1 a\nTAP version 13\nok 1 b\n1..1"), ["/a: passed", "/b: passed"]);
}

#[test]
fn tap_is_recognised_without_its_version_line_or_below_a_banner() {
    for report in [
        "1..2\nok 1",
        "# shop\nok - a\n1..1",
        "ok 1\nnot ok 2",
        "\n> shop test\n\nTAP version 13\n",
    ] {
        assert!(sniff(report.as_bytes()), "{report}");
    }
}
