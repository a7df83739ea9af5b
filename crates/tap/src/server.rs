//! The tap's listener.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, Weak},
    time::Duration,
};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{
    net::{TcpListener, TcpStream},
    time::sleep,
};
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::warn;

use crate::{Error, Observer, Recording, Upstream, pass::Route};

/// After a failure to accept, which is most likely a shortage of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// It serves until it is dropped, and its connections end with it.
pub struct Tap {
    address: SocketAddr,
    route: Arc<Mutex<Route>>,
    _serving: DropGuard,
}

/// Reads the fixed address of a tap.
pub fn loopback_address(text: &str) -> Result<SocketAddr, Error> {
    let address = text.replacen("localhost:", "127.0.0.1:", 1).parse::<SocketAddr>().ok();
    (address.filter(|address| address.ip().is_loopback() && address.port() != 0))
        .ok_or_else(|| Error::Address(text.to_owned()))
}

impl Tap {
    /// With no `address`, it takes a free port.
    pub async fn open(address: Option<SocketAddr>, upstream: Upstream) -> Result<Self, Error> {
        let address = address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let unusable = |cause| Error::Listen { address, cause };
        let listener = TcpListener::bind(address).await.map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        refuse_loop(&upstream, address)?;

        let closed = CancellationToken::new();
        let route =
            Route { upstream: upstream.into(), recorder: Weak::new(), closed: closed.clone() };
        let route = Arc::new(Mutex::new(route));
        tokio::spawn(closed.clone().run_until_cancelled_owned(accept(listener, route.clone())));
        Ok(Self { address, route, _serving: closed.drop_guard() })
    }

    /// For the requests from now on.
    pub fn lead_to(&self, upstream: Upstream) -> Result<(), Error> {
        refuse_loop(&upstream, self.address)?;
        self.route.lock().upstream = upstream.into();
        Ok(())
    }

    /// What an agent is given in place of the upstream's URL.
    pub fn url(&self) -> String {
        self.route.lock().upstream.through(self.address)
    }

    /// Shows `observer` the model calls that begin from now on.
    pub fn record(&self, observer: Observer) -> Recording {
        let mut route = self.route.lock();
        let recording = Recording::start(observer, route.upstream.clone());
        route.recorder = recording.recorder();
        recording
    }
}

fn refuse_loop(upstream: &Upstream, address: SocketAddr) -> Result<(), Error> {
    if upstream.is_at(address) { Err(Error::Loop(address)) } else { Ok(()) }
}

async fn accept(listener: TcpListener, route: Arc<Mutex<Route>>) {
    let closed = route.lock().closed.clone();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                tokio::spawn(
                    closed.clone().run_until_cancelled_owned(serve(stream, route.clone())),
                );
            }
            Err(error) => {
                warn!("the tap cannot accept a connection: {error}");
                sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

/// An error here is a connection that broke, of which both ends and the record know already.
async fn serve(stream: TcpStream, route: Arc<Mutex<Route>>) {
    // Or a token would wait for the acknowledgement of the one before it.
    let _ = stream.set_nodelay(true);
    let service = service_fn(|request| route.lock().clone().pass(request));
    let mut http = http1::Builder::new();
    let connection = http.auto_date_header(false).serve_connection(TokioIo::new(stream), service);
    let _ = connection.with_upgrades().await;
}
