//! A tab in a browser context of its own, and the commands that a check gives it.

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide_cdp::cdp::{
    browser_protocol::{
        browser::BrowserContextId,
        emulation::{SetDeviceMetricsOverrideParams, SetFocusEmulationEnabledParams},
        fetch,
        input::{DispatchMouseEventParams, DispatchMouseEventType, MouseButton},
        inspector, network,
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
use serde::Deserialize;
use tokio::{sync::mpsc::UnboundedReceiver, time::timeout};

use crate::{
    devtools::{BROWSER_TIMEOUT, DevTools, Error},
    event::Event,
};

const PRELUDE: &str = concat!(include_str!("../js/offline.js"), include_str!("../js/timers.js"));

pub(crate) struct Tab<'a> {
    context: Context<'a>,
    session: SessionId,
    pub frame: FrameId,
}

/// Dropping it ends its pages and their storage, also when a check is cancelled.
struct Context<'a> {
    devtools: &'a DevTools,
    id: BrowserContextId,
}

/// In CSS pixels from the viewport's top left corner.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Point {
    x: f64,
    y: f64,
}

impl<'a> Tab<'a> {
    /// Opens a blank tab. Each of its requests will wait until its event has been answered.
    pub async fn open(
        devtools: &'a DevTools,
        viewport: Viewport,
    ) -> Result<(Self, UnboundedReceiver<Event>), Error> {
        let created = devtools.ask_browser(CreateBrowserContextParams::default()).await?;
        let context = Context { devtools, id: created.browser_context_id };

        let create = CreateTargetParams {
            browser_context_id: Some(context.id.clone()),
            ..CreateTargetParams::new("about:blank")
        };
        let target = devtools.ask_browser(create).await?.target_id;
        // A tab's main frame has the tab's own id.
        let frame = FrameId::new(target.inner());
        let attach =
            AttachToTargetParams { flatten: Some(true), ..AttachToTargetParams::new(target) };
        let session = devtools.ask_browser(attach).await?.session_id;

        let events = devtools.subscribe(session.clone())?;
        let tab = Self { context, session, frame };
        timeout(BROWSER_TIMEOUT, tab.prepare(viewport))
            .await
            .map_err(|_| Error::Unresponsive)??;
        Ok((tab, events))
    }

    pub async fn ask<C: Command>(&self, command: C) -> Result<C::Response, Error> {
        self.context.devtools.ask(Some(&self.session), command).await
    }

    /// Real mouse input, which goes to whatever is on top at that point.
    pub async fn click(&self, Point { x, y }: Point) -> Result<(), Error> {
        use DispatchMouseEventType::{MouseMoved, MousePressed, MouseReleased};

        self.ask(DispatchMouseEventParams::new(MouseMoved, x, y)).await?;
        for kind in [MousePressed, MouseReleased] {
            self.ask(DispatchMouseEventParams {
                button: Some(MouseButton::Left),
                click_count: Some(1),
                ..DispatchMouseEventParams::new(kind, x, y)
            })
            .await?;
        }
        Ok(())
    }

    pub async fn screenshot(&self) -> Result<Option<Vec<u8>>, Error> {
        match self.ask(CaptureScreenshotParams::default()).await {
            Ok(screenshot) => Ok(BASE64_STANDARD.decode(screenshot.data).ok()),
            // A page that is between two documents has nothing to show.
            Err(Error::Refused(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn prepare(&self, Viewport { width, height }: Viewport) -> Result<(), Error> {
        tokio::try_join!(
            self.ask(fetch::EnableParams::default()),
            self.ask(inspector::EnableParams::default()),
            self.ask(network::EnableParams::default()),
            self.ask(page::EnableParams::default()),
            self.ask(runtime::EnableParams::default()),
            self.ask(SetDeviceMetricsOverrideParams::new(width, height, 1.0, false)),
            self.ask(SetFocusEmulationEnabledParams::new(true)),
            self.ask(AddScriptToEvaluateOnNewDocumentParams::new(PRELUDE)),
        )?;
        Ok(())
    }
}

impl Drop for Context<'_> {
    fn drop(&mut self) {
        self.devtools.send(None, &DisposeBrowserContextParams::new(self.id.clone()));
    }
}
