//! The numbers that commands leave in the file that `MUSTER_MEASURES` names.

use muster_protocol::{
    evidence::{Ending, Evidence},
    job::Deploy,
};

use crate::support::{PATIENCE, Rig, error, eventually, failure, is_empty, run};

fn write(content: &str) -> String {
    format!("printf '{content}' >\"$MUSTER_MEASURES\"")
}

fn measures(evidence: &Evidence) -> Vec<(&str, f64)> {
    evidence.measures.iter().map(|(name, value)| (name.as_str(), *value)).collect()
}

#[tokio::test]
async fn a_deployment_an_action_and_its_checks_each_leave_measures() {
    let rig = Rig::start().await;
    let mut step = run(&write(r#"{"rows": 12, "loss": 0.5}"#));
    let check = format!("test ! -e \"$MUSTER_MEASURES\" && {}", write(r#"{"loss": -2e-1}"#));
    step.collect.commands = vec![check.as_str().into()];

    let evidence = rig.job(vec![step, run("true")], |job| {
        let run = write(r#"{"image_mb": 700}"#).as_str().into();
        job.deploy =
            Some(Deploy { run, verify: None, teardown: None, again: false, timeout: PATIENCE });
        job.health = Some(write(r#"{"dropped": 1}"#).as_str().into());
    });
    let evidence = evidence.await;
    let expected = [vec![("image_mb", 700.0)], vec![("loss", -0.2), ("rows", 12.0)], vec![]];
    assert_eq!(Vec::from_iter(evidence.iter().map(measures)), expected);
    for Evidence { environment, .. } in &evidence {
        let environment = environment.as_ref().unwrap();
        assert!(environment.system.contains(" core"), "{environment:?}");
        assert_eq!(environment.runner, concat!("muster-runner ", env!("CARGO_PKG_VERSION")));
    }
    eventually(async || is_empty(&rig.host_path("scratch"))).await;
}

#[tokio::test]
async fn a_measures_file_may_be_blank_or_written_as_windows_writes() {
    let rig = Rig::start().await;
    for (content, expected) in [
        (" \\n", vec![]),
        (r#"\357\273\277{"a": 1}\r\n"#, vec![("a", 1.0)]),
        (r#"\377\376{\000"\000a\000"\000:\0002\000}\000"#, vec![("a", 2.0)]),
    ] {
        let evidence = rig.attempt(run(&write(content))).await;
        assert_eq!((measures(&evidence), &evidence.action.ending), (expected, &Ending::Completed));
    }
}

#[tokio::test]
async fn an_unfit_measures_file_is_an_error_that_says_why() {
    let rig = Rig::start().await;
    let many = Vec::from_iter((0..33).map(|n| format!(r#""m{n}": 1"#))).join(",");
    for (line, cause) in [
        (write(r#"{"a": 1"#), "is not valid JSON (EOF while parsing an object at line 1"),
        (write("[1]"), "does not hold a JSON object"),
        (write(r#"{"a": "1"}"#), r#"gives "a" the value "1", which is not a number"#),
        (write(r#"{"a": null}"#), r#"gives "a" the value null, which is not a number"#),
        (write(r#"{"a": NaN}"#), "has the number NaN, which is not finite"),
        (write(r#"{"b": 1, "a": -inf}"#), "has the number -inf, which is not finite"),
        (write(r#"{"a": 1e999}"#), r#"gives "a" the value 1e999, which is not finite"#),
        (write(r#"{"a": -2e30}"#), r#"gives "a" the value -2e30, which is past the limit of 1e30"#),
        (write(r#"{"seconds": -1}"#), r#"gives "seconds" the value -1, which is impossible"#),
        (write(r#"{"prefix_reused": 80}"#), r#"gives "prefix_reused" the value 80, which is imp"#),
        (write(r#"{"a b": 1}"#), r#"has the name "a b"; start a name with a letter"#),
        (write(r#"{"a": 1, "a": 2}"#), r#"has the name "a" twice"#),
        (write(&format!("{{{many}}}")), "has too many names: 33 in this attempt"),
        (write("%70000s"), "is larger than the limit of 64 KiB"),
        (write(r"{\377}"), "cannot be read (line 1 is not valid UTF-8)"),
        ("mkfifo \"$MUSTER_MEASURES\"".to_owned(), "is not a plain file"),
    ] {
        let evidence = rig.attempt(run(&line)).await;
        let expected = format!("the file that MUSTER_MEASURES names {cause}");
        assert!(error(&evidence).starts_with(&expected), "{}", error(&evidence));
        assert!(evidence.measures.is_empty());
    }
}

#[tokio::test]
async fn a_failure_stands_whatever_its_measures_are() {
    let rig = Rig::start().await;
    for (content, expected) in [("{", vec![]), (r#"{"a": 1}"#, vec![("a", 1.0)])] {
        let evidence = rig.attempt(run(&format!("{}; exit 3", write(content)))).await;
        assert_eq!(failure(&evidence), "the command exited with status 3");
        assert_eq!(measures(&evidence), expected);
    }
}

#[tokio::test]
async fn a_check_answers_for_its_own_measures() {
    let rig = Rig::start().await;
    let mut step = run("true");
    step.collect.commands = vec![write("{").as_str().into()];

    let evidence = rig.attempt(step).await;
    let ending = &evidence.commands.values().next().unwrap().ending;
    assert!(matches!(ending, Ending::Error { reason } if reason.contains("MUSTER_MEASURES")));
}
