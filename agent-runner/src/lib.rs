//! The runner: claims a host's jobs from a coordinator, runs them and sends back the evidence.
//!
//! This library is internal to Muster: its Rust API may change in any release.

mod abort;
mod agents;
mod archive;
mod checks;
mod claims;
mod client;
mod deploy;
mod disk;
mod environment;
mod files;
mod host;
mod job;
mod listing;
mod live;
mod lock_file;
mod measures;
mod pattern;
mod process;
mod replay;
mod reports;
pub mod runtime;
mod scope;
mod spool;
mod state;
mod step;
mod suspend;
mod tap;
mod teardown;
mod trees;
mod variants;
mod watch;
mod workspace;

use std::{io, path::PathBuf, time::Duration};

use muster_chat::trust::Trust;
use tokio_util::sync::CancellationToken;
use tracing::warn;

pub use crate::{
    agents::readiness::ServerKind,
    disk::free as free_space,
    process::output::{MAX_OUTPUT_BYTES, lacks_its_middle},
};
use crate::{claims::Claims, client::Client, host::Host, runtime::blocking, state::State};

const DELETION_PAUSE: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Options {
    /// The coordinator's address.
    pub url: String,
    /// The host's token, which also tells the runner which host it is.
    pub token: String,
    pub trust: Trust,
    /// An absolute path. The runner keeps to `hosts/<host name>` under it.
    pub state: PathBuf,
}

/// What retrying cannot mend.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{url:?} is not a coordinator's URL: {cause}; use the address of `muster serve`")]
    Url { url: String, cause: String },
    #[error("the token is not accepted: {0}")]
    Token(String),
    #[error("the coordinator will not work with this runner: {0}")]
    Refused(String),
    #[error("cannot set up connections: {0}")]
    Tls(String),
    #[error("this is not the coordinator that the runner was told of: {0}")]
    Certificate(String),
    #[error("cannot reach the coordinator: {0}")]
    Unreachable(String),
    #[error("cannot use {}: {cause}; choose another state folder with --state", folder.display())]
    State { folder: PathBuf, cause: io::Error },
    #[error("another runner is using {}; stop that one first", folder.display())]
    Locked { folder: PathBuf },
}

/// Works on the host's jobs until `shutdown`, and outlasts any absence of the coordinator and
/// the loss of its state folder.
///
/// By the time it returns, with or without an error, its jobs' processes have ended.
pub async fn run(options: Options, shutdown: CancellationToken) -> Result<(), Error> {
    let client = Client::new(&options)?;
    let Some(identity) = shutdown.run_until_cancelled(client.identity()).await else {
        return Ok(());
    };
    let name = identity?.host;
    let mut claims = Claims::new();
    loop {
        let (root, name) = (options.state.clone(), name.clone());
        let state = blocking(move || State::open(&root, &name)).await?;
        claims.introduce(&state);
        let host = Host::new(client.clone(), options.token.clone(), state, shutdown.child_token());
        host.serve(&mut claims).await?;
        if shutdown.is_cancelled() {
            return Ok(());
        }
        warn!("{} was deleted, so this runner starts afresh", options.state.display());
        // Whatever is deleting it should not have to start again.
        tokio::time::sleep(DELETION_PAUSE).await;
    }
}

/// Asks the coordinator, once, which host the token belongs to.
pub async fn host_name(options: &Options) -> Result<String, Error> {
    let name = Client::new(options)?.identity_now().await?.host;
    state::check_host_name(&name).map(|()| name)
}
