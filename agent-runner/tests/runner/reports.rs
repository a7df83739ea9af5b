//! Test reports: those that the step wrote, from where its action started.

use muster_protocol::{
    evidence::{Evidence, File},
    job::{Action, CommandTurn, Step},
};

use crate::support::{Rig, failure, run, step};

fn reporting(mut step: Step, pattern: &str) -> Step {
    step.collect.report = Some(pattern.into());
    step
}

fn paths(evidence: &Evidence) -> Vec<&str> {
    evidence.reports.iter().map(|report| report.path.as_str()).collect()
}

#[tokio::test]
async fn a_report_counts_only_for_the_step_that_wrote_it_even_if_that_failed() {
    let rig = Rig::start().await;
    let write = "echo same >report.xml; exit 1";
    let steps = [write, "true", write].map(|line| reporting(run(line), "report.xml"));
    let mut evidence = rig.job(steps.into(), |_| {}).await;
    evidence.push(rig.attempt(reporting(run("test -f report.xml"), "*.xml")).await);

    let written: Vec<_> = evidence.iter().map(paths).collect();
    assert_eq!(written, [&["report.xml"][..], &[], &["report.xml"], &[]]);
    assert_eq!(failure(&evidence[0]), "the command exited with status 1");
    assert_eq!(rig.text(evidence[0].reports[0].content), "same\n");
}

#[tokio::test]
async fn a_pattern_starts_where_the_action_does_unless_it_names_the_workspace() {
    let rig = Rig::start().await;
    let line = "mkdir -p a/out b/out/deeper; touch a/out/1.xml b/out/2.xml b/out/deeper/3.xml \
                {{ workspace }}/own.xml";
    let command = ["touch", "agent.tap"].map(Into::into).into();
    let agent = step(Action::Command(CommandTurn { command, ..CommandTurn::default() }));

    for (step, pattern, expected) in [
        (run(line), "*/out/*.xml", &["a/out/1.xml", "b/out/2.xml"][..]),
        (run(line), "b/**/*.xml", &["b/out/2.xml", "b/out/deeper/3.xml"]),
        (run(line), "{{ workspace }}/*.xml", &["own.xml"]),
        (agent, "*.tap", &["agent.tap"]),
    ] {
        assert_eq!(paths(&rig.attempt(reporting(step, pattern)).await), expected, "{pattern}");
    }
}

#[tokio::test]
async fn a_report_past_a_limit_is_named_and_not_sent() {
    let rig = Rig::start().await;
    let sent = |evidence: &Evidence| -> Vec<_> {
        evidence.reports.iter().map(|report| report.content.is_some()).collect()
    };

    let grow = |name, size| format!("dd if=/dev/null of={name} bs=1 seek={size}");
    let line = [grow("a.xml", File::MAX_REPORT_BYTES + 1), grow("b.xml", File::MAX_BYTES + 1)];
    assert_eq!(sent(&rig.attempt(reporting(run(&line.join(";")), "*.xml")).await), [false, true]);

    let line = format!("mkdir many; cd many; seq {} | xargs touch", File::MAX_REPORTS + 5);
    let many = rig.attempt(reporting(run(&line), "many/*")).await;
    assert_eq!(sent(&many), [vec![true; File::MAX_REPORTS], vec![false]].concat());
}
