//! A tab in a browser context of its own, and the commands that a check gives it.

mod input;

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide_cdp::cdp::{
    browser_protocol::{
        browser::{
            BrowserContextId, GetVersionParams, SetDownloadBehaviorBehavior,
            SetDownloadBehaviorParams,
        },
        emulation::{SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams},
        fetch, inspector, network,
        page::{self, AddScriptToEvaluateOnNewDocumentParams, CaptureScreenshotParams, FrameId},
        target::{
            AttachToTargetParams, CreateBrowserContextParams, CreateTargetParams,
            DisposeBrowserContextParams, SessionId,
        },
    },
    js_protocol::runtime,
};
use chromiumoxide_types::Command;
use muster_protocol::browser::Viewport;

pub(crate) use self::input::Point;
use crate::{
    chromium::DEAD_PROXY,
    devtools::{DevTools, Error},
    event::Event,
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
    id: BrowserContextId,
}

impl Tab {
    /// Opens a blank tab, which can connect to `server` alone.
    pub async fn open(devtools: Arc<DevTools>, server: Option<String>) -> Result<Self, Error> {
        let create = CreateBrowserContextParams {
            proxy_server: server.as_ref().map(|_| DEAD_PROXY.to_owned()),
            // Without the first rule, everything on this machine would be exempt too.
            proxy_bypass_list: server.map(|server| format!("<-loopback>;{server}")),
            ..CreateBrowserContextParams::default()
        };
        let id = devtools.ask_browser(create).await?.browser_context_id;
        let context = Context { devtools: Arc::clone(&devtools), id };

        let deny = SetDownloadBehaviorParams {
            browser_context_id: Some(context.id.clone()),
            ..SetDownloadBehaviorParams::new(SetDownloadBehaviorBehavior::Deny)
        };
        let create = CreateTargetParams {
            browser_context_id: Some(context.id.clone()),
            ..CreateTargetParams::new("about:blank")
        };
        let (_, target) =
            tokio::try_join!(devtools.ask_browser(deny), devtools.ask_browser(create))?;
        // A tab's main frame has the tab's own id.
        let frame = FrameId::new(target.target_id.inner());
        let attach = AttachToTargetParams {
            flatten: Some(true),
            ..AttachToTargetParams::new(target.target_id)
        };
        let id = devtools.ask_browser(attach).await?.session_id;
        Ok(Self { session: Session { devtools, id }, frame, _context: context })
    }

    pub fn listen(&self, listener: impl FnMut(Event) + Send + 'static) -> Result<(), Error> {
        self.session.devtools.subscribe(Some(self.session.id.clone()), Box::new(listener))
    }

    /// From here on, each of its requests waits until its event has been answered.
    pub async fn prepare(&self, viewport: Viewport) -> Result<(), Error> {
        let session = &self.session;
        let probe = AddScriptToEvaluateOnNewDocumentParams {
            world_name: Some(WORLD.to_owned()),
            ..AddScriptToEvaluateOnNewDocumentParams::new(PROBE)
        };
        let commands = async {
            tokio::try_join!(
                session.ask(fetch::EnableParams::default()),
                session.ask(inspector::EnableParams::default()),
                session.ask(network::EnableParams::default()),
                session.ask(page::EnableParams::default()),
                session.ask(runtime::EnableParams::default()),
                self.resize(viewport),
                session.ask(SetFocusEmulationEnabledParams::new(true)),
                session.ask(AddScriptToEvaluateOnNewDocumentParams::new(PRELUDE)),
                session.ask(probe),
            )
        };
        session.devtools.promptly(commands).await.map(drop)
    }

    pub async fn resize(&self, Viewport { width, height }: Viewport) -> Result<(), Error> {
        let metrics = SetDeviceMetricsOverrideParams::new(width, height, 1.0, false);
        self.session.ask(metrics).await.map(drop)
    }

    pub async fn screenshot(&self) -> Result<Option<Vec<u8>>, Error> {
        match self.session.ask(CaptureScreenshotParams::default()).await {
            Ok(screenshot) => Ok(BASE64_STANDARD.decode(screenshot.data).ok()),
            // A page that is between two documents has nothing to show.
            Err(Error::Refused(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub async fn check_browser(&self) -> Result<(), Error> {
        self.session.devtools.ask_browser(GetVersionParams::default()).await.map(drop)
    }
}

impl Session {
    pub async fn ask<C: Command>(&self, command: C) -> Result<C::Response, Error> {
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
        self.devtools.send(None, &DisposeBrowserContextParams::new(self.id.clone()));
    }
}
