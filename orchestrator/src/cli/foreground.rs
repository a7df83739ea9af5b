//! What the commands that coordinate hold from start to end: a browser, and an ear for Ctrl-C.

use std::sync::Arc;

use muster_inspector::Inspector;
use muster_runner::runtime::cancelled_by_signals;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Exit, Result};

pub(super) struct Foreground {
    pub inspector: Arc<Inspector>,
    pub interrupted: CancellationToken,
}

impl Foreground {
    /// However `command` ends, Chromium has ended by the time this returns.
    pub(super) async fn run(command: impl AsyncFnOnce(&Self) -> Result<Exit>) -> Result<Exit> {
        let interrupted = cancelled_by_signals().map_err(Error::io("listen for signals"))?;
        let this = Self { inspector: Arc::default(), interrupted };
        let ended = command(&this).await;
        this.inspector.close().await;

        if let Err(Error::Input(_) | Error::Git(_) | Error::Open(_)) = ended {
            // The terminal signals git and `initdb` too, and their complaints would only mislead.
            this.unless_interrupted()?;
        }
        ended
    }

    pub(super) fn unless_interrupted(&self) -> Result<()> {
        if self.interrupted.is_cancelled() { Err(Error::Interrupted) } else { Ok(()) }
    }
}
