//! JUnit's dialects and its damage.

use super::*;

pub(super) const SAMPLE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="all" tests="99" failures="0">
  <testsuite name="shop">
    <testcase classname="shop" name="opens the café" time="1,234.5"/>
    <testsuite name="cart">
      <testcase classname="Sums" name="adds" time="0,25">
        <failure>
          1 &lt; 2 <![CDATA[& <more>]]>
        </failure>
        <system-out>noise</system-out>
      </testcase>
    </testsuite>
    <testcase name="ships" time="NaN"><skipped message="no van"/></testcase>
  </testsuite>
  <testcase classname="test" name="says &amp;quot;hi&amp;quot;"/>
</testsuites>
"#;

fn suite(inside: &str) -> Vec<String> {
    cases(format!("<testsuite>{inside}</testsuite>"))
}

#[test]
fn cases_carry_their_path_message_and_time() {
    assert_eq!(
        cases(SAMPLE),
        [
            "shop/opens the café: passed",
            "shop > cart > Sums/adds: failed: 1 < 2 & <more>",
            "shop/ships: skipped: no van",
            "/says \"hi\": passed",
        ]
    );
    let report = read(SAMPLE.as_bytes()).unwrap();
    let seconds: Vec<_> = report.cases.iter().map(|case| case.seconds).collect();
    assert_eq!(
        (report.format.as_str(), seconds),
        ("junit", vec![Some(1234.5), Some(0.25), None, None])
    );
}

#[test]
fn a_case_with_several_results_has_one_outcome() {
    for (results, expected) in [
        ("<skipped/><failure message='one'/><error message='two'/>", "failed: one"),
        ("<error message='two'/><skipped message='no'/>", "failed: two"),
        ("<skipped type='todo' message='true'/><failure message='one'/>", "skipped"),
        (
            "<flakyFailure><stackTrace>one</stackTrace></flakyFailure>",
            "passed: passed on a retry, after: one",
        ),
        ("<flakyError message='one'/><failure message='two'/>", "failed: two"),
        ("<rerunFailure message='two'/><failure message='one'/>", "failed: one"),
        ("<rerunError message='two'/>", "failed: two"),
        ("<system-out><failure/></system-out>", "passed"),
    ] {
        let case = format!("<testcase name='a'>{results}</testcase>");
        assert_eq!(suite(&case), [format!("/a: {expected}")], "{results}");
    }
}

#[test]
fn a_status_attribute_counts_where_no_element_speaks() {
    assert_eq!(
        suite(
            "<testcase name='a' status='disabled'/><testcase name='b' result='FAILED'/><testcase name='c' status='run'/>"
        ),
        ["/a: skipped", "/b: failed", "/c: passed"]
    );
}

#[test]
fn a_repeat_that_passes_does_not_erase_the_failure() {
    assert_eq!(
        suite("<testcase name='a'><failure/></testcase><testcase name='a'/>"),
        ["/a: failed", "/a (2): passed"]
    );
}

#[test]
fn an_error_outside_any_case_is_a_failed_case() {
    assert_eq!(
        suite("<testcase name='a'/><error message='no database'/>"),
        ["/a: passed", "/(suite): failed: no database"]
    );
}

#[test]
fn totals_that_count_an_unseen_failure_deny_the_pass() {
    for report in [
        "<testsuites><testsuite errors='1'/><testsuite><testcase name='a'/></testsuite></testsuites>",
        "<testsuites><testcase name='a'/><!-- fail 1 --></testsuites>",
    ] {
        let cases = cases(report);
        assert_eq!(cases[0], "/a: passed");
        assert!(cases[1].starts_with("/(unfinished): failed: the report's totals"), "{report}");
    }
    assert!(is_green(b"<testsuite failures='1'><testcase><flakyFailure/></testcase></testsuite>"));
    assert!(is_green(b"<testsuites tests='9'><testcase/><!-- fail 0 --></testsuites>"));
}

#[test]
fn control_characters_and_stray_bytes_lose_nothing() {
    let report = b"<testsuite><testcase name='a\0b&#0;'><failure>\x1b[31m\x1b[KR&D\x1b[0m&#27;\xe9\
                   </failure><system-out>\0\x08\xff</system-out></testcase></testsuite>";
    assert_eq!(cases(report), ["/a b&#0;: failed: R&D é"]);
}

#[test]
fn a_block_of_zeros_may_hide_a_failure() {
    let zeros = "\0".repeat(512);
    for inside in [
        "<testcase/>\0<testcase/>".to_owned(),
        format!("<testcase><system-out>{zeros}</system-out></testcase>"),
        format!("<testcase name='{zeros}'/>"),
    ] {
        assert!(suite(&inside).last().unwrap().ends_with("overwritten with zeros"));
    }
}

#[test]
fn entities_that_a_report_defines_stay_as_written() {
    let report = "<!DOCTYPE testsuite [<!ENTITY a 'many'><!ENTITY b '&a;&a;'>]>\
                  <testsuite><testcase name='&b;'><failure>&a;</failure></testcase></testsuite>";
    assert!(sniff(report.as_bytes()));
    assert_eq!(cases(report), ["/&b;: failed: &a;"]);
}

#[test]
fn a_declared_encoding_is_obeyed_unless_the_bytes_belie_it() {
    let report = |label| {
        format!(
            "<?xml version='1.0' encoding='{label}'?><testsuite><testcase name='тест'/></testsuite>"
        )
    };
    assert_eq!(
        cases(encoding_rs::WINDOWS_1251.encode(&report("windows-1251")).0),
        ["/тест: passed"]
    );
    assert_eq!(cases(report("UTF-16")), ["/тест: passed"]);
    assert_eq!(cases(report("ISO-8859-1")), ["/тест: passed"]);
}

#[test]
fn a_corrupt_report_is_recognised_and_refused_with_its_line() {
    for (report, expected) in [
        ("<testsuite>\n<testcase/>\n", 3),
        ("<testsuite>\r\n\r\n<testcase name='a", 3),
        ("<testsuite>\n<testcase>\n</testsuite>", 3),
        ("<testsuite>\n<testcase name='a/><failure b='/></testsuite>", 2),
        ("<testsuite>\n<testcase name=a/></testsuite>", 2),
        ("<testsuite><testcase/></testsuite>\n\nKilled", 3),
        ("me='a'/>\n<testcase/></testsuite>", 1),
        ("<?xml version='1.0'?><testsuites", 1),
    ] {
        assert!(sniff(report.as_bytes()), "{report}");
        let error = read(report.as_bytes()).unwrap_err();
        assert!(
            matches!(error, Error::InvalidXml { line, .. } if line == expected),
            "{report}: {error}"
        );
    }
    assert!(matches!(read(&b"<project/>"[..]), Err(Error::NotJunit { root }) if root == "project"));
}
