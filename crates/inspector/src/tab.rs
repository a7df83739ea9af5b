//! A tab in a browser context of its own, and the commands that a check gives it.

mod input;

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use muster_protocol::browser::Viewport;

pub(crate) use self::input::Point;
use crate::{
    chromium::DEAD_PROXY,
    devtools::{
        Command, DevTools, Error, Event,
        browser::{DownloadBehavior, GetVersion, SetDownloadBehavior},
        emulation::{SetDeviceMetricsOverride, SetFocusEmulationEnabled},
        fetch, inspector, network,
        page::{self, AddScriptToEvaluateOnNewDocument, CaptureScreenshot, FrameId},
        runtime,
        target::{
            AttachToTarget, ContextId, CreateBrowserContext, CreateTarget, DisposeBrowserContext,
            SessionId,
        },
    },
};

/// The name of the isolated world, where the page's own scripts cannot mislead a measurement.
pub(crate) const WORLD: &str = "muster";

/// Runs in the page's own world, before its scripts.
const PRELUDE: &str = concat!(include_str!("../js/offline.js"), include_str!("../js/timers.js"));

/// Runs in the isolated world, once for each document.
const PROBE: &str = concat!(
    include_str!("../vendor/dom-accessibility-api/bundle.js"),
    include_str!("../js/names.js"),
    include_str!("../js/elements.js"),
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
        let create = CreateBrowserContext {
            proxy_server: server.as_ref().map(|_| DEAD_PROXY),
            // Without the first rule, everything on this machine would be exempt too.
            proxy_bypass_list: server.map(|server| format!("<-loopback>;{server}")),
        };
        let id = devtools.ask_browser(create).await?.browser_context_id;
        let context = Context { devtools: Arc::clone(&devtools), id };

        let browser_context_id = &context.id;
        let deny = SetDownloadBehavior { behavior: DownloadBehavior::Deny, browser_context_id };
        let create = CreateTarget { url: "about:blank", browser_context_id };
        let (_, target) =
            tokio::try_join!(devtools.ask_browser(deny), devtools.ask_browser(create))?;
        let frame = target.target_id.main_frame();
        let attach = AttachToTarget { target_id: target.target_id, flatten: true };
        let id = devtools.ask_browser(attach).await?.session_id;
        Ok(Self { session: Session { devtools, id }, frame, _context: context })
    }

    pub fn listen(&self, listener: impl FnMut(Event) + Send + 'static) -> Result<(), Error> {
        self.session.devtools.subscribe(Some(self.session.id.clone()), Box::new(listener))
    }

    /// From here on, each of its requests waits until its event has been answered.
    pub async fn prepare(&self, viewport: Viewport) -> Result<(), Error> {
        let session = &self.session;
        let script = |source, world_name| AddScriptToEvaluateOnNewDocument { source, world_name };
        let commands = async {
            tokio::try_join!(
                session.ask(fetch::Enable {}),
                session.ask(inspector::Enable {}),
                session.ask(network::Enable {}),
                session.ask(page::Enable {}),
                session.ask(runtime::Enable {}),
                self.resize(viewport),
                session.ask(SetFocusEmulationEnabled { enabled: true }),
                session.ask(script(PRELUDE, None)),
                session.ask(script(PROBE, Some(WORLD))),
            )
        };
        session.devtools.promptly(commands).await.map(drop)
    }

    pub async fn resize(&self, Viewport { width, height }: Viewport) -> Result<(), Error> {
        let metrics =
            SetDeviceMetricsOverride { width, height, device_scale_factor: 1.0, mobile: false };
        self.session.ask(metrics).await.map(drop)
    }

    pub async fn screenshot(&self) -> Result<Option<Vec<u8>>, Error> {
        match self.session.ask(CaptureScreenshot {}).await {
            Ok(screenshot) => Ok(BASE64_STANDARD.decode(screenshot.data).ok()),
            // A page that is between two documents has nothing to show.
            Err(Error::Refused(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn check_browser(&self) -> Result<(), Error> {
        self.session.devtools.ask_browser(GetVersion {}).await.map(drop)
    }
}

impl Session {
    pub async fn ask<C: Command>(&self, command: C) -> Result<C::Reply, Error> {
        self.devtools.ask(Some(&self.id), command).await
    }

    /// Does not wait for the answer.
    pub fn tell(&self, command: &impl Command) {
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
        self.devtools.send(None, &DisposeBrowserContext { browser_context_id: &self.id });
    }
}
