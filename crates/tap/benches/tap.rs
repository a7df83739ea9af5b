//! What the tap costs: the time that it adds to a first token, and its memory under a long stream.
//!
//! The tap runs in a process of its own, as it does in a runner, and records every call.

use std::{
    env,
    error::Error,
    fs,
    hash::{DefaultHasher, Hasher},
    io, iter,
    process::{ExitCode, Stdio},
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::{Body, Bytes},
    extract::Path,
    http::header::{CONNECTION, CONTENT_TYPE},
    routing::post,
    serve::ListenerExt,
};
use futures_util::{StreamExt, stream};
use muster_chat::http;
use muster_protocol::measure::{MODEL_CALLS, Measures, TOKENS_OUT};
use muster_tap::{Observer, Session, Tap, Upstream};
use muster_transcript::redact::Redactor;
use reqwest::{Client, Response};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    net::TcpListener,
    process::{Child, ChildStdout, Command},
    time::sleep,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// As in `muster`, whose local runners hold a tap.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const UPSTREAM_VARIABLE: &str = "TAP_BENCH_UPSTREAM";

const REQUEST_BYTES: usize = 100_000;
const CALLS: usize = 500;
/// Between two calls, while an agent runs a tool, and between a first token and the rest.
const PAUSE: Duration = Duration::from_millis(10);
const MOST_ADDED_MS: f64 = 2.0;

const STREAM_BYTES: usize = 100_000_000;
const MOST_MB: f64 = 30.0;

const TOKEN: &str = "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\" word\"}}]}\n\n";
const END: &str = "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}],\
                   \"usage\":{\"prompt_tokens\":9,\"completion_tokens\":7}}\n\ndata: [DONE]\n\n";

#[tokio::main]
async fn main() -> Result<ExitCode> {
    if let Ok(upstream) = env::var(UPSTREAM_VARIABLE) {
        return be_the_tap(&upstream).await.map(|()| ExitCode::SUCCESS);
    }
    let server = serve().await?;
    let met = [
        first_token(&server, "keep-alive").await?,
        first_token(&server, "close").await?,
        long_stream(&server, "small-events").await?,
        long_stream(&server, "one-line").await?,
    ];
    Ok(if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// `connection` is the header's value, for the agent and for the server.
async fn first_token(server: &str, connection: &str) -> Result<bool> {
    let direct = format!("{server}/{connection}");
    let tap = TapProcess::start(&direct).await?;
    let (client, request) = (http::client(&http::base_url(server)?)?, request());
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..CALLS {
        for (url, times) in [&direct, &tap.url].into_iter().zip(&mut times) {
            sleep(PAUSE).await;
            let began = Instant::now();
            let mut response = ask(&client, url, connection, request.clone()).await?;
            response.chunk().await?.ok_or("no token came")?;
            times.push(began.elapsed().as_secs_f64() * 1e3);
            response.bytes().await?;
        }
    }
    if tap.finish().await?.0.get(TOKENS_OUT) != Some(&(7.0 * CALLS as f64)) {
        return Err("the tap did not count every call".into());
    }

    let [direct, tapped] = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        [times[CALLS / 2], times[CALLS * 95 / 100]]
    });
    let [median, high] = [tapped[0] - direct[0], tapped[1] - direct[1]];
    let is_met = median.max(high) <= MOST_ADDED_MS;
    println!(
        "first token of {CALLS} requests of {} KB, connection: {connection}: direct {:.2} ms, and the \
         tap adds {median:.2}; at the 95th percentile {:.2} and {high:.2} (at most {MOST_ADDED_MS}){}",
        request.len() / 1000,
        direct[0],
        direct[1],
        if is_met { "" } else { "  MISSED" },
    );
    Ok(is_met)
}

