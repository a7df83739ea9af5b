//! Which cells a round has: selectors, suites, `--host` and `--scenario`.

use crate::harness::*;

const CONFIG: &str = "
    hosts.laptop = { local = true, labels.size = 'small' }
    hosts.tower = { local = true, labels.size = 'large' }
    suites.site.scenarios = ['site_*']
    scenarios = [
        { name = 'site_create', run = 'true' },
        { name = 'site_edit', run = 'true', continues = 'site_create' },
        { name = 'train', run = 'false', hosts = { size = 'large' } },
    ]
";

#[test]
fn a_scenario_is_skipped_where_its_selector_does_not_match() {
    let round = project(CONFIG).round(&[]);

    round.assert(
        FAILED,
        "site_create@laptop passed, site_create@tower passed,
         site_edit@laptop passed,   site_edit@tower passed,
         train@laptop skipped,      train@tower failed",
    );
    round.assert_reason("train@laptop", "laptop is not among this scenario's hosts");
}

#[test]
fn a_suite_is_a_whole_round_of_its_scenarios() {
    let round = project(CONFIG).round(&["--suite", "site"]);

    round.assert(
        QUALIFIED,
        "site_create@laptop passed, site_create@tower passed,
         site_edit@laptop passed,   site_edit@tower passed",
    );
    assert_eq!(round.document["partial"], false);
}

#[test]
fn a_narrowed_round_has_its_own_verdict_but_never_speaks_for_its_commit() {
    let project = project(CONFIG);
    let of_commit = ["report", "--commit", "HEAD"];

    let by_host = project.round(&["--host", "laptop"]);
    by_host.assert(QUALIFIED, "site_create@laptop passed, site_edit@laptop passed");
    assert_refused(&mut project.muster(&of_commit), BAD_INPUT, &["has no whole round"]);

    let whole = project.round(&[]);
    let by_scenario = project.round(&["--scenario", "site_edit"]);
    by_scenario.assert(
        QUALIFIED,
        "site_create@laptop passed, site_create@tower passed,
         site_edit@laptop passed,   site_edit@tower passed",
    );

    assert_eq!(by_host.document["partial"], true);
    assert_eq!(by_scenario.document["partial"], true);
    assert_eq!(project.report(&["--commit", "HEAD"]).document, whole.document);
    assert_eq!(project.report(&[]).document, by_scenario.document);
}

#[test]
fn a_pattern_means_the_scenarios_that_the_suite_and_the_hosts_leave() {
    let project = project(CONFIG);

    let round =
        project.round(&["--scenario", "*i*", "--scenario", "site_e?it", "--host", "laptop"]);

    round.assert(QUALIFIED, "site_create@laptop passed, site_edit@laptop passed");
    let mut none = project.muster(&["round", "--scenario", "tr*", "--suite", "site"]);
    assert_refused(&mut none, BAD_INPUT, &["`tr*` matches no scenario"]);
    let bisect = |pattern| project.muster(&["bisect", pattern, "--good", "HEAD~", "--bad", "HEAD"]);
    assert_refused(&mut bisect("site_*"), BAD_INPUT, &["follows one scenario", "site_edit"]);
    assert_eq!(document(&mut bisect("*create"), QUALIFIED)["scenario"], "site_create");
}
