//! Each span reaches the collector once, and no trouble of the collector's reaches a round.

use axum::http::StatusCode;
use tokio::net::TcpSocket;

use super::{
    receiver::{Receiver, Reply, sending_to},
    traced, traceparent,
};
use crate::harness::*;

const UNIT: &str = "
    hosts.here.local = true
    scenarios = [{ name = 'unit', run = 'true' }]
";

fn serve(project: &Project, receiver: &Receiver) -> Server {
    Server::start(receiver.of(&mut project.serving("127.0.0.1:0")))
}

#[test]
fn two_coordinators_and_their_runners_give_each_span_once() {
    let project = project(
        "hosts = { tower = {}, laptop = {} }
        scenarios = [{ name = 'unit', run = 'echo $TRACEPARENT >>$TMPDIR/$MUSTER_HOST' }]",
    );
    let receiver = Receiver::start();
    let servers = [(); 2].map(|()| serve(&project, &receiver));
    let _runners = [project.runner("tower", &servers[0]), project.runner("laptop", &servers[1])];

    traced(&project, &receiver, &[]);
    // The servers trace a round that came from a command which does not.
    project.round(&[]);

    receiver.wait(&project);
    for (index, trace) in [1, 2].map(|round| receiver.trace(round)).iter().enumerate() {
        for host in ["tower", "laptop"] {
            let attempt = trace.children(trace.span(&format!("job unit on {host}")))[0];
            assert_eq!(project.notes(host)[index], traceparent(attempt));
        }
    }
    assert_eq!(receiver.inbox().spans.len(), 2 * 7);
}

#[test]
fn a_cancelled_round_has_its_trace() {
    let project = project(
        "hosts.here.local = true
        scenarios = [{ name = 'slow', run = 'sh hold.sh slow' }, { name = 'later', run = 'true' }]",
    );
    let receiver = Receiver::start();
    let mut muster = Process::start(receiver.of(&mut project.muster(&["round"])));
    project.wait_until_held("slow", 1);

    muster.press_ctrl_c();

    assert_eq!(muster.wait(), Some(INCONCLUSIVE));
    let trace = receiver.trace(1);
    assert_eq!(
        trace.outline(&trace.root),
        "RUN shop: cancellation [job slow on here: cancellation [attempt slow: cancellation]]"
    );
}

#[test]
fn a_collector_that_is_down_or_hangs_fails_no_round_and_gets_the_traces_later() {
    let (project, receiver) = (project(UNIT), Receiver::start());
    // It is bound, so that nobody else has the port, but it does not listen.
    let dead = TcpSocket::new_v4().unwrap();
    dead.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/secret", dead.local_addr().unwrap());

    let round = Process::start(sending_to(&url, &mut project.muster(&["round", "--json"])));
    let round = Round::printed_by(round);
    assert_says(
        &round.assert(QUALIFIED, "unit@here passed").stderr,
        &["traces are kept", "refused"],
    );
    assert!(!round.stderr.contains("/secret"));

    receiver.reply(&[Reply::Hang]);
    // Longer than the harness waits for a command.
    let round = traced(&project, &receiver, &[("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")]);
    assert_says(&round.assert(QUALIFIED, "unit@here passed").stderr, &["did not answer in time"]);

    let server = Server::start(
        receiver.of(&mut project.serving("127.0.0.1:0")).env("OTEL_EXPORTER_OTLP_TIMEOUT", "2000"),
    );
    server.process.wait_until_it_says("timed out");
    assert_says(server.get("/metrics").text(), &["\nmuster_unsent_traces 2\n"]);
    receiver.reply(&[Reply::Accept]);
    receiver.wait(&project);
    assert_eq!([1, 2].map(|round| receiver.trace(round).spans.len()), [4, 4]);
}

#[test]
fn a_big_trace_that_broke_off_goes_on_where_it_stopped() {
    let project = project(
        "hosts = { one.local = true, two.local = true }
        scenarios = [{ name = 'busy', agent = 'actor', prompt = 'for n in $(seq 600); do call read; done', gate = false }]
        $ACTOR",
    );
    let receiver = Receiver::start();
    let busy = Reply::Refuse(StatusCode::SERVICE_UNAVAILABLE);
    receiver.reply(&[Reply::Accept, Reply::Accept, Reply::Accept, busy]);

    assert_says(&traced(&project, &receiver, &[]).stderr, &["traces are kept", "503"]);
    assert_eq!(receiver.inbox().spans.len(), 3 * 512);
    receiver.reply(&[Reply::Accept]);
    let _server = serve(&project, &receiver);

    receiver.wait(&project);
    // A job, an attempt, its agent and its grading, and a response for each call and the answer.
    assert_eq!(receiver.trace(1).spans.len(), 1 + 2 * (4 + 600 + 601));
}

#[test]
fn spans_that_are_given_up_are_named_and_hold_up_no_others() {
    let (project, receiver) = (project(UNIT), Receiver::start());
    for (reply, warning) in [
        (Reply::Refuse(StatusCode::BAD_REQUEST), "refused 4 spans of round 1: it answered 400"),
        (Reply::RejectOneSpan, "refused 1 span of round 2: too old"),
        (Reply::Refuse(StatusCode::UNAUTHORIZED), "kept for a later try"),
    ] {
        receiver.reply(&[reply]);
        assert_says(&traced(&project, &receiver, &[]).stderr, &[warning]);
    }

    let server = serve(&project, &receiver);
    project.sql("update rounds set ended_at = ended_at - interval '2 days'");
    server.process.wait_until_it_says("round 3 has waited for a day, and is dropped");
    receiver.reply(&[Reply::Accept]);
    traced(&project, &receiver, &[]);

    receiver.wait(&project);
    assert_eq!(receiver.trace(4).spans.len(), 4);
    assert_eq!(receiver.inbox().spans.len(), 4);
}
