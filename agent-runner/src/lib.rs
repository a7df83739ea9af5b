//! The runner: claims a host's jobs from a coordinator, runs them and sends back the evidence.
//!
//! This library is internal to Muster: its Rust API may change in any release.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

pub struct Options {
    pub url: String,
    pub token: String,
    /// An absolute path.
    pub state: PathBuf,
}

/// What retrying cannot mend.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0:?} is not a coordinator's URL")]
    Url(String),
}

pub async fn run(options: Options, shutdown: CancellationToken) -> Result<(), Error> {
    reqwest::Url::parse(&options.url).map_err(|_| Error::Url(options.url))?;
    shutdown.cancelled().await;
    Ok(())
}
