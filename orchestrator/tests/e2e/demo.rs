//! The bundled six-host fleet.

use serde_json::json;

use crate::harness::*;

#[test]
fn the_demo_finds_one_regression_on_the_small_hosts() {
    let project = Project::new();
    let mut demo = Process::start(&mut project.muster(&["demo", "--no-serve"]));

    assert_eq!(demo.wait(), Some(0));
    assert_says(&demo.stderr(), &["Only the agent's behaviour is scripted"]);
    assert_says(
        &String::from_utf8(demo.stdout()).unwrap(),
        &[
            "QUALIFIED: 18 passed\n",
            "                     laptop        strixy        mac-mini      tower1    tower2    tower3\n\
             website_create       ✗ failed 0/3  ✗ failed 0/3  ✗ failed 0/3  ✓ passed  ✓ passed  ✓ passed\n\
             website_edit         ↳ blocked     ↳ blocked     ↳ blocked     ✓ passed  ✓ passed  ✓ passed\n\
             conversation_reload  ↳ blocked     ↳ blocked     ↳ blocked     ✓ passed  ✓ passed  ✓ passed\n",
            "FAILED: 9 passed, 3 root failures, 6 cascades, 1 finding\n",
        ],
    );

    let round = project.report(&[]);
    assert_eq!(
        round.findings(),
        ["regression of website_create on laptop+mac-mini+strixy, \
          taking website_edit+conversation_reload"]
    );
    assert_eq!(round.document["findings"][0]["split"], json!({ "size": "small" }));
}
