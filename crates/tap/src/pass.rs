//! Passes one request to the model server, and its answer back.

use std::sync::{Arc, Weak};

use http_body_util::{Either, Full};
use hyper::{
    HeaderMap, Request, Response, StatusCode, Version,
    body::{Bytes, Incoming},
    header::{CONNECTION, CONTENT_TYPE, HOST, HeaderValue, UPGRADE},
    upgrade::OnUpgrade,
};
use hyper_util::rt::TokioIo;
use muster_chat::http::root_cause;
use serde_json::json;
use tokio::io::copy_bidirectional;
use tokio_util::sync::CancellationToken;

use crate::{
    Upstream,
    body::Watched,
    call::{Call, RequestSide},
    dialect::Dialect,
    recording::Recorder,
};

/// These are about one connection, as are those that `Connection` names.
const HOP_BY_HOP: [&str; 7] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// The server's, or the tap's own words.
type Body = Either<Watched<reqwest::Body, Call>, Full<Bytes>>;

#[derive(Clone)]
pub(crate) struct Route {
    pub upstream: Arc<Upstream>,
    /// Gone between recordings.
    pub recorder: Weak<Recorder>,
    pub closed: CancellationToken,
}

impl Route {
    /// An error breaks the agent's connection. If the agent hangs up, this future or the body that
    /// it gave is dropped, and with it the connection to the server, which then stops generating.
    pub async fn pass(self, mut request: Request<Incoming>) -> reqwest::Result<Response<Body>> {
        let call = match (Dialect::of(&request), self.recorder.upgrade()) {
            (Some(dialect), Some(recorder)) => recorder.begin(dialect, request.headers()).await,
            _ => Call::unrecorded(),
        };
        let upgrade = hyper::upgrade::on(&mut request);
        let answer = self.upstream.client.execute(self.onward(request, call.request_side())).await;
        match answer {
            Ok(answer) if answer.status() == StatusCode::SWITCHING_PROTOCOLS => {
                let mut response = Response::new(Either::Right(Full::default()));
                *response.status_mut() = answer.status();
                *response.headers_mut() = answer.headers().clone();
                tokio::spawn(self.closed.run_until_cancelled_owned(tunnel(upgrade, answer)));
                Ok(response)
            }
            Ok(answer) => {
                let mut response = Response::from(answer);
                call.answered(response.status(), response.headers());
                // Only chunks can tell the agent an answer that broke off from one that ended.
                *response.version_mut() = Version::HTTP_11;
                strip_hop_by_hop(response.headers_mut());
                Ok(response.map(|body| Either::Left(Watched::new(body, call))))
            }
            Err(error) if error.is_connect() => {
                let what = format!("could not be reached ({})", root_cause(&error));
                let response = self.bad_gateway(&what);
                call.fail(what);
                Ok(response)
            }
            Err(error) => {
                call.fail(format!("hung up with no answer ({})", root_cause(&error)));
                Err(error)
            }
        }
    }

    fn onward(&self, request: Request<Incoming>, watcher: RequestSide) -> reqwest::Request {
        let (mut head, body) = request.into_parts();
        let upgrade = head.headers.get(UPGRADE).cloned();
        strip_hop_by_hop(&mut head.headers);
        head.headers.remove(HOST);
        if let Some(protocol) = upgrade {
            head.headers.insert(CONNECTION, HeaderValue::from_static("upgrade"));
            head.headers.insert(UPGRADE, protocol);
        }
        let mut onward = reqwest::Request::new(head.method, self.upstream.locate(&head.uri));
        *onward.headers_mut() = head.headers;
        *onward.body_mut() = Some(reqwest::Body::wrap(Watched::new(body, watcher)));
        onward
    }

    /// In a shape that the clients of all three dialects read.
    fn bad_gateway(&self, what: &str) -> Response<Body> {
        let message =
            format!("Muster's tap: the model server at {} {what}", self.upstream.origin());
        let body = json!({"type": "error", "error": {"type": "api_error", "message": message}});
        let mut response = Response::new(Either::Right(body.to_string().into()));
        *response.status_mut() = StatusCode::BAD_GATEWAY;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    }
}

fn strip_hop_by_hop(headers: &mut HeaderMap) {
    let lists = Vec::from_iter(headers.get_all(CONNECTION).iter().cloned());
    let named = lists.iter().filter_map(|list| list.to_str().ok()).flat_map(|list| list.split(','));
    for name in named.map(str::trim).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
}

/// For a WebSocket, which passes unread. However it ends, both sides are closed.
async fn tunnel(agent: OnUpgrade, server: reqwest::Response) {
    if let (Ok(agent), Ok(mut server)) = tokio::join!(agent, server.upgrade()) {
        let _ = copy_bidirectional(&mut TokioIo::new(agent), &mut server).await;
    }
}
