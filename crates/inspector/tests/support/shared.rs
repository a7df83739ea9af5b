//! One inspector for a whole test binary, since a launch costs several times what a check does.

use std::{sync::LazyLock, thread};

use muster_inspector::{Inspector, Site};
use muster_protocol::browser::Viewport;
use tokio::runtime::Runtime;

/// A browser's pipes are served by the runtime that launched it, and a test's own ends too soon.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// Never close it. Its browsers quit when their pipes do, however this process ends.
pub fn inspector() -> &'static Inspector {
    // On another thread, because one that runs a test cannot block on a second runtime.
    static INSPECTOR: LazyLock<Inspector> =
        LazyLock::new(|| thread::spawn(|| RUNTIME.block_on(launch())).join().unwrap());
    &INSPECTOR
}

async fn launch() -> Inspector {
    let inspector = Inspector::new();
    // Sites at URLs have a browser of their own, which any address launches.
    let nowhere = "about:blank".parse().unwrap();
    tokio::try_join!(inspector.warm(), inspector.open(Site::url(&nowhere), Viewport::default()))
        .unwrap();
    inspector
}
