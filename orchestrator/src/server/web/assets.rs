//! The dashboard's style, scripts and icon, which are compiled in.

use std::sync::LazyLock;

use axum::{Router, http::header, routing::get};
use muster_protocol::Digest;

use crate::server::api::App;

macro_rules! joined {
    ($($file:literal),+) => {
        concat!($(include_str!(concat!("../../../../dashboards/", $file))),+)
    };
}

const STYLE: &str = joined!(
    "styles/base.css",
    "styles/parts.css",
    "styles/grids.css",
    "styles/charts.css",
    "styles/findings.css",
    "styles/evidence.css"
);
const SCRIPT: &str = joined!(
    "scripts/theme.js",
    "scripts/notices.js",
    "scripts/live.js",
    "scripts/actions.js",
    "scripts/arrival.js",
    "scripts/matrix.js"
);
const ICON: &str = joined!("icon.svg");

/// In every address of an asset, so that a browser may keep one for good.
pub(super) static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{:.12}", Digest::of([STYLE, SCRIPT, ICON].concat())));

pub(super) fn routes() -> Router<App> {
    let asset = |kind, content: &'static str| {
        get(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000")], content))
    };
    Router::new()
        .route("/assets/style.css", asset("text/css; charset=utf-8", STYLE))
        .route("/assets/script.js", asset("text/javascript; charset=utf-8", SCRIPT))
        .route("/assets/icon.svg", asset("image/svg+xml", ICON))
}
