//! No retry, skip or error makes a result look better than it was.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_failure_shows_whether_its_test_is_then_skipped_or_passes() {
    let scenario = |name, retry| {
        format!(
            r##"[[scenarios]]
            name = '{name}'
            noisy = true
            report = '{name}.tap'
            run = """
                [ {{{{ attempt }}}} = 1 ] && result='not ok 1' || result='{retry}'
                printf '1..1\n%s\n' "$result" >{name}.tap"""
            "##
        )
    };
    let scenarios = scenario("skips", "ok 1 # SKIP") + &scenario("passes", "ok 1");
    let project = project(&format!("hosts.here.local = true\n{scenarios}"));

    let round = project.round(&[]);

    round.assert(FAILED, "skips@here failed, passes@here passed");
    assert_eq!(round.attempts("passes@here"), ["failed", "passed"]);
    assert_eq!(round.findings(), ["failing of skips on here", "flaky of passes on here"]);
}

/// A scenario that passes, fails or makes its host sick for a moment, by one letter for each run.
fn playing(letters: &str) -> Project {
    project(&format!(
        "hosts.here = {{ local = true, health = '! rm $TMPDIR/sick' }}
        verdict.max_reruns = 0
        [[scenarios]]
        name = 'unit'
        noisy = true
        run = \"\"\"
            case $(echo {letters} | cut -c {{{{ attempt }}}}) in
                p) true ;;
                f) false ;;
                *) touch $TMPDIR/sick; false ;;
            esac\"\"\""
    ))
}

#[test]
fn errors_stay_out_of_a_pass_rate_and_are_counted_beside_it() {
    let project = playing("pfefpfef");

    let round = project.round(&["--repeat", "8"]);

    let rate = &round.cell("unit@here")["rate"];
    assert_eq!(json!([rate["passes"], rate["runs"]]), json!([2, 6]));
    assert_says(&project.print(&["report"]), &["unit on here: 2 passed, 4 failed, 2 errors"]);
}

#[test]
fn a_round_of_nothing_but_errors_is_not_green() {
    playing("e").round(&["--repeat", "3"]).assert(INCONCLUSIVE, "unit@here error");
}
