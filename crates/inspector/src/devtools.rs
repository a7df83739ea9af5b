//! A DevTools connection over a pair of pipes, on which each message is JSON followed by a NUL.
//!
//! Each of the protocol's domains has a module, with only the commands and fields that are in use.
//! An enum that comes from the browser must take any value: one that a newer Chromium has added
//! would otherwise lose a whole event, and a request that is never answered hangs its page.

pub(crate) mod browser;
mod command;
pub(crate) mod dom;
pub(crate) mod emulation;
mod event;
pub(crate) mod fetch;
pub(crate) mod input;
mod log;
pub(crate) mod network;
pub(crate) mod page;
pub(crate) mod runtime;
pub(crate) mod target;

use std::{
    collections::HashMap,
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{json, value::RawValue};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout},
    sync::{mpsc, oneshot},
    task::AbortHandle,
    time::timeout,
};

use self::target::SessionId;
pub(crate) use self::{
    command::{Command, enable},
    event::Event,
};

/// How long the browser may take over something in which no page has a part.
const BROWSER_TIMEOUT: Duration = Duration::from_secs(90);

/// A longer message is dropped. The largest screenshot takes under a third of this.
const MAX_MESSAGE_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("it quit unexpectedly")]
    Disconnected,
    #[error("it did not answer within {} seconds", BROWSER_TIMEOUT.as_secs())]
    Unresponsive,
    #[error("it refused a command: {0}")]
    Refused(Refusal),
    #[error("its answer was not understood: {0}")]
    Garbled(#[from] serde_json::Error),
}

#[derive(Debug, Deserialize, thiserror::Error)]
#[error("Error {code}: {message}")]
pub(crate) struct Refusal {
    code: i64,
    message: String,
}

impl Error {
    /// Whether a sound command was refused because the page has moved on to another document.
    pub fn is_document_gone(&self) -> bool {
        const SERVER_ERROR: i64 = -32000;
        matches!(self, Self::Refused(error)
            if error.code == SERVER_ERROR || error.message.contains("uniqueContextId"))
    }
}

/// Called for each event before any later reply is delivered, so it must not wait.
type Listener = Box<dyn FnMut(Event) + Send>;

pub(crate) struct DevTools {
    outbox: mpsc::UnboundedSender<String>,
    next_id: AtomicU64,
    router: Arc<Router>,
    pipes: AbortHandle,
}

/// Who is waiting for what, or `None` once the connection is gone.
struct Router(Mutex<Option<Routes>>);

#[derive(Default)]
struct Routes {
    replies: HashMap<u64, oneshot::Sender<Result<Box<RawValue>, Error>>>,
    events: HashMap<Option<SessionId>, Listener>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    id: Option<u64>,
    result: Option<Box<RawValue>>,
    error: Option<Refusal>,
    session_id: Option<SessionId>,
    method: Option<&'a str>,
    params: Option<&'a RawValue>,
}

impl DevTools {
    pub fn new(commands: ChildStdin, messages: ChildStdout) -> Self {
        let (outbox, queued) = mpsc::unbounded_channel();
        let router = Arc::new(Router(Mutex::new(Some(Routes::default()))));
        let pipes = tokio::spawn({
            let router = Arc::clone(&router);
            async move {
                let ended = tokio::select! {
                    ended = write(commands, queued) => ended,
                    ended = read(messages, &router) => ended,
                };
                tracing::debug!(?ended, "the browser's pipe closed");
                router.close();
            }
        });
        Self { outbox, next_id: AtomicU64::new(1), router, pipes: pipes.abort_handle() }
    }

    pub async fn ask_browser<R: DeserializeOwned>(&self, command: Command<R>) -> Result<R, Error> {
        self.promptly(self.ask(None, command)).await
    }

    /// For work in which no page has a part. A browser that is late with it is given up.
    pub async fn promptly<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        timeout(BROWSER_TIMEOUT, work).await.unwrap_or_else(|_| {
            self.disconnect();
            Err(Error::Unresponsive)
        })
    }

    /// A page can hold up the answer for ever, so the caller must set a time limit.
    pub async fn ask<R: DeserializeOwned>(
        &self,
        session: Option<&SessionId>,
        command: Command<R>,
    ) -> Result<R, Error> {
        let (sender, reply) = oneshot::channel();
        self.router.with(|routes| {
            routes.replies.retain(|_, waiter| !waiter.is_closed());
            routes.replies.insert(self.send(session, command), sender);
        })?;
        let result = reply.await.map_err(|_| Error::Disconnected)??;
        Ok(serde_json::from_str(result.get())?)
    }

    /// Sends a command without waiting for its answer, and returns its id.
    pub fn send<R>(&self, session: Option<&SessionId>, command: Command<R>) -> u64 {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let mut message = json!({"id": id, "method": command.method, "params": command.params});
        if let Some(session) = session {
            message["sessionId"] = json!(session);
        }
        // If the pipe is gone, the router tells whoever is waiting.
        self.outbox.send(format!("{message}\0")).ok();
        id
    }

    /// With no session, to the events of the browser itself. The listener is dropped when the
    /// connection ends.
    pub fn subscribe(&self, session: Option<SessionId>, listener: Listener) -> Result<(), Error> {
        self.router.with(|routes| drop(routes.events.insert(session, listener)))
    }

    pub fn unsubscribe(&self, session: SessionId) {
        self.router.with(|routes| routes.events.remove(&Some(session))).ok();
    }

    pub fn is_connected(&self) -> bool {
        self.router.with(|_| ()).is_ok()
    }

    /// Closes the pipes, which makes Chromium quit.
    pub fn disconnect(&self) {
        self.pipes.abort();
        self.router.close();
    }
}

impl Router {
    fn with<T>(&self, action: impl FnOnce(&mut Routes) -> T) -> Result<T, Error> {
        let mut routes = self.0.lock();
        routes.as_mut().map(action).ok_or(Error::Disconnected)
    }

    fn close(&self) {
        *self.0.lock() = None;
    }
}

impl Routes {
    fn deliver(&mut self, message: Message) -> Option<()> {
        if let Some(id) = message.id {
            let reply = match message.error {
                Some(error) => Err(Error::Refused(error)),
                None => Ok(message.result.unwrap_or_default()),
            };
            self.replies.remove(&id)?.send(reply).ok()
        } else {
            let listener = self.events.get_mut(&message.session_id)?;
            Event::parse(message.method?, message.params?).map(listener)
        }
    }
}

async fn write(
    mut commands: ChildStdin,
    mut queued: mpsc::UnboundedReceiver<String>,
) -> io::Result<()> {
    while let Some(command) = queued.recv().await {
        commands.write_all(command.as_bytes()).await?;
    }
    Ok(())
}

async fn read(messages: ChildStdout, router: &Router) -> io::Result<()> {
    let mut messages = BufReader::with_capacity(1 << 16, messages);
    loop {
        let mut bytes = Vec::new();
        if (&mut messages).take(MAX_MESSAGE_BYTES).read_until(0, &mut bytes).await? == 0 {
            return Ok(());
        }
        // The pieces of an overlong message are not JSON, and fall out here.
        if let Some(Ok(message)) = bytes.strip_suffix(b"\0").map(serde_json::from_slice) {
            router.with(|routes| routes.deliver(message)).ok();
        }
    }
}
