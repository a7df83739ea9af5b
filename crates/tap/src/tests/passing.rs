//! What each side receives, with both sides played byte by byte.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};

use super::*;
use crate::Recording;

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

const CALL: &str = "POST /v1/chat/completions HTTP/1.1\r\ncontent-length: 2\r\n\r\n{}";
const STREAM: &str =
    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n";
const TOKEN: &str = "data: {\"choices\":[{\"delta\":{\"content\":\"Hi\"}}]}\n\n";

struct Side(TcpStream);

impl Side {
    async fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.unwrap();
    }

    /// All that comes until `end` has, or until the connection closes.
    async fn until(&mut self, end: &str) -> String {
        let mut received = Vec::new();
        while !received.ends_with(end.as_bytes())
            && let Ok(byte) = timeout(PATIENCE, self.0.read_u8()).await.unwrap()
        {
            received.push(byte);
        }
        String::from_utf8(received).unwrap()
    }

    async fn rest(&mut self) -> String {
        self.until("\0").await
    }
}

struct Line {
    agent: Side,
    server: Side,
    recording: Recording,
    _tap: Tap,
}

impl Line {
    async fn after(request: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let tap = tap_to(&format!("http://{}", listener.local_addr().unwrap())).await;
        let recording = tap.record(observer());
        let mut agent = Side(TcpStream::connect(&tap.url()["http://".len()..]).await.unwrap());
        agent.send(request).await;
        let server = Side(timeout(PATIENCE, listener.accept()).await.unwrap().unwrap().0);
        Self { agent, server, recording, _tap: tap }
    }

    async fn in_a_call() -> Self {
        let mut line = Self::after(CALL).await;
        line.server.until("{}").await;
        line
    }

    async fn verdict(self, ending: Ending) -> String {
        verdict(&self.recording.finish().await.unwrap().1.unwrap().blame, ending, 3600)
    }
}

fn chunk(data: &str) -> String {
    format!("{:X}\r\n{data}\r\n", data.len())
}

fn sorted_lines(message: &str) -> Vec<&str> {
    let mut lines = Vec::from_iter(message.lines().filter(|line| !line.is_empty()));
    lines.sort_unstable();
    lines
}

#[tokio::test]
async fn all_but_the_headers_of_one_connection_pass_unchanged() {
    let request = "PATCH /api/a%2Fb?x=1&y=%20 HTTP/1.1\r\naccept: a/b\r\nx-two: 1\r\nx-two: 2\r\n\
                   authorization: Bearer k\r\naccept-encoding: gzip\r\ncontent-length: 4\r\n";
    let hop = "connection: x-hop\r\nx-hop: 1\r\nkeep-alive: timeout=5\r\n";
    let mut line = Line::after(&format!("{request}{hop}host: tap\r\n\r\nbody")).await;
    let expected = format!("{request}host: {}\r\nbody", line.server.0.local_addr().unwrap());
    assert_eq!(sorted_lines(&line.server.until("body").await), sorted_lines(&expected));

    let answer = "HTTP/1.1 307 Look Here\r\nlocation: /elsewhere\r\nset-cookie: a\r\n\
                  set-cookie: b\r\ncontent-encoding: gzip\r\ncontent-length: 4\r\n";
    line.server.send(&format!("{answer}{hop}\r\nbody")).await;
    let expected = format!("{answer}body");
    assert_eq!(sorted_lines(&line.agent.until("body").await), sorted_lines(&expected));
    assert!(line.recording.finish().await.unwrap().1.is_none());
}

#[tokio::test]
async fn each_piece_arrives_before_the_next_is_sent() {
    let head = "POST /v1/chat/completions HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n";
    let mut line = Line::after(&(head.to_owned() + &chunk("{"))).await;
    line.server.until(&chunk("{")).await;
    line.agent.send(&(chunk("}") + &chunk(""))).await;
    assert_eq!(line.server.until("\r\n\r\n").await, chunk("}") + &chunk(""));

    line.server.send(STREAM).await;
    line.agent.until("\r\n\r\n").await;
    // Even half of an event is not held back.
    for piece in [&TOKEN[..20], &TOKEN[20..], ": keep-alive\n\n", "data: [DONE]\n\n", ""] {
        line.server.send(&chunk(piece)).await;
        assert_eq!(line.agent.until(&chunk(piece)).await, chunk(piece));
    }
    assert_eq!(line.verdict(Ending::Completed).await, "completed");
}

