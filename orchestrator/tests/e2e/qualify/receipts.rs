//! `--sanitize`.

use serde_json::json;

use crate::harness::*;

const FLEET: &str = r#"
    hosts.annas-laptop = { local = true, labels = { os = 'wsl', gpu = 'rtx4060', owner = 'anna' } }
    hosts.attic = { local = true, labels = { os = 'linux', size = 'large' }, health = 'echo 10.0.0.7; false', max_wait = '1s' }
    hosts.cellar.labels.os = 'macos'
    suites.pull.scenarios = ['unit', 'site']

    [[scenarios]]
    name = 'unit'
    hosts = ['annas-laptop', 'attic']
    report = 'unit.tap'
    run = '''
        [ -e bad ] && result='not ok' || result=ok
        printf '1..1\n%s - reads /home/anna/notes on annas-laptop\n' "$result" >unit.tap
        printf '  ---\n  message: anna cannot reach 192.168.1.20 from %s\n  ...\n' $PWD >>unit.tap'''

    [[scenarios]]
    name = 'site'
    hosts = ['annas-laptop']
    run = 'true'
    needs = ['unit']

    [[scenarios]]
    name = 'nightly'
    run = 'true'
"#;

#[test]
fn a_receipt_names_hardware_and_what_did_not_run_and_nothing_private_in_any_format() {
    let project = project(FLEET);
    project.change("anna/fix", &[("bad", "")]);

    let receipt = project.qualify(&["anna/fix", "--suite", "pull", "--sanitize"]);

    receipt.assert(FAILED, "unit@wsl rtx4060 failed, unit@linux large error, site@wsl rtx4060 blocked<unit, site@linux large skipped");
    let not_run =
        |scenario, hosts, reason| json!({"scenario": scenario, "hosts": hosts, "reason": reason});
    let expected = [
        not_run(Some("unit"), &["linux large"][..], "the host gave no result"),
        not_run(Some("site"), &["wsl rtx4060"], "blocked by what it depends on"),
        not_run(Some("site"), &["linux large"], "does not apply there"),
        not_run(Some("nightly"), &[], "not part of this round"),
        not_run(None, &["macos"], "not part of this round"),
    ];
    assert_eq!(receipt.document["not_run"], json!(expected));

    let whole = project.print(&["report", "--json"]);
    assert_says(&whole, &["anna/fix", "attic", "192.168.1.20", "/home/anna", "/tmp/"]);
    for format in ["text", "json", "markdown", "junit"] {
        let printed = project.print(&["report", "--sanitize", "--format", format]);
        for private in ["anna", "attic", "cellar", "192.168", "10.0.0", "/home", "/tmp"] {
            assert!(!printed.contains(private), "{private} is in:\n{printed}");
        }
    }
    let junit = project.print(&["report", "--sanitize", "--format", "junit"]);
    assert_says(&junit, &["nightly on any host", "anything on macos"]);
    let markdown = project.print(&["report", "--sanitize", "--format", "markdown"]);
    assert_says(&markdown, &["newly failing: reads … on …", "### Not run", "nightly on any host"]);
}
