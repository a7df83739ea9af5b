//! The socket that a coordinator listens on.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use tokio::net::TcpListener;

use crate::{model::config::Mistake, ops::Result};

pub struct Listener {
    pub socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub const ANY_LOOPBACK_PORT: &str = "127.0.0.1:0";

    pub async fn bind(address: &str) -> Result<Self> {
        let unusable = |error| {
            let remedy = "give --listen a free address and port, such as 127.0.0.1:7421";
            Mistake::new(format!("cannot listen on {address}: {error}"), remedy)
        };
        let socket = TcpListener::bind(address).await.map_err(unusable)?;
        Ok(Self { address: socket.local_addr().map_err(unusable)?, socket })
    }

    /// How this machine reaches it.
    pub fn url(&self) -> String {
        let mut address = self.address;
        match address.ip() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
            _ => {}
        }
        format!("http://{address}")
    }

    pub fn is_on_loopback(&self) -> bool {
        self.address.ip().is_loopback()
    }
}
