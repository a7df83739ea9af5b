//! A coordinator, its HTTP side and the local hosts' runners, started and stopped together.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    path::Path,
    pin::pin,
    sync::Arc,
};

use futures_util::future;
use indexmap::IndexSet;
use muster_inspector::Inspector;
use muster_protocol::RoundNumber;
use sqlx::PgPool;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{
    api,
    config::{Host, Mistake, runner_of},
    coordinator::{Coordinator, LocalHost},
    error::{Error, Result},
};

pub(super) struct Service<'a> {
    pub pool: &'a PgPool,
    pub state: &'a Path,
    pub listener: Listener,
    pub inspector: &'a Arc<Inspector>,
    pub local_hosts: Vec<LocalHost>,
    pub horizon: Option<RoundNumber>,
}

impl Service<'_> {
    /// Runs for as long as `work` takes, and then leaves no job running.
    pub(super) async fn run<T>(
        self,
        work: impl AsyncFnOnce(&Coordinator) -> Result<T>,
    ) -> Result<T> {
        let Self { pool, state, listener, inspector, local_hosts, horizon } = self;
        let url = listener.url();
        let coordinator =
            Coordinator::start(pool.clone(), Arc::clone(inspector), horizon, &local_hosts);
        let server = tokio::spawn(api::serve(listener.socket, coordinator.clone()));

        let shutdown = CancellationToken::new();
        let runners = future::join_all(local_hosts.iter().map(async |host| {
            host.run(&coordinator, &url, state, &shutdown).await.inspect_err(|_| shutdown.cancel())
        }));
        let work = async {
            let _stop_runners = shutdown.drop_guard_ref();
            shutdown.run_until_cancelled(pin!(work(&coordinator))).await
        };
        // The runners hand back their jobs as they stop, so the coordinator outlasts them.
        let (result, runners) = tokio::join!(work, runners);
        coordinator.stop().await;
        server.await.ok();

        runners.into_iter().collect::<Result<(), _>>()?;
        result.unwrap_or(Err(Error::Interrupted))
    }
}

pub(super) fn local_hosts<'a>(
    hosts: impl IntoIterator<Item = (&'a String, &'a Host)>,
) -> Vec<LocalHost> {
    let local = hosts.into_iter().filter(|(_, host)| host.local);
    let runners: IndexSet<&str> = local.map(|(name, _)| runner_of(name)).collect();
    runners.into_iter().map(LocalHost::new).collect()
}

pub(super) struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub(super) const ANY_LOOPBACK_PORT: &str = "127.0.0.1:0";

    pub(super) async fn bind(address: &str) -> Result<Self> {
        let bound = TcpListener::bind(address).await;
        bound.and_then(|socket| Ok(Self { address: socket.local_addr()?, socket })).map_err(
            |error| {
                let message = format!("cannot listen on {address}: {error}");
                Mistake::new(
                    message,
                    "give --listen a free address and port, such as 127.0.0.1:7421",
                )
                .into()
            },
        )
    }

    /// How this machine reaches it.
    pub(super) fn url(&self) -> String {
        let mut address = self.address;
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        format!("http://{address}")
    }

    pub(super) fn is_on_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }
}
