//! A tab in a browser context of its own, and the commands that a check gives it.

mod input;

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use muster_protocol::browser::Viewport;
use serde::de::DeserializeOwned;

pub(crate) use self::input::Point;
use crate::{
    chromium::DEAD_PROXY,
    devtools::{
        Command, DevTools, Error, Event, browser, emulation, enable,
        page::{self, FrameId},
        target::{self, ContextId, SessionId},
    },
};

/// The name of the isolated world, where the page's own scripts cannot mislead a measurement.
pub(crate) const WORLD: &str = "muster";

/// Runs in the page's own world, before its scripts.
const PRELUDE: &str = concat!(include_str!("../js/offline.js"), include_str!("../js/timers.js"));

/// Runs in the isolated world, once for each document.
const PROBE: &str = concat!(
    include_str!("../vendor/dom-accessibility-api/bundle.js"),
    include_str!("../js/glance.js"),
    include_str!("../js/tree.js"),
    include_str!("../js/css.js"),
    include_str!("../js/select.js"),
    include_str!("../js/rects.js"),
    include_str!("../js/clips.js"),
    include_str!("../js/shapes.js"),
    include_str!("../js/hiding-styles.js"),
    include_str!("../js/scrolling.js"),
    include_str!("../js/opaque.js"),
    include_str!("../js/covers.js"),
    include_str!("../js/unread-boxes.js"),
    include_str!("../js/visibility.js"),
    include_str!("../js/text.js"),
    include_str!("../js/names.js"),
    include_str!("../js/elements.js"),
    include_str!("../js/blind-spots.js"),
    include_str!("../js/reasons.js"),
    include_str!("../js/rest.js"),
    include_str!("../js/aim.js"),
    include_str!("../js/fields.js"),
    include_str!("../js/overflow.js"),
    include_str!("../js/probe.js"),
    include_str!("../js/arrival.js"),
    include_str!("../js/mask.js"),
);

pub(crate) struct Tab {
    pub session: Session,
    pub frame: FrameId,
    _context: Context,
}

/// The way to give a tab commands.
#[derive(Clone)]
pub(crate) struct Session {
    devtools: Arc<DevTools>,
    id: SessionId,
}

/// Dropping it ends its pages and their storage, also when a check is cancelled.
struct Context {
    devtools: Arc<DevTools>,
    id: ContextId,
}

impl Tab {
    /// Opens a blank tab, which can connect to `server` alone.
    pub async fn open(devtools: Arc<DevTools>, server: Option<String>) -> Result<Self, Error> {
        // Without the first rule, everything on this machine would be exempt too.
        let proxy = server.map(|server| (DEAD_PROXY, format!("<-loopback>;{server}")));
        let id = devtools.ask_browser(target::create_context(proxy)).await?.browser_context_id;
        let context = Context { devtools: Arc::clone(&devtools), id };

        let deny = devtools.ask_browser(browser::deny_downloads(&context.id));
        let create = devtools.ask_browser(target::create_blank(&context.id));
        let (_, tab) = tokio::try_join!(deny, create)?;
        let frame = tab.target_id.main_frame();
        let id = devtools.ask_browser(target::attach(&tab.target_id)).await?.session_id;
        Ok(Self { session: Session { devtools, id }, frame, _context: context })
    }

    pub fn listen(&self, listener: impl FnMut(Event) + Send + 'static) -> Result<(), Error> {
        self.session.devtools.subscribe(Some(self.session.id.clone()), Box::new(listener))
    }

    /// From here on, each of its requests waits until its event has been answered.
    pub async fn prepare(&self, viewport: Viewport) -> Result<(), Error> {
        let session = &self.session;
        let commands = async {
            tokio::try_join!(
                session.ask(enable("Fetch")),
                session.ask(enable("Inspector")),
                session.ask(enable("Log")),
                session.ask(enable("Network")),
                session.ask(enable("Page")),
                session.ask(enable("Runtime")),
                self.resize(viewport),
                session.ask(emulation::keep_focus()),
                session.ask(page::add_script(PRELUDE, None)),
                session.ask(page::add_script(PROBE, Some(WORLD))),
            )
        };
        session.devtools.promptly(commands).await.map(drop)
    }

    pub async fn resize(&self, Viewport { width, height }: Viewport) -> Result<(), Error> {
        self.session.ask(emulation::resize(width, height)).await.map(drop)
    }

    pub async fn screenshot(&self) -> Result<Option<Vec<u8>>, Error> {
        match self.session.ask(page::screenshot()).await {
            Ok(screenshot) => Ok(BASE64_STANDARD.decode(screenshot.data).ok()),
            // A page that is between two documents has nothing to show.
            Err(Error::Refused(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn check_browser(&self) -> Result<(), Error> {
        self.session.devtools.ask_browser(browser::version()).await.map(drop)
    }
}

impl Session {
    pub async fn ask<R: DeserializeOwned>(&self, command: Command<R>) -> Result<R, Error> {
        self.devtools.ask(Some(&self.id), command).await
    }

    /// Does not wait for the answer.
    pub fn tell(&self, command: Command) {
        self.devtools.send(Some(&self.id), command);
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        self.session.devtools.unsubscribe(self.session.id.clone());
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.devtools.send(None, target::dispose_context(&self.id));
    }
}
