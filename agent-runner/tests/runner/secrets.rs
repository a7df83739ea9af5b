//! No secret leaves the host, in any kind of evidence.

use muster_chat::scripted::Move;
use muster_protocol::{
    Snapshot,
    evidence::Site,
    job::{Action, Collect, CommandTurn, Deploy, Job, Step},
    wire::Inspected,
};
use muster_runner::{MAX_OUTPUT_BYTES, lacks_its_middle};
use serde_json::json;
use tokio::process::Child;

use crate::{
    binary::runner,
    coordinator::TOKEN,
    model::{Actor, exec, write},
    support::{PATIENCE, Rig, run, step},
};

/// No part of it is in any other text of these tests.
const SECRET: &str = "QZQZQZQZQZQZQZQZQZQZQZQZQZQZQZQZ";

async fn start() -> (Rig, Child) {
    let rig = Rig::without_runner().await;
    let child = runner(&rig, &rig.url).env("KEY", SECRET).spawn().unwrap();
    (rig, child)
}

fn name_secrets(job: &mut Job) {
    job.secrets = vec!["KEY".to_owned(), "A_KEY_THAT_IS_NOT_SET".to_owned()];
}

fn deploy(line: &str) -> Option<Deploy> {
    Some(Deploy { run: line.into(), verify: None, teardown: None, again: false, timeout: PATIENCE })
}

#[track_caller]
fn assert_nothing_leaked(rig: &Rig) {
    let ledger = rig.ledger.borrow();
    let blobs = ledger.blobs.values().map(|blob| String::from_utf8_lossy(blob).into_owned());
    let messages = format!("{:?} {:?} {:?}", ledger.attempts, ledger.faults, ledger.inspections);
    for sent in blobs.chain([messages]) {
        assert!(!sent.contains(&SECRET[..2]) && !sent.contains(TOKEN), "{sent:.300}");
    }
}

#[tokio::test]
async fn every_kind_of_evidence_is_redacted() {
    let (rig, _runner) = start().await;
    let script = "echo reply $KEY; echo output $KEY >&2; echo log $KEY | gzip >log.gz; \
                  echo report $KEY >report.tap; echo file $KEY >$KEY.txt; \
                  mkdir site; echo page $KEY >site/index.html; echo >site/$KEY";
    let command = ["sh", "-c", script].map(Into::into).into();
    let turn = CommandTurn { command, logs: Some("log.gz".into()), ..CommandTurn::default() };
    let collect = Collect {
        sites: vec!["site".into(), "absent".into()],
        files: vec!["*.txt".into()],
        commands: vec!["echo check $KEY".into()],
        report: Some("report.tap".into()),
    };
    let steps = vec![Step { collect, ..step(Action::Command(turn)) }];
    let evidence = rig.job(steps, |job| {
        name_secrets(job);
        job.deploy = deploy(&format!("echo deployment {TOKEN}"));
    });
    let [deployment, turn] = &evidence.await[..] else { panic!("expected two attempts") };

    for (kind, blob) in [
        ("deployment", deployment.action.output),
        ("reply", turn.reply),
        ("output", turn.action.output),
        ("log", turn.log.as_ref().unwrap().content()),
        ("report", turn.reports[0].content),
        ("file", turn.files[&"*.txt".into()][0].content),
        ("check", turn.commands[&"echo check $KEY".into()].output),
    ] {
        assert_eq!(rig.text(blob), format!("{kind} [REDACTED]\n"));
    }
    let snapshot = turn.sites[&"site".into()].snapshot().unwrap();
    let snapshot = Snapshot::decode(&rig.ledger.borrow().blobs[&snapshot]).unwrap();
    assert_eq!(snapshot.file("index.html").unwrap(), b"page [REDACTED]\n");
    let Site::Missing { reason } = &turn.sites[&"absent".into()] else { panic!("it was found") };
    assert!(reason.contains("it wrote: [REDACTED].txt"), "{reason}");
    assert_nothing_leaked(&rig);
}

#[tokio::test]
async fn a_models_token_reaches_its_server_and_nothing_else() {
    let (rig, _runner) = start().await;
    let (text, details) = (String::new(), json!({}));
    let passed = Inspected { passed: true, correctable: false, proves: false, text, details };
    rig.ledger.send_modify(|ledger| ledger.inspected.push_back(passed));
    let model = Actor::playing([
        exec("echo $KEY"),
        write("index.html", SECRET),
        Move::call("preview", json!({"relativeDirectory": "."})),
        Move::call("inspect", json!({"steps": [SECRET]})),
        Move::say(SECRET),
    ]);
    let model = model.await;
    let turn =
        model.turn("Go on.", |turn| (turn.exec, turn.token_env) = (true, Some("KEY".into())));
    let evidence = rig.job(vec![turn], name_secrets).await.remove(0);

    assert_eq!(model.requests()[0].token.as_deref(), Some(SECRET));
    assert_eq!(rig.text(evidence.reply), "[REDACTED]");
    assert_eq!(rig.text(evidence.log.unwrap().content()).matches("[REDACTED]").count(), 4);
    assert_eq!(rig.ledger.borrow().inspections.len(), 1);
    assert_nothing_leaked(&rig);
}

#[tokio::test]
async fn a_health_check_is_redacted_and_a_token_needs_no_name() {
    let (rig, _runner) = start().await;
    let health = "echo hf_$KEY$KEY; exit 1";
    rig.job(vec![run("true")], |job| job.health = Some(health.into())).await;

    let output = rig.ledger.borrow().faults[0].output;
    assert_eq!(rig.text(output), "[REDACTED]\n");
}

#[tokio::test]
async fn no_secret_survives_by_straddling_a_cut() {
    let (rig, _runner) = start().await;
    let filler = |bytes| format!("yes | head -c {bytes}");
    let edge = filler(MAX_OUTPUT_BYTES / 2 - SECRET.len() / 2);
    let line = [edge.clone(), filler(100), edge].join("; printf $KEY; ");
    let evidence = rig.job(vec![run(&line)], |job| {
        name_secrets(job);
        job.deploy = deploy(&line);
    });

    let outputs = evidence.await.into_iter().map(|evidence| rig.text(evidence.action.output));
    let are_cut: Vec<_> = outputs.map(|output| lacks_its_middle(output.as_bytes())).collect();
    assert_eq!(are_cut, [true, true]);
    assert_nothing_leaked(&rig);
}

#[tokio::test]
async fn output_is_sent_while_a_command_runs_and_redacted_there_too() {
    let rig = Rig::start().await;
    let line = format!(
        "echo using {TOKEN}; until [ -e $MUSTER_VAR_DIR/go ]; do sleep 0.05; done; printf done"
    );
    let job = rig.queue(vec![run(&line)], |_| {});
    rig.until(|ledger| !ledger.outputs.is_empty()).await;
    std::fs::write(rig.path("go"), "").unwrap();
    rig.finished(job).await;

    let sent: Vec<_> = rig.ledger.borrow().outputs.iter().map(|it| it.text.clone()).collect();
    assert_eq!(sent, ["using [REDACTED]\n", "using [REDACTED]\ndone\n"]);
}