async fn long_stream(server: &str, shape: &str) -> Result<bool> {
    let tap = TapProcess::start(&format!("{server}/{shape}")).await?;
    let (client, began) = (http::client(&http::base_url(server)?)?, Instant::now());
    let mut response = ask(&client, &tap.url, "keep-alive", request()).await?;
    let (mut sent, mut received, mut bytes) = (DefaultHasher::new(), DefaultHasher::new(), 0);
    while let Some(chunk) = response.chunk().await? {
        received.write(&chunk);
        bytes += chunk.len();
    }
    let took = began.elapsed();
    chunks(shape).for_each(|chunk| sent.write(&chunk));
    let (measures, peak_mb) = tap.finish().await?;
    if sent.finish() != received.finish() || measures.get(MODEL_CALLS) != Some(&1.0) {
        return Err("the stream was altered, or not recorded".into());
    }
    println!(
        "a stream of {} MB, {shape}: identical, in {took:.1?}, with a peak of {peak_mb:.1} MB \
         (under {MOST_MB}){}",
        bytes / 1_000_000,
        if peak_mb < MOST_MB { "" } else { "  MISSED" },
    );
    Ok(peak_mb < MOST_MB)
}

async fn ask(client: &Client, url: &str, connection: &str, request: Bytes) -> Result<Response> {
    let request = client.post(format!("{url}/chat/completions")).body(request);
    Ok(request.header(CONNECTION, connection).send().await?.error_for_status()?)
}

/// A conversation of many tool calls.
fn request() -> Bytes {
    let result = "fn main() {\n    println!(\"a line of a file that was read\");\n}\n".repeat(28);
    let rounds = (0..REQUEST_BYTES / 2000).flat_map(|id| {
        let function = json!({"name": "read", "arguments": json!({"path": id}).to_string()});
        let id = format!("call_{id}");
        let call = json!({"role": "assistant", "tool_calls": [{"id": id, "function": function}]});
        [call, json!({"role": "tool", "tool_call_id": id, "content": result})]
    });
    json!({"model": "m", "stream": true, "messages": Vec::from_iter(rounds)}).to_string().into()
}

fn chunks(shape: &str) -> impl Iterator<Item = Bytes> + use<> {
    let (start, piece, bytes) = match shape {
        "small-events" => (TOKEN, TOKEN.repeat(64), STREAM_BYTES),
        "one-line" => ("data: ", "x".repeat(4000), STREAM_BYTES),
        _ => (TOKEN, TOKEN.to_owned(), TOKEN.len()),
    };
    let count = bytes.div_ceil(piece.len());
    iter::once(start.into()).chain(iter::repeat_n(piece.into(), count)).chain([END.into()])
}

/// A model whose first token takes no time. The first part of a path says how it answers.
async fn serve() -> Result<String> {
    let answer = async |Path(manner): Path<String>, _request: Bytes| {
        let connection = if manner == "close" { "close" } else { "keep-alive" };
        let paced = stream::iter(chunks(&manner)).enumerate().then(async |(index, chunk)| {
            if index == 1 {
                sleep(PAUSE).await;
            }
            io::Result::Ok(chunk)
        });
        let body = Body::from_stream(paced);
        ([(CONTENT_TYPE, "text/event-stream"), (CONNECTION, connection)], body)
    };
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
    let routes = Router::new().route("/{manner}/chat/completions", post(answer));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(url)
}

struct TapProcess {
    url: String,
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl TapProcess {
    async fn start(upstream: &str) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.env(UPSTREAM_VARIABLE, upstream).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn()?;
        let mut lines = BufReader::new(child.stdout.take().ok_or("it has no output")?).lines();
        Ok(Self { url: lines.next_line().await?.ok_or("the tap did not start")?, child, lines })
    }

    /// Gives its measures, and its peak memory in MB.
    async fn finish(mut self) -> Result<(Measures, f64)> {
        drop(self.child.stdin.take());
        Ok(serde_json::from_str(&self.lines.next_line().await?.ok_or("the tap told nothing")?)?)
    }
}

/// Until its input closes.
async fn be_the_tap(upstream: &str) -> Result<()> {
    let tap = Tap::open(None, Upstream::new(upstream)?).await?;
    let mut observer = Observer::new(Redactor::new(["the token of the host".to_owned()]));
    observer.session = Some(Session::new(uuid::Uuid::nil(), "/"));
    let recording = tap.record(observer);
    println!("{}", tap.url());
    tokio::task::spawn_blocking(|| io::read_to_string(io::stdin())).await??;

    let observed = recording.finish().await?.1.ok_or("the tap saw no call")?;
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let peak_kib: f64 = peak.ok_or("only Linux tells the peak memory")?.trim().parse()?;
    println!("{}", json!([observed.tapped.measures, peak_kib * 1024.0 / 1e6]));
    Ok(())
}