#[tokio::test]
async fn an_agent_that_hangs_up_is_hung_up_for_and_the_server_is_not_blamed() {
    for answer in [String::new(), STREAM.to_owned() + &chunk(TOKEN)] {
        let mut line = Line::in_a_call().await;
        line.server.send(&answer).await;
        line.agent.until(if answer.is_empty() { "" } else { TOKEN }).await;
        line.agent.0.shutdown().await.unwrap();
        assert_eq!(line.server.rest().await, "");
        assert_eq!(line.verdict(failed()).await, "failed");
    }
    let mut line = Line::after(&CALL[..CALL.len() - 1]).await;
    line.server.until("{").await;
    line.agent.0.shutdown().await.unwrap();
    assert_eq!(line.server.rest().await, "");
    assert_eq!(line.verdict(failed()).await, "failed");
}

#[tokio::test]
async fn a_server_that_breaks_off_breaks_the_agents_connection_after_all_that_it_sent() {
    for (sent, what) in [
        (STREAM.to_owned() + &chunk(TOKEN), "error: broke off its answer"),
        (String::new(), "error: hung up with no answer"),
    ] {
        let mut line = Line::in_a_call().await;
        line.server.send(&sent).await;
        line.server.0.shutdown().await.unwrap();
        assert_eq!(line.agent.rest().await, sent);
        assert!(line.verdict(Ending::Completed).await.starts_with(what));
    }
}

#[tokio::test]
async fn a_call_that_outlasts_its_recording_goes_on() {
    let Line { mut agent, mut server, recording, _tap } = Line::in_a_call().await;
    let observed = recording.finish().await.unwrap().1.unwrap();
    assert_eq!(observed.tapped.measures, [("model_calls".to_owned(), 0.0)].into());
    server.send(&(STREAM.to_owned() + &chunk(TOKEN))).await;
    assert!(agent.until(TOKEN).await.ends_with(TOKEN));
}

#[tokio::test]
async fn a_websocket_passes_both_ways() {
    let upgrade = "connection: upgrade\r\nupgrade: websocket\r\n";
    let mut line = Line::after(&format!("GET /v1/responses HTTP/1.1\r\n{upgrade}\r\n")).await;
    assert!(line.server.until("\r\n\r\n").await.contains("upgrade: websocket"));
    let answer = format!("HTTP/1.1 101 Switching Protocols\r\n{upgrade}\r\nhello");
    line.server.send(&answer).await;
    assert_eq!(line.agent.until("hello").await, answer);
    line.agent.send("goodbye").await;
    assert_eq!(line.server.until("goodbye").await, "goodbye");
}

#[tokio::test]
async fn what_is_too_large_to_read_passes_whole_and_counts_as_answered() {
    let echo = async |body: axum::body::Body| {
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        ([(CONTENT_TYPE, "text/event-stream")], body)
    };
    let tap = tap_to(&serve(Router::new().fallback(echo)).await).await;
    let recording = tap.record(observer());
    let line = Bytes::from(format!("data: {}", "x".repeat(17 << 20)));
    let answer = client(&tap).post(tap.url() + CHAT).body(line.clone()).send().await.unwrap();
    assert!(answer.bytes().await.unwrap() == line);
    let measures = recording.finish().await.unwrap().1.unwrap().tapped.measures;
    assert_eq!(measures, [("model_calls".to_owned(), 1.0)].into());
}

#[test]
fn an_agent_is_given_its_upstream_as_written_but_for_the_origin() {
    let tap = "127.0.0.1:9".parse().unwrap();
    for (upstream, through, props) in [
        ("http://box:8080", "http://127.0.0.1:9", "http://box:8080/props"),
        ("http://box/v1/", "http://127.0.0.1:9/v1/", "http://box/props"),
        (
            "http://me:pw@[::1]:1/a@b/v1",
            "http://me:pw@127.0.0.1:9/a@b/v1",
            "http://[::1]:1/a@b/props",
        ),
    ] {
        let upstream = Upstream::new(upstream).unwrap();
        assert_eq!((&*upstream.through(tap), &*upstream.beside("/props")), (through, props));
    }
}
